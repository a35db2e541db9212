"""The fixes to offer: all that the repository's settings allow, less those that were declined."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..engine.plan.planner import Plan, plan_fixes
from ..engine.scan import scan
from ..model.findings import Finding, Problem
from ..model.rules import Rule
from ..plugins.registry import all_rules
from ..sim.records import FailingTest
from . import marker
from .fingerprints import Fingerprints
from .proof import Proof
from .snapshot import Snapshot


class Offer(NamedTuple):
    snapshot: Snapshot
    plan: Plan
    fingerprints: Fingerprints
    declined: list[Finding]
    unfixed: dict[Finding, str]  # with the reason, which reads after "because"
    problems: list[Problem]
    rules: list[Rule]
    proven: dict[Finding, list[FailingTest]]  # the fixed findings that a run saw fail


def make_offer(
    snapshot: Snapshot, declined_before: Collection[str], trace: Path | None = None
) -> Offer:
    project, settings, targets = snapshot.project, snapshot.settings, snapshot.targets
    names = Fingerprints(project)
    proof = Proof(trace, snapshot) if trace else None
    settings, rules = (proof.settings, proof.rules()) if proof else (settings, None)
    found = scan(project, settings, targets, rules=rules)
    # A plug-in's transform has no findings, by which its changes could be explained or declined.
    make_plan = partial(
        plan_fixes,
        project,
        settings,
        targets,
        rules=rules,
        series=True,
        transforms=(),
        earlier=found,
    )
    plan = make_plan()
    declined = names.recognise((*plan.fixed, *plan.remaining), declined_before)
    postponed = _overflow(plan, names, declined)
    refused = declined | postponed
    if any(names.of(finding) in refused for finding in plan.fixed):
        # Planned again, as the planner then also holds back each fix that needs a refused one.
        plan = make_plan(review=lambda finding, _: names.of(finding) not in refused)
    held = dict(plan.held)
    unfixed = {
        finding: "this pull request is full"
        if names.of(finding) in postponed
        else held.get(finding) or why_unfixed(finding)
        for finding in plan.remaining
        if names.of(finding) not in declined
    }
    left_out = [finding for finding in plan.remaining if finding not in unfixed]
    problems = sorted({*snapshot.problems, *plan.problems})
    proven = proof.failures(plan.fixed) if proof else {}
    rules = rules or all_rules(settings)
    return Offer(snapshot, plan, names, left_out, unfixed, problems, rules, proven)


def why_unfixed(finding: Finding) -> str:
    if finding.fix and not finding.fix.safe:
        return "its fix could change what a working program computes, and needs `--unsafe-fixes`"
    return "no automatic fix is known to be right"


def _overflow(plan: Plan, names: Fingerprints, declined: set[str]) -> set[str]:
    """The groups that a marker has no room for. Without one, declining them would be forgotten."""
    taken: set[str] = set()
    overflow: set[str] = set()
    for group in plan.groups:
        members = set(map(names.of, group)) - declined - taken
        fits = len(taken) + len(members) <= marker.MAX_FINGERPRINTS
        (taken if fits else overflow).update(members)
    return overflow
