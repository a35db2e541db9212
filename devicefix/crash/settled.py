"""Findings that are known already, in the form of rules, so that the engine can take them.

The engine then applies selection, ignore comments and the baseline to them, and makes their fixes.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ..engine.plan.planner import Review, plan_fixes
from ..engine.plan.result import Plan
from ..engine.scan import Scan, scan
from ..model.edits import span_of
from ..model.findings import Finding, Fix
from ..model.rules import Rule
from ..plugins.registry import all_rules
from .rule import DOC, NAME

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..facts.queries.file_facts import FileFacts
    from ..files.project import Project


def with_safe_fix(finding: Finding) -> Finding:
    """Code that is known to crash has no working behaviour for a fix to change."""
    return finding._replace(fix=finding.fix and finding.fix._replace(safe=True), repairs=())


def about_a_crash(settings: Settings) -> Settings:
    """A crash outweighs the baseline, and its rule is wanted whatever `select` names."""
    return settings.override(baseline=None).also_selecting(NAME)


def settled_rule(name: str, doc: str, findings: Sequence[Finding], project: Project) -> Rule:
    trees = {path: project.parse(path) for path in files_in(findings)}
    return Rule(name, doc, partial(_check, tuple(findings), trees))


def scan_settled(
    findings: Sequence[Finding], project: Project, settings: Settings, targets: Collection[str]
) -> Scan:
    paths = files_in(findings)
    rules = [settled_rule(NAME, DOC, findings, project)]
    return scan(project.narrowed(paths), settings, paths.intersection(targets), rules=rules)


def plan_settled(
    findings: Sequence[Finding],
    project: Project,
    settings: Settings,
    targets: Collection[str],
    *,
    review: Review | None = None,
    series: bool = False,
) -> Plan:
    """Make these fixes and no others."""
    if settings.unsafe_fixes:
        findings = list(map(with_safe_fix, findings))
    paths = files_in(findings)
    docs = {NAME: DOC, **{rule.name: rule.doc for rule in all_rules(settings)}}
    rules = [
        settled_rule(name, docs[name], [each for each in findings if each.rule == name], project)
        for name in sorted({each.rule for each in findings})
    ]
    own = paths.intersection(targets)
    return plan_fixes(
        project.narrowed(paths), settings, own, rules=rules, review=review, series=series
    )


def files_in(findings: Sequence[Finding]) -> set[str]:
    edits = (edit for finding in findings if finding.fix for edit in finding.fix.edits)
    return {finding.path for finding in findings} | {edit.path for edit in edits}


def _check(
    findings: Sequence[Finding], trees: Mapping[str, ast.Module], facts: FileFacts
) -> Iterator[Finding]:
    """A finding speaks from the first file of its fix, and is silent once that has changed."""
    if facts.path not in trees:
        return
    original = trees[facts.path]
    is_unchanged = ast.dump(facts.tree, include_attributes=True) == ast.dump(
        original, include_attributes=True
    )
    for finding in findings:
        fix = finding.fix
        if fix and fix.safe and fix.edits:
            if is_unchanged and fix.edits[0].path == facts.path:
                yield finding
        elif finding.path == facts.path:
            yield finding if is_unchanged else _followed(finding, original, facts.tree)


def _followed(finding: Finding, before: ast.Module, after: ast.Module) -> Finding:
    """A finding that was not fixed, in a file where others were."""

    def nodes(tree: ast.Module) -> list[ast.expr | ast.stmt]:
        return [node for node in ast.walk(tree) if isinstance(node, ast.expr | ast.stmt)]

    codes = {ast.dump(node) for node in nodes(before) if span_of(node) == finding.span}
    spans = [span_of(node) for node in nodes(after) if ast.dump(node) in codes]
    span = min(spans, key=lambda each: abs(each.line - finding.span.line), default=finding.span)
    fix = finding.fix and Fix(finding.fix.summary, (), safe=False)
    return finding._replace(span=span, fix=fix)
