"""Chooses the next fixes of `devicefix run --fix`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...config.settings import Settings
from ...engine.plan.planner import Plan, plan_fixes
from ...files.project import Project
from ...model.findings import Finding
from ...model.rules import Rule
from ...plugins.registry import all_rules
from ..records import Mismatch
from .evidence import selecting_trace, static_findings
from .rule import trace_rule
from .suspects import Distance, distance, vouch_for, with_partners


def next_plan(mismatches: Sequence[Mismatch], project: Project, settings: Settings) -> Plan | None:
    """The best-founded change that these mismatches call for, if there is one."""
    settings = selecting_trace(settings).override(baseline=None)
    targets, _ = project.select([project.root])
    for rules in _attempts(mismatches, project, settings):
        plan = plan_fixes(project, settings, targets, rules=rules)
        if plan.changes:
            return plan
    return None


def _attempts(
    mismatches: Sequence[Mismatch], project: Project, settings: Settings
) -> Iterator[list[Rule]]:
    """Static fixes first, since they go to the cause, where a move treats the symptom."""
    findings = static_findings(project, settings)
    distances = {
        finding: min(distance(finding, mismatch, project) for mismatch in mismatches)
        for finding in findings
    }

    def static(safe: Distance, unsafe: Distance) -> Iterator[list[Rule]]:
        def is_wanted(finding: Finding) -> bool:
            trusted = finding.fix is not None and (finding.fix.safe or settings.unsafe_fixes)
            return finding.fix is not None and distances[finding] <= (safe if trusted else unsafe)

        if chosen := with_partners(filter(is_wanted, findings), findings):
            yield vouch_for(all_rules(settings), chosen, only=True)

    yield from static(safe=Distance.FUNCTION, unsafe=Distance.CAUSE)
    yield [trace_rule(mismatches, project)]
    yield from static(safe=Distance.FILE, unsafe=Distance.FUNCTION)
    yield from static(safe=Distance.ELSEWHERE, unsafe=Distance.FUNCTION)
