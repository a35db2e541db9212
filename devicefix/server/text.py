"""Positions and edits in a text, counted as the editor counts them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from lsprotocol import types

# Not `str.splitlines`, which also breaks at form feeds and other characters that editors do not.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Text:
    """Rows and columns count from 0. A column counts characters, and a position code units."""

    def __init__(self, content: str, position_encoding: str) -> None:
        self.content = content
        self._lines: list[str] = _LINE.findall(content)
        self._codec, self._unit_size = _UNITS[position_encoding]

    def line(self, row: int) -> str:
        return self._lines[row].rstrip("\r\n") if row < len(self._lines) else ""

    def position(self, row: int, column: int) -> types.Position:
        before = self.line(row)[:column].encode(self._codec, "surrogatepass")
        return types.Position(row, len(before) // self._unit_size)

    def column(self, position: types.Position) -> int:
        line = self.line(position.line).encode(self._codec, "surrogatepass")
        before = line[: position.character * self._unit_size]
        return len(before.decode(self._codec, "replace"))

    def range_in_line(self, row: int, start: int, end: int) -> types.Range:
        return types.Range(self.position(row, start), self.position(row, end))

    def range_of_code(self, row: int) -> types.Range:
        line = self.line(row)
        return self.range_in_line(row, len(line) - len(line.lstrip()), len(line))

    def edited(self, where: types.Range, new: str) -> str:
        start, end = self._offset(where.start), self._offset(where.end)
        return self.content[:start] + new + self.content[end:]

    def edits_to(self, content: str) -> list[types.TextEdit]:
        """Small edits, so that the editor keeps its cursor, marks and folds."""
        old, new = self._lines, _LINE.findall(content)
        # Most of a file is the same, and SequenceMatcher is slow on long input.
        head = _common_length(old, new)
        tail = _common_length(old[head:][::-1], new[head:][::-1])
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        return [
            self._edit(head + start, "".join(old[start:stop]), "".join(new[new_start:new_stop]))
            for tag, start, stop, new_start, new_stop in SequenceMatcher(
                None, old, new
            ).get_opcodes()
            if tag != "equal"
        ]

    def _edit(self, row: int, old: str, new: str) -> types.TextEdit:
        same = len(old[: _common_length(old, new)].rstrip("\r"))  # "\r\n" stays in one piece
        end = _common_length(old[same:][::-1], new[same:][::-1])
        end -= old[: len(old) - end].endswith("\r") and end > 0
        where = types.Range(self._past(row, old[:same]), self._past(row, old[: len(old) - end]))
        return types.TextEdit(where, new[same : len(new) - end])

    def _past(self, row: int, passed: str) -> types.Position:
        lines = re.split(r"\r\n?|\n", passed)
        return self.position(row + len(lines) - 1, len(lines[-1]))

    def _offset(self, position: types.Position) -> int:
        return sum(map(len, self._lines[: position.line])) + self.column(position)


def _common_length(first: Sequence[str], second: Sequence[str]) -> int:
    differing = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
