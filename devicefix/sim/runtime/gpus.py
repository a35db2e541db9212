"""Which GPUs exist, which one is current, and what a device argument names."""

from __future__ import annotations

import functools
import os
import threading
from itertools import takewhile
from typing import Any

import torch

from ..startup import process
from .labels import CPU, unobserved


class _Thread(threading.local):
    current = 0


class _Driver:
    count: int | None = None  # fixed by the first use of a GPU, as in CUDA
    forked_after_use = False


thread, _driver = _Thread(), _Driver()


def count() -> int:
    if _driver.count is not None:
        return _driver.count
    present = process.session.machine.gpus
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None:
        return present
    entries = (entry.strip() for entry in chosen.split(","))
    return len(set(takewhile(lambda entry: entry.isdigit() and int(entry) < present, entries)))


def as_device(spec: Any) -> torch.device:
    if type(spec) is torch.device:
        return spec
    return _named_device(spec) if type(spec) in (str, int) else _named_device.__wrapped__(spec)


@functools.cache
def _named_device(spec: Any) -> torch.device:
    with unobserved():
        return torch.device("cuda", spec) if isinstance(spec, int) else torch.device(spec)


def resolve(spec: Any) -> int | None:
    """The place that a device argument names; None for `meta` and other device types."""
    device = as_device(spec)
    if device.type != "cuda":
        return CPU if device.type == "cpu" else None
    available = count()
    if available == 0:
        raise RuntimeError("No CUDA GPUs are available")
    index = thread.current if device.index is None else device.index
    if index >= available:
        raise RuntimeError("CUDA error: invalid device ordinal")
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
    _driver.count = count()


def is_in_use() -> bool:
    return _driver.count is not None and not _driver.forked_after_use


def after_fork() -> None:
    _driver.forked_after_use = _driver.count is not None


def index_of(device: Any = None) -> int:
    place = resolve("cuda" if device is None else device)
    if place is None or place == CPU:
        raise ValueError(f"Expected a cuda device, but got: {device}")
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
