"""Removes the blank lines that deleted statements would leave behind."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.splices import Splice
from .document import Document
from .lexing import bare, indentation

_CELL_END = "...  # end of cell"  # as it stands in the text of a notebook


def tidy(document: Document, splices: Iterable[Splice]) -> list[Splice]:
    text = document.text
    joined: list[Splice] = []
    for splice in splices:
        last = joined[-1] if joined else None
        if last and _belong_together(text, last, splice):
            joined[-1] = Splice(last.start, splice.end, last.text + splice.text)
        else:
            joined.append(splice)
    limits = [*(splice.start for splice in joined), len(text)][1:]
    tidied: list[Splice] = []
    for splice, limit in zip(joined, limits, strict=True):
        if _deletes_lines(text, splice):
            start, end = _with_blank_lines(document, splice.start, splice.end)
            splice = Splice(max(start, tidied[-1].end if tidied else 0), min(end, limit), "")
        tidied.append(splice)
    return tidied


def _deletes_lines(text: str, splice: Splice) -> bool:
    return not splice.text and (splice.start == 0 or text[splice.start - 1] == "\n")


def _belong_together(text: str, first: Splice, second: Splice) -> bool:
    if first.start == first.end == second.start:  # a comment that takes the place of its statement
        return True
    return (
        _deletes_lines(text, first)
        and _deletes_lines(text, second)
        and not text[first.end : second.start].strip(" \t\n")
    )


def _with_blank_lines(document: Document, start: int, end: int) -> tuple[int, int]:
    """Of the blank lines on either side, keep those that suit what meets there now."""
    lines = document.lines
    first, beyond = document.line_number(start) - 1, document.line_number(end) - 1
    above, below = first, beyond
    while above > 0 and not lines[above - 1].strip(" \t"):
        above -= 1
    while below < len(lines) - 1 and not lines[below].strip(" \t"):
        below += 1
    depth = len(indentation(lines[first]))
    closes_block = lines[below] == _CELL_END or len(indentation(lines[below])) < depth
    opens_block = (
        above == 0 or lines[above - 1] == _CELL_END or bare(lines[above - 1]).rstrip().endswith(":")
    )
    if not lines[below] or (opens_block and lines[below] == _CELL_END):
        return document.offset(above + 1), document.offset(below + 1)
    if closes_block or (not opens_block and first - above <= below - beyond):
        return document.offset(above + 1), end
    return start, document.offset(below + 1)
