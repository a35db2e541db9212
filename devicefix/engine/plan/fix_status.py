"""Describes findings along with what `apply` can do about them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ...report.items import Item, describe, shown_path
from ...report.replacements import Replacement, replacements
from .selection import FixSelection

if TYPE_CHECKING:
    from ...config.settings import Settings
    from ...files.project import Project
    from ...model.changes import Change
    from ..scan import Scan
    from .planner import Plan


def describe_scan(
    project: Project, settings: Settings, found: Scan, *, with_edits: bool = False
) -> list[Item]:
    """A fix is only as available and as safe as all the fixes that it needs."""
    cautious = FixSelection(found, settings.override(unsafe_fixes=False))
    bold = FixSelection(found, settings.override(unsafe_fixes=True))
    items = []
    for finding in found.findings:
        item = describe(project, finding)._replace(held_back=bold.held.get(finding))
        if not bold.stands(finding):
            item = item._replace(fix=None)
        elif not cautious.stands(finding):
            item = item._replace(fix="unsafe")
        items.append(item)
    if with_edits:
        from .attempt import FixApplier
        from .previews import Previews

        previews = Previews(FixApplier(project), bold.needs, filter(bold.stands, found.findings))
        for index, (finding, item) in enumerate(zip(found.findings, items, strict=True)):
            changes = previews.of(finding) if item.fix else ()
            items[index] = item._replace(edits=tuple(_edits(project, changes)))
    return items


def describe_remaining(project: Project, plan: Plan, *, once_changed: bool) -> list[Item]:
    """`once_changed` places the findings in the plan's new text, and not in the text as read."""
    reasons = dict(plan.held)
    placed = plan.remaining_after if once_changed else plan.remaining
    if once_changed:
        project = project.with_overlay(plan.changes)
    return [
        describe(project, shown)._replace(held_back=reasons.get(finding))
        for finding, shown in zip(plan.remaining, placed, strict=True)
    ]


def _edits(project: Project, changes: Sequence[Change]) -> Iterator[Replacement]:
    for path, before, after, _ in changes:
        encoding = project.source(path).encoding
        yield from replacements(shown_path(project, path), before, after, encoding)
