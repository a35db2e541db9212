"""The torch-function mode that sees every call of the program, and picks its handler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
import torch.utils._device
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..startup import process
from . import gpus, mps, randomness, tensor_likes
from .computing import FACTORIES, Kwargs, adopt, compute, create
from .labels import (
    CPU,
    label_new,
    label_of,
    new_label,
    place_of,
    set_label,
    tensors_in,
)
from .methods import OVERRIDES, getter, require_legacy_source
from .operators import (
    Conflict,
    common_device,
    operation_of,
)
from .refusals import Call, explain_failure, refuse_mix, require_host

Handler = Callable[[Any, Sequence[Any], Kwargs], Any]

_ONLY_TENSORS = (Tensor,)
# They return no new tensor, and programs call them all the time.
_QUERIES = (
    *map(getter, ("shape", "dtype", "ndim", "requires_grad", "is_meta", "is_sparse", "layout")),
    *(Tensor.size, Tensor.dim, Tensor.numel, Tensor.item, Tensor.tolist, Tensor.__len__),
    *(Tensor.__hash__, Tensor.is_floating_point, Tensor.is_complex, torch.is_complex),
    *(getattr(Tensor, name).__set__ for name in ("data", "grad")),
    Tensor.set_,
    torch._C._set_grad_enabled,
)
_ABOUT_PLACEMENT = frozenset((*OVERRIDES, *_QUERIES))


class Placement(TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Kwargs | None = None
    ) -> Any:
        if types and types != _ONLY_TENSORS:
            if owners := tensor_likes.overriding(types, func in _ABOUT_PLACEMENT):
                return tensor_likes.defer(self, owners, func, types, args, kwargs or {})
        handler = HANDLERS.get(func)
        if handler is None:
            handler = HANDLERS[func] = _choose_handler(func)
        try:
            result = handler(func, args, kwargs or {})
        except RuntimeError as error:
            explain_failure(error, tensors_in((*args, *(kwargs or {}).values())))
            raise
        if process.session.machine.accelerator == "mps":
            mps.check(func, result)
        return result


def _compute_on_host(function: Any, args: Sequence[Any], kwargs: Kwargs) -> Any:
    """Run a function that needs some of its tensors on the CPU."""
    operation, call = operation_of(function), Call(function, args, kwargs)
    for operand, value in operation.bind(args, kwargs) if operation else ():
        for tensor in tensors_in([value] if operand.role == "host" else []):
            require_host(tensor, call, partial(_not_on_host, function.__name__, operand.name))
    return compute(function, args, kwargs)


def _not_on_host(function: str, parameter: str, device: str) -> Exception:
    return RuntimeError(f"{function}() needs `{parameter}` on the cpu, but it is on {device}")


def _compute_legacy(function: Any, args: Sequence[Any], kwargs: Kwargs) -> Any:
    require_legacy_source(place_of(args[0]) != CPU, Call(function, args, kwargs))
    return compute(function, args, kwargs)


def _draw(function: Any, args: Sequence[Any], kwargs: Kwargs) -> Any:
    run = partial(create if function in FACTORIES else compute, function, args, kwargs)
    if kwargs.get("training") is False:
        return run()
    if kwargs.get("device") is not None:
        place = gpus.resolve(kwargs["device"])
    else:
        inputs = [] if function in FACTORIES else tensors_in((*args, *kwargs.values()))
        place = max(map(place_of, inputs), default=CPU)
    if place is None:
        return run()
    if kwargs.get("generator") is None:
        result = randomness.draw_on(place, run)
    else:
        result = run()
        if not any(tensor.is_meta for tensor in tensors_in([result])):
            made_on = max(map(place_of, tensors_in([result])), default=place)
            randomness.check_generator(kwargs["generator"], made_on)
    if isinstance(result, Tensor) and label_of(result) is None:
        set_label(result, new_label(place))
    return result


def _compute_lists(function: Any, args: Sequence[Any], kwargs: Kwargs) -> Any:
    """List operators pair their arguments by position (native/ForeachOpsKernels.cpp)."""
    lists = [a for a in args if isinstance(a, (list, tuple)) and a and isinstance(a[0], Tensor)]
    labels = []
    for row in zip(*lists, strict=False):
        leader: Tensor | Conflict = row[0]
        if len(row) > 1 and len(set(map(place_of, row))) > 1:
            leader = common_device(row, "cpu_scalar")
        if isinstance(leader, Conflict):
            refuse_mix(leader, Call(function, args, kwargs))
            leader = leader.anchor
        labels.append(label_of(leader))
    result = function(*args, **kwargs)
    for tensor, label in zip(result or (), labels, strict=False):
        if label:
            label_new(tensor, label)
    return result


def _follow_first(function: Any, args: Sequence[Any], kwargs: Kwargs) -> Any:
    """Nested tensors keep their sizes in CPU tensors, which their private functions pass along."""
    result = function(*args, **kwargs)
    for first in tensors_in(args)[:1]:
        label_new(result, label_of(first) or adopt(first))
    return result


def _pack(function: Any, args: Sequence[Any], kwargs: Kwargs) -> Any:
    """Lengths and batch sizes stay on the CPU (native/PackedSequence.cpp)."""
    message = "'lengths' argument should be a 1D CPU int64 tensor, but got 1D {} Long tensor"
    call = Call(function, args, kwargs)
    require_host(args[1], call, lambda device: RuntimeError(message.format(device)))
    data, sizes = function(*args, **kwargs)
    label_new(data, label_of(args[0]) or new_label(CPU))
    label_new(sizes, new_label(CPU))
    return data, sizes


def _represent(tensor: Tensor, **options: Any) -> str:
    with Placement():
        return str(torch._tensor_str._str(tensor, **options))  # type: ignore[no-untyped-call]


def _format(tensor: Tensor, spec: str) -> str:
    return format(tensor, spec) if spec or not tensor.dim() else _represent(tensor)


def _directly(function: Any, args: Sequence[Any], kwargs: Kwargs) -> Any:
    return function(*args, **kwargs)


def _instead(override: Callable[..., Any]) -> Handler:
    return lambda function, args, kwargs: override(*args, **kwargs)


def _choose_handler(function: Any) -> Handler:
    name = getattr(function, "__name__", "")
    if randomness.may_draw(name):
        return _draw
    if name.startswith("_foreach_copy"):
        return _directly
    if name.startswith(("_foreach_", "_amp_foreach_", "_fused_adam", "_fused_sgd", "_fused_adag")):
        return _compute_lists
    if name in ("_pack_padded_sequence", "_pad_packed_sequence"):
        return _pack
    if name.startswith("_nested_view"):
        return _follow_first
    if function is Tensor.new:
        return _compute_legacy
    operation = operation_of(function)
    if operation and operation.is_collective:  # the process group checks these
        return _directly
    if operation and any(operand.role == "host" for operand in operation.operands):
        return _compute_on_host
    return create if function in FACTORIES or name == "new_tensor" else compute


HANDLERS: dict[Any, Handler] = {
    **dict.fromkeys(_QUERIES, _directly),
    **{function: _instead(override) for function, override in OVERRIDES.items()},
    Tensor.__repr__: _instead(_represent),
    Tensor.__format__: _instead(_format),
}
