"""Searches of a file's text, which spare most files and functions a walk of their trees.

Comments and strings match too, so a hit proves nothing: only a miss does.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Set
from functools import cached_property
from itertools import accumulate

_SPACES_BETWEEN_WORDS = bytes(
    byte if byte < 128 and (chr(byte).isalnum() or chr(byte) == "_") else ord(" ")
    for byte in range(256)
)
_CALL_BACKWARDS = re.compile(r"\( *([\w.]+)")


class TextSearch:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _lengths(self) -> list[int]:
        """Of all the lines before each line, without their ends."""
        return [0, *accumulate(map(len, self.lines))]

    def words_among(self, words: Set[bytes]) -> list[str]:
        """Those that the text holds as whole words. One pass is faster than dozens of searches."""
        written = self._text.encode(errors="replace").translate(_SPACES_BETWEEN_WORDS).split()
        return [word.decode() for word in frozenset(words).intersection(written)]

    def names_called(self) -> set[str]:
        """The dotted names before a bracket. Read backwards, the search skips to each bracket."""
        return {name[::-1] for name in set(_CALL_BACKWARDS.findall(self._text[::-1]))}

    def lines_with(self, parts: Iterable[str]) -> list[int]:
        """Sorted, and counted from 1."""
        lines, text = set(), self._text
        for part in parts:
            line, done = 1, 0
            while (found := text.find(part, done)) >= 0:
                line += text.count("\n", done, found)
                lines.add(line)
                done = found + 1
        return sorted(lines)

    def has(self, scope: ast.AST, name: str, then: re.Pattern[str]) -> bool:
        """Whether the lines of a function, or all the text, hold the name with `then` behind it."""
        text, start, end = self._text, 0, len(self._text)
        if isinstance(scope, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first = [*scope.decorator_list, scope][0].lineno - 1
            last = min(scope.end_lineno or 0, len(self.lines))
            start, end = self._lengths[first] + first, self._lengths[last] + last
        while (found := text.find(name, start, end)) >= 0:
            start = found + len(name)
            if then.match(text, start) and not (found and text[found - 1].isidentifier()):
                return True
        return False
