"""Calls that make a new tensor."""

from __future__ import annotations

import ast

from ...syntax import last_name
from ..dataflow.containers import rank_of_data
from ..domain.events import LibraryCall
from ..domain.frames import Argument, Arguments, Frame
from ..domain.places import CPU, FIRST_GPU, may_be_gpu
from ..domain.values import (
    NONE,
    SCALAR,
    SHAPE,
    UNKNOWN,
    Conditional,
    Device,
    Items,
    Origin,
    OriginKind,
    Tensor,
    Usage,
    Value,
)
from ..knowledge import name_hints, operations
from .generators import note_draw
from .moves import as_device, placed_on


def make(frame: Frame, node: ast.Call, name: str, arguments: Arguments, is_random: bool) -> Tensor:
    """The result of a factory that takes `device=`."""
    rank, data = _rank(name, arguments), arguments.value(0, "data")
    given = arguments.get(None, "device")
    if given and isinstance(data, Tensor):
        for origin in data.strays:
            origin.is_moved = True
    if given and given.value is not NONE:
        device = as_device(frame, given)
        if device.place:
            note_draw(frame, node, arguments, device.place)
        return placed_on(frame, node, Tensor(rank=rank), device, given.node)
    if arguments.get(None, "out") or any(k.arg is None for k in node.keywords):
        return Tensor(rank=rank)
    if name in operations.DATA_FACTORIES and isinstance(data, Tensor):
        # A tensor keeps its device; a list of numbers does not have one.
        if data.usage is None or (name != "tensor" and data.seems_tensor):
            return data.derive(rank)
        if name != "tensor" and (frame.name == "__init__" or (data.place and rank < 1)):
            return Tensor(rank=rank)
    if name in ("as_tensor", "asarray") and data is UNKNOWN and rank < 1:
        return Tensor()
    if name in operations.DATA_FACTORIES and arguments.get(None, "pin_memory"):
        return Tensor(rank=rank)
    if not frame.default_device and may_be_gpu(note_draw(frame, node, arguments, None)):
        return Tensor(rank=rank)  # as it will be once it is drawn beside its generator
    made = stray(frame, node, "constructor" if given else "factory", rank)
    for origin in made.strays:
        # A moved copy is no leaf, so a tensor that is trained must be made in place.
        origin.random = is_random and "requires_grad" not in arguments.keywords
        if arguments.get(None, "generator", "pin_memory") or name == "normal":
            origin.kind = "constructor"
    return made


def stray(
    frame: Frame, node: ast.expr, kind: OriginKind, rank: int, usage: Usage | None = None
) -> Tensor:
    if frame.default_device:
        return Tensor(rank=rank, usage=usage)
    return Tensor(None, (Origin(kind, frame.site(node)),), rank=rank, usage=usage)


def construct(frame: Frame, node: ast.Call, arguments: Arguments, on_gpu: bool) -> Tensor:
    """The result of `torch.Tensor(...)`, `torch.cuda.FloatTensor(...)` and their kin."""
    first = arguments.value(0)
    rank = max(len(arguments.positional), rank_of_data(first), 1)
    if on_gpu:
        if arguments.keywords:
            return Tensor(rank=rank)
        pin = Origin("legacy", frame.site(node), Device(FIRST_GPU, "literal"))
        if isinstance(node.func, ast.Name) and node.func.id not in frame.module.bindings:
            pin.device = Device(FIRST_GPU, "detected")  # the usual alias for either type
        return Tensor(FIRST_GPU, pins=(pin,), rank=rank)
    if (device := arguments.get(None, "device")) and as_device(frame, device).place != CPU:
        if device.value is not NONE:
            frame.record(LibraryCall(frame.site(node), "typed constructor", arguments, UNKNOWN))
    if isinstance(first, Tensor) and first.usage is None:
        return first.derive(rank)
    return stray(frame, node, "constructor", rank)


def _rank(name: str, arguments: Arguments) -> int:
    if name in operations.RANKED_FACTORIES:
        return operations.RANKED_FACTORIES[name]
    if name in operations.DATA_FACTORIES:
        data = arguments.get(0, "data")
        rank = rank_of_data(data and data.value)
        return rank or (1 if data and _is_named_as_sequence(data.node) else 0)
    if name in ("randint", "normal"):
        sizes = [a for a in arguments.all() if isinstance(a.value, Items) or a.value is SHAPE]
        return rank_of_size(sizes[:1])
    size = arguments.get(None, "size")
    if name == "full":
        return rank_of_size([size] if size else arguments.positional[:1])
    sizes = [size] if size else arguments.positional
    return len(sizes) + 1 if arguments.spread else rank_of_size(sizes)


def _is_named_as_sequence(node: ast.expr) -> bool:
    """`torch.tensor(token_ids)`: only the name tells that it is more than one number."""
    return not isinstance(node, ast.Call) and bool(name_hints.SEQUENCE.search(last_name(node)))


def rank_of_size(sizes: list[Argument]) -> int:
    """The rank for arguments such as `(2, 3)`, `2, 3` or `x.shape`."""
    if len(sizes) != 1:
        return max(len(sizes), 1)
    size: Value = sizes[0].value
    if isinstance(size, Conditional):
        size = size.value
    if isinstance(size, Items) and size.exact:
        return len(size.values) or SCALAR
    return 1
