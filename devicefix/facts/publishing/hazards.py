"""What a file does with modules as a whole, which a new buffer or a layer's weight must survive."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from ...syntax import (
    dotted_name,
    keyword,
    last_name,
    nodes_in,
    receiver_of,
    statements_in,
    statements_of,
    targets_of,
)
from ..domain import traits
from ..file_analysis import FileAnalysis
from ..knowledge.module_hazards import HAZARDS, MODULE_CASTS, USES_OF_A_MODULE
from ..knowledge.result_types import MOVES, RETURNING_THE_MODULE
from ..project.modules import Module
from .reflection import reflection_traits, swaps_layers
from .stores import may_store, named_store_traits, override_traits, store_traits

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_WITH_VALUES = (ast.Assign, ast.Expr, ast.AnnAssign)
_PASSED_OVER = frozenset({ast.If, ast.Return, ast.Raise, ast.ImportFrom, ast.AugAssign})
_CASTING = MODULE_CASTS | {"to"}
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
_HAZARDOUS = frozenset(word.encode() for word in HAZARDS)
_NEAR_CASTS = ("half", "bfloat16", "double", "getattr(", "precision", "opt_level")
_BY_NAME = ("getattr", "methodcaller", "attrgetter")
# Elsewhere than in torch's compilers, these words mean other things.
_COMPILING = frozenset({"script", "trace", "export"})


def hazard_traits(analysis: FileAnalysis) -> Iterator[tuple[str, str]]:
    module = analysis.module
    if _keeps_parameter_groups([*module.nodes_near("param_groups")]):
        yield traits.PROJECT, traits.KEEPS_GROUPS
    if any(_casts_indirectly(module, node) for node in module.nodes_near(*_NEAR_CASTS)):
        yield traits.PROJECT, traits.CAST
    if any(
        type(n) is ast.FunctionDef and n.name == "numpy" for n in module.nodes_near("def numpy")
    ):
        yield traits.PROJECT, traits.DEFINES_NUMPY
    for node in module.nodes_near(*module.search.words_among(_HAZARDOUS)):
        for word in _words_used(module, node):
            yield from ((traits.PROJECT, _TRAITS[hazard]) for hazard in HAZARDS.get(word, ()))
    yield from _in_scope(statements_in(module.tree.body), "")
    yield from named_store_traits(module)
    yield from override_traits(analysis)
    yield from reflection_traits(analysis)
    for read in analysis.attribute_reads:
        owner = read.site.frame.owner
        if read.attribute and not (owner and {*owner.lineage} & {*read.attribute.owner.lineage}):
            yield read.attribute.subject, traits.HELD  # others expect it where it is


def _words_used(module: Module, node: ast.AST) -> Iterator[str]:
    """A decorator compiles one function and no module, so `script` counts only in a call."""
    if isinstance(node, ast.Call):
        name, given = last_name(node), [*node.args, *(each.value for each in node.keywords)]
        strings = [each.value for each in given if isinstance(each, ast.Constant)]
        if name == "setattr" and len(node.args) > 1 and type(node.args[1]) is not ast.Constant:
            yield name
        elif name in ("device", "to") and "meta" in strings:
            yield "meta"
        elif name in _BY_NAME:
            yield from (str(word) for word in strings if word not in _ONLY_AS_CALLS)
        elif name in _COMPILING and dotted_name(node.func) == name:
            yield name
        yield from (last_name(each) for each in (node.func, *given) if _is_compiler(module, each))
    elif isinstance(node, ast.Assign) and _is_compiler(module, node.value):
        yield last_name(node.value)
    elif isinstance(node, ast.ImportFrom) and node.module in ("torch.jit", "torch.export"):
        yield from (alias.name for alias in node.names if alias.asname)
    elif isinstance(node, ast.alias):
        yield from (word for word in node.name.split(".") if word not in _ONLY_AS_CALLS)
    elif isinstance(node, (ast.Name, ast.Attribute)) and last_name(node) not in _ONLY_AS_CALLS:
        yield last_name(node)


_ONLY_AS_CALLS = _COMPILING | {"setattr", "meta"}


def _is_compiler(module: Module, node: ast.expr) -> bool:
    if not isinstance(node, ast.Attribute) or node.attr not in _COMPILING:
        return False
    home = module.original_name(last_name(node.value))
    return home.rpartition(".")[2] in ("jit", "export", "onnx")


def _keeps_parameter_groups(nodes: list[ast.AST]) -> bool:
    """An optimizer's groups are kept or handed on, and not just looked up when they are needed."""
    groups = {n for n in nodes if isinstance(n, ast.Attribute) and n.attr == "param_groups"}
    for node in nodes if groups else ():
        if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Subscript):
            groups -= {node.value.value}
        elif isinstance(node, (ast.For, ast.comprehension)):
            groups.difference_update(nodes_in(node.iter))
        elif isinstance(node, ast.Call) and last_name(node) == "len":
            groups.difference_update(node.args)
    return bool(groups)


def _casts_indirectly(module: Module, node: ast.AST) -> bool:
    """As `model.apply(lambda layer: layer.half())` and `getattr(model, "half")()` do."""
    if not isinstance(node, ast.Call):
        return False
    name, given = last_name(node), node.args
    if name in ("apply", "_apply"):
        return any(isinstance(each, ast.Lambda) and _is_cast(each.body) for each in given)
    if name in _BY_NAME:
        owner = module.original_name(dotted_name(given[0]) or "") if given else ""
        is_dtype = owner == "torch"  # most likely for a model
        return is_dtype or any(getattr(each, "value", 0) in MODULE_CASTS for each in given)
    if name in ("Trainer", "Fabric") and (precision := keyword(node, "precision")):
        return not isinstance(precision, ast.Constant) or str(precision.value).endswith("-true")
    if name == "initialize":  # apex's, from level O2 on
        return keyword(node, "opt_level") is not None
    return name in MODULE_CASTS and last_name(receiver_of(node)) == "Module"


def _in_scope(statements: Sequence[ast.stmt], receiver: str) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    for statement in statements:
        if type(statement) in _PASSED_OVER:
            continue
        if isinstance(statement, _WITH_VALUES):
            value = statement.value
            if type(value) is ast.Call and _casts_a_module(statement, value, statements):
                found.append((traits.PROJECT, traits.CAST))
            if may_store(statement, receiver):
                found += store_traits(statement, receiver)
        elif isinstance(statement, ast.ClassDef):
            found += _in_scope(statements_of(statement), "(class)")
        elif isinstance(statement, _DEFINITIONS):
            first = statement.args.args[0].arg if statement.args.args else ""
            own = first if receiver == "(class)" else receiver
            found += _in_scope(statements_of(statement), own)
        else:
            if isinstance(statement, ast.For) and swaps_layers(statement):
                found.append((traits.PROJECT, traits.SWAPS_LAYERS))
            found += store_traits(statement, receiver)
    return found


def _casts_a_module(statement: ast.stmt, value: ast.expr, scope: Sequence[ast.stmt]) -> bool:
    """Its result is dropped, or is used as only a module can be."""
    link = value
    while type(link) is ast.Call and type(method := link.func) is ast.Attribute:
        if method.attr in _CASTING and _is_cast(link):
            break
        link = method.value
    else:
        return False
    if isinstance(statement, ast.Expr):
        return link is value or last_name(value) in (
            *MOVES,
            *USES_OF_A_MODULE,
            *RETURNING_THE_MODULE,
        )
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
