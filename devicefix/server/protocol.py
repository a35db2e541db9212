"""Connects the messages of the Language Server Protocol to the server."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from lsprotocol import types

from ..engine.scan.collector import collector_paused
from .actions import KINDS, Abilities, Actions
from .app import Server
from .hover import hover

_WATCHED = ("**/*.{py,ipynb,toml}", "**/.gitignore", "**/*baseline*.json")
_CHANGES_ELSEWHERE = (
    types.TEXT_DOCUMENT_DID_SAVE,
    types.NOTEBOOK_DOCUMENT_DID_SAVE,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)


def serve(overrides: Mapping[str, Any]) -> None:
    """Talk to an editor on stdin and stdout until it leaves."""
    with tempfile.TemporaryDirectory() as scratch, collector_paused():
        server = Server(overrides, Path(scratch))
        for connect in _connect_lifetime, _connect_changes, _connect_requests:
            connect(server)
        try:
            server.start_io(stdout=_private_stdout())
        finally:
            server.close()


def _private_stdout() -> BinaryIO:
    """Send what a plug-in or a worker prints to stderr, where it cannot garble a message."""
    private = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return private


def _connect_lifetime(server: Server) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        encoding = server.workspace.position_encoding or "utf-16"
        server.documents.position_encoding = getattr(encoding, "value", encoding)

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        if server.client_can("window.work_done_progress"):
            server.status.enable()
        if server.client_can("workspace.did_change_watched_files.dynamic_registration"):
            watchers = [types.FileSystemWatcher(pattern) for pattern in _WATCHED]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([watch]))


def _connect_changes(server: Server) -> None:
    documents = server.documents
    handlers: dict[str, Any] = {
        types.TEXT_DOCUMENT_DID_OPEN: lambda p: documents.open(p.text_document),
        types.TEXT_DOCUMENT_DID_CHANGE: lambda p: documents.change(
            p.text_document, p.content_changes
        ),
        types.TEXT_DOCUMENT_DID_CLOSE: lambda p: documents.close(p.text_document.uri),
        types.NOTEBOOK_DOCUMENT_DID_OPEN: documents.open_notebook,
        types.NOTEBOOK_DOCUMENT_DID_CHANGE: documents.change_notebook,
        types.NOTEBOOK_DOCUMENT_DID_CLOSE: lambda p: documents.close(p.notebook_document.uri),
        **dict.fromkeys(_CHANGES_ELSEWHERE, lambda p: None),  # Every scan looks at the disk.
    }

    def connect(method: str) -> None:
        @server.feature(method)
        def on_change(params: Any) -> None:
            handlers[method](params)
            server.note_change()

    for method in handlers:
        connect(method)


def _connect_requests(server: Server) -> None:
    def abilities() -> Abilities:
        resolved = server.client_can("text_document.code_action.resolve_support.properties")
        return Abilities(
            checks_versions=bool(server.client_can("workspace.workspace_edit.document_changes")),
            asks_for_edits_later="edit" in (resolved or ()),
        )

    @server.feature(
        types.TEXT_DOCUMENT_DIAGNOSTIC,
        types.DiagnosticOptions(inter_file_dependencies=True, workspace_diagnostics=False),
    )
    async def pull(params: types.DocumentDiagnosticParams) -> types.DocumentDiagnosticReport:
        found = await server.pull(params.text_document.uri)
        return types.RelatedFullDocumentDiagnosticReport(found)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(KINDS))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        uri = params.text_document.uri
        only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
        if not server.may_have_findings(uri):
            return []
        offered = await server.answer(
            uri,
            lambda view: Actions(view, uri, abilities()).offered(params.range, only),
            quick=False,  # A fix is whole only if every file has had its say.
        )
        return offered or []

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def describe(params: types.HoverParams) -> types.Hover | None:
        uri = params.text_document.uri
        return await server.answer(uri, lambda view: hover(view, uri, params.position), quick=True)

    @server.feature(types.CODE_ACTION_RESOLVE)
    async def resolve(action: types.CodeAction) -> types.CodeAction:
        if action.edit is None and isinstance(uri := action.data, str):
            action.edit = await server.answer(
                uri, lambda view: Actions(view, uri, abilities()).fix_all(), quick=False
            )
        return action
