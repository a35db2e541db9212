"""The tensors among a module call's arguments."""

from __future__ import annotations

from ..domain.events import Operand
from ..domain.frames import Arguments, new_tuple
from ..domain.values import Entries, Items, Tensor, tensors_in


def inputs_of(arguments: Arguments) -> list[Operand]:
    size = arguments.keywords.get("output_size")  # read as numbers
    inputs = []
    for node, value in arguments.all():
        if size and node is size.node:
            continue
        if type(value) is Tensor:
            inputs.append(new_tuple(Operand, (node, value, False, None)))
        elif type(value) is Items or type(value) is Entries:
            container = node if type(value) is Items else None
            inputs += [Operand(None, each, container=container) for each in tensors_in(value, 1)]
    return inputs


def note_module_input(inputs: list[Operand]) -> None:
    for operand in inputs:
        for pin in operand.tensor.pins:
            pin.reaches_module = True


def note_unknown_callee(tensor: Tensor) -> None:
    for pin in tensor.pins:
        pin.maybe_moved_by_callee = True


def leading(inputs: list[Operand]) -> Tensor | None:
    """Of those that may be on a GPU, the first that came through the most shards."""
    lead, most = None, -1
    for operand in inputs:
        place = operand.tensor.place
        if place and place.kind != "cpu" and len(place.shards) > most:
            lead, most = operand.tensor, len(place.shards)
    return lead
