"""Shows the first scan of a large project in the editor's status line."""

from __future__ import annotations

import asyncio
from itertools import count

from lsprotocol import types
from pygls.lsp.server import LanguageServer

_FEWEST_FILES = 30


class ProgressReporter:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._loop: asyncio.AbstractEventLoop | None = None
        self._tokens = (f"devicefix-{number}" for number in count())
        self._token: str | None = None
        self._percentage = 0

    def enable(self) -> None:
        self._loop = asyncio.get_running_loop()

    def report(self, done: int, total: int) -> None:
        """May be called on any thread."""
        if self._loop and total >= _FEWEST_FILES:
            self._loop.call_soon_threadsafe(self._show, done, total)

    def _show(self, done: int, total: int) -> None:
        progress, percentage = self._server.work_done_progress, 100 * done // total
        if self._token is None:
            self._token = next(self._tokens)
            progress.create(self._token)
            progress.begin(self._token, types.WorkDoneProgressBegin("devicefix", percentage=0))
        if done == total:
            progress.end(self._token, types.WorkDoneProgressEnd())
            self._token = None
        elif percentage != self._percentage:
            message = f"{done}/{total} files"
            report = types.WorkDoneProgressReport(message=message, percentage=percentage)
            progress.report(self._token, report)
        self._percentage = percentage
