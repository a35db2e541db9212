"""From the text of a traceback to the findings that explain it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..config.settings import Settings
from ..engine.scan import scan
from ..files.project import Project
from ..model.findings import Finding, UsageError
from .dependencies import Patch, patch_for
from .diagnosis import Diagnosis, at_statement, diagnose, in_callers_code
from .matching import Spot, Unmatched, match_frames
from .program import Program
from .tracebacks import Crash, read_log

_MOST_CRASHES = 20


class Explanation(NamedTuple):
    findings: list[Finding]
    warnings: list[str]
    patches: list[Patch]


def explain_log(data: bytes, name: str, project: Project, settings: Settings) -> Explanation:
    """Raise `UsageError` if the log has no device error of this project."""
    log = read_log(data)
    if not log.crashes:
        if log.other_error:
            raise UsageError(f"{name}: this is not a device error: {log.other_error[:200]}")
        raise UsageError(f"{name}: no traceback of a device error was found in it.")
    program = Program(project)
    matched, reasons = [], []
    for crash in log.crashes[-_MOST_CRASHES:]:
        try:
            if not crash.frames:
                raise Unmatched("it has no frames; paste the whole traceback")
            matched.append((crash, match_frames(crash.frames, program)))
        except Unmatched as reason:
            reasons.append(str(reason))
    if not matched:
        raise UsageError(f"{name}: the traceback does not match this project: {reasons[-1]}")
    found = explain_crashes(matched, program, rules_findings(project, settings))
    found.warnings.extend(f"Another crash was passed over: {each}" for each in reasons)
    return found


def rules_findings(project: Project, settings: Settings) -> list[Finding]:
    """All of them, as a crash outweighs the baseline."""
    targets, _ = project.select([project.root])
    return scan(project, settings.override(baseline=None), targets).findings


def explain_crashes(
    crashes: Sequence[tuple[Crash, list[Spot]]], program: Program, static: Sequence[Finding]
) -> Explanation:
    findings: dict[object, Finding] = {}
    warnings, patches = [], []
    for crash, spots in crashes:
        diagnosis = diagnose(crash.error, spots, program, static)
        patch = (
            None
            if diagnosis.is_sure
            else patch_for(crash.error, spots[-1].inside, program.project.root)
        )
        own = (
            patch
            and patch.attribute
            and in_callers_code(spots, crash.error, program, patch.attribute)
        )
        if own:
            diagnosis = Diagnosis([own])
        elif patch and (crash.error.has_cpu or not any(each.fix for each in diagnosis.findings)):
            patches.append(patch)
            spot = spots[-1]
            message = (
                f"This calls {patch.package}, where the cause was found: {patch.finding.message}"
            )
            diagnosis = diagnosis._replace(findings=[at_statement(spot, message)], warning=None)
        for finding in diagnosis.findings:
            findings.setdefault(finding[:3], finding)
        warnings += [diagnosis.warning] if diagnosis.warning else []
    return Explanation(
        list(findings.values()), list(dict.fromkeys(warnings)), list(dict.fromkeys(patches))
    )
