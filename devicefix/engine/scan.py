"""Finds the faults of a project."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .assignment import Assignment
from .collector import collector_paused
from .records import Outcome, Survey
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
        outcome, survey = _survey(assignment, earlier.survey if earlier else None, progress)
        commented = {path for path, file in survey.fingerprints.items() if file.may_suppress}
        screen = Screen(assignment, commented, outcome.problems)
        screen.sort(outcome.findings)
    return Scan(screen.findings, screen.withheld, screen.problems, survey)


def _survey(
    assignment: Assignment, known: Survey | None, progress: Progress | None
) -> tuple[Outcome, Survey]:
    project, settings, _, rules = assignment
    if known or rules is not None or not settings.use_cache:
        return update(known, assignment, progress)
    from .cache.store import Store

    store = Store(project, settings)
    known = store.load()
    outcome, survey = update(known, assignment, progress)
    if survey is not known and not project.overlay:
        store.save(survey)
    return outcome, survey
