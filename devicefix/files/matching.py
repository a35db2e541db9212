"""Aligns two versions of a text. `difflib` alone takes quadratic time when there are many edits."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from difflib import Match, SequenceMatcher
from operator import ne
from typing import TypeVar

Line = TypeVar("Line", bound=str | bytes)


class LineMatcher(SequenceMatcher[Line]):
    """Pairs the lines that occur once on each side, and searches only between them."""

    def __init__(self, old: list[Line], new: list[Line]) -> None:
        super().__init__(None, old, [])  # Spares the index of `new`, which is not used.
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        if len(old) == len(new) and sum(differs := list(map(ne, old, new))) == 1:
            line, size = differs.index(True), len(old)
            blocks = [Match(0, 0, line), Match(line + 1, line + 1, size - line - 1)]
            return [*(block for block in blocks if block.size), Match(size, size, 0)]
        blocks = [Match(0, 0, 0)]

        def add(at_old: int, at_new: int, size: int) -> None:
            last = blocks[-1]
            if (last.a + last.size, last.b + last.size) == (at_old, at_new):
                blocks[-1] = last._replace(size=last.size + size)
            elif size:
                blocks.append(Match(at_old, at_new, size))

        i = j = 0
        for next_i, next_j in [*_anchors(old, new), (len(old), len(new))]:
            if old[i:next_i] == new[j:next_j]:
                add(i, j, next_i - i)
            else:
                between = SequenceMatcher(None, old[i:next_i], new[j:next_j])
                for a, b, size in between.get_matching_blocks():
                    add(i + a, j + b, size)
            add(next_i, next_j, int(next_i < len(old)))
            i, j = next_i + 1, next_j + 1
        return [*blocks, Match(len(old), len(new), 0)]


def _anchors(old: list[Line], new: list[Line]) -> list[tuple[int, int]]:
    """The longest series of unique lines that has the same order on both sides."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []  # the least last place of a series of each length
    previous: dict[int, tuple[int, int]] = {}
    for i, line in enumerate(old):
        if (j := places.get(line)) is not None:
            length = bisect_left(ends, j)
            previous[j] = (i, ends[length - 1] if length else -1)
            ends[length : length + 1] = [j]
    series, j = [], ends[-1] if ends else -1
    while j >= 0:
        series.append((previous[j][0], j))
        j = previous[j][1]
    return series[::-1]
