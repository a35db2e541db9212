"""What a file puts into the attributes of other objects, whatever their class."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from ...syntax import (
    dotted_name,
    last_name,
    nodes_in,
    receiver_of,
    statements_of,
    targets_of,
    words_in,
)
from ..dataflow.attribute_summaries import attribute_summary
from ..domain import traits
from ..domain.classes import Class
from ..domain.values import Tensor
from ..file_analysis import FileAnalysis
from ..knowledge.module_hazards import HOOKING_INPUTS, INPUT_EMBEDDINGS, SETTING_BY_NAME
from ..knowledge.result_types import LAYERS_WITH_WEIGHTS, MOVES, TENSOR_METHODS
from ..project.modules import Module

Traits = Iterator[tuple[str, str]]
_NAMESPACES = ("__dict__", "vars", "_modules")
_STORING = SETTING_BY_NAME | HOOKING_INPUTS | {"update", "set_input_embeddings"}
_GIVING_OTHERS = frozenset("size dim ndimension numel numpy get_device equal allclose".split())


def may_store(statement: ast.Assign | ast.Expr | ast.AnnAssign, receiver: str) -> bool:
    """A quick test that spares nine statements in ten the one below."""
    if type(statement) is ast.Expr:
        return type(statement.value) is ast.Call and last_name(statement.value) in _STORING
    if type(statement) is not ast.Assign or len(statement.targets) > 1:
        return True
    target = statement.targets[0]
    if type(target) is ast.Attribute:
        return type(target.value) is not ast.Name or target.value.id != receiver
    return type(target) is not ast.Name


def store_traits(statement: ast.stmt, receiver: str) -> Traits:
    for target, value in _assigned(statement):
        if type(target) is ast.Attribute and getattr(target.value, "id", None) != receiver:
            yield from given_to(target.attr, value)
            if target.attr in ("forward", "weight") and isinstance(target.value, ast.Attribute):
                is_tied = target.attr == "weight" and value is not None
                yield from () if is_tied else given_to(target.value.attr, None)
        elif type(target) is ast.Subscript and last_name(target.value) in _NAMESPACES:
            yield from _given_by_name(target.slice, value)
    call = statement.value if type(statement) is ast.Expr else None
    if type(call) is ast.Call:
        name, owner = last_name(call), receiver_of(call)
        if name in SETTING_BY_NAME and len(call.args) > 1:
            if owner and getattr(owner, "id", None) != receiver:
                yield from _given_by_name(*call.args[-2:])
        elif name == "update" and last_name(owner) in _NAMESPACES:
            yield from (each for key in names_spelled(call) for each in given_to(key, None))
        elif name == "set_input_embeddings" and call.args:
            is_own = (dotted_name(owner) or "").partition(".")[0] == receiver
            if not (is_own and isinstance(call.args[0], ast.Name)):  # a model's setter passes it on
                yield from given_to(INPUT_EMBEDDINGS[0], call.args[0])
        elif name in HOOKING_INPUTS and isinstance(owner, ast.Attribute):
            yield traits.attribute_named(owner.attr), traits.REPLACED


def named_store_traits(module: Module) -> Traits:
    """`setattr(owner, "name", value)` and mock's `patch.object`, wherever they stand."""
    for node in module.nodes_near("setattr", "patch.object"):
        if isinstance(node, ast.Call) and last_name(node) in ("setattr", "object"):
            if len(node.args) == 3:
                yield from _given_by_name(*node.args[1:])


def names_spelled(node: ast.AST) -> Iterator[str]:
    """The keywords, and the strings that could name an attribute."""
    for part in nodes_in(node):
        if isinstance(part, ast.keyword) and part.arg:
            yield part.arg
        elif isinstance(part, ast.Constant) and str(part.value).isidentifier():
            yield str(part.value)


def _assigned(statement: ast.stmt) -> Sequence[tuple[ast.expr, ast.expr | None]]:
    """Each target, with its value where that is written out."""
    if isinstance(statement, ast.Delete):
        return [(target, None) for target in statement.targets]
    if not isinstance(statement, (ast.Assign, ast.AnnAssign)):
        is_update = isinstance(statement, ast.AugAssign)  # which keeps the type
        return [(target, None) for target in targets_of(statement) if not is_update]
    whole = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    values: dict[ast.expr, ast.expr | None] = dict.fromkeys(whole, statement.value)
    if isinstance(whole[0], ast.Tuple) and isinstance(statement.value, ast.Tuple):
        if len(whole[0].elts) == len(statement.value.elts):
            values |= zip(whole[0].elts, statement.value.elts, strict=True)
    return [(target, values.get(target)) for target in targets_of(statement)]


def _given_by_name(name: ast.expr, value: ast.expr | None) -> Traits:
    if isinstance(name, ast.Constant) and isinstance(name.value, str):
        yield from given_to(name.value.rpartition(".")[2], value)


def given_to(name: str, value: ast.expr | None) -> Traits:
    subject, maker = traits.attribute_named(name), last_name(value)
    yield subject, traits.ASSIGNED
    if value and maker in (*MOVES, "fn") and name in words_in(value):
        yield subject, traits.MOVED
    if not _is_tensor(value):
        yield subject, traits.ASSIGNED_OTHER
    if not _keeps_weights(value):
        yield subject, traits.REPLACED


def _is_tensor(value: ast.expr | None) -> bool:
    if isinstance(value, ast.BinOp):
        return _is_tensor(value.left) or _is_tensor(value.right)
    if not isinstance(value, ast.Call) or last_name(value) in _GIVING_OTHERS:
        return False
    is_torch = (dotted_name(value.func) or "").startswith("torch.")
    return is_torch or last_name(value) in MOVES | TENSOR_METHODS


def _keeps_weights(value: ast.expr | None) -> bool:
    """Whether, in a layer's place, it takes inputs only on its own device. No constant is one."""
    if value and last_name(value) in MOVES and (moved := receiver_of(value)):
        return last_name(value) != "cpu" and (
            not isinstance(moved, ast.Call) or _keeps_weights(moved)
        )
    if isinstance(value, ast.Constant):
        return value.value is not None
    return isinstance(value, ast.Call) and last_name(value).startswith(LAYERS_WITH_WEIGHTS)


def override_traits(analysis: FileAnalysis) -> Traits:
    """What a subclass assigns or defines anew, its base's methods cannot rely on."""
    for cls in [*analysis.resolver.classes.values()]:
        if cls.module is not analysis.module or len(cls.lineage) == 1:
            continue
        own = {*cls.module.class_body(cls.node).writers, *cls.methods}
        values: dict[str, list[ast.expr | None]] = {}
        for base in cls.lineage[1:]:
            inherited = base.module.class_body(base.node).writers.keys()
            if inherited and not values:
                values = _own_stores(cls.node)
            if inherited and _skips_constructors(cls):
                missing = sorted(inherited - own - values.keys())
                yield from ((f"{base.subject}.{name}", traits.REPLACED) for name in missing)
            for name in sorted(inherited & own.union(values)):
                subject, stored = f"{base.subject}.{name}", values.get(name, [None])
                yield subject, traits.OVERRIDDEN
                if not all(map(_keeps_weights, stored)):
                    yield subject, traits.REPLACED
                if _loses_a_tensor(base, name, stored):
                    yield traits.attribute_named(name), traits.ASSIGNED_OTHER


def _skips_constructors(cls: Class) -> bool:
    """After `nn.Module.__init__(self)`, the layers of the classes between are never built."""
    if (constructor := cls.methods.get("__init__")) is None:
        return False
    signs = {"super", *(base.name for base in cls.lineage[1:])}
    return all(signs.isdisjoint(words_in(part)) for part in constructor.body)


def _loses_a_tensor(base: Class, name: str, stored: list[ast.expr | None]) -> bool:
    if all(_is_tensor(value) or last_name(value)[:1].isupper() for value in stored):
        return False  # the test below is slow, and most subclasses replace only layers
    held = attribute_summary(base, name)
    return held is not None and any(isinstance(store.value, Tensor) for store in held.stores)


def _own_stores(cls: ast.ClassDef) -> dict[str, list[ast.expr | None]]:
    values: dict[str, list[ast.expr | None]] = {"": []}
    methods = (each for each in cls.body if isinstance(each, ast.FunctionDef))
    for statement in (each for method in methods for each in statements_of(method)):
        for target, value in _assigned(statement):
            if isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name):
                values.setdefault(target.attr, []).append(value)
        call = getattr(statement, "value", None)
        if isinstance(call, ast.Call) and last_name(call) in SETTING_BY_NAME and call.args[1:]:
            values.setdefault(str(getattr(call.args[-2], "value", "")), []).append(call.args[-1])
    return values
