"""Runs the analysis beside the event loop, so that an edit is heard while it works."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ..engine.scan.collector import Pacer

_Answer = TypeVar("_Answer")
_STACK_BYTES = 64 * 2**20  # The analysis recurses deeper than some platforms' threads allow.


class AnalysisThread:
    """One task at a time. `waiting` counts the requests that the user is waiting for."""

    def __init__(self) -> None:
        threading.stack_size(_STACK_BYTES)
        self.waiting = 0
        self._executor = ThreadPoolExecutor(1, "analysis")
        self._pacer = Pacer()

    async def in_background(self, task: Callable[[], _Answer]) -> _Answer:
        answer = self._executor.submit(task)
        self._executor.submit(self._pacer.collect_if_due)  # after the answer has gone out
        return await asyncio.wrap_future(answer)

    async def on_request(self, task: Callable[[], _Answer]) -> _Answer:
        self.waiting += 1
        try:
            return await self.in_background(task)
        finally:
            self.waiting -= 1

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
