"""What a file does with modules as a whole, which a new buffer or a layer's weight must survive."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from ...syntax import (
    dotted_name,
    last_name,
    nodes_in,
    receiver_of,
    statements_in,
    targets_of,
    words_in,
)
from ..domain import traits
from ..file_analysis import FileAnalysis
from ..knowledge.module_hazards import HAZARDS, MODULE_CASTS, USES_OF_A_MODULE
from ..knowledge.result_types import MOVES, TENSOR_METHODS

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_TRAITS = {
    "lists buffers": traits.LISTS_BUFFERS,
    "broadcasts": traits.BROADCASTS,
    "casts": traits.CAST,
    "empties": traits.EMPTIES,
    "scripts": traits.SCRIPTS,
    "traces": traits.TRACES,
    "offloads": traits.OFFLOADS,
    "replaces layers": traits.REPLACES_LAYERS,
    "quantises": traits.QUANTISES,
    "replicates": traits.REPLICATES,
}


def hazard_traits(analysis: FileAnalysis) -> Iterator[tuple[str, str]]:
    module = analysis.module
    for node in module.nodes_near(*HAZARDS):
        for word in _words_used(node):
            yield from ((traits.PROJECT, _TRAITS[hazard]) for hazard in HAZARDS.get(word, ()))
    yield from _in_scope(module.tree.body, "")
    yield from _overridden(analysis)
    for read in analysis.attribute_reads:
        owner = read.site.frame.owner
        if read.attribute and not (owner and {*owner.lineage} & {*read.attribute.owner.lineage}):
            yield read.attribute.subject, traits.HELD  # others expect it where it is


def _words_used(node: ast.AST) -> Iterator[str]:
    """A decorator compiles one function and no module, so only a call of `script` counts."""
    if isinstance(node, ast.Call):
        name = last_name(node)
        if name in ("script", "trace", "export", "setattr", "device"):
            written = dotted_name(node.func) or ""
            if name == "setattr":
                yield name if len(node.args) > 1 and type(node.args[1]) is not ast.Constant else ""
            elif name == "device":
                yield "meta" if [getattr(a, "value", 0) for a in node.args] == ["meta"] else ""
            elif written == name or ".jit." in f".{written}" or ".export." in f".{written}":
                yield name
    elif isinstance(node, ast.alias):
        yield from (word for word in node.name.split(".") if word not in _ONLY_AS_CALLS)
    elif isinstance(node, (ast.Name, ast.Attribute)) and last_name(node) not in _ONLY_AS_CALLS:
        yield last_name(node)


_ONLY_AS_CALLS = frozenset({"script", "trace", "export", "setattr", "meta"})


def _in_scope(body: Sequence[ast.stmt], receiver: str) -> Iterator[tuple[str, str]]:
    statements = statements_in(body)
    for statement in statements:
        if isinstance(statement, ast.ClassDef):
            yield from _in_scope(statement.body, "(class)")
        elif isinstance(statement, _DEFINITIONS):
            first = statement.args.args[0].arg if statement.args.args else ""
            yield from _in_scope(statement.body, first if receiver == "(class)" else receiver)
        elif isinstance(statement, (ast.Assign, ast.AnnAssign, ast.Expr)) and statement.value:
            yield from _stores(statement, statement.value, receiver)
            if _casts_a_module(statement, statement.value, statements):
                yield traits.PROJECT, traits.CAST


def _stores(statement: ast.stmt, value: ast.expr, receiver: str) -> Iterator[tuple[str, str]]:
    """Assignments to attributes of other objects, whatever their class."""
    names = [
        target.attr
        for target in targets_of(statement)
        if type(target) is ast.Attribute and getattr(target.value, "id", None) != receiver
    ]
    if type(value) is ast.Call and last_name(value) == "setattr" and len(value.args) == 3:
        key, value = value.args[1:]
        names = [str(key.value) if type(key) is ast.Constant else ""]
    for name in names:
        yield traits.attribute_named(name), traits.ASSIGNED
        if last_name(value) in (*MOVES, "fn") and name in words_in(value):
            yield traits.attribute_named(name), traits.MOVED
        is_torch = isinstance(value, ast.Call) and (dotted_name(value.func) or "").startswith(
            "torch."
        )
        if not is_torch and last_name(value) not in MOVES | TENSOR_METHODS:
            yield traits.attribute_named(name), traits.ASSIGNED_OTHER


def _casts_a_module(statement: ast.stmt, value: ast.expr, scope: Sequence[ast.stmt]) -> bool:
    """Its result is dropped, or is used as only a module can be."""
    link: ast.expr | None = value
    while link and not _is_cast(link):
        link = receiver_of(link)
    if link is None:
        return False
    if isinstance(statement, ast.Expr):
        return link is value or last_name(value) in (*MOVES, *USES_OF_A_MODULE)
    names = {dotted_name(target) for target in targets_of(statement)}
    return last_name(value) in USES_OF_A_MODULE or any(
        dotted_name(receiver_of(node) if last_name(node) in USES_OF_A_MODULE else node.func)
        in names
        for later in scope
        if isinstance(later, (ast.Assign, ast.Expr, ast.Return)) and later.lineno > statement.lineno
        for node in nodes_in(later)
        if isinstance(node, ast.Call)
    )


def _is_cast(node: ast.expr) -> bool:
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return False
    if node.func.attr != "to":
        return node.func.attr in MODULE_CASTS and bool(node.args) == (node.func.attr == "type")
    words = [last_name(argument) for argument in node.args] + [k.arg or "" for k in node.keywords]
    return len(node.args) > 1 or any(re.search("dtype|float|half|double", word) for word in words)


def _overridden(analysis: FileAnalysis) -> Iterator[tuple[str, str]]:
    """What a subclass assigns anew, its base's methods cannot rely on."""
    for cls in [*analysis.resolver.classes.values()]:
        if cls.module is analysis.module and len(cls.lineage) > 1 and cls.kind != "object":
            own = cls.module.class_body(cls.node).writers
            for base in cls.lineage[1:]:
                for name in own.keys() & base.module.class_body(base.node).writers.keys():
                    yield f"{base.subject}.{name}", traits.OVERRIDDEN
