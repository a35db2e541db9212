"""The operations of a statement that need their operands on one device, and which one failed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from . import vocabulary as words
from .bindings import ANY_ITEM, Parts
from .calls import methods_called, receiver_of
from .errors import DeviceError
from .matching import Spot
from .program import File, Function, called_name, class_of, own_nodes
from .sources import Caller, Ref
from .walk import Walk

Form = Literal["elementwise", "joint", "index", "call"]
_MODULE_CALL = ("_call_impl", "_wrapped_call_impl", "__call__", "inner")
_PASSES_ARGUMENTS_ON = re.compile(
    r"modules/module\.py|_contextlib\.py|grad_mode\.py|autocast_mode\.py|accelerate/(hooks|utils)"
    r"|utils/(checkpoint|generic|deprecation)\.py|overrides\.py|_dynamo/|parallel/distributed\.py"
)
_PRODUCTS = re.compile(r"mm$|mv$|matmul|linear|einsum|dot")


class Operand(NamedTuple):
    ref: Ref
    parts: Parts = ()  # a list or a batch stands for its items
    is_module: bool = False
    is_written: bool = False  # changed in place, so a moved copy would not do
    name: str = ""  # of its keyword


class Operation(NamedTuple):
    ref: Ref
    form: Form
    name: str
    operands: tuple[Operand, ...]


def parts_of(statement: ast.AST) -> Iterator[ast.AST]:
    """A statement's own nodes in the order of evaluation, without the blocks that it heads."""
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt | ast.ExceptHandler):
            yield from parts_of(child)
    yield statement


def operations_in(where: Ref, statement: ast.stmt) -> list[Operation]:
    found = (_operation(where, node) for node in parts_of(statement))
    return [each for each in found if each and each.operands]


def _operation(where: Ref, node: ast.AST) -> Operation | None:
    def operands(*nodes: ast.expr) -> tuple[Operand, ...]:
        return tuple(Operand(where.at(each)) for each in nodes)

    if isinstance(node, ast.BinOp):
        is_product = isinstance(node.op, ast.MatMult)
        form: Form = "joint" if is_product else "elementwise"
        return Operation(
            where.at(node), form, "matmul" * is_product, operands(node.left, node.right)
        )
    if isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.Is | ast.IsNot):
        return Operation(
            where.at(node), "elementwise", "eq", operands(node.left, *node.comparators)
        )
    if isinstance(node, ast.Subscript):
        indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        indices = [each for each in indices if not isinstance(each, ast.Slice | ast.Constant)]
        return Operation(
            where.at(node), "index", "", operands(node.value, *indices) if indices else ()
        )
    if isinstance(node, ast.AugAssign | ast.Assign):
        target = node.target if isinstance(node, ast.AugAssign) else node.targets[0]
        if isinstance(node, ast.AugAssign) or isinstance(target, ast.Subscript):
            written = Operand(where.at(target), is_written=True)
            name = "" if isinstance(node, ast.AugAssign) else "index_put"
            return Operation(
                where.at(target), "elementwise", name, (written, *operands(node.value))
            )
    return _call(where, node) if isinstance(node, ast.Call) else None


def _call(where: Ref, call: ast.Call) -> Operation | None:
    name, dotted = called_name(call), where.file.resolve(call.func)
    given: list[Operand] = []
    for argument in call.args:
        if isinstance(argument, ast.List | ast.Tuple):
            given += [Operand(where.at(each)) for each in argument.elts]
        else:
            given.append(Operand(where.at(argument), (ANY_ITEM,) * (name in words.TAKES_A_LIST)))
    given = [
        Operand(where.at(each.ref.node.value), (ANY_ITEM,))
        if isinstance(each.ref.node, ast.Starred)
        else each
        for each in given
    ]
    for each in call.keywords:
        if each.arg not in words.OPTIONS:
            parts = () if each.arg else (ANY_ITEM,)
            given.append(Operand(where.at(each.value), parts, name=each.arg or "**"))
    is_method = isinstance(call.func, ast.Attribute) and not dotted
    form: Form = "elementwise" if words.ELEMENTWISE.fullmatch(name) else "joint"
    is_layer = is_method and ast.unparse(receiver_of(call)) == "self"
    if dotted.startswith("torch."):
        is_factory = name in words.PLAIN_FACTORIES or words.OTHER_FACTORIES.fullmatch(name)
        return None if is_factory else Operation(where.at(call), form, name, tuple(given))
    if is_method and not is_layer and words.JOINING_METHODS.fullmatch(name):
        receiver = Operand(where.at(receiver_of(call)), is_written=name.endswith("_"))
        return Operation(where.at(call), form, name, (receiver, *given))
    is_plain = name in words.UNARY_METHODS or name in ("to", "cuda", "cpu", "append", "format")
    if (is_plain and is_method and not is_layer and name != "train") or name in words.NUMBER_CALLS:
        return None
    if dotted:
        return Operation(where.at(call), "call", name, tuple(given))
    if name == "print" or name in words.BUILTIN_WRAPPERS:
        return None
    runs_receiver = is_method and not is_layer and words.MODEL_METHODS.fullmatch(name)
    callee = Operand(where.at(receiver_of(call) if runs_receiver else call.func), is_module=True)
    return Operation(where.at(call), "call", name, (callee, *given))


def likeliest(operations: Sequence[Operation], spot: Spot, error: DeviceError) -> list[Operation]:
    """The operations that the carets, the frames further in and the error's words leave."""
    is_index = error.kind == "index" and not spot.inside
    operations = [_as_entered(each, spot) for each in operations]
    tests = [
        lambda each: is_marked(each.ref.node, spot),
        lambda each: (each.form == "index") == is_index,
        lambda each: _fits_frames(each, spot),
        lambda each: _fits_operator(each, error.operator),
    ]
    for test in tests:
        operations = [each for each in operations if test(each)] or operations  # type: ignore[no-untyped-call]
    return list(operations)


def _as_entered(operation: Operation, spot: Spot) -> Operation:
    """`x.add(y)` is no tensor's method if it has led into a library's function of that name."""
    call, (first, *rest) = operation.ref.node, operation.operands
    if spot.inside and spot.inside[0].function == operation.name and isinstance(call, ast.Call):
        if (
            "/torch/" not in spot.inside[0].path
            and operation.form != "call"
            and first.ref.node is receiver_of(call)
        ):
            return operation._replace(
                form="call", operands=(Operand(first.ref, is_module=True), *rest)
            )
    return operation


def is_marked(node: ast.expr, spot: Spot) -> bool:
    if spot.marked is None or node.lineno != spot.line:
        return False
    start, end = spot.marked
    return node.col_offset == start and (node.end_col_offset == end or node.end_lineno != spot.line)


def _fits_frames(operation: Operation, spot: Spot) -> bool:
    entered = spot.inside[0] if spot.inside else None
    if entered is None or entered.path.endswith(("_tensor.py", "overrides.py", "_device.py")):
        return operation.form != "call"
    if entered.function in _MODULE_CALL:
        return operation.form == "call" and operation.operands[0].is_module
    return operation.name in {frame.function for frame in spot.inside[:3]}


def _fits_operator(operation: Operation, operator: str) -> bool:
    if not operator:
        return False
    if _PRODUCTS.search(operator):
        return bool(_PRODUCTS.search(operation.name))
    if "loss" in operator or "entropy" in operator:
        return bool(words.LOSS_NAME.search(operation.name))
    names = {operation.name.strip("_").lower(), *(["cat"] * (operation.name in words.TAKES_A_LIST))}
    return any(name and name in operator for name in names)


def calls_at(spot: Spot) -> list[ast.Call]:
    """The calls that may have been running, or the one that the carets mark."""
    calls = [node for node in parts_of(spot.statement) if isinstance(node, ast.Call)]
    on_line = [call for call in calls if call.lineno <= spot.line <= (call.end_lineno or 0)]
    return [call for call in calls if is_marked(call, spot)] or on_line or calls


def entered(walk: Walk, spots: Sequence[Spot]) -> list[Ref]:
    """For each spot, a place to ask from: it knows the calls that led there."""
    callers: dict[Function, Caller] = {}
    places: list[Ref] = []
    for index, spot in enumerate(spots):
        function = spot.file.function(spot.statement)
        before = spots[index - 1] if index else None
        if function and before and before.statement is not spot.statement:
            if caller := _caller(walk, places[-1], before, spot.file, function):
                callers = {**callers, function: caller}
        places.append(Ref(spot.file, spot.file.beside("None", spot.statement), callers))
    return places


def _caller(walk: Walk, where: Ref, spot: Spot, file: File, function: Function) -> Caller | None:
    is_direct = all(_PASSES_ARGUMENTS_ON.search(frame.path) for frame in spot.inside)
    cls = class_of(file, function)
    name = cls.node.name if cls and function.name == "__init__" else function.name
    calls = calls_at(spot)
    for call in calls:
        if called_name(call) in (name, function.name):
            receiver = receiver_of(call) if cls and function.name != "__init__" else None
            if receiver and ast.unparse(receiver) == "super()":
                receiver = where.file.beside("self", call)
            return Caller(
                where.at(call) if is_direct else None, where.at(receiver) if receiver else None
            )
    if function.name not in ("forward", "__call__") or cls is None:
        return None

    def fit(call: ast.Call) -> int:
        made = (each.built.node for each in walk.sources(where.at(call.func)) if each.built)
        names = {called_name(each) for each in made} - {""}
        is_named = name in names or cls.node.name in names
        return (
            2 * is_named
            + (not names)
            - bool(words.LOSS_NAME.search(called_name(call)) and not is_named)
        )

    doors = [
        call
        for call in calls
        if (operation := _call(where, call))
        and operation.operands
        and operation.operands[0].ref.node is call.func
        and not walk.program.definition(where.file, call.func)
        and not (isinstance(call.func, ast.Attribute) and methods_called(walk, where, call))
    ]
    if not doors:
        return _through_hidden_frame(walk, where, calls, cls.node.name)
    door = max(doors, key=fit)
    if is_direct:
        return Caller(where.at(door), where.at(door.func))
    is_wrapped = any("data_parallel" in frame.path for frame in spot.inside)
    return Caller(None, where.at(door.func) if is_wrapped else None)


def _through_hidden_frame(
    walk: Walk, where: Ref, calls: list[ast.Call], name: str
) -> Caller | None:
    """Colab folds the frames between the first and the last, one of which calls the module."""
    for call in calls:
        between = walk.program.definition(where.file, call.func)
        if between and isinstance(between.node, Function):
            callers = {**where.callers, between.node: Caller(where.at(call))}
            for node in (each for each in own_nodes(between.node) if isinstance(each, ast.Call)):
                callee = Ref(between.file, node.func, callers)
                if isinstance(node.func, ast.Name) and any(
                    s.built and called_name(s.built.node) == name for s in walk.sources(callee)
                ):
                    return Caller(callee.at(node), callee)
    return None
