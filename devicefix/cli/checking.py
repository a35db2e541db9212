"""The work of `devicefix check`, apart from its flags."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..config.settings import Settings
from ..engine.plan.fix_status import describe_scan
from ..engine.scan import Scan, scan
from ..engine.workspace import Workspace
from ..model.findings import Problem, UsageError
from ..report import machine, text
from ..report.items import Item, Skipped, describe_cuts, shown_path, shown_problems
from . import inputs
from .console import exit_status, progress_bar, say, show
from .omissions import tell_omissions


def run_check(
    paths: Sequence[str],
    output_format: str = "full",
    show_fixes: bool = False,
    statistics: bool = False,
    no_baseline: bool = False,
    write_baseline: bool = False,
    stdin_filename: str | None = None,
    trace: Path | None = None,
    show_skipped: bool = False,
    traceback: str | None = None,
    **overrides: Any,
) -> int:
    """Print the report, and return the exit status."""
    if statistics and output_format in ("sarif", "github"):
        raise UsageError(f"--statistics has no {output_format} form; use --format json.")
    inputs.require_one_crash_source(traceback, trace, inputs.reads_stdin(paths, stdin_filename))
    workspace, _ = inputs.open_inputs(paths, stdin_filename, no_baseline, overrides)
    if write_baseline:
        if traceback is not None:
            raise UsageError("--write-baseline and --traceback cannot be combined.")
        return _write_baseline(workspace, trace)

    project, settings, targets, _ = workspace
    if traceback is not None:
        from ..crash.settled import about_a_crash, scan_settled
        from .crashes import explain_traceback, offer_patches, tell_doubts

        found = explain_traceback(traceback, project, settings)
        result = scan_settled(found.findings, project, about_a_crash(settings), targets)
        status = report_scan(
            workspace,
            result,
            output_format,
            show_fixes,
            statistics,
            fixer=f"devicefix apply --traceback {traceback}",
        )
        tell_doubts(found)
        offer_patches(found.patches, save=False)
        return status
    with progress_bar() as progress:
        result = scan(project, settings, targets, progress=progress)
    fixer = f"devicefix apply --trace {trace}" if trace else "devicefix apply"
    result = _with_trace(trace, workspace, result) if trace else result
    return report_scan(
        workspace, result, output_format, show_fixes, statistics, show_skipped, fixer
    )


def report_scan(
    workspace: Workspace,
    result: Scan,
    output_format: str = "full",
    show_fixes: bool = False,
    statistics: bool = False,
    show_skipped: bool = False,
    fixer: str = "devicefix apply",
) -> int:
    """Print the findings of a scan, and return the exit status."""
    project, settings, targets, _ = workspace
    with_edits = output_format == "sarif" or (show_fixes and not statistics)
    items = describe_scan(project, settings, result, with_edits=with_edits)
    problems = shown_problems(project, workspace.problems + result.problems)
    skipped = describe_cuts(project, result.cuts)
    if statistics:
        as_json = output_format == "json"
        show(json.dumps(text.statistics(items)) if as_json else text.statistics_table(items))
    elif output_format in ("sarif", "github"):
        show(_render_for_ci(output_format, items, problems, skipped, workspace))
    else:
        show(_render(output_format, items))
    tell_omissions(project, workspace.problems + result.problems, skipped, show_skipped)
    if output_format in ("full", "concise") and targets:
        summary = _summary(items, len(targets), problems, skipped, settings)
        say(summary.replace("devicefix apply", fixer))
    return exit_status(items, problems)


def _render_for_ci(
    output_format: str,
    items: Sequence[Item],
    problems: Sequence[Problem],
    skipped: Sequence[Skipped],
    workspace: Workspace,
) -> str:
    from ..report import ci

    top = ci.checkout_of(workspace.project.root)
    items = ci.items_from_folder(top, items)
    problems, skipped = ci.from_folder(top, problems), ci.from_folder(top, skipped)
    if output_format == "github":
        ci.add_to_job_summary(ci.job_summary(items, problems, skipped))
        return machine.github_report(items, problems)
    from ..report.sarif import sarif_report
    from .catalogue import rule_docs

    return sarif_report(items, problems, rule_docs(workspace.settings), top, skipped)


def _render(output_format: str, items: Sequence[Item]) -> str:
    if output_format == "json":
        return machine.json_report(items)
    return text.full_report(items) if output_format == "full" else text.concise_report(items)


def _summary(
    items: Sequence[Item],
    files: int,
    problems: Sequence[Problem],
    skipped: Sequence[Skipped],
    settings: Settings,
) -> str:
    found = text.counted(len(items), "finding") if items else "no findings"
    files -= sum(not (each.line or each.cell) for each in skipped)
    sentences = [f"Checked {text.counted(files, 'file')}: {found}."]
    if problems:
        failed = len({problem.path for problem in problems})
        sentences.append(f"{text.counted(failed, 'file')} could not be handled.")
    if skipped:
        sentences.append(text.skipped_summary(skipped))
    fixes = Counter(item.fix for item in items)
    if fixes["unsafe"] and (settings.unsafe_fixes or not fixes["safe"]):
        sentences.append(f"`devicefix apply --unsafe-fixes` fixes {len(items) - fixes[None]}.")
    elif fixes["safe"]:
        more = f", and {fixes['unsafe']} more with --unsafe-fixes" if fixes["unsafe"] else ""
        sentences.append(f"`devicefix apply` fixes {fixes['safe']}{more}.")
    return " ".join(sentences)


def _with_trace(trace: Path, workspace: Workspace, static: Scan) -> Scan:
    from ..sim.trace.evidence import scan_with_trace
    from ..sim.trace.file import read_trace

    project, settings, targets, _ = workspace
    return scan_with_trace(read_trace(trace, project), project, settings, targets, static)


def _write_baseline(workspace: Workspace, trace: Path | None) -> int:
    from ..engine.acceptance import write_baseline

    whole = workspace._replace(settings=workspace.settings.override(baseline=None))
    with_run = partial(_with_trace, trace, whole) if trace else None
    with progress_bar() as progress:
        written, problems = write_baseline(workspace, progress, with_run)
    tell_omissions(workspace.project, problems)
    for path, findings, unreadable in written:
        files = f" and {text.counted(unreadable, 'unreadable file')}" if unreadable else ""
        accepted = text.counted(findings, "finding") + files
        say(f"{shown_path(workspace.project, path)} accepts {accepted}.")
    return exit_status((), problems)
