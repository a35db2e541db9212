"""Finds the faults of a project."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..facts.conclusions import conclude
from ..model.findings import FileError, Finding, Problem
from ..model.rules import AnalysisOptions, Rule

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..files.project import Project

Progress = Callable[[int, int], None]  # files done, files in all
Reason = Literal[
    "unselected", "ignored", "suppressed", "in the baseline", "outside the targets", "generated"
]


class Withheld(NamedTuple):
    """A finding that is not reported, though the fix of another may need it."""

    finding: Finding
    reason: Reason


class Scan(NamedTuple):
    findings: list[Finding]
    withheld: list[Withheld]
    problems: list[Problem]


def scan(
    project: Project,
    settings: Settings,
    targets: Collection[str],
    *,
    rules: Sequence[Rule] | None = None,
    progress: Progress | None = None,
) -> Scan:
    from ..codemods import builtin_rules
    from ..facts.analyser import Analyser

    targets = set(targets)
    options = AnalysisOptions(tuple(settings.loaders), settings.pin_device)
    analyser = Analyser(project, builtin_rules() if rules is None else rules, options)
    results, problems = [], []
    for path in sorted(project.paths):
        try:
            results.append(analyser.analyse(path))
        except FileError as error:
            if path in targets:
                problems.append(Problem(path, str(error)))
    findings, withheld = [], []
    for finding in conclude(results):
        if finding.path not in targets:
            withheld.append(Withheld(finding, "outside the targets"))
        elif finding.rule in settings.ignore or (
            settings.select and finding.rule not in settings.select
        ):
            withheld.append(Withheld(finding, "unselected"))
        else:
            findings.append(finding)
    return Scan(findings, [entry for entry in withheld if entry.finding.provides], problems)
