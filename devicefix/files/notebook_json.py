"""Rewrites the source of cells inside a notebook's JSON text, which is otherwise left as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping

from ..model.splices import Splice
from .line_ends import split_lines

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")

_Extent = tuple[int, int]


def source_splices(document: str, sources: Mapping[int, str]) -> list[Splice]:
    """Splices of the document that give the cells with these indexes a new source."""
    cells = list(_items(document, _member(document, document.index("{"), "cells")[0]))
    splices = []
    for index, source in sorted(sources.items()):
        start, end = _member(document, cells[index][0], "source")
        splices.append(Splice(start, end, _respell(document[start:end], source)))
    return splices


def _items(document: str, opening: int) -> Iterator[_Extent]:
    """The items of the list, or the keys and values of the object, that opens here."""
    end = opening + 1
    while True:
        gap = _BETWEEN_VALUES.match(document, end)
        start = gap.end() if gap else end
        if document[start] in "]}":
            return
        end = _DECODER.raw_decode(document, start)[1]
        yield start, end


def _member(document: str, opening: int, name: str) -> _Extent:
    items = list(_items(document, opening))
    keys = (json.loads(document[start:end]) for start, end in items[::2])
    return dict(zip(keys, items[1::2], strict=True))[name]


def _respell(old: str, source: str) -> str:
    """Write a source in the form of the old one, a string or a list, with the same escapes."""
    escapes = {json.loads(f'"{escape}"'): escape for escape in _ESCAPE.findall(old)}

    def literal(text: str) -> str:
        spelt = (escapes.get(c) or json.dumps(c, ensure_ascii=False)[1:-1] for c in text)
        return f'"{"".join(spelt)}"'

    if not old.startswith("["):
        return literal(source)
    if not source:
        return "[]"
    items = list(_items(old, 0))
    known = {json.loads(old[start:end]): old[start:end] for start, end in items}
    opening, closing = old[: items[0][0]], old[items[-1][1] :]
    comma = old[items[0][1] : items[1][0]] if len(items) > 1 else f",{opening[1:]}"
    in_one_piece = len(items) == 1 and "\n" in next(iter(known))[:-1]
    lines = [source] if in_one_piece else split_lines(source)
    return opening + comma.join(known.get(line) or literal(line) for line in lines) + closing
