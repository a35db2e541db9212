"""Finds the faults of a project."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .collector import collector_paused
from .filtering import FindingFilter, Withheld
from .incremental import Progress, update
from .partners import doubts_about, with_honest_safety
from .records import ScanRequest, ScanResult, ScanState

if TYPE_CHECKING:
    from ...config.settings import Settings
    from ...files.project import Project
    from ...model.findings import Cut, Finding, Problem
    from ...model.rules import Rule


class Scan(NamedTuple):
    findings: list[Finding]
    withheld: list[Withheld]  # only those that provide a key
    problems: list[Problem]
    state: ScanState | None = None
    cuts: Sequence[Cut] = ()
    doubts: Mapping[Finding, str] = {}  # why a fix must wait for a file that could not be checked

    @property
    def saw_file_change(self) -> bool:
        """Whether a file was written while it was being checked."""
        return self.state is not None and len(self.state.records) < len(self.state.fingerprints)

    @property
    def was_stopped(self) -> bool:
        """Whether `until` left some files unchecked."""
        return self.state is not None and self.state.was_stopped


def scan(
    project: Project,
    settings: Settings,
    targets: Iterable[str],
    *,
    rules: Sequence[Rule] | None = None,
    progress: Progress | None = None,
    earlier: Scan | None = None,
    until: Callable[[], bool] | None = None,
) -> Scan:
    """Report on `targets`, which get the same findings as in a scan of the whole project.

    `rules` replaces the built-in rules and the plug-ins. `earlier` is a scan with the same rules
    and settings; what it found is reused for the files that have not changed since.
    Once `until` holds, the files that are left keep their earlier results for now.
    """
    request = ScanRequest(project, settings, frozenset(targets), rules)
    with collector_paused():
        if earlier and earlier.state:
            result, state = update(earlier.state, request, progress, until)
        else:
            result, state = _first_update(request, progress)
        commented = {path for path, file in state.fingerprints.items() if file.may_suppress}
        sorter = FindingFilter(request, commented, result.problems, result.cuts)
        sorter.sort(with_honest_safety(project, result, state))
        wanted = [*sorter.findings, *(entry.finding for entry in sorter.withheld)]
        doubts = doubts_about(wanted, project, result, state)
    problems = [*sorter.problems, *project.half_made]
    return Scan(sorter.findings, sorter.withheld, problems, state, sorter.cuts, doubts)


def _first_update(request: ScanRequest, progress: Progress | None) -> tuple[ScanResult, ScanState]:
    project, settings, _, rules = request
    if rules is not None or not settings.use_cache:
        return update(None, request, progress)
    from .cache.store import Store

    store = Store(project, settings)
    known = store.load()
    result, state = update(known, request, progress)
    if state is not known and not project.overlay:
        store.save(state)
    return result, state
