"""Ways onto and off a device that pass no torch-function mode."""

from __future__ import annotations

import functools
from typing import Any
from weakref import WeakValueDictionary

import torch
import torch.utils.dlpack
from torch import Tensor

from . import gpus
from .labels import (
    ATTRIBUTE,
    CPU,
    holder_of,
    new_label,
    place_of,
    set_label,
    tensors_in,
    unobserved,
)
from .patching import assign


def moved_storage(storage: Any, place: int) -> Any:
    copy = storage.clone()
    setattr(copy, ATTRIBUTE, new_label(place))
    return copy


def _patch_storages() -> None:
    """As in `torch.load(..., map_location=lambda storage, _: storage.cuda())`."""

    def cuda(storage: Any, device: Any = None, non_blocking: bool = False) -> Any:
        gpus.require_cuda()
        return moved_storage(storage, gpus.index_of(device))

    assign(torch.UntypedStorage, cuda=cuda)


def _patch_script_loading() -> None:
    original = torch.jit.load

    @functools.wraps(original)
    def load(f: Any, map_location: Any = None, *args: Any, **kwargs: Any) -> Any:
        is_named = isinstance(map_location, str | torch.device)
        if not is_named or gpus.resolve(map_location) in (None, CPU):
            return original(f, map_location, *args, **kwargs)  # type: ignore[no-untyped-call]
        return original(f, "cpu", *args, **kwargs).to(map_location)  # type: ignore[no-untyped-call]

    assign(torch.jit, load=load)


def _patch_nested() -> None:
    original = torch.nested.nested_tensor

    @functools.wraps(original)
    def nested_tensor(tensor_list: Any, *, device: Any = None, **options: Any) -> Tensor:
        first = tensors_in(tensor_list)[:1]
        place = (
            gpus.resolve(device) if device is not None else max(map(place_of, first), default=CPU)
        )
        if place is None or options.get("layout") not in (None, torch.strided):
            return original(tensor_list, device=device, **options)
        result = original(tensor_list, device="cpu", **options)
        set_label(result, new_label(place))
        return result

    assign(torch.nested, nested_tensor=nested_tensor)


def _patch_dlpack() -> None:
    """A capsule has no room for a label, so the tensor is known again by its address."""
    pack, unpack = torch._C._to_dlpack, torch.utils.dlpack.from_dlpack
    exported: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def to_dlpack(tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
        exported[tensor.data_ptr()] = holder_of(tensor)
        with unobserved():
            return pack(tensor, *args, **kwargs)

    @functools.wraps(unpack)
    def from_dlpack(source: Any, *args: Any, **kwargs: Any) -> Tensor:
        is_plain = isinstance(source, Tensor) and not kwargs
        result = unpack(to_dlpack(source) if is_plain else source, *args, **kwargs)
        if label := getattr(exported.get(result.data_ptr()), ATTRIBUTE, None):
            set_label(result, label)
        return result

    for module in (torch, torch.utils.dlpack):
        assign(module, from_dlpack=from_dlpack, to_dlpack=to_dlpack)


def _patch_saved_tensors() -> None:
    """`save_on_cpu` puts each tensor back before use, so it may as well stay."""
    graph = torch.autograd.graph

    def initialise(self: Any, *args: Any, **kwargs: Any) -> None:
        graph.saved_tensors_hooks.__init__(self, Tensor.detach, lambda tensor: tensor)

    assign(graph.save_on_cpu, __init__=initialise)


def patch() -> None:
    _patch_storages()
    _patch_script_loading()
    _patch_nested()
    _patch_dlpack()
    _patch_saved_tensors()
