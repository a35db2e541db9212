"""Links what a run saw to the static findings that explain it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING

from ..model.findings import FileError, Finding
from ..model.rules import Rule
from .records import Mismatch, Site

if TYPE_CHECKING:
    from ..facts.file_facts import FileFacts
    from ..files.project import Project


class Distance(IntEnum):
    """How far a finding is from a mismatch."""

    CAUSE = 0  # where the tensors collided, or where one got its device
    CALLER = 1  # on the way to one of those lines
    FUNCTION = 2
    FILE = 3
    ELSEWHERE = 4


def distance(finding: Finding, mismatch: Mismatch, project: Project) -> Distance:
    origins = [operand.origin.stack for operand in mismatch.operands if operand.origin]
    causes = {stack[0] for stack in (mismatch.stack, *origins) if stack}
    lines = range(finding.span.line, finding.span.end_line + 1)
    own = {Site(finding.path, line) for line in lines}
    cited = {Site(evidence.path, evidence.line) for evidence in finding.evidence}
    # The other operand's origin is cited by every finding about that model or batch.
    stray = {stack[0] for stack in (mismatch.stack, *origins[:1]) if stack}
    if own & causes or cited & stray:
        return Distance.CAUSE
    if not (own | cited).isdisjoint(mismatch.sites):
        return Distance.CALLER
    here = [site.line for site in mismatch.sites if site.path == finding.path]
    if not here:
        return Distance.ELSEWHERE
    home, *others = _functions(project, finding.path, [finding.span.line, *here])
    return Distance.FUNCTION if home in others else Distance.FILE


def nearest(
    findings: Iterable[Finding], mismatch: Mismatch, project: Project, limit: Distance
) -> list[Finding]:
    """The findings at the least distance, if that is within the limit."""
    ranked = [(distance(finding, mismatch, project), finding) for finding in findings]
    least = min((rank for rank, _ in ranked), default=limit)
    return [finding for rank, finding in ranked if rank == least <= limit]


def with_partners(chosen: Iterable[Finding], findings: Sequence[Finding]) -> list[Finding]:
    """Add the findings that the chosen fixes need, and those that need them."""
    group = list(dict.fromkeys(chosen))
    for member in group:  # grows as it is walked
        group += [
            other
            for other in findings
            if other not in group and (_needs(member, other) or _needs(other, member))
        ]
    return group


def vouch_for(rules: Iterable[Rule], findings: Iterable[Finding], *, only: bool) -> list[Rule]:
    """Rules for which the fixes of these findings count as safe, and if asked, no others exist."""
    identities = frozenset(map(_identity, findings))
    return [rule._replace(check=partial(_vouch, rule, identities, only)) for rule in rules]


def _vouch(
    rule: Rule, vouched: frozenset[object], only: bool, facts: FileFacts
) -> Iterator[Finding]:
    for finding in rule.check(facts):
        if finding.fix and _identity(finding) in vouched:
            yield finding._replace(fix=finding.fix._replace(safe=True))
        else:
            yield finding._replace(fix=None) if only else finding


def _identity(finding: Finding) -> object:
    """Stays the same while other fixes shift the finding's lines."""
    wording = re.sub(r"\d+", "", finding.message)
    return finding.rule, finding.path, finding.span.column, finding.span.end_column, wording


def _needs(finding: Finding, other: Finding) -> bool:
    return finding.fix is not None and not set(finding.fix.needs).isdisjoint(other.provides)


def _functions(project: Project, path: str, lines: list[int]) -> list[int]:
    """For each line, the first line of the innermost function around it, or 0."""
    try:
        nodes = ast.walk(project.parse(path))
    except FileError:
        return lines
    spans = [
        (node.lineno, node.end_lineno or 0)
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    return [max((a for a, b in spans if a <= line <= b), default=0) for line in lines]
