"""`torch.Generator`, which draws numbers only on its own kind of device."""

from __future__ import annotations

import ast

from ..domain.events import RandomDraw
from ..domain.frames import Arguments, Frame
from ..domain.places import CPU, Place
from ..domain.values import NONE, Instance
from . import moves

NAME = "torch.Generator"


def construct(frame: Frame, node: ast.Call, arguments: Arguments) -> Instance:
    generator = Instance("object", NAME, frame.site(node))
    device = arguments.get(0, "device")
    if device is None or device.value is NONE:
        generator.place = None if arguments.spread else CPU
    else:
        generator.place = moves.as_device(frame, device).place
    return generator


def note_draw(
    frame: Frame, node: ast.Call, arguments: Arguments, place: Place | None
) -> Place | None:
    """Record a draw at `place` with a generator that is in sight, and give the generator's."""
    given = arguments.get(None, "generator")
    if not (given and isinstance(given.value, Instance) and given.value.name == NAME):
        return None
    if place and place.parameter:
        place.parameter.depends_on_callers = True
    frame.record(RandomDraw(frame.site(node), given, place))
    return given.value.place
