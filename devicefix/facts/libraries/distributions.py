"""`torch.distributions`: objects that compute with the tensors they were given."""

from __future__ import annotations

import ast

from ..dataflow.conflicts import combine_operands
from ..domain.events import Operand
from ..domain.frames import Arguments, Frame
from ..domain.joins import is_number
from ..domain.values import UNKNOWN, Instance, Tensor, Value
from . import factories

NAME = "torch.distributions"
_PARAMETERS = "(parameters)"
_DRAWS = ("sample", "rsample")


def _operands(arguments: Arguments) -> list[Operand]:
    return [Operand(node, value) for node, value in arguments.all() if isinstance(value, Tensor)]


def construct(frame: Frame, node: ast.Call, arguments: Arguments) -> Value:
    distribution = Instance("object", NAME, frame.site(node))
    values = [argument.value for argument in arguments.all()]
    if operands := _operands(arguments):
        distribution.attributes[_PARAMETERS] = combine_operands(
            frame, node, "distribution", operands, True
        )
    elif values and all(map(is_number, values)):
        distribution.attributes[_PARAMETERS] = factories.stray(frame, node, "constructor", 0)
    return distribution


def call_method(
    frame: Frame, node: ast.Call, distribution: Instance, name: str, arguments: Arguments
) -> Value:
    held = distribution.attributes.get(_PARAMETERS)
    if not isinstance(held, Tensor) or len(distribution.attributes) > 1:
        return UNKNOWN  # the program has replaced its tensors
    if name in _DRAWS and held.strays and not held.place:
        return factories.stray(frame, node, "constructor", 1 if arguments.positional else held.rank)
    if name in ("log_prob", "cdf") and (operands := _operands(arguments)):
        return combine_operands(frame, node, name, [Operand(None, held), *operands], True)
    return held.derive(held.rank, held.usage) if name in (*_DRAWS, "entropy") else UNKNOWN
