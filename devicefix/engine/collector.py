"""Paces the garbage collector, which would otherwise walk each tree many times as it is built."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 300_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Leave collections to `collect_if_due`, and keep the caller's objects out of them."""
    was_enabled = gc.isenabled()
    ours_to_freeze = gc.get_freeze_count() == 0
    gc.disable()
    if ours_to_freeze:
        gc.freeze()
    try:
        yield
    finally:
        if ours_to_freeze:
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def collect_if_due() -> None:
    if gc.get_count()[0] > _OBJECTS_BETWEEN_COLLECTIONS:
        gc.collect()
