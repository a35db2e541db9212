"""The ways to make a tensor that no torch-function mode sees, and the default device."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch
import torch.utils._device
from torch import Tensor

from . import gpus, randomness
from .computing import FACTORIES, Kwargs, create
from .labels import (
    ATTRIBUTE,
    CPU,
    Label,
    device_name,
    holder_of,
    label_new,
    label_of,
    new_label,
    unobserved,
)
from .methods import require_legacy_source
from .patching import assign
from .placement import HANDLERS
from .refusals import Call
from .transfers import moved_storage

_DEVICE_POSITION = 7  # among the arguments of `_make_wrapper_subclass`
_KINDS = ("Float", "Double", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool")


class _Default:
    type_is_cuda = False  # set_default_tensor_type was given a CUDA type


def _mark_made(tensor: Tensor, place: int = CPU) -> Tensor:
    with unobserved():
        if label_of(tensor) is None:
            gpus.use(place)
            label_new(tensor, new_label(place))
    return tensor


def _gpu_for(device: Any) -> int:
    gpus.require_cuda()
    return gpus.index_of(device)


def _legacy_type(real: Any, name: str, on_gpu: bool) -> type:
    """A stand-in for `torch.LongTensor`, `torch.cuda.FloatTensor` and their kin."""

    class LegacyType(type):
        def __call__(cls, *args: Any, **kwargs: Any) -> Tensor:
            place = _gpu_for(kwargs.pop("device", None)) if on_gpu else CPU
            require_legacy_source(on_gpu, Call(cls, args, kwargs))
            return _mark_made(real(*args, **kwargs), place)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, real) and (instance.is_cuda if on_gpu else instance.is_cpu)

    facts = {"dtype": real.dtype, "layout": real.layout, "is_cuda": on_gpu, "is_sparse": False}
    return LegacyType(name, (), {"__module__": "torch.cuda" if on_gpu else "torch", **facts})


def _legacy_sparse_type(real: Any, name: str, on_gpu: bool) -> Any:
    """A stand-in for `torch.sparse.FloatTensor` and its kin, whose result lies with its values."""

    class LegacyType(type):
        def __call__(cls, *args: Any, **kwargs: Any) -> Tensor:
            place = _gpu_for(kwargs.pop("device", None)) if on_gpu else CPU
            if len(args) > 1 and isinstance(args[1], Tensor):
                return torch.sparse_coo_tensor(*args, dtype=real.dtype, **kwargs)
            return _mark_made(real(*args, **kwargs), place)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, real) and instance.is_cuda == on_gpu

    return LegacyType(name, (), {"dtype": real.dtype, "is_cuda": on_gpu, "is_sparse": True})


def _patch_legacy_types() -> None:
    for name in (f"{kind}Tensor" for kind in _KINDS):
        real = getattr(torch, name)
        setattr(torch, name, _legacy_type(real, name, on_gpu=False))
        setattr(torch.cuda, name, _legacy_type(real, name, on_gpu=True))
        if sparse := getattr(torch.sparse, name, None):
            setattr(torch.sparse, name, _legacy_sparse_type(sparse, name, on_gpu=False))
            setattr(torch.cuda.sparse, name, _legacy_sparse_type(sparse, name, on_gpu=True))
    from_numpy = torch.from_numpy

    def set_default_tensor_type(kind: Any, /) -> None:
        name = kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}"
        legacy: Any = (
            torch.FloatTensor if name == "torch.Tensor" else getattr(torch, name.split(".")[-1])
        )
        torch.set_default_dtype(legacy.dtype)
        if ".cuda." in name or _Default.type_is_cuda:
            torch.set_default_device("cuda" if ".cuda." in name else None)
        _Default.type_is_cuda = ".cuda." in name

    def initialise(tensor: Tensor, *args: Any, **kwargs: Any) -> None:
        if type(tensor) is Tensor:
            _mark_made(tensor, gpus.index_of() if _Default.type_is_cuda else CPU)

    assign(Tensor, __init__=initialise)
    assign(
        torch,
        set_default_tensor_type=set_default_tensor_type,
        from_numpy=functools.wraps(from_numpy)(lambda array: _mark_made(from_numpy(array))),
    )


def _patch_default_device() -> None:
    """`set_default_device` and `with torch.device(...)` put their mode below ours."""
    context = torch.utils._device.DeviceContext
    original: Any = context.__torch_function__

    def supply_device(
        self: Any, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Kwargs | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if self.device.type == gpus.kind() and func in FACTORIES and kwargs.get("device") is None:
            return HANDLERS.get(func, create)(func, args, {**kwargs, "device": self.device})
        return original(self, func, types, args, kwargs)

    assign(context, __torch_function__=supply_device)


def _patch_serialization() -> None:
    def tag(storage: Any) -> str | None:
        place = getattr(storage, ATTRIBUTE, Label(CPU, None)).place
        return device_name(place) if place >= 0 and storage.device.type == "cpu" else None

    def restore(storage: Any, location: str) -> Any:
        if not location.startswith(gpus.kind()):
            return None
        return moved_storage(storage, gpus.index_of(location))

    torch.serialization.register_package(0, tag, restore)


def _patch_random_state() -> None:
    original = torch.set_rng_state

    @functools.wraps(original)
    def set_rng_state(new_state: Tensor) -> None:
        randomness.require_state_on_host(new_state)
        original(new_state)

    for module in (torch, torch.random):
        assign(module, set_rng_state=set_rng_state)


def _patch_wrappers() -> None:
    """A subclass without data of its own names its device when it is made."""
    original: Any = Tensor._make_wrapper_subclass

    def make(*args: Any, **kwargs: Any) -> Any:
        by_position = len(args) > _DEVICE_POSITION
        device = args[_DEVICE_POSITION] if by_position else kwargs.get("device")
        place = None if device is None else gpus.resolve(device)
        if place is None or place == CPU:
            return original(*args, **kwargs)
        if by_position:
            args = (*args[:_DEVICE_POSITION], "cpu", *args[_DEVICE_POSITION + 1 :])
        with unobserved():
            wrapper = original(*args, **(kwargs if by_position else {**kwargs, "device": "cpu"}))
        setattr(holder_of(wrapper), ATTRIBUTE, new_label(place))  # its parts are yet to be set
        return wrapper

    assign(Tensor, _make_wrapper_subclass=staticmethod(make))


def patch() -> None:
    _patch_random_state()
    _patch_wrappers()
    _patch_legacy_types()
    _patch_default_device()
    _patch_serialization()
