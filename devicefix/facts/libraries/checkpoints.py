"""`torch.save` and `torch.load`. What a file holds is known only if its saving has been seen."""

from __future__ import annotations

import ast

from ..domain.events import LibraryCall
from ..domain.frames import Arguments, Frame
from ..domain.places import CPU
from ..domain.values import NONE, UNKNOWN, Entries, Tensor, Usage, Value, tensors_in
from . import factories, moves


def save(frame: Frame, arguments: Arguments) -> Value:
    file, value = arguments.get(1, "f"), arguments.value(0, "obj")
    if file and value and frame.reporting:
        frame.analysis.saved[frame.module.source(file.node)] = value
    return UNKNOWN


def load(frame: Frame, node: ast.Call, arguments: Arguments) -> Value:
    file, target = arguments.get(0, "f"), arguments.get(1, "map_location")
    saved = frame.analysis.saved.get(frame.module.source(file.node)) if file else None
    if target is None and saved is None and not arguments.spread:
        frame.record(LibraryCall(frame.site(node), "load", arguments, UNKNOWN))
    if target is None or target.value is NONE:
        held = tensors_in(saved)
        on_cpu = bool(held) and all(t.place == CPU or (t.strays and not t.place) for t in held)
        if not on_cpu or not _is_all_known(saved):
            return Tensor(usage=Usage())
    elif (device := moves.as_device(frame, target)).place != CPU:
        return moves.placed_on(frame, node, Tensor(usage=Usage()), device, target.node)
    usage = Usage(as_tensor=_is_array_of_values(saved))
    for key, part in saved.known.items() if isinstance(saved, Entries) else ():
        usage.part(key).as_tensor = _is_array_of_values(part)
    return factories.stray(frame, node, "loaded", 1, usage)


def _is_all_known(saved: Value | None) -> bool:
    return not isinstance(saved, Entries) or UNKNOWN not in (*saved.known.values(), saved.others)


def _is_array_of_values(value: Value | None) -> bool:
    return isinstance(value, Tensor) and value.usage is None and value.rank >= 0
