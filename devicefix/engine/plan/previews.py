"""The changes of each fix alone, for a review that may look at one of them or at thousands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from ...model.changes import Change
from ...model.findings import Finding
from .attempt import FixApplier
from .selection import Needs

_LARGEST_BATCH = 256


class Previews:
    """Works ahead in growing batches, as each batch costs one start of the formatter."""

    def __init__(self, applier: FixApplier, needs: Needs, expected: Iterable[Finding]) -> None:
        self._applier, self._needs = applier, needs
        self._waiting = dict.fromkeys(expected)
        self._ready: dict[Finding, tuple[Change, ...]] = {}
        self._batch = 1

    def of(self, finding: Finding) -> Sequence[Change]:
        self._waiting.pop(finding, None)
        return _LazyChanges(self, finding)

    def take(self, finding: Finding) -> tuple[Change, ...]:
        if finding not in self._ready:
            unseen = (each for each in self._waiting if each not in self._ready)
            batch = [finding, *islice(unseen, self._batch - 1)]
            groups = [self._needs.closure([each]) for each in batch]
            self._ready.update(zip(batch, self._applier.preview_each(groups), strict=True))
            self._batch = min(4 * self._batch, _LARGEST_BATCH)
        return self._ready.pop(finding)


class _LazyChanges(Sequence[Change]):
    def __init__(self, previews: Previews, finding: Finding) -> None:
        self._previews, self._finding = previews, finding

    @cached_property
    def _changes(self) -> tuple[Change, ...]:
        return self._previews.take(self._finding)

    def __getitem__(self, index: Any) -> Any:
        return self._changes[index]

    def __iter__(self) -> Iterator[Change]:
        return iter(self._changes)

    def __len__(self) -> int:
        return len(self._changes)
