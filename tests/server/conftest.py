"""An editor that talks to a real `devicefix server` process through pygls's client."""

import asyncio
import re
import sys
from collections import defaultdict

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

PATIENCE = 120
MODERN = types.ClientCapabilities(
    workspace=types.WorkspaceClientCapabilities(
        workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True),
        diagnostics=types.DiagnosticWorkspaceClientCapabilities(refresh_support=True),
        did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(True),
    ),
    text_document=types.TextDocumentClientCapabilities(
        diagnostic=types.DiagnosticClientCapabilities(),
        code_action=types.CodeActionClientCapabilities(
            resolve_support=types.ClientCodeActionResolveOptions(["edit"])
        ),
    ),
    window=types.WindowClientCapabilities(work_done_progress=True),
    notebook_document=types.NotebookDocumentClientCapabilities(
        types.NotebookDocumentSyncClientCapabilities()
    ),
)


def offset(text, position):
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", text)
    before = lines[position.line].encode("utf-16-le")[: 2 * position.character]
    return len("".join(lines[: position.line])) + len(before.decode("utf-16-le"))


def position_of(text, index):
    lines = re.split(r"\r\n?|\n", text[:index])
    return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)


class Editor:
    def __init__(self, capabilities, *flags):
        self.loop = asyncio.new_event_loop()
        self.client = LanguageClient("test", "1")
        self.root = None
        self.texts, self.versions, self.notebooks = {}, defaultdict(int), {}
        self.pushed, self.heard = {}, defaultdict(list)
        for method in (
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS,
            types.WINDOW_SHOW_MESSAGE,
            types.WINDOW_WORK_DONE_PROGRESS_CREATE,
            types.PROGRESS,
            types.CLIENT_REGISTER_CAPABILITY,
            types.WORKSPACE_DIAGNOSTIC_REFRESH,
        ):
            self._listen(method)
        self.run(self.client.start_io(sys.executable, "-m", "devicefix", "server", *flags))
        started = self.ask(types.INITIALIZE, types.InitializeParams(capabilities))
        self.capabilities = started.capabilities
        self.tell(types.INITIALIZED, types.InitializedParams())

    def _listen(self, method):
        @self.client.feature(method)
        def hear(params):
            self.heard[method].append(params)
            if method == types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS:
                self.pushed[params.uri] = params

    def run(self, work):
        return self.loop.run_until_complete(asyncio.wait_for(work, PATIENCE))

    def ask(self, method, params):
        async def request():
            return await self.client.protocol.send_request_async(method, params)

        return self.run(request())

    def tell(self, method, params):
        async def notify():
            self.client.protocol.notify(method, params)

        self.run(notify())

    def wait_for(self, condition):
        async def poll():
            while not (result := condition()):
                await asyncio.sleep(0.005)
            return result

        return self.run(poll())

    def quit(self):
        self.ask(types.SHUTDOWN, None)
        self.tell(types.EXIT, None)
        status = self.run(self.client._server.wait())
        self.run(self.client.stop())
        self.loop.close()
        return status

    def uri(self, name):
        return name if ":" in name else (self.root / name).as_uri()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def text(self, name):
        uri = self.uri(name)
        if uri in self.texts:
            return self.texts[uri]
        with open(to_fs_path(uri), encoding="utf-8-sig", newline="") as file:
            return file.read()

    def _item(self, uri, text, language="python"):
        self.texts[uri] = text
        self.versions[uri] += 1
        return types.TextDocumentItem(uri, language, self.versions[uri], text)

    def open(self, name, text=None):
        item = self._item(self.uri(name), self.text(name) if text is None else text)
        self.tell(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))

    def cells(self, name, cells):
        items = [self._item(f"cell:{name}-{len(self.versions)}", *cell) for cell in cells]
        self.notebooks.update({item.uri: self.uri(name) for item in items})
        kinds = {"python": types.NotebookCellKind.Code, "markdown": types.NotebookCellKind.Markup}
        return [types.NotebookCell(kinds[item.language_id], item.uri) for item in items], items

    def open_notebook(self, name, *cells):
        listed, items = self.cells(name, cells)
        notebook = types.NotebookDocument(self.uri(name), "jupyter-notebook", 1, listed)
        params = types.DidOpenNotebookDocumentParams(notebook, items)
        self.tell(types.NOTEBOOK_DOCUMENT_DID_OPEN, params)
        return [item.uri for item in items]

    def change_notebook(self, uri, **changes):
        change = types.NotebookDocumentChangeEvent(
            cells=types.NotebookDocumentCellChanges(**changes)
        )
        which = types.VersionedNotebookDocumentIdentifier(2, uri)
        params = types.DidChangeNotebookDocumentParams(which, change)
        self.tell(types.NOTEBOOK_DOCUMENT_DID_CHANGE, params)

    def close(self, name):
        uri = self.uri(name)
        del self.texts[uri]
        if notebook := self.notebooks.pop(uri, None):
            which = types.NotebookDocumentIdentifier(notebook)
            params = types.DidCloseNotebookDocumentParams(which, [self.document(uri)])
            self.tell(types.NOTEBOOK_DOCUMENT_DID_CLOSE, params)
        else:
            params = types.DidCloseTextDocumentParams(self.document(uri))
            self.tell(types.TEXT_DOCUMENT_DID_CLOSE, params)

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def range_of(self, name, code):
        text = self.text(name)
        start = text.index(code)
        return types.Range(position_of(text, start), position_of(text, start + len(code)))

    def code_at(self, name, where):
        text = self.text(name)
        return text[offset(text, where.start) : offset(text, where.end)]

    def replace(self, name, old, new):
        self._edit(self.uri(name), self.range_of(name, old), new)

    def _edit(self, uri, where, new):
        if uri not in self.texts:
            self.open(uri)
        text = self.texts[uri]
        self.texts[uri] = text[: offset(text, where.start)] + new + text[offset(text, where.end) :]
        self.versions[uri] += 1
        which = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        changes = [types.TextDocumentContentChangePartial(where, new)]
        if uri in self.notebooks:
            content = types.NotebookDocumentCellContentChanges(which, changes)
            self.change_notebook(self.notebooks[uri], text_content=[content])
        else:
            params = types.DidChangeTextDocumentParams(which, changes)
            self.tell(types.TEXT_DOCUMENT_DID_CHANGE, params)

    def pull(self, name):
        params = types.DocumentDiagnosticParams(self.document(name))
        return list(self.ask(types.TEXT_DOCUMENT_DIAGNOSTIC, params).items)

    def rules(self, name):
        return [each.code for each in self.pull(name)]

    def wait_for_push(self, name, rules):
        uri = self.uri(name)
        version = self.versions[uri] if uri in self.texts else None

        def has_arrived():
            last = self.pushed.get(uri)
            return last and (last.version, [d.code for d in last.diagnostics]) == (version, rules)

        self.wait_for(has_arrived)
        return self.pushed[uri].diagnostics

    def actions(self, name, code, only=None):
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(self.document(name), self.range_of(name, code), context)
        return list(self.ask(types.TEXT_DOCUMENT_CODE_ACTION, params))

    def apply(self, action):
        edit = action.edit or self.ask(types.CODE_ACTION_RESOLVE, action).edit
        changes = dict(edit.changes or {})
        for change in edit.document_changes or ():
            uri = change.text_document.uri
            expected = self.versions[uri] if uri in self.texts else None
            assert change.text_document.version == expected
            changes[uri] = change.edits
        for uri, edits in changes.items():
            for each in reversed(edits):
                self._edit(uri, each.range, each.new_text)

    def hover(self, name, code):
        params = types.HoverParams(self.document(name), self.range_of(name, code).start)
        answer = self.ask(types.TEXT_DOCUMENT_HOVER, params)
        return answer and answer.contents.value


@pytest.fixture(scope="session")
def editors():
    """One server for each kind of editor, since starting one takes a second."""
    running = {}
    yield running
    assert [editor.quit() for editor in running.values()] == [0] * len(running)


@pytest.fixture
def start(editors, tmp_path):
    used = []

    def start(*flags, modern=True):
        if (flags, modern) not in editors:
            editors[flags, modern] = Editor(
                MODERN if modern else types.ClientCapabilities(), *flags
            )
        editor = editors[flags, modern]
        editor.root = tmp_path / "a project"
        editor.write({"pyproject.toml": ""})
        editor.heard[types.WINDOW_SHOW_MESSAGE].clear()
        used.append(editor)
        return editor

    yield start
    for editor in used:
        for uri in list(editor.texts):
            editor.close(uri)
        messages = [each.message for each in editor.heard[types.WINDOW_SHOW_MESSAGE]]
        assert messages == []


@pytest.fixture
def editor(start):
    """It pulls diagnostics, and asks for edits late."""
    return start()


@pytest.fixture
def plain_editor(start):
    """It declares no capability at all."""
    return start(modern=False)
