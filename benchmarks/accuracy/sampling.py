"""Draws findings at random, and lays each out for whoever labels it."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .checker import Finding

COLUMNS = ("source", "path", "lines", "want", "rule", "fix", "mergeable", "note")
CONTEXT_LINES = 8


@dataclass(frozen=True)
class Drawn:
    source: str
    finding: Finding

    def unlabelled_row(self) -> dict[str, str]:
        span, cell = self.finding.span, self.finding.cell
        return {
            "source": self.source,
            "path": span.path,
            "lines": span.lines,
            "rule": self.finding.rule,
            "fix": self.finding.fix or "none",
            "note": "" if cell is None else f"In cell {cell}.",
        }

    def describe(self, tree: Path) -> Iterator[str]:
        finding, span = self.finding, self.finding.span
        cell = "" if finding.cell is None else f" cell {finding.cell}"
        yield f"{tree / span.path}{cell}:{span.lines}"
        yield f"{finding.rule}, fix: {finding.fix or 'none'}. {finding.message}"
        yield from (f"Evidence: {place.path}:{place.lines}" for place in finding.evidence)
        if finding.cell is None:
            lines = (tree / span.path).read_bytes().splitlines()
            for number, line in enumerate(lines, 1):
                if span.first - CONTEXT_LINES <= number <= span.last + CONTEXT_LINES:
                    mark = ">" if span.first <= number <= span.last else " "
                    yield f"{mark}{number:5} {line.decode(errors='replace')}"
        else:
            yield f"> {finding.source}"
        for old_text, new_text in finding.edits:
            yield from (f"- {line}" for line in old_text.splitlines())
            yield from (f"+ {line}" for line in new_text.splitlines())


def draw(
    findings: Mapping[str, Sequence[Finding]], *, size: int, per_project: int, seed: int
) -> list[Drawn]:
    """The order of the projects and of their findings has no effect on the sample."""
    chooser = random.Random(seed)
    pool = []
    for source in sorted(findings):
        own = sorted(findings[source], key=_position)
        chosen = chooser.sample(own, min(per_project, len(own)))
        pool += [Drawn(source, finding) for finding in chosen]
    sample = chooser.sample(pool, min(size, len(pool)))
    return sorted(sample, key=lambda drawn: (drawn.source, _position(drawn.finding)))


def _position(finding: Finding) -> tuple[str, int, int, str, str]:
    return finding.span.path, finding.cell or 0, finding.span.first, finding.rule, finding.message
