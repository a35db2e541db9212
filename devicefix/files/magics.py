"""Masks IPython's own syntax in a cell, so that the rest parses as Python.

A mask is a call such as `get_ipython(7, device)`. Its number is unique in the cell, and it reads
the names that the magic may read, so that no fix takes them for unused.
"""

from __future__ import annotations

import keyword
import re
from typing import NamedTuple

from .syntax import passes_quick_check

_AUTOMAGICS = "cat|cd|conda|cp|env|ll|load_ext|ls|matplotlib|mkdir|mv|pip|rm|run|uv"
_REST = r"(?:.*\\\n)*.*"
_MAGIC = re.compile(
    rf"""[ \t]*(?:
      (?:[\w.,()\[\] ]+=[ \t]*(?=!|%\w))? (?P<escaped>[%!?]{_REST})
    | (?P<help>[\w.*\[\]]+\?\??[ \t]*$)
    | (?P<bare>(?:{_AUTOMAGICS})[ ]+(?:[\w~$"']|[-./](?![=/]?=)){_REST})
    )""",
    re.VERBOSE | re.MULTILINE,
)
_TIMED = re.compile(r"%time(?:it)? +(?=\w)")
_TOKEN = re.compile(
    r"""\#.*|\\\n|[\n()\[\]{}]
    | ("{3}|'{3}) (?:\\[\s\S]|[^\\])*? \1
    | "(?:\\[\s\S]|[^"\\\n])*" | '(?:\\[\s\S]|[^'\\\n])*'""",
    re.VERBOSE,
)
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*", re.ASCII)
_EXPANSION = re.compile(r"\{[^{}]*\}|\$\w+")


class Mask(NamedTuple):
    """`line` and `column` count from 0 within the cell's code."""

    code: str
    original: str
    line: int
    column: int


def mask_magics(code: str) -> tuple[str, list[Mask]]:
    """The code with each magic masked. Every line keeps its number."""
    pieces: list[str] = []
    masks: list[Mask] = []
    done = position = 0
    while position < len(code):
        magic = _MAGIC.match(code, position)
        if magic is None:
            position = _next_logical_line(code, position)
            continue
        start = magic.start(magic.lastgroup or 0)
        stand_in, original = _stand_in(code[start : magic.end()], code[position:start], len(masks))
        masks.append(Mask(stand_in, original, code.count("\n", 0, start), start - position))
        pieces += (code[done:start], stand_in)
        done, position = start + len(original), magic.end() + 1
    return "".join((*pieces, code[done:])), masks


def _stand_in(magic: str, lead: str, number: int) -> tuple[str, str]:
    """The mask, and the part of the magic that it hides. A timed statement stays in view."""
    timed = _TIMED.match(magic)
    if timed and not lead.strip() and passes_quick_check(f"pass; {magic[timed.end() :]}"):
        return f"get_ipython({number}); ", timed[0]
    takes_code = re.match(r"%(?:time|timeit|l?prun|memit|debug|store)\b", magic)
    read = magic[takes_code.end() :] if takes_code else " ".join(_EXPANSION.findall(magic))
    names = (name for name in dict.fromkeys(_NAME.findall(read)) if not keyword.iskeyword(name))
    arguments = ", ".join((str(number), *names)) + "\n" * magic.count("\n")
    return f"get_ipython({arguments})", magic


def _next_logical_line(code: str, position: int) -> int:
    """Step over a statement's lines: in brackets or a string, `%` and `!` start no magic."""
    depth = 0
    for token in _TOKEN.finditer(code, position):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(code)
