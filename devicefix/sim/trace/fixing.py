"""Chooses the next fixes of `devicefix run --fix`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...config.settings import Settings
from ...crash.errors import read_error
from ...crash.known import could_raise, with_partners
from ...crash.program import Program
from ...crash.settled import about_a_crash, plan_settled, with_safe_fix
from ...engine.plan.result import Plan
from ...files.project import Project
from ...model.findings import Finding
from ..records import Mismatch
from .causes import diagnosis_of
from .evidence import static_findings
from .rule import origin_findings
from .suspects import Distance, distance


def plans(mismatches: Sequence[Mismatch], project: Project, settings: Settings) -> Iterator[Plan]:
    """The changes that these mismatches call for, the best-founded first. Each stands alone."""
    settings = about_a_crash(settings)
    targets, _ = project.select([project.root])
    offered = set()
    for findings in _attempts(mismatches, project, settings):
        fixes = [with_safe_fix(each) for each in findings if each.fix]
        plan = plan_settled(fixes, project, settings, targets) if fixes else Plan()
        if plan.changes and plan.changes not in offered:
            offered.add(plan.changes)
            yield plan


def _attempts(
    mismatches: Sequence[Mismatch], project: Project, settings: Settings
) -> Iterator[list[Finding]]:
    """The rules' fixes first, since they know most about what else a change may touch."""
    findings = static_findings(project, settings)
    errors = [(each, read_error(each.error)) for each in mismatches]
    distances = {
        finding: min(
            distance(finding, mismatch, project)
            if error is None or could_raise(finding, error)
            else Distance.ELSEWHERE
            for mismatch, error in errors
        )
        for finding in findings
        if finding.fix
    }

    def static(safe: Distance, unsafe: Distance) -> list[Finding]:
        def is_wanted(finding: Finding) -> bool:
            trusted = finding.fix is not None and (finding.fix.safe or settings.unsafe_fixes)
            return distances[finding] <= (safe if trusted else unsafe)

        return with_partners(filter(is_wanted, distances), findings)

    yield static(safe=Distance.FUNCTION, unsafe=Distance.CAUSE)
    repaired = [each for each in mismatches if each.repair]
    yield origin_findings(repaired, project)
    yield origin_findings(repaired, project, at_uses=True)
    program = Program(project)
    for mismatch in mismatches:
        diagnosis = diagnosis_of(mismatch, program, findings)
        if diagnosis and (diagnosis.is_sure or not _is_the_dependencys(mismatch)):
            yield diagnosis.findings
    yield static(safe=Distance.FILE, unsafe=Distance.FUNCTION)
    if not all(map(_is_the_dependencys, mismatches)):
        yield static(safe=Distance.ELSEWHERE, unsafe=Distance.FUNCTION)


def _is_the_dependencys(mismatch: Mismatch) -> bool:
    """Whether a library made the stray tensor and refused it within one call."""
    origin = mismatch.operands[0].origin if mismatch.operands else None
    return bool(
        origin and origin.dependency and mismatch.dependency and origin.stack == mismatch.stack
    )
