"""The variables of one running function, with their past."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from .values import Value


class Variables:
    """A log of writes stands in for copies, so that branches and snapshots cost no more in a
    long function than in a short one. A position in the log is called a clock."""

    __slots__ = ("_indexed", "_writes", "current", "log")

    def __init__(self) -> None:
        self.current: dict[str, Value | None] = {}
        self.log: list[tuple[str, Value | None, Value | None]] = []  # name, old, new
        self._writes: dict[str, list[int]] = {}
        self._indexed = 0

    def set(self, name: str, value: Value | None) -> None:
        self.log.append((name, self.current.get(name), value))
        self.current[name] = value

    def rewind(self, clock: int) -> dict[str, Value | None]:
        """Undo the writes since `clock`, and return the values that they left."""
        if clock == len(self.log):
            return {}
        before = {name: old for name, old, _ in reversed(self.log[clock:])}
        left = {}
        for name, old in before.items():
            if self.current[name] is not old:
                left[name] = self.current[name]
                self.set(name, old)
        return left

    def at(self, name: str, clock: int) -> Value | None:
        writes = self._writes_to(name)
        count = bisect_left(writes, clock)
        return self.log[writes[count - 1]][2] if count else None

    def _writes_to(self, name: str) -> list[int]:
        for position in range(self._indexed, len(self.log)):
            self._writes.setdefault(self.log[position][0], []).append(position)
        self._indexed = len(self.log)
        return self._writes.get(name, [])

    def recent(self, clock: int, limit: int = 200) -> Iterator[str]:
        """The names written shortly before `clock`, latest first."""
        return (entry[0] for entry in reversed(self.log[max(clock - limit, 0) : clock]))
