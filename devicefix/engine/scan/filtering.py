"""Sorts the findings of a project into those to report and those to withhold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

from ...config.suppressions import (
    UNUSED_IGNORE,
    Suppression,
    ignores_whole_file,
    read_suppressions,
    unused_suppressions,
)
from ...model.findings import GENERATED, Cut, FileError, Finding, Problem
from ...plugins.registry import can_report, selectable_names
from .partners import is_unreadable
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
        self,
        request: ScanRequest,
        commented: Collection[str],
        problems: Iterable[Problem],
        cuts: Iterable[Cut] = (),
    ) -> None:
        self._project, self._settings, self._targets, self._rules = request
        self._commented = commented
        self._problems = set(problems)
        self._suppressions: dict[str, tuple[Suppression, ...]] = {}
        self._cuts = {cut for cut in cuts if cut.path in self._targets}
        self._covered_from: dict[str, list[Finding]] = defaultdict(list)
        self.findings: list[Finding] = []
        self.withheld: list[Withheld] = []

    @property
    def problems(self) -> list[Problem]:
        return sorted(problem for problem in self._problems if problem.path in self._targets)

    @property
    def cuts(self) -> list[Cut]:
        """What was not looked at. Of a file that is left out whole, the parts are not listed."""
        whole = {cut.path for cut in self._cuts if not cut.line}
        return sorted(cut for cut in self._cuts if not cut.line or cut.path not in whole)

    def sort(self, findings: Iterable[Finding]) -> None:
        by_path: dict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            by_path[finding.path].append(finding)
            for other in finding.at_other_places():
                self._covered_from[other.path].append(other)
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
        self._accept_unreadable(self._ignored_whole(), "by its ignore comment")
        if self._settings.baselines:
            from ...config.baseline import UNREADABLE, accepted_in

            baseline = accepted_in(self._project.root, self._settings)
            self.findings, accepted = baseline.split(self.findings, self._project.text)
            self._withhold(accepted, "in the baseline")
            listed = {entry.path for entry in baseline.counts if entry.rule == UNREADABLE}
            self._accept_unreadable(listed, "by the baseline")
        # Selection comes last: a fix may bring in an unselected finding, but no other kind.
        self._withhold([f for f in self.findings if not self._is_selected(f)], "unselected")
        self.findings = list(filter(self._is_selected, self.findings))

    def _sort_file(self, path: str, findings: list[Finding], is_complete: bool) -> None:
        if self._project.source(path).generated:
            self._withhold(findings, "generated")
            self._problems = {problem for problem in self._problems if problem.path != path}
            self._cuts.add(Cut(path, 0, GENERATED))
            return
        reported = []
        for finding in findings:
            if self._settings.ignores_in(path, finding.rule):
                self._withhold([finding], "ignored")
            elif any(map(self._is_suppressed, (finding, *finding.at_other_places()))):
                self._withhold([finding], "suppressed")
            else:
                reported.append(finding)
        if (suppressions := self._suppressions_in(path)) and is_complete:
            reported += self._unused(path, suppressions, [*findings, *self._covered_from[path]])
        self.findings += sorted(reported, key=lambda finding: (finding.span, finding.rule))

    def _suppressions_in(self, path: str) -> tuple[Suppression, ...]:
        if path in self._commented and path not in self._suppressions:
            with suppress(FileError):
                self._suppressions[path] = read_suppressions(self._project.text(path))
        return self._suppressions.get(path, ())

    def _is_suppressed(self, finding: Finding) -> bool:
        return any(each.covers(finding) for each in self._suppressions_in(finding.path))

    def _is_selected(self, finding: Finding) -> bool:
        return self._settings.at(finding.path).selects(finding.rule)

    def _ignored_whole(self) -> set[str]:
        paths = set()
        for path, _ in self.problems:
            with suppress(FileError):
                if path in self._commented and ignores_whole_file(self._project.read(path)):
                    paths.add(path)
        return paths

    def _accept_unreadable(self, paths: Collection[str], how: str) -> None:
        for problem in self.problems:
            if problem.path in paths and is_unreadable(self._project, problem.path):
                self._problems.remove(problem)
                self._cuts.add(Cut(problem.path, 0, f"unreadable, and accepted {how}"))

    def _unused(
        self, path: str, suppressions: Iterable[Suppression], findings: list[Finding]
    ) -> Iterator[Finding]:
        if self._rules is None and not self._settings.ignores_in(path, UNUSED_IGNORE):
            known, has_run = selectable_names(self._settings), partial(can_report, self._settings)
            yield from unused_suppressions(path, suppressions, findings, known, has_run)

    def _withhold(self, findings: Iterable[Finding], reason: Reason) -> None:
        self.withheld += [Withheld(finding, reason) for finding in findings if finding.provides]
