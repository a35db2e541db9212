"""The variables of one running function, with their past."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import Generic, TypeVar

_Held = TypeVar("_Held")


class Variables(Generic[_Held]):
    """A log of writes stands in for copies, so that branches and snapshots cost no more in a
    long function than in a short one. A position in the log is called a clock."""

    __slots__ = ("_indexed", "_standing", "_writes", "current", "log")

    def __init__(self) -> None:
        self.current: dict[str, _Held | None] = {}
        self.log: list[tuple[str, _Held | None, _Held | None]] = []  # name, old, new
        self._standing: list[int] = []  # the clocks of the writes that are not undone
        self._writes: dict[str, list[int]] = {}
        self._indexed = 0

    def set(self, name: str, value: _Held | None) -> None:
        self._standing.append(len(self.log))
        self.log.append((name, self.current.get(name), value))
        self.current[name] = value

    def before(self, clock: int) -> dict[str, _Held | None]:
        """The values at `clock` of the variables that have been written since."""
        values = {}
        for position in reversed(self._standing):
            if position < clock:
                break
            name, old, _ = self.log[position]
            values[name] = old
        return values

    def rewind(self, clock: int) -> dict[str, _Held | None]:
        """Undo the writes since `clock`, and return the values that they left."""
        log, current = self.log, self.current
        left: dict[str, _Held | None] = {}
        if clock < len(log):
            for name, old in self.before(clock).items():
                if (new := current[name]) is not old:
                    left[name], current[name] = new, old
                    log.append((name, new, old))
            del self._standing[bisect_left(self._standing, clock) :]
        return left

    def at(self, name: str, clock: int) -> _Held | None:
        if self._indexed < len(self.log):
            self._index_writes()
        writes = self._writes.get(name, ())
        count = bisect_left(writes, clock)
        return self.log[writes[count - 1]][2] if count else None

    def _index_writes(self) -> None:
        for position in range(self._indexed, len(self.log)):
            self._writes.setdefault(self.log[position][0], []).append(position)
        self._indexed = len(self.log)

    def recent(self, clock: int, limit: int = 200) -> Iterator[str]:
        """The names written shortly before `clock`, latest first."""
        return (entry[0] for entry in reversed(self.log[max(clock - limit, 0) : clock]))
