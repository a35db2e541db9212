"""Python's arithmetic and comparison operators."""

from __future__ import annotations

import ast

from ...syntax import assigned_names
from ..dataflow import containers
from ..dataflow.conflicts import combine_operands, gather_layers, use_on_host
from ..dataflow.cpu_uses import note_cpu_uses
from ..domain.events import Operand
from ..domain.frames import Argument, Frame
from ..domain.joins import MOST_ITEMS, is_number
from ..domain.values import ARRAY, NUMBER, SHAPE, UNKNOWN, Instance, Items, Tensor, Usage, Value
from ..libraries.tensors import note_tensor_use


def arithmetic(
    frame: Frame,
    node: ast.expr,
    operator: ast.operator | ast.cmpop,
    left: Argument,
    right: Argument,
    in_place: bool = False,
) -> Value:
    a, b = left.value, right.value
    if in_place and isinstance(a, Instance):
        if containers.LAYERS in a.attributes:
            containers.add_layer(a, b)
        return a
    if in_place and isinstance(a, Items) and isinstance(b, Items) and isinstance(node, ast.List):
        for item in b.values:
            containers.add_item(a, item)
        return a
    if isinstance(a, Items) or isinstance(b, Items):
        return _list_arithmetic(a, b)
    if type(a) is not Tensor and type(b) is not Tensor:
        return _without_tensors(a, b)
    for value in (a, b):
        if (
            isinstance(value, Tensor)
            and value.strays
            and value.strays[0].kind == "loaded"
            and value.rank
        ):
            note_tensor_use(value)  # what a file holds as a whole, or under a tensor's name
    if not isinstance(operator, (ast.Add, ast.cmpop)):
        for value in (a, b):
            if (
                isinstance(value, Tensor)
                and value.place
                and (value.place.shards or value.place.kind == "model")
            ):
                note_tensor_use(value)  # a module's output, and no tuple
    for tensor, other in ((left, right), (right, left)):
        if other.value is UNKNOWN and isinstance(tensor.value, Tensor) and tensor.value.strays:
            is_product = isinstance(operator, ast.MatMult)
            unknown = Operand(other.node, Tensor(usage=Usage(as_tensor=is_product)))
            note_cpu_uses(frame, node, "operand", [Operand(tensor.node, tensor.value), unknown])
        if (
            other.value is ARRAY
            and isinstance(tensor.value, Tensor)
            and isinstance(node, ast.BinOp)
        ):
            if _is_surely_placed(tensor.value):
                use_on_host(frame, node, Operand(tensor.node, tensor.value), "arithmetic")
    if isinstance(a, Tensor):
        if isinstance(b, Tensor):
            is_product = isinstance(operator, ast.MatMult)
            operands = [Operand(left.node, a, in_place), Operand(right.node, b)]
            return combine_operands(
                frame, node, "@" if is_product else "arithmetic", operands, not is_product
            )
        return a.derive(max(a.rank, 1) if b is ARRAY else a.rank, a.usage)
    assert isinstance(b, Tensor)
    if frame.loops and is_number(a) and _accumulates(frame.statement, left.node):
        b = gather_layers(frame, node, Operand(right.node, b)).tensor
    return b.derive(b.rank, b.usage)


def _without_tensors(a: Value, b: Value) -> Value:
    if a is ARRAY or b is ARRAY:
        return ARRAY
    if a is SHAPE or b is SHAPE:
        return SHAPE
    return NUMBER if is_number(a) and is_number(b) else UNKNOWN


def _accumulates(statement: ast.stmt, total: ast.expr) -> bool:
    return isinstance(total, ast.Name) and total.id in assigned_names(statement)


def _list_arithmetic(a: Value, b: Value) -> Value:
    if isinstance(a, Items) and isinstance(b, Items):
        values = a.values + b.values
        return Items(values[-MOST_ITEMS:], a.exact and b.exact and len(values) <= MOST_ITEMS)
    if a is SHAPE or b is SHAPE:
        return SHAPE
    items = a if isinstance(a, Items) else b
    assert isinstance(items, Items)
    other = b if items is a else a
    if isinstance(other, Tensor) and other.place and other.place.shards:
        return Items([*items.values[-MOST_ITEMS:], containers.row_of(other)])
    return Items(list(items.values))


def _is_surely_placed(tensor: Tensor) -> bool:
    """A helper that mixes an argument with arrays was written for the CPU."""
    if any(pin.maybe_moved_by_callee for pin in tensor.pins):
        return False
    place = tensor.place
    return (
        place is not None and not place.assumed and tensor.is_used_as_tensor and not tensor.strays
    )
