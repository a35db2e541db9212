"""Markdown in which text from a repository stays text: no mention, link, tag or broken fence."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from .log import printable

# GitHub counts 65,536 characters; bytes are never fewer, however it counts.
MAX_BODY_BYTES = 65_000
_LONGEST_MESSAGE = 1000

_WORD = re.compile(r"(?:`[^`]+`|\S)+")
_PLAIN_WORD = re.compile(r"""(?!.*(?:www\.|gh-\d))[a-z0-9()'",.;?/%-]+:?""", re.I)
_QUOTED_WORD = re.compile(r"(\(?)`([^`]+)`((?:'s)?[),.;:]*)")


class Section(NamedTuple):
    introduction: str
    items: Sequence[str]


def code(text: str) -> str:
    """An inline code span."""
    text = printable(text)
    ticks = "`" * (_longest_tick_run(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def fenced(text: str, language: str) -> str:
    """A code block. `text` is whole lines, or empty."""
    fence = "`" * max(3, _longest_tick_run(text) + 1)
    return f"{fence}{language}\n{text}{fence}"


def prose(message: str) -> str:
    """A message that may quote source. A word that GitHub might act on becomes code."""
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[:_LONGEST_MESSAGE]} ..."
    return " ".join(map(_inert_word, _WORD.findall(message)))


def fit(head: str, sections: Sequence[Section], foot: str) -> str:
    """Join the parts. Past the size limit the longest lists are cut, and say so."""
    limit = max((len(section.items) for section in sections), default=0)
    while True:
        lists = (_render(section, limit) for section in sections if section.items)
        text = "\n\n".join(filter(None, (head, *lists, foot)))
        if len(text.encode()) <= MAX_BODY_BYTES or limit == 0:
            return text
        limit = limit * 3 // 4


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith("x") else "s")


def _inert_word(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    if quoted := _QUOTED_WORD.fullmatch(word):
        return quoted[1] + code(quoted[2]) + quoted[3]
    bare = word.rstrip(",.;:") or word
    return code(bare) + word[len(bare) :]


def _longest_tick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _render(section: Section, limit: int) -> str:
    items = list(section.items[:limit])
    if left_out := len(section.items) - len(items):
        items.append(f"{left_out} more, which `devicefix check` lists.")
    return f"{section.introduction}\n\n" + "\n".join(f"- {item}" for item in items)
