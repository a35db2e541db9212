"""Tells what a run could not handle, and what it did not look at."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..engine.scan.partners import is_unreadable
from ..files.project import Project
from ..model.findings import Problem
from ..report import text
from ..report.items import Skipped, shown_problems
from .console import error, say

_HOW_TO_ACCEPT = (
    "To accept a file that is not meant to be Python 3, put `# devicefix: ignore-file` in it,"
    " add it to `exclude`, or run `devicefix check --write-baseline`."
)


def tell_omissions(
    project: Project,
    problems: Iterable[Problem],
    skipped: Sequence[Skipped] = (),
    in_full: bool = False,
) -> None:
    """The paths of `problems` start at the root."""
    problems = list(problems)
    say(text.skipped_report(skipped, in_full))
    for problem in shown_problems(project, problems):
        error(text.problem_line(problem))
    if any(path in project.paths and is_unreadable(project, path) for path, _ in problems):
        say(_HOW_TO_ACCEPT)
