"""Makes `torch.cuda` and `torch.accelerator` describe the simulated GPUs."""

from __future__ import annotations

import sys
import time
from abc import ABCMeta
from collections.abc import Callable
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

import torch

from ..machine import DEFAULT_GPU_MEMORY
from ..startup import process
from . import gpus, randomness
from .patching import assign, constant
from .refusals import called_by_user, note, unsupported

_NAME = "Simulated GPU"
_CAPABILITY = (8, 0)
_CUDA_ONLY = (
    *("init", "current_device", "set_device", "synchronize", "mem_get_info"),
    *("get_device_properties", "get_device_name", "get_device_capability"),
)
_UNSUPPORTED = (
    *("make_graphed_callables", "graph_pool_handle", "cudart", "current_blas_handle"),
    *("utilization", "memory_usage", "temperature", "power_draw", "clock_rate"),
    *("caching_allocator_alloc", "memory_snapshot", "list_gpu_processes"),
)


_nothing = constant(None)


class Event:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.record()

    def record(self, stream: Any = None) -> None:
        self._when = time.perf_counter()

    def elapsed_time(self, end: Event) -> float:
        return (end._when - self._when) * 1000

    wait = synchronize = _nothing
    query = constant(True)


class Stream(nullcontext[Any]):
    """Work on the CPU is done when a call returns, so there is nothing to wait for."""

    def __init__(self, device: Any = None, *args: Any, **kwargs: Any) -> None:
        super().__init__(self)
        self.device = gpus.as_device(gpus.index_of(device))

    def record_event(self, event: Event | None = None) -> Event:
        return event or Event()

    wait_stream = wait_event = synchronize = _nothing
    query = constant(True)
    is_capturing = constant(False)


def _for_any_device(real: type, stand_in: type) -> type:
    """A stand-in for `torch.Stream` or `torch.Event`, which name their device."""

    class AnyDevice(type):
        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            if cls is not general:
                return super().__call__(*args, **kwargs)
            device = args[0] if args else kwargs.get("device")
            on_gpu = gpus.count() and (device is None or gpus.as_device(device).type == gpus.kind())
            return (stand_in if on_gpu else real)(*args, **kwargs)

        def __instancecheck__(cls, instance: Any) -> bool:
            return cls.__subclasscheck__(type(instance))

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, real | stand_in) if cls is general else cls in other.__mro__

    general = AnyDevice(real.__name__, (real,), {"__module__": "torch"})
    return general


def _memory_info(device: Any = None) -> tuple[int, int]:
    # A busy card, not a tiny one: transformers subtracts a reserve from the total.
    free = process.session.machine.memory
    return free, max(free, DEFAULT_GPU_MEMORY)


def _properties(device: Any = None) -> SimpleNamespace:
    return SimpleNamespace(
        name=_NAME,
        index=gpus.index_of(device),
        major=_CAPABILITY[0],
        minor=_CAPABILITY[1],
        total_memory=_memory_info()[1],
        uuid=f"simulated-{gpus.index_of(device)}",
        is_integrated=False,
        is_multi_gpu_board=False,
        # Libraries choose kernels by these, so they are plausible ones for the capability.
        multi_processor_count=108,
        max_threads_per_multi_processor=2048,
        regs_per_multiprocessor=65536,
        shared_memory_per_block=49152,
        warp_size=32,
        L2_cache_size=40 * 2**20,
        clock_rate=1_400_000,
        memory_clock_rate=1_200_000,
        memory_bus_width=5120,
    )


def unmeasured(value: Callable[[], Any]) -> Callable[..., Any]:
    def query(*args: Any, **kwargs: Any) -> Any:
        if called_by_user():
            note("memory use is not simulated: torch.cuda reports none")
        return value()

    return query


def _generator(device: Any = None) -> torch.Generator:
    return randomness.default_generators[gpus.index_of(device)]


def _set_state(generator: torch.Generator, state: torch.Tensor) -> None:
    randomness.require_state_on_host(state)
    generator.set_state(state)


def _needing_cuda(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*args: Any, **kwargs: Any) -> Any:
        gpus.require_cuda()
        return function(*args, **kwargs)

    return checked


def _accelerator() -> torch.device:
    return gpus.as_device(gpus.kind() if gpus.count() else "cpu")


def patch() -> None:
    amounts = ("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved")
    resets = ("reset_peak_memory_stats", "reset_accumulated_memory_stats")
    shared: dict[str, Any] = {
        "current_stream": Stream,
        "memory_stats": unmeasured(dict),
        **dict.fromkeys(amounts, unmeasured(int)),
        **dict.fromkeys((*resets, "synchronize", "empty_cache", "set_stream"), _nothing),
    }
    assign(torch.cuda, **shared, **{n: unsupported(f"torch.cuda.{n}") for n in _UNSUPPORTED})
    assign(
        torch.cuda,
        is_available=lambda: gpus.count("cuda") > 0,
        device_count=lambda: gpus.count("cuda"),
        get_arch_list=lambda: ["sm_80"] if gpus.count("cuda") else [],
        init=_nothing,
        _lazy_init=_nothing,
        is_initialized=lambda: gpus.is_in_use() and gpus.kind() == "cuda",
        ipc_collect=_nothing,
        reset_max_memory_allocated=_nothing,
        reset_max_memory_cached=_nothing,
        set_per_process_memory_fraction=unmeasured(_nothing),
        current_device=gpus.index_of,
        set_device=gpus.set_current,
        _exchange_device=gpus.exchange_current,
        _maybe_exchange_device=gpus.exchange_current,
        mem_get_info=_memory_info,
        memory_summary=unmeasured(str),
        get_device_properties=_properties,
        get_device_name=constant(_NAME),
        get_device_capability=constant(_CAPABILITY),
        is_bf16_supported=constant(True),
        can_device_access_peer=constant(True),
        is_current_stream_capturing=constant(False),
        default_stream=Stream,
        Stream=Stream,
        Event=Event,
        stream=nullcontext,
        default_generators=randomness.default_generators,
        manual_seed=lambda seed: _generator().manual_seed(seed) if gpus.count("cuda") else None,
        manual_seed_all=lambda seed: randomness.seed_all(seed) if gpus.count("cuda") else None,
        seed=lambda: _generator().seed() if gpus.count("cuda") else None,
        seed_all=lambda: randomness.seed_all(time.time_ns()),
        initial_seed=lambda: _generator().initial_seed(),
        get_rng_state=lambda device="cuda": _generator(device).get_state(),
        set_rng_state=lambda new_state, device="cuda": _set_state(_generator(device), new_state),
    )
    assign(torch.cuda, **{name: _needing_cuda(getattr(torch.cuda, name)) for name in _CUDA_ONLY})
    # The package only re-exports these, and libraries also call them at their home.
    for module in (torch.cuda.random, torch.cuda.memory):
        names = [name for name in vars(module) if name in vars(torch.cuda) and name[:2] != "__"]
        assign(module, **{name: getattr(torch.cuda, name) for name in names})
    for name, stand_in in (("_StreamBase", Stream), ("_EventBase", Event)):
        base = getattr(sys.modules.get("torch._streambase"), name, None)
        if isinstance(base, ABCMeta):  # the compiler of torch 2.4 and 2.5 insists on these
            base.register(stand_in)
    assign(torch.Tensor, record_stream=_nothing)
    assign(torch.cuda.CUDAGraph, __new__=unsupported("A CUDA graph"))
    nvtx = ("range_push", "range_pop", "range_start", "range_end", "mark")
    assign(torch.cuda.nvtx, **dict.fromkeys(nvtx, _nothing))
    assign(torch._C, _get_accelerator=lambda *args, **kwargs: _accelerator())
    assign(torch, Generator=randomness.Generator)
    for name, stand_in in (("Stream", Stream), ("Event", Event)):
        if hasattr(torch, name):
            setattr(torch, name, _for_any_device(getattr(torch, name), stand_in))
    if hasattr(torch, "accelerator"):
        assign(
            torch.accelerator,
            **shared,
            is_available=lambda: gpus.count() > 0,
            device_count=gpus.count,
            current_accelerator=lambda *_, **__: _accelerator() if gpus.count() else None,
            current_device_index=gpus.index_of,
            current_device_idx=gpus.index_of,
            set_device_index=gpus.set_current,
            set_device_idx=gpus.set_current,
            device_index=torch.cuda.device,
            get_memory_info=_memory_info,
        )
