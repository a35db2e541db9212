"""`apply --interactive`: shows each fix and asks whether to take it."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import click

from ..engine.plan.planner import StopReview
from ..files.project import Project
from ..model.changes import Change
from ..model.findings import Finding
from ..output.diff import unified_diff
from ..report import text
from ..report.items import describe
from .console import say

_ANSWERS = {"y": "yes", "n": "no", "a": "all", "q": "quit"}
_HELP = """y  apply this fix
n  leave it
a  apply it and all the others of this rule
q  leave it and the rest; the fixes taken so far are applied
Ctrl-C ends the run with nothing changed."""


class Reviewer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._accepted_rules: set[str] = set()

    def __call__(self, finding: Finding, changes: Sequence[Change]) -> bool:
        # A fix that cannot be made is let through, so that the cause gets reported.
        if finding.rule in self._accepted_rules or not changes:
            return True
        say(text.full_entry(describe(self._project, finding)))
        say(text.coloured_diff(unified_diff(changes).decode(errors="replace")))
        answer = _ask(f"Apply? [y]es, [n]o, [a]ll of {finding.rule}, [q]uit: ")
        if answer == "quit":
            raise StopReview
        if answer == "all":
            self._accepted_rules.add(finding.rule)
        return answer != "no"


def _ask(question: str) -> str:
    while True:
        click.echo(question, err=True, nl=False)
        line = sys.stdin.readline()
        typed = line.strip().lower() if line else "quit"  # The input has ended.
        answer = _ANSWERS.get(typed, typed)
        if answer in _ANSWERS.values():
            click.echo(err=True)
            return answer
        say(_HELP)
