"""Carries the splices of a text over to its original line ends."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from ..model.splices import Splice, in_order

_LINE_END = re.compile(r"\r\n?|\n")


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, a form feed ends no line."""
    return re.findall(r".*\n|.+", text)


def onto_original(original: str, splices: Iterable[Splice]) -> list[Splice]:
    """Turn splices of `unify_line_ends(original)` into the smallest splices of `original`.

    A new line ends like the line that it is put in.
    """
    text = unify_line_ends(original)
    pairs = [pair.start() - count for count, pair in enumerate(re.finditer("\r\n", original))]
    moved = []
    for splice in in_order(splices):
        for start, end, new in _narrow(text, splice):
            start, end = start + bisect_left(pairs, start), end + bisect_left(pairs, end)
            if "\n" in new:
                new = new.replace("\n", _line_end_near(original, start))
            moved.append(Splice(start, end, new))
    return moved


def _line_end_near(text: str, offset: int) -> str:
    last = max(text.rfind("\n"), text.rfind("\r"))
    found = _LINE_END.search(text, min(offset, max(last - 1, 0)))
    return found[0] if found else "\n"


def _narrow(text: str, splice: Splice) -> Iterator[Splice]:
    """Leave out what a splice only repeats, so that those bytes stay as they are."""
    from .matching import LineMatcher

    offset, end, new = splice
    before, after = split_lines(text[offset:end]), split_lines(new)
    for tag, i, i_end, j, j_end in LineMatcher(before, after).get_opcodes():
        old_lines, new_lines = before[i:i_end], after[j:j_end]
        if len(old_lines) != len(new_lines):
            old_lines, new_lines = ["".join(old_lines)], ["".join(new_lines)]
        for old, new in zip(old_lines, new_lines, strict=True):
            if tag != "equal":
                tail = _shared_start(old[::-1], new[::-1])
                head = _shared_start(old[: len(old) - tail], new[: len(new) - tail])
                yield Splice(offset + head, offset + len(old) - tail, new[head : len(new) - tail])
            offset += len(old)


def _shared_start(one: str, other: str) -> int:
    length = min(len(one), len(other))
    return next((index for index in range(length) if one[index] != other[index]), length)
