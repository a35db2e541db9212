"""`devicefix apply`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..model.findings import UsageError
from ..plugins.registry import load_plugins
from ..report.text import full_report, plain
from . import inputs, options
from .console import progress_bar, say
from .deliver import Destination, deliver

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..engine.plan.planner import Review
    from ..engine.workspace import Workspace


@click.command("apply")
@options.paths_argument
@options.output_options
@click.option("-i", "--interactive", is_flag=True, help="Show each fix and ask before taking it.")
@options.traceback_option
@options.trace_option
@options.input_options
@options.shared_options
@options.pin_device_option
@options.plugin_option
def command(
    paths: tuple[str, ...],
    dry_run: bool,
    patch_dir: Path | None,
    branch: str | None,
    interactive: bool,
    traceback: str | None,
    trace: Path | None,
    no_baseline: bool,
    stdin_filename: str | None,
    **overrides: Any,
) -> None:
    """Fix device faults: in place, or as a diff, patches or a branch.

    PATH defaults to the current folder. Text from stdin comes back fixed on stdout. The exit
    status is 0 if nothing is left, 1 if findings are (or --dry-run has a diff), and 2 if a file
    could not be handled.
    """
    from ..engine.plan.planner import plan_fixes
    from .review import Reviewer

    destination = Destination(dry_run, patch_dir, branch)
    if inputs.reads_stdin(paths, stdin_filename) and (interactive or destination.is_series):
        raise UsageError("--interactive, --patch-dir and --branch need files, not stdin.")
    takes_stdin = interactive or inputs.reads_stdin(paths, stdin_filename)
    inputs.require_one_crash_source(traceback, trace, takes_stdin)
    workspace, buffer = inputs.open_inputs(paths, stdin_filename, no_baseline, overrides)
    project, settings, targets, problems = workspace
    project = destination.prepare(project)
    destination = destination._replace(buffer=buffer)
    review = Reviewer(project) if interactive else None
    if traceback is not None:
        workspace = workspace._replace(project=project)
        raise SystemExit(_repair_crash(traceback, workspace, destination, review))
    _mention_idle_plugins(settings)
    rules = None
    if trace is not None:
        from ..sim.trace.evidence import rules_with_trace, selecting_trace

        settings = selecting_trace(settings)
        rules = rules_with_trace(trace, project, settings)
    with progress_bar() as progress:
        plan = plan_fixes(
            project,
            settings,
            targets,
            rules=rules,
            review=review,
            series=destination.is_series,
            progress=progress,
        )
    raise SystemExit(deliver(plan, project, destination, problems))


def _repair_crash(
    traceback: str, workspace: Workspace, destination: Destination, review: Review | None
) -> int:
    from ..crash.settled import about_a_crash, plan_settled
    from ..report.items import describe
    from .crashes import explain_traceback, offer_patches, tell_doubts

    project, settings, targets, problems = workspace
    found = explain_traceback(traceback, project, settings)
    series = destination.is_series
    plan = plan_settled(
        found.findings, project, about_a_crash(settings), targets, review=review, series=series
    )
    say(full_report(describe(project, finding) for finding in plan.fixed))
    status = deliver(plan, project, destination, problems)
    tell_doubts(found)
    offer_patches(found.patches, save=destination == Destination())
    return status


def _mention_idle_plugins(settings: Settings) -> None:
    transforms = load_plugins(settings.plugins).transforms
    names = [transform.name for transform in transforms if settings.selects(transform.name)]
    if names and not settings.unsafe_fixes:
        say(plain(f"These plug-in steps run only with --unsafe-fixes: {', '.join(names)}."))
