"""Keeps some parsed files, within a bound on memory."""

from __future__ import annotations

from collections import Counter, OrderedDict
from collections.abc import Iterator
from typing import Generic, TypeVar

# In characters of source; a parsed tree takes some 30 times as many bytes.
_ROOM_FOR_RECENT = 1_000_000
_ROOM_FOR_POPULAR = 2_700_000
_ROOM_OF_A_SECOND_PROCESS = _ROOM_FOR_RECENT + _ROOM_FOR_POPULAR
_WEIGHT_OF_A_PARSE = 8  # a file that had to be parsed again counts as asked for this often

_Parsed = TypeVar("_Parsed")


class ParseCache(Generic[_Parsed]):
    """A file first stays while it is recent, and then while others were asked for less often.

    Recency alone would let one file with many imports oust those that the whole project shares.
    """

    def __init__(self, is_alone: bool = False) -> None:
        """A process that works alone may use the memory of two."""
        self._room_for_popular = _ROOM_FOR_POPULAR + is_alone * _ROOM_OF_A_SECOND_PROCESS
        self._recent: OrderedDict[str, _Parsed] = OrderedDict()
        self._popular: dict[str, _Parsed] = {}
        self._sizes: dict[str, int] = {}
        self._recent_size = self._popular_size = 0
        self._requests: Counter[str] = Counter()

    def get(self, path: str) -> _Parsed | None:
        self._requests[path] += 1
        if path in self._recent:
            self._recent.move_to_end(path)
            return self._recent[path]
        return self._popular.get(path)

    def add(self, path: str, parsed: _Parsed, size: int) -> None:
        is_known = path in self._sizes
        self._recent[path], self._sizes[path] = parsed, size
        self._requests[path] += _WEIGHT_OF_A_PARSE * is_known
        self._recent_size += size

    def remove(self, path: str) -> None:
        if self._recent.pop(path, None) is not None:
            self._recent_size -= self._sizes[path]
        if self._popular.pop(path, None) is not None:
            self._popular_size -= self._sizes[path]

    def trim(self) -> set[str]:
        """Drop what there is no room for, and give its paths."""
        dropped: set[str] = set()
        while self._recent_size > _ROOM_FOR_RECENT and len(self._recent) > 1:
            oldest, parsed = self._recent.popitem(last=False)
            self._recent_size -= self._sizes[oldest]
            dropped.update(self._keep(oldest, parsed))
        return dropped

    def _keep(self, path: str, parsed: _Parsed) -> Iterator[str]:
        self._popular[path] = parsed
        self._popular_size += self._sizes[path]
        while self._popular_size > self._room_for_popular:
            rarest = min(self._popular, key=self._requests.__getitem__)
            del self._popular[rarest]
            self._popular_size -= self._sizes[rarest]
            yield rarest
