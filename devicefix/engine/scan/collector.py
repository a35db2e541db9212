"""Paces the garbage collector, which would otherwise walk each tree many times as it is built."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_LOOKS = 50_000
_BLOCKS_BEFORE_THE_FIRST = 2_500_000  # Filling the cache of trees leaves nothing to collect.
_BLOCKS_BETWEEN_COLLECTIONS = 700_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Leave collections to a `Pacer`, and keep the caller's objects out of them."""
    was_enabled = gc.isenabled()
    ours_to_freeze = gc.get_freeze_count() == 0
    gc.disable()
    if ours_to_freeze:
        gc.freeze()
    try:
        yield
    finally:
        if ours_to_freeze:
            gc.freeze()  # What is young becomes old, so that no collection is due at once.
            gc.unfreeze()
        if was_enabled:
            gc.enable()


class Pacer:
    """Counts of references free nearly all, so it collects only when memory keeps growing."""

    def __init__(self) -> None:
        self._blocks = sys.getallocatedblocks() + _BLOCKS_BEFORE_THE_FIRST
        self._young = 0

    def collect_if_due(self) -> None:
        if gc.get_count()[0] < self._young + _OBJECTS_BETWEEN_LOOKS:
            return  # counting the blocks takes time too
        if sys.getallocatedblocks() > self._blocks + _BLOCKS_BETWEEN_COLLECTIONS:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
        self._young = gc.get_count()[0]
