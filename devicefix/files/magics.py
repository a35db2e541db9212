"""Masks IPython's own syntax in a cell, so that the rest parses as Python.

A mask is a call such as `get_ipython(7, device)`. Its number is unique in the cell, and it reads
the names that the magic may read, so that no fix takes them for unused.
"""

from __future__ import annotations

import keyword
import re
from typing import NamedTuple

from .syntax import passes_quick_check

# The line magics and aliases of IPython and its common extensions, which it also runs without `%`.
_SHELL_LIKE = "cat|cd|conda|cp|env|ll|load_ext|ls|matplotlib|mkdir|mv|pip|rm|run|uv"
_OTHER_AUTOMAGICS = (
    "aimport|alias|alias_magic|autoawait|autocall|automagic|autoreload|autosave|bookmark|clear"
    "|colors|config|debug|dhist|dirs|doctest_mode|dotenv|ed|edit|gui|hist|history|ldir|less|lf|lk"
    "|load|loadpy|logstart|lprun|lx|macro|mamba|man|memit|micromamba|more|mprun|notebook|page"
    "|pastebin|pdb|pdef|pdoc|pfile|pinfo|pinfo2|popd|precision|prun|psearch|psource|pushd|pycat"
    "|pylab|recall|reload_ext|rep|rerun|reset|reset_selective|rmdir|save|sc|set_env|sql|store|sx"
    "|system|tb|tensorboard|tensorflow_version|time|timeit|unalias|unload_ext|watermark|who|who_ls"
    "|whos|xdel|xmode"
)
_ARGUMENTS = r"""[ ]+(?!(?:and|or|if|in|is|not\ in)\s)(?:[\w~$"']|[-./](?![=/]?=))"""
_REST = r"(?:.*\\\n)*.*"
_MAGIC = re.compile(
    rf"""[ \t]*(?:
      (?:[\w.,()\[\] ]+=[ \t]*(?=!|%\w))? (?P<escaped>[%!?]{_REST})
    | (?P<help>[\w.*\[\]]+\?\??[ \t]*$)
    | (?P<bare>(?:{_SHELL_LIKE}){_ARGUMENTS}{_REST})
    | (?P<maybe>(?:{_OTHER_AUTOMAGICS}){_ARGUMENTS}{_REST})
    )""",
    re.VERBOSE | re.MULTILINE,
)
_TIMED = re.compile(r"%?time(?:it)? +(?=\w)")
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
        if magic is None or (magic["maybe"] and passes_quick_check(magic["maybe"])):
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
    takes_code = re.match(r"%?(?:time|timeit|l?prun|memit|debug|store)\b", magic)
    read = magic[takes_code.end() :] if takes_code else " ".join(_EXPANSION.findall(magic))
    return _call(number, read, magic), magic


def mask_all(code: str) -> Mask:
    """One mask for code that cannot be parsed. It may read any name in it."""
    original = code.rstrip()
    return Mask(_call(0, original, original), original, 0, 0)


def _call(number: int, read: str, hidden: str) -> str:
    names = (name for name in dict.fromkeys(_NAME.findall(read)) if not keyword.iskeyword(name))
    arguments = ", ".join((str(number), *names)) + "\n" * hidden.count("\n")
    return f"get_ipython({arguments})"


def _next_logical_line(code: str, position: int) -> int:
    """Step over a statement's lines: in brackets or a string, `%` and `!` start no magic."""
    depth = 0
    for token in _TOKEN.finditer(code, position):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(code)
