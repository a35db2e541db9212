"""Finds the faults of a project."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..facts.conclusions import conclude
from .assignment import Assignment
from .collector import collector_paused
from .records import Record, Survey
from .screening import Reason, Screen, Withheld
from .survey import Progress, update

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..files.project import Project
    from ..model.findings import Finding, Problem
    from ..model.rules import Rule

__all__ = ["Progress", "Reason", "Scan", "Withheld", "scan"]


class Scan(NamedTuple):
    findings: list[Finding]
    withheld: list[Withheld]  # only those that provide a key
    problems: list[Problem]
    survey: Survey | None = None


def scan(
    project: Project,
    settings: Settings,
    targets: Iterable[str],
    *,
    rules: Sequence[Rule] | None = None,
    progress: Progress | None = None,
    earlier: Scan | None = None,
) -> Scan:
    """Report on `targets`, which get the same findings as in a scan of the whole project.

    `rules` replaces the built-in rules and the plug-ins. `earlier` is a scan with the same rules
    and settings; what it found is reused for the files that have not changed since.
    """
    assignment = Assignment(project, settings, frozenset(targets), rules)
    with collector_paused():
        records, survey = _survey(assignment, earlier.survey if earlier else None, progress)
        results = [record.result for record in records]
        commented = {path for path, file in survey.fingerprints.items() if file.may_suppress}
        problems = (problem for result in results for problem in result.problems)
        screen = Screen(assignment, commented, problems)
        screen.sort(conclude(results))
    return Scan(screen.findings, screen.withheld, screen.problems, survey)


def _survey(
    assignment: Assignment, known: Survey | None, progress: Progress | None
) -> tuple[list[Record], Survey]:
    project, settings, _, rules = assignment
    if known or rules is not None or not settings.use_cache:
        return update(known, assignment, progress)
    from .cache.store import Store

    store = Store(project, settings)
    known = store.load()
    records, survey = update(known, assignment, progress)
    if survey != known and not project.overlay:
        store.save(survey)
    return records, survey
