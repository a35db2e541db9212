"""Joins the mismatches of a trace with the findings of the rules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...config.settings import Settings
from ...engine.plan.planner import plan_fixes
from ...engine.scan import scan
from ...files.project import Project
from ...model.findings import Finding
from ...model.rules import Rule
from ...plugins.registry import all_rules
from ..records import Mismatch, Site
from ..report import show
from .file import read_trace
from .rule import NAME, summary, trace_rule
from .suspects import Distance, nearest, vouch_for, with_partners


def rules_with_trace(file: Path, project: Project, settings: Settings) -> list[Rule]:
    """Every rule, and one that repairs what the trace holds and no static fix covers.

    An unsafe fix at the site of a recorded mismatch counts as safe: that code is known to crash.
    """
    mismatches = read_trace(Path(file), project)
    findings = static_findings(project, settings)
    fixable = [finding for finding in findings if finding.fix]
    causes = {mismatch: causes_of(mismatch, fixable, project) for mismatch in mismatches}
    vouched = with_partners((each for found in causes.values() for each in found), findings)
    rules = vouch_for(all_rules(settings), vouched, only=False)
    made = _fixed_places(vouched, project, settings)
    unexplained = [
        mismatch
        for mismatch, found in causes.items()
        if made.isdisjoint((finding.path, finding.span) for finding in found)
    ]
    return [*rules, trace_rule(unexplained)]


def selecting_trace(settings: Settings) -> Settings:
    """Whoever brings a trace wants its rule, also beside a `select` that cannot name it."""
    return settings._replace(select=settings.select and (*settings.select, NAME))


def _fixed_places(findings: list[Finding], project: Project, settings: Settings) -> set[object]:
    """A fix may still be held back, for one by a partner that the user ignores."""
    if not findings:
        return set()
    rules = vouch_for(all_rules(settings), findings, only=True)
    plan = plan_fixes(project, settings, {finding.path for finding in findings}, rules=rules)
    return {(finding.path, finding.span) for finding in plan.fixed}


def static_findings(
    project: Project, settings: Settings, paths: Iterable[str] = ("",)
) -> list[Finding]:
    targets, _ = project.select([project.root / path for path in paths])
    return scan(project, settings._replace(baseline=None), targets).findings


def causes_of(mismatch: Mismatch, findings: Iterable[Finding], project: Project) -> list[Finding]:
    """The findings that explain a mismatch. The net is wider if the run found no repair."""
    limit = Distance.CAUSE if mismatch.repair else Distance.FUNCTION
    return nearest(findings, mismatch, project, limit)


def remedy(mismatch: Mismatch, findings: Sequence[Finding], project: Project) -> str:
    """One line that names the rule for a mismatch, or says why there is none."""
    causes = causes_of(mismatch, (finding for finding in findings if finding.fix), project)
    if causes and (fix := causes[0].fix):
        place = show(Site(causes[0].path, causes[0].span.line), project.root)
        return f"repair: rule {causes[0].rule} at {place}: {fix.summary}"
    if mismatch.repair:
        return f"repair: rule {NAME}: {summary(mismatch.repair)}"
    if causes := causes_of(mismatch, findings, project):
        return f"no automatic repair; see rule {causes[0].rule}: {causes[0].message}"
    origin = mismatch.operands[0].origin if mismatch.operands else None
    if origin and origin.dependency:
        return "no repair: the stray tensor comes from a dependency, which devicefix never edits"
    return "no rule repairs this"
