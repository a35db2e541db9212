"""The server's state: what is open, what has been reported, and what is due."""

from __future__ import annotations

import asyncio
import os
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from .. import __version__
from ..model.findings import UsageError
from .analysis_thread import AnalysisThread
from .buffers import Document, OpenDocuments
from .diagnostics import diagnostics
from .progress import ProgressReporter
from .sessions import Sessions, Snapshot
from .view import View

_Answer = TypeVar("_Answer")
_NOTEBOOKS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook(notebook="jupyter-notebook")]
)


class _Report(NamedTuple):
    diagnostics: dict[str, list[types.Diagnostic]]
    errors: set[str]
    has_files_left: bool


class _Shown(NamedTuple):
    version: int | None
    diagnostics: list[types.Diagnostic]


class _Protocol(LanguageServerProtocol):
    """Leaves edits to `OpenDocuments`. pygls would clip their ranges to its own idea of a line."""

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: Any) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def lsp_notebook_document__did_change(self, params: Any) -> None:
        self.fm.features[types.NOTEBOOK_DOCUMENT_DID_CHANGE](params)


class Server(LanguageServer):
    def __init__(self, overrides: Mapping[str, Any], scratch: Path) -> None:
        super().__init__(
            "devicefix", __version__, notebook_document_sync=_NOTEBOOKS, protocol_cls=_Protocol
        )
        self.documents = OpenDocuments()
        self.status = ProgressReporter(self)
        self._thread = AnalysisThread()
        self._sessions = Sessions(overrides, scratch, self._count_file)
        self._changes = 0  # a result is outdated once this has grown
        self._is_closing = False
        self._reporter: asyncio.Task[None] | None = None
        self._pushed: dict[str, _Shown] = {}
        self._pulled: dict[str, _Shown] = {}
        self._errors: set[str] = set()
        self._clean: set[str] = set()

    def client_can(self, capability: str) -> Any:
        found: Any = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return found

    def note_change(self) -> None:
        """Drop the work on the older text, and report on the new."""
        self._changes += 1
        self._clean = set()
        self._start_reporting()

    def close(self) -> None:
        self._is_closing = True
        self._thread.close()

    async def pull(self, uri: str) -> list[types.Diagnostic]:
        # A first answer may leave out distant files only if it can be taken back.
        quick = bool(self.client_can("workspace.diagnostics.refresh_support"))
        while True:
            snapshot = self._snapshot()
            report = await self._thread.on_request(partial(self._report, snapshot, quick))
            if not snapshot.is_outdated():
                break
        found = report.diagnostics.get(uri, [])
        if document := _documents(snapshot).get(uri):
            self._pulled[uri] = _Shown(document.version, found)
        if found:
            self._clean.discard(uri)
        if report.has_files_left or uri in self._pushed:
            self._start_reporting()
        return found

    async def answer(
        self, uri: str, question: Callable[[View], _Answer], *, quick: bool
    ) -> _Answer | None:
        """None if the document is not checked, or has changed in the meantime."""
        snapshot = self._snapshot()

        def task() -> _Answer | None:
            if snapshot.is_outdated():
                return None
            view = self._sessions.view_of(uri, snapshot, quick=quick)
            return question(view) if view and not snapshot.is_outdated() else None

        answer = await self._thread.on_request(task)
        return None if snapshot.is_outdated() else answer

    def may_have_findings(self, uri: str) -> bool:
        """False only if the document had none, and nothing has changed since."""
        return uri not in self._clean

    def _snapshot(self) -> Snapshot:
        uris = [folder.uri for folder in self.workspace.folders.values()]
        paths = map(to_fs_path, uris or filter(None, [self.workspace.root_uri]))
        changes = self._changes
        return Snapshot(
            self.documents.buffers(),
            [Path(os.path.realpath(path)) for path in paths if path],
            self.documents.position_encoding,
            lambda: self._changes != changes or self._is_closing,
        )

    def _count_file(self, done: int, total: int) -> None:
        if self._is_closing:
            raise CancelledError
        self.status.report(done, total)

    def _report(self, snapshot: Snapshot, quick: bool) -> _Report:
        report = _Report({}, set(), has_files_left=False)
        for view in self._sessions.views(snapshot, quick=quick):
            if isinstance(view, UsageError):
                report.errors.add(str(view))
            else:
                report.diagnostics.update(diagnostics(view))
                report = report._replace(
                    has_files_left=report.has_files_left or view.found.was_stopped
                )
        return report

    def _start_reporting(self) -> None:
        if self._reporter is None or self._reporter.done():
            self._reporter = asyncio.ensure_future(self._keep_reporting())

    async def _keep_reporting(self) -> None:
        """Report on the open files at once, and again when the files that import them are done."""
        quick = True
        while not self._is_closing:
            snapshot = self._snapshot()
            try:
                task = partial(self._report, self._giving_way(snapshot), quick)
                report = await self._thread.in_background(task)
            except Exception as error:  # The next edit may well go through.
                traceback.print_exc()
                report = _Report({}, {f"internal error: {error!r}"}, has_files_left=False)
            quick = snapshot.is_outdated()
            if not quick:
                self._deliver(snapshot, report)
                if not report.has_files_left:
                    return

    def _giving_way(self, snapshot: Snapshot) -> Snapshot:
        """The same moment, for work that a waiting request interrupts too."""
        return snapshot._replace(is_wanted_elsewhere=lambda: self._thread.waiting > 0)

    def _deliver(self, snapshot: Snapshot, report: _Report) -> None:
        for error in sorted(report.errors - self._errors):
            message = types.ShowMessageParams(types.MessageType.Error, f"devicefix: {error}")
            self.window_show_message(message)
        self._errors = report.errors
        now = {
            uri: _Shown(document.version, report.diagnostics.get(uri, []))
            for uri, document in _documents(snapshot).items()
        }
        self._clean = {uri for uri, shown in now.items() if not shown.diagnostics}
        self._pulled = {uri: shown for uri, shown in self._pulled.items() if uri in now}
        self._push({uri: now[uri] for uri in self._not_pulled(snapshot)})
        # The editor asks again by itself for a document that it has edited.
        if self.client_can("workspace.diagnostics.refresh_support") and any(
            shown.version == now[uri].version and shown != now[uri]
            for uri, shown in self._pulled.items()
        ):
            self.workspace_diagnostic_refresh(None)

    def _not_pulled(self, snapshot: Snapshot) -> list[str]:
        """Some editors that pull for files never do so for the cells of a notebook."""
        can_pull = self.client_can("text_document.diagnostic") is not None
        return [
            document.uri
            for buffer in snapshot.buffers
            for document in buffer.documents
            if not can_pull or (buffer.is_notebook and document.uri not in self._pulled)
        ]

    def _push(self, now: dict[str, _Shown]) -> None:
        cleared = dict.fromkeys(self._pushed.keys() - now.keys(), _Shown(None, []))
        for uri, shown in (now | cleared).items():
            if shown != self._pushed.get(uri):
                params = types.PublishDiagnosticsParams(uri, shown.diagnostics, shown.version)
                self.text_document_publish_diagnostics(params)
        self._pushed = now


def _documents(snapshot: Snapshot) -> dict[str, Document]:
    return {each.uri: each for buffer in snapshot.buffers for each in buffer.documents}
