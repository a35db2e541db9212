"""The features of torch that need more than labels: parallelism and autocast."""

from __future__ import annotations

import functools
import threading
from collections.abc import Sequence
from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch import Tensor
from torch.jit._builtins import _register_builtin
from torch.multiprocessing.reductions import reduce_tensor

from ..imports import during_import
from . import gpus, labels
from .cuda import Stream
from .patching import assign, constant
from .placement import Placement


def _patch_threads() -> None:
    """Modes are per thread, and model loaders and streamers start threads."""
    original = threading.Thread.start

    @functools.wraps(original)
    def start(thread: threading.Thread) -> None:
        run, origin = thread.run, labels.new_label(labels.CPU).origin

        def run_simulated() -> None:
            labels.thread.started_at = origin
            with Placement():
                run()

        assign(thread, run=run_simulated)
        original(thread)

    assign(threading.Thread, start=start)


def _patch_processes() -> None:
    """A tensor that is sent to another process takes its label along."""

    def reduce(tensor: Tensor) -> Any:
        label = labels.label_of(tensor)
        with labels.unobserved():
            return _rebuild, (label, *reduce_tensor(tensor))  # type: ignore[no-untyped-call]

    for kind in (Tensor, torch.nn.Parameter):
        ForkingPickler.register(kind, reduce)


def _rebuild(label: labels.Label | None, build: Any, arguments: Sequence[Any]) -> Any:
    with labels.unobserved():
        tensor = build(*arguments)
    if label is not None:
        labels.set_label(tensor, label)
    return tensor


def _patch_data_parallel() -> None:
    """Supply the copy primitives of `nn.DataParallel`, which CPU builds lack."""

    def scatter(tensor: Tensor, devices: Any, sizes: Any, dim: int, streams: Any) -> list[Tensor]:
        chunks = torch.split(tensor, list(sizes), dim) if sizes else tensor.chunk(len(devices), dim)
        return [chunk.to(device) for chunk, device in zip(chunks, devices, strict=False)]

    def gather(tensors: Sequence[Tensor], dim: int, destination: Any) -> Tensor:
        return torch.cat([t.to("cpu" if destination == -1 else destination) for t in tensors], dim)

    def broadcast(tensors: Sequence[Tensor], devices: Any, buffer_size: int) -> list[list[Tensor]]:
        return [[tensor.to(device) for tensor in tensors] for device in devices]

    assign(torch._C, _scatter=scatter, _gather=gather, _broadcast_coalesced=broadcast)
    assign(torch.cuda.nccl, is_available=constant(False))
    assign(torch.nn.parallel._functions, _get_stream=Stream)


def _patch_autocast() -> None:
    """A GPU's autocast becomes CPU autocast."""
    original, query = torch.autocast.__init__, torch.is_autocast_enabled
    dtype_of = torch.get_autocast_dtype

    def initialise(
        self: Any, device_type: str, dtype: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        if device_type.startswith(gpus.kind()) and gpus.count():
            device_type, dtype = "cpu", dtype or torch.float16
        original(self, device_type, dtype, *args, **kwargs)

    def is_enabled(device_type: str = "cuda") -> bool:
        return query("cpu" if device_type == gpus.kind() else device_type)

    def get_dtype(device_type: str) -> torch.dtype:
        return dtype_of("cpu" if device_type == gpus.kind() and query("cpu") else device_type)

    assign(torch.autocast, __init__=initialise)
    assign(torch, get_autocast_dtype=get_dtype)
    _register_builtin(get_dtype, "aten::get_autocast_dtype")
    assign(torch, is_autocast_enabled=is_enabled)
    _register_builtin(is_enabled, "aten::is_autocast_enabled")


def patch() -> None:
    _patch_threads()
    _patch_processes()
    _patch_data_parallel()
    _patch_autocast()
    # It then picks its CPU kernels, which are the ones that can run.
    during_import("bitsandbytes", gpus.hidden)
