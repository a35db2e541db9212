"""Sorts the findings of a project into those to report and those to withhold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from ...config.suppressions import (
    UNUSED_IGNORE,
    Suppression,
    read_suppressions,
    unused_suppressions,
)
from ...model.findings import FileError, Finding, Problem
from ...plugins.registry import can_report, selectable_names
from .records import ScanRequest

Reason = Literal[
    "unselected", "ignored", "suppressed", "in the baseline", "outside the targets", "generated"
]


class Withheld(NamedTuple):
    """A finding that is not reported, though the fix of another may need it."""

    finding: Finding
    reason: Reason


class FindingFilter:
    """`commented` are the files that may hold an ignore comment."""

    def __init__(
        self, request: ScanRequest, commented: Collection[str], problems: Iterable[Problem]
    ) -> None:
        self._project, self._settings, self._targets, self._rules = request
        self._commented = commented
        self._problems = set(problems)
        self.findings: list[Finding] = []
        self.withheld: list[Withheld] = []

    @property
    def problems(self) -> list[Problem]:
        return sorted(problem for problem in self._problems if problem.path in self._targets)

    def sort(self, findings: Iterable[Finding]) -> None:
        by_path: dict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            by_path[finding.path].append(finding)
        troubled = {problem.path for problem in self._problems}
        for path in sorted({*by_path, *self._commented, *troubled}):
            if path not in self._targets:
                self._withhold(by_path[path], "outside the targets")
                continue
            try:
                self._sort_file(path, by_path[path], is_complete=path not in troubled)
            except FileError as error:
                self._withhold(by_path[path], "outside the targets")
                if path not in troubled:
                    self._problems.add(Problem(path, str(error)))
        if self._settings.baseline:
            from ...config.baseline import load_baseline

            baseline = load_baseline(self._project.root / self._settings.baseline)
            self.findings, accepted = baseline.split(self.findings, self._project.text)
            self._withhold(accepted, "in the baseline")
        # Selection comes last: a fix may bring in an unselected finding, but no other kind.
        selects = self._settings.selects
        self._withhold([f for f in self.findings if not selects(f.rule)], "unselected")
        self.findings = [finding for finding in self.findings if selects(finding.rule)]

    def _sort_file(self, path: str, findings: list[Finding], is_complete: bool) -> None:
        source = self._project.source(path)
        if source.generated:
            self._withhold(findings, "generated")
            self._problems = {problem for problem in self._problems if problem.path != path}
            return
        suppressions = read_suppressions(source.text) if path in self._commented else ()
        reported = []
        for finding in findings:
            if self._is_ignored(path, finding.rule):
                self._withhold([finding], "ignored")
            elif any(suppression.covers(finding) for suppression in suppressions):
                self._withhold([finding], "suppressed")
            else:
                reported.append(finding)
        if suppressions and is_complete:
            reported += self._unused(path, suppressions, findings)
        self.findings += sorted(reported, key=lambda finding: (finding.span, finding.rule))

    def _unused(
        self, path: str, suppressions: Iterable[Suppression], findings: list[Finding]
    ) -> Iterator[Finding]:
        if self._rules is None and not self._is_ignored(path, UNUSED_IGNORE):
            known, has_run = selectable_names(self._settings), partial(can_report, self._settings)
            yield from unused_suppressions(path, suppressions, findings, known, has_run)

    def _is_ignored(self, path: str, rule: str) -> bool:
        return rule in self._settings.ignore or self._settings.ignores_in(path, rule)

    def _withhold(self, findings: Iterable[Finding], reason: Reason) -> None:
        self.withheld += [Withheld(finding, reason) for finding in findings if finding.provides]
