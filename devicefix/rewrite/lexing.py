"""Reads strings, comments and brackets in code that starts and ends between tokens.

`tokenize` refuses such fragments, and is twenty times slower than these patterns.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

STRING = (
    r'"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"""'
    r"|'''[^'\\]*(?:(?:\\[\s\S]|'(?!''))[^'\\]*)*'''"
    r'|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"'
    r"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'"
)
STRING_OR_COMMENT = re.compile(rf"#.*|{STRING}")
_STRUCTURE = re.compile(rf"#.*|{STRING}|\\\n|[()\[\]{{}}\n]")
_LINE_BREAKS = re.compile(rf"#.*|{STRING}|\n[ \t]*(?=[^\n \t])")
_TRIVIA = re.compile(r"(?:\s|\\\n|#.*)*")
_INDENT = re.compile(r"(?:[ \t]*\f)*([ \t]*)")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")


def indentation(text: str, line_start: int = 0) -> str:
    match = _INDENT.match(text, line_start)
    return match[1] if match else ""


def skip_trivia(text: str, offset: int) -> int:
    """The offset of the next token."""
    match = _TRIVIA.match(text, offset)
    return match.end() if match else offset


def comments(code: str) -> list[str]:
    if "#" not in code:
        return []
    return [token.rstrip() for token in STRING_OR_COMMENT.findall(code) if token[0] == "#"]


def bare(code: str) -> str:
    """The code without comments, and with every string emptied."""
    return STRING_OR_COMMENT.sub(lambda token: "" if token[0][0] == "#" else '""', code)


def names(code: str) -> set[str]:
    """The words that could be names, also in strings, but not attributes."""
    return set(_NAME.findall(code))


def logical_lines(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """The extent of each line, taking brackets, strings and backslashes as continuing it."""
    end = len(text) if end is None else end
    depth = 0
    for token in _STRUCTURE.finditer(text, start, end):
        first = token[0][0]
        if first in "([{":
            depth += 1
        elif first in ")]}":
            depth -= 1
        elif first == "\n" and depth <= 0:
            yield start, token.end()
            start = token.end()
    if start < end:
        yield start, end


def is_one_line(code: str) -> bool:
    return "\n" not in code or len(list(logical_lines(code))) == 1


def reindent(code: str, change: Callable[[str], str]) -> str:
    """Change the indentation of all lines but the first, blank ones and those inside strings."""

    def shifted(token: re.Match[str]) -> str:
        return "\n" + change(token[0][1:]) if token[0][0] == "\n" else token[0]

    return _LINE_BREAKS.sub(shifted, code) if "\n" in code else code


def move_lines(lines: str, old: str, new: str) -> str:
    """Move whole lines from one level of indentation to another."""

    def change(indent: str) -> str:
        return new + indent[len(old) :] if indent.startswith(old) else indent

    return reindent("\n" + lines, change)[1:]
