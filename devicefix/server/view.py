"""One scan of a project, with the way from its places to the editor's."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping

from lsprotocol import types
from pygls.uris import from_fs_path

from ..config.settings import Settings
from ..engine.scan import Scan
from ..files.encoding import decode
from ..files.project import Project
from ..model.changes import Change
from ..model.edits import Span
from ..model.findings import Finding
from .buffers import Buffer, Document
from .text import Text

DocumentEdits = tuple[Document, list[types.TextEdit]]


class View:
    """`broken` gives the cause for each buffer that does not parse.

    The project holds the last text of such a buffer that did, so its positions are out of date.
    """

    def __init__(
        self,
        project: Project,
        settings: Settings,
        found: Scan,
        buffers: Mapping[str, Buffer],
        broken: Mapping[str, str],
        position_encoding: str,
    ) -> None:
        self.project, self.settings, self.found = project, settings, found
        self.buffers, self.broken = buffers, broken
        self._position_encoding = position_encoding
        self._texts: dict[str, Text] = {}

    def path_of(self, uri: str) -> str:
        """The file that holds an open document."""
        return next(
            path
            for path, buffer in self.buffers.items()
            if any(document.uri == uri for document in buffer.documents)
        )

    def findings_in(self, path: str) -> list[Finding]:
        return [] if path in self.broken else [f for f in self.found.findings if f.path == path]

    def text(self, document: Document) -> Text:
        if document.uri not in self._texts:
            self._texts[document.uri] = Text(document.content, self._position_encoding)
        return self._texts[document.uri]

    def place(self, path: str, line: int, byte_column: int = 0) -> tuple[Document, int, int]:
        """The document, row and column of a position that `ast` gives."""
        line, column, cell = self.project.source(path).locate(line, byte_column)
        documents = self._documents(path)
        if cell is not None and path not in self.buffers:
            return documents[0], 0, 0  # The cells of a closed notebook have no address.
        return documents[min(cell or 1, len(documents)) - 1], line - 1, column - 1

    def location(self, path: str, span: Span) -> types.Location:
        document, row, column = self.place(path, span.line, span.column)
        last, end_row, end_column = self.place(path, span.end_line, span.end_column)
        text = self.text(document)
        if last.uri != document.uri:
            return types.Location(document.uri, text.range_of_code(row))
        where = types.Range(text.position(row, column), text.position(end_row, end_column))
        return types.Location(document.uri, where)

    def line_location(self, path: str, line: int) -> types.Location:
        document, row, _ = self.place(path, line)
        return types.Location(document.uri, self.text(document).range_of_code(row))

    def position_in_source(self, uri: str, position: types.Position) -> tuple[int, int] | None:
        """The line and byte column that `ast` has for a position in an open document."""
        path = self.path_of(uri)
        source = self.project.source(path)
        lines = range(1, len(source.lines) + 1) if source.is_notebook else [position.line + 1]
        for line in lines:
            document, row, _ = self.place(path, line)
            if (document.uri, row) == (uri, position.line):
                text = self.text(document)
                return line, len(text.line(row)[: text.column(position)].encode(errors="replace"))
        return None

    def edits(self, changes: Iterable[Change]) -> Iterator[DocumentEdits]:
        for change in changes:
            if change.path in self.buffers and self.buffers[change.path].is_notebook:
                contents = ["".join(cell["source"]) for cell in json.loads(change.after)["cells"]]
            else:
                contents = [decode(change.after, self.project.source(change.path).encoding)]
            for document, content in zip(self._documents(change.path), contents, strict=True):
                if edits := self.text(document).edits_to(content):
                    yield document, edits

    def _documents(self, path: str) -> tuple[Document, ...]:
        if path in self.buffers:
            return self.buffers[path].documents
        source = self.project.source(path)
        uri = from_fs_path(str(self.project.root / path)) or path
        return (Document(uri, None, "python", decode(source.data, source.encoding)),)
