"""Renders nested replacements, and saves the comments that they would lose."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import NamedTuple

from ..model.findings import FileError
from ..model.splices import Splice, spliced
from .lexing import comments, indentation
from .region import Region

Read = Callable[[int, int], str]  # a range of the text, with the operations inside it done


class Layer(IntEnum):
    """Of two operations on one range, the later layer goes around the earlier."""

    REPLACE = 0
    WRAP = 1
    APPEND = 2
    BRACKETS = 3
    STATEMENT = 4
    LINES = 5


class Operation(NamedTuple):
    start: int
    end: int
    layer: Layer
    render: Callable[[Read], str]


class _Nest(NamedTuple):
    operation: Operation
    inside: list[_Nest]


def render(region: Region, operations: list[Operation]) -> list[Splice]:
    """A comment that no operation keeps moves to a line of its own above its statement."""
    renderer = _Renderer(region.text)
    splices = renderer.splices(_nest(operations))
    if not renderer.lost:
        return splices
    rescues = [_rescue(region, offset, comment) for offset, comment in renderer.lost]
    return _Renderer(region.text).splices(_nest([*rescues, *operations]))


def _rescue(region: Region, offset: int, comment: str) -> Operation:
    start = region.logical_start(offset)
    line = f"{indentation(region.text, start)}{comment}\n"
    return Operation(start, start, Layer.LINES, lambda _: line)


def _nest(operations: Iterable[Operation]) -> list[_Nest]:
    roots: list[_Nest] = []
    around: list[_Nest] = []
    for operation in sorted(operations, key=lambda o: (o.start, o.end > o.start, -o.end, -o.layer)):
        while around and around[-1].operation.end <= operation.start:
            around.pop()
        if around and around[-1].operation.end < operation.end:
            raise FileError("two edits overlap")
        nest = _Nest(operation, [])
        (around[-1].inside if around else roots).append(nest)
        around.append(nest)
    return roots


class _Renderer:
    def __init__(self, text: str) -> None:
        self._text = text
        self.lost: list[tuple[int, str]] = []

    def splices(self, nests: Iterable[_Nest]) -> list[Splice]:
        return [Splice(n.operation.start, n.operation.end, self._render(n)) for n in nests]

    def _render(self, nest: _Nest) -> str:
        operation, inside = nest

        def read(start: int, end: int) -> str:
            first = bisect_left(inside, start, key=lambda each: each.operation.start)
            beyond = first
            while beyond < len(inside) and inside[beyond].operation.end <= end:
                beyond += 1
            return spliced(self._text, self.splices(inside[first:beyond]), start, end)

        known = len(self.lost)
        result = operation.render(read)
        if written := comments(self._text[operation.start : operation.end]):
            kept = Counter(comments(result)) + Counter(text for _, text in self.lost[known:])
            for comment in written:
                kept[comment] -= 1
                if kept[comment] < 0:
                    self.lost.append((operation.start, comment))
        return result
