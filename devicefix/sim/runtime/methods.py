"""The tensor methods that read or change a device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import gpus
from .labels import (
    CPU,
    Label,
    holder_of,
    label_new,
    label_of,
    new_label,
    place_of,
    set_label,
    unobserved,
)
from .offload import borrow
from .refusals import Call, note, refuse, require_host

_PINNED = "_devicefix_pinned"
_FAKE = torch._C._TorchDispatchModeKey.FAKE
_Gradients = tuple[Tensor | None, ...]


def move(tensor: Tensor, place: int, **options: Any) -> Tensor:
    """`tensor.to(place, **options)`, whose gradient goes back to where the tensor was."""
    source = label_of(tensor) or Label(CPU, None)
    if source.place == place and not tensor.is_meta:
        return _convert(tensor, "cpu", **options)
    gpus.use(place)
    moved = borrow(tensor, options.get("dtype"))
    if moved is None:
        moved = tensor.to("cpu", **{**options, "copy": True})
    set_label(moved, new_label(place, "moved"))
    if moved.grad_fn is not None:
        moved.grad_fn.register_hook(lambda gradients, _: _send_back(gradients, source))
    return moved


def _send_back(gradients: _Gradients, source: Label) -> _Gradients | None:
    (gradient,) = gradients
    with unobserved():
        if gradient is None or label_of(gradient) is None:
            return None  # nothing watches this backward pass
        copy = gradient.clone()
        set_label(copy, source)
    return (copy,)


def _convert(tensor: Tensor, device: Any, **options: Any) -> Tensor:
    result: Tensor = tensor.to(device, **options)
    if result is not tensor or label_of(tensor) is None:
        label_new(result, label_of(tensor) or new_label(CPU))
    return result


def _parse_to(*args: Any, **kwargs: Any) -> Any:
    if args and type(args[0]) in (int, str):
        args = (gpus.as_device(args[0]), *args[1:])
    if type(kwargs.get("device")) is int:
        kwargs["device"] = gpus.as_device(kwargs["device"])
    device, *rest = torch._C._nn._parse_to(*args, **kwargs)
    if args and isinstance(args[0], Tensor):
        device = _device(args[0])
    return (device, *rest)


def _to(tensor: Tensor, *args: Any, copy: bool = False, **kwargs: Any) -> Tensor:
    if len(args) == 1 and type(args[0]) is int and not (copy or kwargs.keys() - {"non_blocking"}):
        return move(tensor, gpus.index_of(args[0]))  # as accelerate's hooks call it, very often
    if len(args) > 2 and isinstance(args[-1], bool) and isinstance(args[-2], bool):
        args, copy = args[:-1], args[-1]
    if "other" in kwargs:
        args = (kwargs.pop("other"), *args)
    device, dtype, _, memory_format = _parse_to(*args, **kwargs)
    options = {"dtype": dtype, "copy": copy, "memory_format": memory_format}
    place = None if device is None else gpus.resolve(device)
    if place is not None:
        return move(tensor, place, **options)
    result = _convert(tensor, device, **options)
    if result.is_meta and not tensor.is_meta:
        set_label(result, new_label(CPU, "moved"))
    return result


def _cuda(tensor: Tensor, device: Any = None, non_blocking: bool = False, **options: Any) -> Tensor:
    gpus.require_cuda()
    device = gpus.as_device("cuda" if device is None else device)
    if device.type != "cuda":
        raise RuntimeError("Invalid device, must be cuda device")
    return _to(tensor, device, **options)


def _gpu_of(tensor: Tensor) -> int:
    place = place_of(tensor)
    # A tracer's fake tensors are all on the CPU, and real ones that meet them must agree.
    return CPU if place >= 0 and (tensor.is_meta or torch._C._get_dispatch_mode(_FAKE)) else place


def _device(tensor: Tensor) -> torch.device:
    place = _gpu_of(tensor)
    return gpus.as_device(place) if place >= 0 else tensor.device


def _grad(tensor: Tensor) -> Tensor | None:
    gradient = tensor.grad
    if gradient is None:
        return None
    placed = place_gradient(gradient, tensor)
    if placed is not gradient:
        tensor.grad = placed
    return placed


def place_gradient(gradient: Tensor, owner: Tensor) -> Tensor:
    """A gradient lives where its tensor does."""
    if label := label_of(owner):
        label_new(gradient, label)
    return gradient if place_of(gradient) == place_of(owner) else move(gradient, place_of(owner))


def _type(tensor: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    place = _gpu_of(tensor)
    if dtype is None:
        return (
            tensor.type().replace("torch.", f"torch.{gpus.kind()}.")
            if place >= 0
            else tensor.type()
        )
    if isinstance(dtype, torch.dtype):
        return _convert(tensor, None, dtype=dtype)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    if ".cuda." in name:
        gpus.require_cuda()
    infix = f".{gpus.kind()}."
    target = CPU if infix not in name else place if place >= 0 else gpus.index_of()
    moved = move(tensor, target)
    result = moved.type(name.replace(infix, "."))
    label_new(result, label_of(moved) or new_label(target))
    return result


def _needing_host(method: Callable[..., Any]) -> Callable[..., Any]:
    """Follows `tensor_to_numpy` in torch/csrc/utils/tensor_numpy.cpp."""

    def error(device: str) -> Exception:
        return TypeError(
            f"can't convert {device} device type tensor to numpy. "
            "Use Tensor.cpu() to copy the tensor to host memory first."
        )

    def convert(tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("force"):
            require_host(tensor, Call(method, (tensor, *args), kwargs), error)
        return method(tensor if place_of(tensor) == CPU else move(tensor, CPU), *args, **kwargs)

    return convert


def _pin_memory(tensor: Tensor, device: Any = None) -> Tensor:
    """Follows `_pin_memory` in aten/src/ATen/native/Memory.cpp."""
    message = "cannot pin '{}' only dense CPU tensors can be pinned"
    call = Call(Tensor.pin_memory, (tensor,), {})
    require_host(tensor, call, lambda _: RuntimeError(message.format(_type(tensor))))
    return mark_pinned(move(tensor, CPU, copy=True))


def mark_pinned(tensor: Tensor) -> Tensor:
    setattr(holder_of(tensor), _PINNED, True)
    return tensor


def _histogram(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """CUDA also counts integers, as mixtures of experts have it do."""
    on_host = place_of(input) == CPU or input.is_floating_point()
    counts = torch.histc(input if on_host else input.double(), *args, **kwargs).to(input.dtype)
    label_new(counts, label_of(input) or new_label(CPU))
    return counts


def require_legacy_source(on_gpu: bool, call: Call) -> None:
    """The old constructors alias a tensor that they are given, and cannot move it.

    Follows `legacy_tensor_generic_ctor_new` in torch/csrc/utils/tensor_new.cpp.
    """
    source = call.args[-1] if call.args else None
    if not isinstance(source, Tensor) or not source.dim():
        return
    message = "expected TensorOptions(device={}) (got TensorOptions(device={}))"
    if not on_gpu:
        require_host(source, call, lambda device: TypeError(message.format("cpu", device)))
    elif place_of(source) == CPU:
        refuse(TypeError(message.format(gpus.kind(), "cpu")), source)


def _deepcopy(tensor: Tensor, memo: dict[Any, Any]) -> Any:
    duplicate = Tensor.__deepcopy__(tensor, memo)  # type: ignore[no-untyped-call]
    if label := label_of(tensor):
        set_label(duplicate, label)
    return duplicate


def _export(tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    if place_of(tensor) != CPU:
        note("DLPack does not carry a simulated device: the other side sees a CPU tensor")
    return tensor.__dlpack__(*args, **kwargs)


def _new_device(*args: Any, **kwargs: Any) -> torch.device:
    if len(args) == 1 and not kwargs:
        return gpus.as_device(args[0])
    return torch.device(*args, **kwargs)


def getter(name: str) -> Any:
    return getattr(Tensor, name).__get__


OVERRIDES: dict[Any, Callable[..., Any]] = {
    getter("device"): _device,
    getter("is_cuda"): lambda tensor: _gpu_of(tensor) >= 0 and gpus.kind() == "cuda",
    getter("is_mps"): lambda tensor: _gpu_of(tensor) >= 0 and gpus.kind() == "mps",
    getter("is_cpu"): lambda tensor: tensor.is_cpu and place_of(tensor) == CPU,
    getter("grad"): _grad,
    Tensor.get_device: _gpu_of,
    torch.get_device: _gpu_of,
    Tensor.to: _to,
    Tensor.cuda: _cuda,
    Tensor.cpu: lambda tensor, **options: move(tensor, CPU, **options),
    Tensor.type: _type,
    Tensor.type_as: lambda tensor, other: _to(tensor, other),
    Tensor.numpy: _needing_host(Tensor.numpy),
    Tensor.__array__: _needing_host(Tensor.__array__),
    Tensor.pin_memory: _pin_memory,
    Tensor.is_pinned: lambda tensor, device=None: hasattr(holder_of(tensor), _PINNED),
    **dict.fromkeys((torch.histc, Tensor.histc), _histogram),
    Tensor.__dlpack__: _export,
    Tensor.__deepcopy__: _deepcopy,
    torch._C._nn._parse_to: _parse_to,
    torch.device: _new_device,
}
