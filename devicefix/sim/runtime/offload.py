"""Spares the copy of every offloaded weight at every forward pass, which would double its time.

accelerate drops such a copy again after the pass, so it may share the original's memory.
"""

from __future__ import annotations

import functools
import threading
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from ..records import Origin, Site
from . import labels


class _Thread(threading.local):
    fetching_weight = False


_thread = _Thread()


def patch(hooks: ModuleType) -> None:
    original = hooks.set_module_tensor_to_device
    code = original.__code__
    by_hook = Origin("moved", (), Site(code.co_filename, code.co_firstlineno))

    @functools.wraps(original)
    def fetch(module: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        is_offloaded = getattr(module._parameters.get(name), "is_meta", False)
        _thread.fetching_weight = is_offloaded and "_hf_hook" in vars(module)
        if getattr(vars(module).get("_hf_hook"), "offload", False):
            labels.thread.known_origin = by_hook
        try:
            return original(module, name, *args, **kwargs)
        finally:
            _thread.fetching_weight, labels.thread.known_origin = False, None

    vars(hooks)["set_module_tensor_to_device"] = fetch
    if "clear_device_cache" in original.__globals__:  # probes each kind of hardware, every time
        original.__globals__["clear_device_cache"] = lambda *args, **kwargs: None


def borrow(tensor: Tensor, dtype: torch.dtype | None) -> Tensor | None:
    """The same memory under a storage of its own, if the tensor is such a weight."""
    if not _thread.fetching_weight or dtype not in (None, tensor.dtype):
        return None
    if tensor.is_meta or tensor.layout != torch.strided or not tensor.numel():
        return None
    storage = tensor.untyped_storage()[:]
    alias = torch.empty(0, dtype=tensor.dtype, device="cpu")
    return alias.set_(storage, tensor.storage_offset(), tensor.size(), tensor.stride())
