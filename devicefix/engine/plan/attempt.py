"""Rewrites the files of a set of fixes. A fix is made in all of its files or in none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...files.project import Project
from ...model.changes import Change
from ...model.edits import Edit
from ...model.findings import FileError, Finding, Problem
from ...model.splices import Splice
from ...rewrite.apply import Rejection, Rewriter
from ...rewrite.draft import Draft
from ..scan.collector import collector_paused
from .selection import FixSelection, Needs, files_of, place


class Rewritten(NamedTuple):
    before: bytes
    after: bytes
    splices: list[Splice]


class FailedFix(NamedTuple):
    """Why the fix of a finding could not be made."""

    reason: str
    rival: Finding | None = None  # the finding whose fix took precedence
    problem: Problem | None = None


class FixApplier:
    """Rewrites one state of the project, and remembers each file's last result."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._rewriter = Rewriter(project)
        self._last: dict[str, tuple[list[Finding], Rewritten]] = {}

    def attempt(
        self, findings: Sequence[Finding]
    ) -> tuple[dict[str, Rewritten], dict[Finding, FailedFix]]:
        """The files with all of these fixes. They are of use only if there is no failure."""
        by_path = _by_path(findings)
        failures: dict[Finding, FailedFix] = {}
        drafts: dict[str, Draft] = {}
        with collector_paused():  # The trees hold no cycles, so they go as each file is done.
            for path, here in sorted(by_path.items()):
                if path in self._last and self._last[path][0] == here:
                    continue
                result = self._draft(path, here)
                if isinstance(result, Draft):
                    drafts[path] = result
                else:
                    failures.update(result)
        self._rewriter.format(drafts.values())
        for path, draft in drafts.items():
            try:
                self._last[path] = by_path[path], _finished(draft)
            except FileError as error:
                failures.update(_failure(path, by_path[path], str(error)))
        files = {} if failures else {path: self._last[path][1] for path in sorted(by_path)}
        return {path: file for path, file in files.items() if file.before != file.after}, failures

    def preview_each(self, groups: Sequence[Sequence[Finding]]) -> list[tuple[Change, ...]]:
        """The changes of each group alone; none for a group that cannot be made."""
        with collector_paused():
            drafts = [self._drafts(group) for group in groups]
            self._rewriter.format(draft for each in drafts for draft in each)
            return [_preview(each, group) for each, group in zip(drafts, groups, strict=True)]

    def _drafts(self, findings: Sequence[Finding]) -> list[Draft]:
        results = [self._draft(path, here) for path, here in _by_path(findings).items()]
        drafts = [result for result in results if isinstance(result, Draft)]
        return drafts if len(drafts) == len(results) else []

    def _draft(self, path: str, findings: list[Finding]) -> Draft | dict[Finding, FailedFix]:
        try:
            result = self._rewriter.draft(
                self.project.source(path), [_edits_in(path, finding) for finding in findings]
            )
        except FileError as error:
            return _failure(path, findings, str(error))
        except Exception as error:  # One file's surprise must not end the run.
            return _failure(path, findings, f"cannot be rewritten: internal error: {error!r}")
        if isinstance(result, Draft):
            return result
        return {findings[index]: _rejected(each, findings) for index, each in result.items()}


def _by_path(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    by_path = defaultdict(list)
    for finding in findings:
        for path in files_of([finding]):
            by_path[path].append(finding)
    return by_path


def _finished(draft: Draft) -> Rewritten:
    splices = draft.splices()
    return Rewritten(draft.source.data, draft.source.encode(splices), splices)


def _preview(drafts: Iterable[Draft], findings: Sequence[Finding]) -> tuple[Change, ...]:
    try:
        files = {draft.source.path: _finished(draft) for draft in drafts}
    except FileError:
        return ()
    return changes_of(files, linked_files(findings))


def _edits_in(path: str, finding: Finding) -> list[Edit]:
    return [edit for edit in finding.fix.edits if edit.path == path] if finding.fix else []


def _failure(path: str, findings: Iterable[Finding], cause: str) -> dict[Finding, FailedFix]:
    return dict.fromkeys(findings, FailedFix(f"{path} {cause}", problem=Problem(path, cause)))


def _rejected(rejection: Rejection, findings: Sequence[Finding]) -> FailedFix:
    if rejection.rival is None:
        return FailedFix(rejection.reason)
    rival = findings[rejection.rival]
    return FailedFix(f"the fix of {place(rival)} changes the same code", rival)


class PassResult(NamedTuple):
    fixed: list[Finding]
    files: dict[str, Rewritten]
    deferred: list[Finding]  # These lost a conflict, and may be possible on the new text.
    problems: list[Problem]


def make_fixes(applier: FixApplier, selection: FixSelection) -> PassResult:
    """Withdraw the fixes that fail, with all that need them, until the rest go through."""
    deferred: list[Finding] = []
    problems: set[Problem] = set()
    while True:
        chosen = selection.chosen
        files, failures = applier.attempt(chosen)
        if not failures:
            return PassResult(chosen, files, deferred, sorted(problems))
        problems.update(failure.problem for failure in failures.values() if failure.problem)
        selection.hold({each: why.reason for each, why in failures.items() if why.rival is None})
        for finding in chosen:
            failure = failures.get(finding)
            if failure and failure.rival and selection.stands(failure.rival):
                deferred += selection.needs.dependents([finding])
                selection.hold({finding: failure.reason})


def linked_files(findings: Sequence[Finding]) -> list[set[str]]:
    """The sets of files that must change together."""
    sets = (files_of(group) for group in Needs(findings).groups(findings))
    return [paths for paths in sets if len(paths) > 1]


def changes_of(files: dict[str, Rewritten], links: Iterable[set[str]] = ()) -> tuple[Change, ...]:
    return as_changes(((path, file.before, file.after) for path, file in files.items()), links)


def as_changes(
    contents: Iterable[tuple[str, bytes, bytes]], links: Iterable[set[str]]
) -> tuple[Change, ...]:
    changed = {path: (before, after) for path, before, after in contents if before != after}
    partners: dict[str, set[str]] = defaultdict(set)
    for paths in links:
        for path in paths:
            partners[path] |= paths
    return tuple(
        Change(path, *changed[path], tuple(sorted((partners[path] - {path}) & changed.keys())))
        for path in sorted(changed)
    )
