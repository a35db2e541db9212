"""Which GPUs exist, which one is current, and what a device argument names."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import torch

from ..startup import process
from .labels import CPU, unobserved


class _Thread(threading.local):
    current = 0
    hidden = False


class _Driver:
    visible: list[int] | None = None  # fixed by the first use of a GPU, as in CUDA
    forked_after_use = False


thread, _driver = _Thread(), _Driver()


def kind() -> str:
    return process.session.machine.accelerator


def count(of_kind: str | None = None) -> int:
    return 0 if thread.hidden or of_kind not in (None, kind()) else len(_visible())


def _visible() -> list[int]:
    if _driver.visible is not None:
        return _driver.visible
    present = process.session.machine.gpus
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES") if kind() == "cuda" else None
    if chosen is None:
        return list(range(present))
    entries = (entry.strip() for entry in chosen.split(","))
    valid = takewhile(lambda entry: entry.isdigit() and int(entry) < present, entries)
    return list(dict.fromkeys(map(int, valid)))


def physical_index(place: int) -> int:
    return _visible()[place]


@contextmanager
def hidden() -> Iterator[None]:
    previous, thread.hidden = thread.hidden, True
    try:
        yield
    finally:
        thread.hidden = previous


def require_cuda() -> None:
    if kind() != "cuda":
        raise AssertionError("Torch not compiled with CUDA enabled")


def as_device(spec: Any) -> torch.device:
    if type(spec) is torch.device:
        return spec
    named = _named_device if type(spec) in (str, int) else _named_device.__wrapped__
    return named(spec, kind())


@functools.cache
def _named_device(spec: Any, kind: str) -> torch.device:
    with unobserved():
        return torch.device(kind, spec) if isinstance(spec, int) else torch.device(spec)


def resolve(spec: Any) -> int | None:
    """The place that a device argument names; None for `meta` and other device types."""
    device = as_device(spec)
    if device.type != kind():
        if device.type == "cuda":
            require_cuda()
        return CPU if device.type == "cpu" else None
    available = len(_visible())
    if available == 0:
        raise RuntimeError(f"No {device.type.upper()} GPUs are available")
    index = thread.current if device.index is None else device.index
    if index >= available:
        raise RuntimeError(f"{device.type.upper()} error: invalid device ordinal")
    return index


def use(place: int) -> None:
    """Note that memory is taken at a place, which a child forked later may not do on a GPU."""
    if place == CPU:
        return
    if _driver.forked_after_use:
        raise RuntimeError(
            "Cannot re-initialize CUDA in forked subprocess. To use CUDA with "
            "multiprocessing, you must use the 'spawn' start method"
        )
    _driver.visible = _visible()


def is_in_use() -> bool:
    return _driver.visible is not None and not _driver.forked_after_use


def after_fork() -> None:
    _driver.forked_after_use = _driver.visible is not None


def index_of(device: Any = None) -> int:
    place = resolve(kind() if device is None else device)
    if place is None or place == CPU:
        raise ValueError(f"Expected a {kind()} device, but got: {device}")
    return place


def set_current(device: Any) -> None:
    if not (isinstance(device, int) and device < 0):
        thread.current = index_of(device)


def exchange_current(index: int) -> int:
    if index < 0:
        return -1
    previous = thread.current
    set_current(index)
    return previous
