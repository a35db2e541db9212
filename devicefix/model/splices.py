"""Replacements in a text. A list of splices is sorted, and its members do not overlap."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .findings import FileError


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with the splices made."""
    parts = []
    for splice in splices:
        parts += [text[start : splice.start], splice.text]
        start = splice.end
    return "".join(parts) + text[start:end]


def in_order(splices: Iterable[Splice]) -> list[Splice]:
    """Sort splices by position. Insertions at one place keep their order."""
    return sorted(map(Splice._make, splices), key=lambda splice: splice[:2])


def apply_splices(text: str, splices: Iterable[Splice]) -> str:
    """`spliced` for splices in any order, which may turn out to overlap."""
    ordered, done = in_order(splices), 0
    for start, end, _ in ordered:
        if not done <= start <= end <= len(text):
            raise FileError("cannot be rewritten: two edits overlap")
        done = end
    return spliced(text, ordered)


class Shift:
    """Maps offsets between a text and the result of splicing it."""

    def __init__(self, splices: Sequence[Splice]) -> None:
        self._old = [(splice.start, splice.end) for splice in splices]
        self._new = []
        growth = 0
        for start, end, text in splices:
            self._new.append((start + growth, start + growth + len(text)))
            growth += len(text) - (end - start)

    def forward(self, offset: int) -> int:
        """Where the character at `offset` went, or the start of what replaced it."""
        return _map_start(offset, self._old, self._new)

    def backward(self, offset: int) -> int:
        return _map_start(offset, self._new, self._old)

    def forward_range(self, start: int, end: int) -> tuple[int, int]:
        """The new extent of a range, with all that was inserted at its ends."""
        return _map_range(start, end, self._old, self._new)

    def backward_range(self, start: int, end: int) -> tuple[int, int]:
        return _map_range(start, end, self._new, self._old)

    @property
    def new_ranges(self) -> Sequence[tuple[int, int]]:
        return self._new


_Ranges = Sequence[tuple[int, int]]


def _map_start(offset: int, source: _Ranges, target: _Ranges) -> int:
    index = bisect_right(source, offset, key=lambda extent: extent[0]) - 1
    if index < 0:
        return offset
    if offset < source[index][1]:
        return target[index][0]
    return target[index][1] + offset - source[index][1]


def _map_range(start: int, end: int, source: _Ranges, target: _Ranges) -> tuple[int, int]:
    first = bisect_left(source, start, key=lambda extent: extent[1])
    if first < len(source) and source[first][0] <= start:
        start = target[first][0]
    else:
        start = _map_start(start, source, target)
    last = bisect_right(source, end, key=lambda extent: extent[0]) - 1
    return start, end if last < 0 else target[last][1] + max(0, end - source[last][1])


def merge_ranges(ranges: Iterable[tuple[int, int]], touching: bool) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if merged and start < merged[-1][1] + touching:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def compose(first: Sequence[Splice], second: Sequence[Splice], result: str) -> list[Splice]:
    """The splices that do what `first` and then `second` do, which is to make `result`."""
    if not first or not second:
        return [*first, *second]
    earlier, later = Shift(first), Shift(second)
    touched = [*earlier.new_ranges, *((splice.start, splice.end) for splice in second)]
    return [
        Splice(*earlier.backward_range(*extent), result[slice(*later.forward_range(*extent))])
        for extent in merge_ranges(touched, touching=True)
    ]
