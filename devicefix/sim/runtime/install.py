"""Switches the simulation on. There is no way back within a process."""

from __future__ import annotations

import functools
import os
import threading

import torch

from ..imports import after_import
from ..startup import process
from . import (
    backends,
    batch_norm,
    checker,
    compilers,
    computing,
    constructors,
    cuda,
    features,
    gpus,
    gradients,
    methods,
    mps,
    offload,
    placement,
    randomness,
    refusals,
    transfers,
)


def install() -> None:
    _patch_torch()
    randomness.reset()
    if process.session.machine.placement:
        from ..place import calls

        calls.install()
    if process.session.machine.tiny:
        from . import tiny

        after_import("transformers.modeling_utils", tiny.patch)


@functools.cache
def _patch_torch() -> None:
    devices = (cuda, mps, backends)
    for part in (*devices, constructors, transfers, gradients, features, compilers, batch_norm):
        part.patch()
    if torch.distributed.is_available():
        from . import distributed

        distributed.patch()
    hidden = (checker, compilers, constructors, features, gpus, gradients, methods, mps)
    for module in (*hidden, computing, placement, refusals):
        vars(module)["__tracebackhide__"] = True  # pytest then shows the user's line
    after_import("accelerate.hooks", offload.patch)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=gpus.after_fork)
    if threading.current_thread() is not threading.main_thread():
        refusals.note("torch was first imported in a thread: older threads are not simulated")
    placement.Placement().__enter__()  # type: ignore[no-untyped-call]
