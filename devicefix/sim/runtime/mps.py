"""Apple's GPU: one device, and less that it can do."""

from __future__ import annotations

import os
import warnings
from typing import Any

import torch

from ..startup import process
from . import gpus, randomness
from .cuda import Event, unmeasured
from .labels import CPU, place_of, tensors_in
from .operators import operation_of
from .patching import assign, constant

_TOO_WIDE = (torch.float64, torch.complex128)


def check(function: Any, result: Any) -> None:
    """Refuse a call whose result MPS could not have made."""
    for tensor in tensors_in([result]):
        if place_of(tensor) == CPU or tensor.is_meta:
            continue
        if tensor.dtype in _TOO_WIDE:  # `empty_mps` in aten/src/ATen/mps/EmptyTensor.cpp
            raise TypeError(
                "Cannot convert a MPS Tensor to float64 dtype as the MPS framework doesn't "
                "support float64. Please use float32 instead."
            )
        if (operation := operation_of(function)) and operation.lacks_mps:
            _fall_back(function.__name__)


def _fall_back(name: str) -> None:
    """Follows aten/src/ATen/mps/MPSFallback.mm."""
    if os.environ.get("PYTORCH_ENABLE_MPS_FALLBACK", "0") == "0":
        raise NotImplementedError(
            f"The operator '{name}' is not currently implemented for the MPS device. "
            "Set PYTORCH_ENABLE_MPS_FALLBACK=1 to run it on the CPU."
        )
    cause = f"The operator '{name}' is not supported on the MPS backend and will run on the CPU."
    warnings.warn(cause, stacklevel=4)


def _is_available() -> bool:
    return gpus.count("mps") > 0


def patch() -> None:
    generators, nothing = randomness.default_generators, constant(None)
    assign(
        torch.backends.mps,
        is_available=_is_available,
        is_built=_is_available,
        is_macos13_or_newer=lambda minor=0: _is_available(),
        is_macos_or_newer=lambda major, minor: _is_available() and major <= 15,
    )
    assign(
        torch.mps,
        is_available=_is_available,
        device_count=lambda: gpus.count("mps"),
        synchronize=nothing,
        empty_cache=nothing,
        set_per_process_memory_fraction=unmeasured(nothing),
        current_allocated_memory=unmeasured(int),
        driver_allocated_memory=unmeasured(int),
        recommended_max_memory=lambda: process.session.machine.memory,
        manual_seed=lambda seed: randomness.seed_all(seed) if _is_available() else None,
        seed=lambda: generators[0].seed(),
        get_rng_state=lambda device="mps": generators[0].get_state(),
        set_rng_state=lambda new_state, device="mps": generators[0].set_state(new_state),
        Event=Event,
    )
