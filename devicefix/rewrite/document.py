"""A file's text, of which only the functions that hold an edit are parsed."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from ..model.edits import Span
from ..model.splices import merge_ranges
from .lexing import indentation

_DEFINITION = re.compile(r"(?:async[ \t]+)?def[ \t]")
_SHORT_FILE = 300  # lines; up to here, finding the functions would save nothing


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        self._wide: dict[int, list[int]] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _lengths_before(self) -> list[int]:
        return list(accumulate(map(len, self.lines), initial=0))

    def offset(self, line: int, byte_column: int = 0) -> int:
        if line > len(self.lines):
            return len(self.text)
        content = self.lines[line - 1]
        if not content.isascii():
            byte_column = bisect_right(self._byte_columns(line), byte_column) - 1
        return self._lengths_before[line - 1] + line - 1 + byte_column

    def _byte_columns(self, line: int) -> list[int]:
        """Where each character starts. One long line may be asked for thousands of times."""
        if line not in self._wide:
            sizes = (len(_utf8(character)) for character in self.lines[line - 1])
            self._wide[line] = list(accumulate(sizes, initial=0))
        return self._wide[line]

    def extent(self, span: Span) -> tuple[int, int]:
        return self.offset(span.line, span.column), self.offset(span.end_line, span.end_column)

    def line_number(self, offset: int) -> int:
        return bisect_right(range(1, len(self.lines) + 1), offset, key=self.offset)

    def span(self, start: int, end: int) -> Span:
        return Span(*self._position(start), *self._position(end))

    def _position(self, offset: int) -> tuple[int, int]:
        line = self.line_number(offset)
        column = min(offset, len(self.text)) - self.offset(line)
        return line, column if self.lines[line - 1].isascii() else self._byte_columns(line)[column]

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def indent_at(self, offset: int) -> str:
        return indentation(self.text, self.line_start(offset))

    def guess_functions(self, spans: Iterable[Span]) -> list[tuple[int, int]] | None:
        """The extents of the functions around the spans, or None if the whole file is needed.

        This goes by indentation alone. A string can mislead it, which shows when the extent
        does not parse or lacks the node of a span.
        """
        if len(self.lines) <= _SHORT_FILE:
            return None
        found: list[tuple[int, int]] = []
        for span in sorted(spans):
            if span.end_line > len(self.lines):
                return None
            if found and found[-1][0] < span.line and span.end_line < found[-1][1]:
                continue
            first = self._definition_above(span.line)
            if first is None:
                return None
            found.append((first, self._end_of_definition(first, span.end_line)))
        extents = ((self.offset(first), self.offset(beyond)) for first, beyond in found)
        return merge_ranges(extents, touching=False)

    def _definition_above(self, line: int) -> int | None:
        content = self.lines[line - 1]
        depth = len(content) - len(content.lstrip())
        for number in range(line - 1, 0, -1):
            content = self.lines[number - 1]
            code = content.lstrip()
            if code and code[0] not in "#)" and len(content) - len(code) < depth:
                if _DEFINITION.match(code):
                    return number
                depth = len(content) - len(code)
            if depth == 0:
                break
        return None

    def _end_of_definition(self, first: int, last_known: int) -> int:
        """The number of the first line after the function's last statement."""
        depth = len(indentation(self.lines[first - 1]))
        for number in range(last_known + 1, len(self.lines) + 1):
            content = self.lines[number - 1]
            code = content.lstrip()
            if code and code[0] != "#":
                if len(content) - len(code) <= depth and code[0] != ")":
                    break
                last_known = number
        return last_known + 1


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
