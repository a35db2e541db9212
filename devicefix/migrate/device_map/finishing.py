"""Completes each split with the rules, and takes back one that they cannot complete."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from ...engine.plan.planner import Plan, plan_fixes
from ...model.findings import Finding
from ..plan import followed_by_rules, plan_port
from ..port import Item
from .project import uses_of_models
from .survey import MOVED, TO_CPU

if TYPE_CHECKING:
    from ...config.settings import Settings
    from ...files.project import Project


class Finished(NamedTuple):
    ported: Plan  # the splits alone
    plan: Plan  # with the fixes that follow from them
    refusals: list[Item]


class Finisher:
    def __init__(
        self, project: Project, settings: Settings, targets: Collection[str], series: bool
    ) -> None:
        self._project, self._settings = project, settings
        self._targets, self._series = targets, series
        self._left_before: Counter[tuple[str, str, int]] | None = None

    def finish(self, findings: list[Finding]) -> Finished:
        whole, fault = self._attempt(findings)
        if fault is None:
            return whole
        # Add the models one by one, to learn which of them leaves something unfinished.
        kept: list[Finding] = []
        refusals: list[Item] = []
        best = Finished(Plan(), Plan(), [])
        for key in dict.fromkeys(finding.provides for finding in findings):
            more = [*kept, *(finding for finding in findings if finding.provides == key)]
            attempt, item = (whole, fault) if more == findings else self._attempt(more)
            if item is None:
                kept, best = more, attempt
            else:
                refusals.append(item)
        return best._replace(refusals=best.refusals + refusals)

    def _attempt(self, findings: list[Finding]) -> tuple[Finished, Item | None]:
        project, settings = self._project, self._settings
        ported, held = plan_port(project, settings, self._targets, findings)
        if held and ported.changes:  # of one model's branches, only some were written
            return Finished(Plan(), Plan(), []), held[0]
        plan = followed_by_rules(ported, project, settings, self._targets, self._series)
        keys = {finding.provides for finding in findings}
        uses = uses_of_models(plan, project, settings)
        stuck = (use for use in uses if use.rule in (MOVED, TO_CPU) and use.provides in keys)
        fault = next((_still_moved(plan, move) for move in stuck), None) or self._new_fault(plan)
        return Finished(ported, plan, held), fault

    def _new_fault(self, plan: Plan) -> Item | None:
        """A finding that the split has brought about, and that no fix has mended."""
        if not plan.remaining:
            return None
        if self._left_before is None:
            before = plan_fixes(self._project, self._settings, self._targets, transforms=())
            self._left_before = Counter(map(_place, before.remaining))
        for finding in plan.remaining:
            if _place(finding) not in self._left_before:
                is_unsafe = finding.fix is not None and not finding.fix.safe
                remedy = "pass --unsafe-fixes" if is_unsafe else "mend or ignore that line"
                text = (
                    f"The model was not split: that would leave this fault. {finding.message} "
                    f"({finding.rule}). To lift this, {remedy}."
                )
                return Item(finding.path, finding.span.line, text)
        return None


def _place(finding: Finding) -> tuple[str, str, int]:
    return finding.rule, finding.path, finding.span.line


def _still_moved(plan: Plan, move: Finding) -> Item:
    place = (move.path, move.span.line)
    if move.rule == TO_CPU:
        why = "it may be there to free memory"
        remedy = "remove it, or pass --unsafe-fixes"
    else:
        reasons = (why for held, why in plan.held if (held.path, held.span.line) == place)
        why = next(reasons, "it is ignored, outside the named paths, or under a condition of yours")
        remedy = "move the model once, right after it is loaded"
    text = f"The model was not split: this move would undo that, and must stay because {why}."
    return Item(*place, f"{text} To lift this, {remedy}.")
