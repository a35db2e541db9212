"""Sorts findings into review comments, so that no suggestion holds half of a fix."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..engine.plan.planner import previewer
from ..engine.plan.selection import FixSelection, Needs
from ..engine.scan import Scan
from ..model.changes import Change
from ..model.findings import FileError, Finding
from .hunks import Suggestion, suggest
from .offer import why_unfixed
from .snapshot import Snapshot

_LONGEST_SUGGESTION = 40  # lines; a longer one hides what it changes


class Remark(NamedTuple):
    """Findings of one comment. `changes` are their fixes, and all that those need."""

    findings: tuple[Finding, ...]
    changes: tuple[Change, ...] = ()
    suggestion: Suggestion | None = None
    why_unfixed: str | None = None


def make_remarks(
    snapshot: Snapshot,
    found: Scan,
    findings: Sequence[Finding],
    added: Mapping[str, Collection[int]],
) -> list[Remark]:
    """`findings` are those to raise, and `added` the lines that a suggestion may replace."""
    choice = FixSelection(found, snapshot.settings)
    targets, preview = set(snapshot.targets), previewer(snapshot.project)

    def why_untouchable(path: str) -> str | None:
        if path not in targets:
            return "is excluded"
        try:
            return "is generated" if snapshot.project.source(path).generated else None
        except FileError as error:
            return str(error)

    def remark_on(members: Collection[Finding]) -> Remark:
        raised = tuple(finding for finding in findings if finding in members)
        changes = preview(choice.needs.closure(raised))
        if not changes:
            return Remark(raised, why_unfixed="its fix cannot be made here")
        return Remark(raised, changes, _suggestion(changes, raised[0].path, added))

    choice.keep_within(why_untouchable)
    remarks = [
        Remark((finding,), why_unfixed=choice.held.get(finding) or why_unfixed(finding))
        for finding in findings
        if not choice.stands(finding)
    ]
    fixable = choice.needs.closure(filter(choice.stands, findings))
    for group in Needs(fixable).groups(fixable):
        remark = remark_on(group)
        # Accepting one of two suggestions on a line would outdate the other.
        if rivals := [other for other in remarks if _overlap(remark, other)]:
            joint = remark_on(
                {*group, *(finding for other in rivals for finding in other.findings)}
            )
            if joint.suggestion:
                remarks, remark = [other for other in remarks if other not in rivals], joint
            else:
                remark = remark._replace(suggestion=None)
        remarks.append(remark)
    return sorted(remarks, key=lambda remark: findings.index(remark.findings[0]))


def _suggestion(
    changes: Sequence[Change], path: str, added: Mapping[str, Collection[int]]
) -> Suggestion | None:
    if [change.path for change in changes] != [path]:
        return None
    suggestion = suggest(changes[0], added[path])
    return suggestion if suggestion and len(suggestion.lines) <= _LONGEST_SUGGESTION else None


def _overlap(one: Remark, other: Remark) -> bool:
    if not (one.suggestion and other.suggestion and one.changes[0].path == other.changes[0].path):
        return False
    return not set(one.suggestion.lines).isdisjoint(other.suggestion.lines)
