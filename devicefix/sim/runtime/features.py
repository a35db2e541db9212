"""The features of torch that need more than labels: parallelism, autocast and compilers."""

from __future__ import annotations

import functools
import inspect
import os
import threading
from collections.abc import Sequence
from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch import Tensor
from torch.multiprocessing.reductions import reduce_tensor

from . import labels
from .cuda import Stream, assign, constant
from .placement import Placement, compute_checked
from .refusals import called_by_user, note, unsupported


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


def _patch_distributed() -> None:
    if not torch.distributed.is_available():
        return
    original = torch.distributed.init_process_group

    @functools.wraps(original)
    def init_process_group(backend: Any = None, *args: Any, **kwargs: Any) -> None:
        if backend is None or "nccl" in str(backend).lower():
            unsupported("NCCL")()
        original(backend, *args, **kwargs)

    assign(torch.distributed, init_process_group=init_process_group)


def _patch_autocast() -> None:
    """CUDA autocast becomes CPU autocast."""
    original, query = torch.autocast.__init__, torch.is_autocast_enabled

    def initialise(
        self: Any, device_type: str, dtype: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        if device_type.startswith("cuda") and torch.cuda.is_available():
            device_type, dtype = "cpu", dtype or torch.float16
        original(self, device_type, dtype, *args, **kwargs)

    def is_enabled(device_type: str = "cuda") -> bool:
        return query("cpu" if device_type == "cuda" else device_type)

    assign(torch.autocast, __init__=initialise)
    assign(torch, is_autocast_enabled=is_enabled)


def _patch_compilers() -> None:
    """Compiled code would not see the labels, so the Python original runs where there is one."""
    os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")
    os.environ.setdefault("USE_HUB_KERNELS", "NO")
    compile_model, script = torch.compile, torch.jit.script

    @functools.wraps(compile_model)
    def compile_eagerly(*args: Any, **kwargs: Any) -> Any:
        if called_by_user():
            note("torch.compile is switched off: the model runs eagerly")
        return compile_model(*args, **kwargs)

    @functools.wraps(script)
    def script_modules(obj: Any, *args: Any, **kwargs: Any) -> Any:
        if inspect.isfunction(obj):
            return obj
        if inspect.isclass(obj):
            kwargs["_frames_up"] = kwargs.get("_frames_up", 0) + 1
        return script(obj, *args, **kwargs)

    def call_script(callee: Any, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        note("tensors made inside TorchScript are taken to be on the right device")
        with labels.unobserved():
            return compute_checked(functools.partial(original, callee), args, kwargs)

    for kind in (torch._C.ScriptMethod, torch._C.ScriptFunction):
        assign(kind, __call__=functools.partialmethod(call_script, kind.__call__))
    assign(torch, compile=compile_eagerly)
    assign(torch.jit, script=script_modules)


def patch() -> None:
    _patch_threads()
    _patch_processes()
    _patch_data_parallel()
    _patch_distributed()
    _patch_autocast()
    _patch_compilers()
