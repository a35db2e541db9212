"""Holds the findings in a project against its labelled lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .checker import Checker, Finding
from .errors import BenchmarkError
from .sources import Sources
from .tables import Row

LONGEST_HIT = 25  # In lines. A longer finding points at nothing in particular.


@dataclass
class Tally:
    """How many cases hold, in each group."""

    held: Counter[str] = field(default_factory=Counter)
    total: Counter[str] = field(default_factory=Counter)

    def add(self, group: str, holds: bool) -> None:
        self.total[group] += 1
        self.held[group] += holds

    def reaches(self, group: str, share: float) -> bool:
        return not self.total[group] or self.held[group] / self.total[group] >= share

    def describe(self, group: str) -> str:
        held, total = self.held[group], self.total[group]
        return f"{held}/{total} ({held / total:.0%})"


@dataclass(frozen=True)
class Verdict:
    row: Row
    holds: bool
    findings: Sequence[Finding]  # Those on the row's lines.


def judge(row: Row, findings: Sequence[Finding]) -> Verdict:
    there = [finding for finding in findings if any(map(finding.span.overlaps, row.spans))]
    if row.want == "find":
        there = [hit for hit in there if hit.span.last - hit.span.first < LONGEST_HIT]
        return Verdict(row, bool(there), there)
    if row.want == "leave":
        there = [finding for finding in there if finding.fix == "safe"]
    return Verdict(row, not there, there)


def score_rows(rows: Sequence[Row], sources: Sources, checker: Checker) -> Iterator[Verdict]:
    for source in dict.fromkeys(row.source for row in rows):
        tree = sources.tree(source)
        own_rows = [row for row in rows if row.source == source]
        for path in sorted({row.path for row in own_rows}):
            if not (tree / path).is_file():
                raise BenchmarkError(f"{source} has no file {path}")
        findings = checker.check(tree)
        yield from (judge(row, findings) for row in own_rows)
