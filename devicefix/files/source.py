"""One file: its bytes, and the Python text that they stand for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..model.findings import GENERATED, Cut, FileError
from ..model.splices import Splice, apply_splices
from .encoding import declared_encoding, decode, splice_bytes
from .limits import check_file_size
from .line_ends import onto_original, unify_line_ends

if TYPE_CHECKING:
    import ast

    from .cells import Cell, Code
    from .notebook import Notebook

# A first, cheap look for what an export from a notebook keeps of IPython's syntax.
_MAGIC_LINE = re.compile(
    # The look-ahead takes the indent in one piece, which is five times as fast.
    r"\n(?=([ \t]*))\1(?:![^=]|%%?[a-z]|(?:pip|conda|cd|ls) [^=])"
)
_MAGIC_VALUE = re.compile(r"=(?<=\w =) ?[!%]")


class Position(NamedTuple):
    """A place as an editor shows it. All count from 1; in a notebook, `line` is within the cell."""

    line: int
    column: int
    cell: int | None = None


class SourceFile:
    """`text` is what `ast` spans refer to: decoded, without a BOM, and with "\\n" line ends.

    For a notebook it is the code cells in order. There, and in a script that was exported from one,
    IPython's own syntax is masked.
    Raises `FileError` if the bytes cannot be decoded.
    """

    def __init__(self, path: str, data: bytes) -> None:
        check_file_size(path, len(data))
        self.path, self.data = path, data
        self.is_notebook = path.lower().endswith(".ipynb")
        self.encoding = "utf-8" if self.is_notebook else declared_encoding(data)
        self._notebook: Notebook | None = None
        self._export: Code | None = None
        if self.is_notebook:
            from . import notebook

            self._notebook = notebook.Notebook(decode(data, self.encoding))
            self.text = self._notebook.text
        else:
            self.text = unify_line_ends(decode(data, self.encoding))
            if _MAGIC_LINE.search(f"\n{self.text}") or _MAGIC_VALUE.search(self.text):
                self._mask_export()

    def _mask_export(self) -> None:
        from .cells import Code
        from .syntax import passes_quick_check

        if not passes_quick_check(self.text) and (code := Code(self.text)).masks:
            self._export, self.text = code, code.text

    @property
    def is_plain(self) -> bool:
        """Whether `text` is the file's own, with nothing masked or joined."""
        return not (self._notebook or self._export)

    @property
    def skipped_cells(self) -> list[Cell]:
        return self._notebook.skipped if self._notebook else []

    @property
    def cuts(self) -> tuple[Cut, ...]:
        """What a report must own up to not having looked at."""
        if self.generated:
            return (Cut(self.path, 0, GENERATED),)
        cells = self.skipped_cells
        return tuple(Cut(self.path, 1, cell.skipped, cell.index + 1) for cell in cells)

    @cached_property
    def lines(self) -> list[str]:
        """The lines of `text`, without their ends."""
        return self.text.split("\n")

    @cached_property
    def generated(self) -> bool:
        """Whether the header says that a tool writes this file."""
        from .generated import is_generated

        return is_generated(self.text)

    def parse(self) -> ast.Module:
        from .syntax import parse

        return parse(self.text, self._describe_line)

    def check_syntax(self) -> None:
        """Raise `FileError` where `parse` would, at less cost."""
        from .syntax import passes_quick_check

        if not passes_quick_check(self.text):
            self.parse()

    def locate(self, line: int, byte_col: int = 0) -> Position:
        """The user's view of a position that `ast` gives."""
        column = len(self._line(line).encode()[:byte_col].decode(errors="ignore"))
        if self._export:
            column = self._export.column(line - 1, column)
        if self._notebook is None:
            return Position(line, column + 1)
        cell, line, column = self._notebook.locate(line, column)
        return Position(line, column + 1, cell)

    def shown_line(self, line: int) -> str:
        """A line of `text` as the user wrote it, which differs only for a masked one."""
        if self._export:
            return "".join(self._export.plain.split("\n")[line - 1 : line])
        return self._notebook.shown_line(line) if self._notebook else self._line(line)

    def encode(self, splices: Iterable[Splice]) -> bytes:
        """The file's bytes after splices of `text`. Every other byte stays."""
        splices = list(splices)
        expected = apply_splices(self.text, splices)
        if expected == self.text:
            return self.data
        original = decode(self.data, self.encoding)
        if self._notebook:
            return splice_bytes(self.data, self.encoding, self._notebook.edit(original, expected))
        if self._export:
            splices = [Splice(0, len(self._export.plain), self._export.unmasked(expected))]
        data = splice_bytes(self.data, self.encoding, onto_original(original, splices))
        if SourceFile(self.path, data).text != expected:
            raise FileError("cannot be rewritten: the edit would change how other text is decoded")
        return data

    def _line(self, line: int) -> str:
        return self.lines[line - 1] if 0 < line <= len(self.lines) else ""

    def _describe_line(self, line: int) -> str:
        position = self.locate(line)
        return f"cell {position.cell}, line {position.line}" if position.cell else f"line {line}"
