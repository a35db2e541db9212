"""Links what a run saw to the static findings that explain it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING

from ...model.edits import span_of
from ...model.findings import FileError, Finding
from ...model.rules import Rule
from ..nodes import find
from ..records import Mismatch, Site

if TYPE_CHECKING:
    from ...facts.queries.file_facts import FileFacts
    from ...files.project import Project

_SETTERS = (ast.Assign, ast.AnnAssign, ast.Expr)


class Distance(IntEnum):
    """How far a finding is from a mismatch."""

    CAUSE = 0  # where the tensors collided, or where one got its device
    CALLER = 1  # on the way to one of those lines
    FUNCTION = 2
    FILE = 3
    ELSEWHERE = 4


def distance(finding: Finding, mismatch: Mismatch, project: Project) -> Distance:
    lines = range(finding.span.line, finding.span.end_line + 1)
    own = {Site(finding.path, line) for line in lines}
    cited = {Site(evidence.path, evidence.line) for evidence in finding.evidence}
    origins = [each.origin.stack[:1] if each.origin else () for each in mismatch.operands]
    # Citing the other operand's origin means little: every finding about that batch does.
    if any(own.intersection(each) for each in origins) or (origins and cited & set(origins[0])):
        return Distance.CAUSE
    here = [site.line for site in mismatch.sites if site.path == finding.path]
    if not here and cited.isdisjoint(mismatch.sites):
        return Distance.ELSEWHERE
    home, *others = _functions(project, finding.path, [finding.span.line, *here])
    at_collision = not (own | cited).isdisjoint(mismatch.stack[:1])
    if mismatch.repair is None and at_collision:
        return Distance.CAUSE
    # One line may hold several faults, so the finding must be about this operand.
    if (at_collision or home in others) and _concerns_operand(finding, mismatch, project):
        return Distance.CAUSE
    if not (own | cited).isdisjoint(mismatch.sites):
        return Distance.CALLER
    return Distance.FUNCTION if home in others else Distance.FILE


def nearest(
    findings: Iterable[Finding], mismatch: Mismatch, project: Project, limit: Distance
) -> list[Finding]:
    """The findings at the least distance, if that is within the limit."""
    ranked = [(distance(finding, mismatch, project), finding) for finding in findings]
    least = min((rank for rank, _ in ranked), default=limit)
    return [finding for rank, finding in ranked if rank == least <= limit]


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
    return finding.rule, finding.path, finding.span


def _concerns_operand(finding: Finding, mismatch: Mismatch, project: Project) -> bool:
    """Whether the finding lies in the stray operand, or in a statement that sets or moves it."""
    if mismatch.repair is None:
        return False
    key = mismatch.repair.target
    try:
        operand, tree = find(project.parse(key.path), key), project.parse(finding.path)
    except FileError:
        return False
    if operand is None:
        return False
    start, span = finding.span[:2], span_of(operand)
    if finding.path == key.path and span[:2] <= start < span[2:]:
        return True
    subjects: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, _SETTERS) and span_of(node)[:2] <= start < span_of(node)[2:]:
            subjects += _subjects(node)
    return not set(map(ast.unparse, subjects)).isdisjoint(map(ast.unparse, ast.walk(operand)))


def _subjects(statement: ast.Assign | ast.AnnAssign | ast.Expr) -> list[ast.expr]:
    if not isinstance(statement, ast.Expr):
        return statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    method = getattr(statement.value, "func", None)
    if isinstance(method, ast.Attribute) and method.attr in ("to", "cuda"):
        return [method.value]
    return []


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
