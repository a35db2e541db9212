"""Files that share a fix are delivered together or not at all."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..model.changes import Change
from ..model.findings import Problem


def linked_groups(changes: Iterable[Change]) -> list[list[str]]:
    """The changed paths, split into groups that no fix crosses."""
    changes = list(changes)
    changed = {change.path for change in changes}
    neighbours: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        for other in changed.intersection(change.linked):
            neighbours[change.path].add(other)
            neighbours[other].add(change.path)
    groups: list[list[str]] = []
    seen: set[str] = set()
    for first in sorted(changed):
        if first not in seen:
            seen.add(first)
            group = [first]
            for path in group:  # grows as it is read
                group += neighbours[path] - seen
                seen |= neighbours[path]
            groups.append(sorted(group))
    return groups


def left_out(group: list[str], causes: Mapping[str, str]) -> list[Problem]:
    """A problem for every file of the group if any of them has a cause, and else none."""
    culprit = next((path for path in group if path in causes), None)
    if culprit is None:
        return []
    knock_on = f"was left as it is, because it shares a fix with {culprit}"
    return [Problem(path, causes.get(path, knock_on)) for path in group]
