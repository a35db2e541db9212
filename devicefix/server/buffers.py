"""The files that are open in the editor, as the analysis reads them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path

from ..files.encoding import declared_encoding
from ..model.findings import FileError
from .text import Text


class Document(NamedTuple):
    """A text file, or one cell of a notebook."""

    uri: str
    version: int | None
    language: str
    content: str


class Buffer(NamedTuple):
    """An open file: one document, or the cells of a notebook."""

    uri: str
    documents: tuple[Document, ...]
    is_notebook: bool = False

    @property
    def file(self) -> Path | None:
        """None for a buffer that has no place on disk."""
        path = to_fs_path(self.uri) if self.uri.startswith("file:") else None
        if path is None:
            return None
        path = os.path.realpath(path)
        # Jupytext shows a notebook as a script, and the other way round.
        if self.is_notebook != path.lower().endswith(".ipynb"):
            path += self.suffix
        return Path(path)

    @property
    def suffix(self) -> str:
        return ".ipynb" if self.is_notebook else ".py"

    def data(self) -> bytes:
        """The bytes that saving it would write."""
        if self.is_notebook:
            cells = [
                {
                    "cell_type": "code" if cell.language == "python" else "raw",
                    "source": cell.content,
                }
                for cell in self.documents
            ]
            return json.dumps({"cells": cells, "nbformat": 4}).encode()
        content = self.documents[0].content
        as_utf8 = content.encode(errors="replace")
        try:
            return content.encode(declared_encoding(as_utf8), errors="replace")
        except FileError:  # The scan reports it.
            return as_utf8


class OpenDocuments:
    """Keeps its own texts, since pygls misplaces edits in one that holds a form feed."""

    def __init__(self) -> None:
        self.position_encoding = "utf-16"
        self._documents: dict[str, Document] = {}
        self._cells: dict[str, list[str]] = {}  # by the notebook's URI

    def open(self, item: types.TextDocumentItem) -> None:
        language = str(getattr(item.language_id, "value", item.language_id))
        self._documents[item.uri] = Document(item.uri, item.version, language, item.text)

    def change(
        self,
        which: types.VersionedTextDocumentIdentifier,
        changes: Iterable[types.TextDocumentContentChangeEvent],
    ) -> None:
        document = self._documents[which.uri]
        content = document.content
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                content = Text(content, self.position_encoding).edited(change.range, change.text)
            else:
                content = change.text
        self._documents[which.uri] = document._replace(version=which.version, content=content)

    def close(self, uri: str) -> None:
        for each in uri, *self._cells.pop(uri, ()):
            self._documents.pop(each, None)

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        notebook = params.notebook_document
        self._cells[notebook.uri] = [cell.document for cell in notebook.cells]
        for item in params.cell_text_documents:
            self.open(item)

    def change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> None:
        if (cells := params.change.cells) is None:
            return
        if structure := cells.structure:
            array = structure.array
            replaced = slice(array.start, array.start + array.delete_count)
            added = [cell.document for cell in array.cells or ()]
            self._cells[params.notebook_document.uri][replaced] = added
            for closed in structure.did_close or ():
                self.close(closed.uri)
            for item in structure.did_open or ():
                self.open(item)
        for content in cells.text_content or ():
            self.change(content.document, content.changes)

    def buffers(self) -> list[Buffer]:
        """A snapshot that later edits leave alone."""
        loose = dict(self._documents)
        notebooks = [
            Buffer(uri, tuple(loose.pop(cell) for cell in cells if cell in loose), True)
            for uri, cells in self._cells.items()
        ]
        files = [Buffer(each.uri, (each,)) for each in loose.values() if _is_python(each)]
        return files + notebooks


def _is_python(document: Document) -> bool:
    return document.language.startswith("python") or document.uri.endswith(".py")
