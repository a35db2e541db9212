"""The tensors among a module call's arguments."""

from __future__ import annotations

from ..domain.events import Operand
from ..domain.frames import Arguments
from ..domain.places import may_be_gpu
from ..domain.values import Items, Tensor, tensors_in


def inputs_of(arguments: Arguments) -> list[Operand]:
    size = arguments.keywords.get("output_size")  # read as numbers
    return [
        Operand(node, tensor)
        if tensor is value
        else Operand(None, tensor, container=node if isinstance(value, Items) else None)
        for node, value in arguments.all()
        if size is None or node is not size.node
        for tensor in tensors_in(value, 1)
    ]


def note_module_input(inputs: list[Operand]) -> None:
    for operand in inputs:
        for pin in operand.tensor.pins:
            pin.reaches_module = True


def note_unknown_callee(tensor: Tensor) -> None:
    for pin in tensor.pins:
        pin.maybe_moved_by_callee = True


def leading(inputs: list[Operand]) -> Tensor | None:
    placed = [o.tensor for o in inputs if may_be_gpu(o.tensor.place)]
    return max(placed, key=lambda t: len(t.place.shards) if t.place else 0, default=None)
