"""What programs ask about the build of torch, and the switches that they set on its back ends."""

from __future__ import annotations

import functools
import sys
from opcode import opname
from types import FrameType
from typing import Any

import torch

from ..sites import frames_from
from ..startup import process
from . import gpus
from .patching import assign, constant, live
from .refusals import note, unsupported

_CUDA_VERSION, _CUDNN_VERSION = "12.8", 91002


def _has_cuda() -> bool:
    """Torch's own code is told the truth, or it would reach for parts that this build lacks."""
    owners = (process.sites.classify(frame)[0] for frame in frames_from(sys._getframe(1)))
    asker = next((owner for owner in owners if owner != "hidden"), None)
    return asker != "torch" and gpus.count("cuda") > 0


def _missing_binding(name: str) -> Any:
    """Libraries pick up CUDA's bindings when they are imported; only a call of one must fail."""
    if name.startswith("_cuda_") and _has_cuda() and _takes_for_granted(sys._getframe(1)):
        return unsupported(f"torch._C.{name}")
    if name.startswith("_cuda_"):
        raise AttributeError(f"torch._C.{name} is not supported on devicefix's simulated GPUs")
    raise AttributeError(f"module 'torch._C' has no attribute {name!r}")


def _takes_for_granted(caller: FrameType) -> bool:
    """Code that asks with `hasattr` can do without the binding."""
    return opname[caller.f_code.co_code[caller.f_lasti]] in ("LOAD_ATTR", "IMPORT_FROM")


def _patch_profiler() -> None:
    original = torch.autograd.profiler.profile.__init__

    @functools.wraps(original)
    def initialise(self: Any, *args: Any, **kwargs: Any) -> None:
        if kwargs.pop("use_cuda", False) | (kwargs.pop("use_device", None) is not None):
            note("the profiler records no GPU activity")
        original(self, *args, **{**kwargs, "use_cpu": True})

    assign(torch.autograd.profiler.profile, __init__=initialise)


def _patch_attention() -> None:
    """The CPU lacks most of CUDA's attention kernels, so the plain one only seems switched off."""
    switch = torch._C._set_sdp_use_math
    wanted = [torch._C._get_math_sdp_enabled()]

    def set_math(enabled: bool) -> None:
        wanted[0] = enabled
        switch(enabled or gpus.count() > 0)

    assign(torch._C, _set_sdp_use_math=set_math, _get_math_sdp_enabled=lambda: wanted[0])


def patch() -> None:
    _patch_attention()
    _patch_profiler()
    assign(torch._C, __getattr__=_missing_binding, _cuda_clearCublasWorkspaces=constant(None))
    live(torch.version, cuda=lambda: _CUDA_VERSION if _has_cuda() else None)
    assign(torch.backends.cuda, is_built=_has_cuda, is_flash_attention_available=_has_cuda)
    assign(
        torch.backends.cudnn,
        is_available=_has_cuda,
        version=lambda: _CUDNN_VERSION if _has_cuda() else None,
        is_acceptable=constant(False),  # or RNN code would go looking for cuDNN
    )
