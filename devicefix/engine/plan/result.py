"""What planning yields."""

from __future__ import annotations

from typing import NamedTuple

from ...model.changes import Change, Step
from ...model.findings import Cut, Finding, Problem
from .attempt import as_changes
from .history import History
from .selection import Needs


class Held(NamedTuple):
    """A finding whose fix was held back. `reason` reads after "because"."""

    finding: Finding
    reason: str


class Plan(NamedTuple):
    """New contents for a project's files. Findings are placed in the files as they were read."""

    changes: tuple[Change, ...] = ()
    steps: tuple[Step, ...] = ()  # only in a series; together they make `changes`
    fixed: tuple[Finding, ...] = ()
    remaining: tuple[Finding, ...] = ()
    problems: tuple[Problem, ...] = ()
    held: tuple[Held, ...] = ()  # those of `remaining` whose fix was wanted
    remaining_after: tuple[Finding, ...] = ()  # `remaining`, placed in the changed files
    cuts: tuple[Cut, ...] = ()  # what was not looked at

    @property
    def overlay(self) -> dict[str, bytes]:
        return {change.path: change.after for change in self.changes}

    @property
    def groups(self) -> list[tuple[Finding, ...]]:
        """The fixed findings, in the groups that are made together or not at all."""
        return Needs(self.fixed).groups(self.fixed)

    def then(self, later: Plan) -> Plan:
        """This plan followed by one that was made on `project.with_overlay(self.changes)`."""
        both = (*self.changes, *later.changes)
        before = {change.path: change.before for change in reversed(both)}
        contents = (
            (path, before[path], data) for path, data in (self.overlay | later.overlay).items()
        )
        first, second = History.of(self.changes), History.of(later.changes)

        def original(finding: Finding) -> Finding:
            return first.move(finding, "backward")

        return Plan(
            as_changes(contents, ({change.path, *change.linked} for change in both)),
            self.steps + later.steps,
            (*self.fixed, *map(original, later.fixed)),
            (*self.remaining, *map(original, later.remaining)),
            tuple(dict.fromkeys(self.problems + later.problems)),
            (*self.held, *(Held(original(finding), reason) for finding, reason in later.held)),
            (*(second.move(f, "forward") for f in self.remaining_after), *later.remaining_after),
            self.cuts or tuple(first.move_cut(cut) for cut in later.cuts),
        )
