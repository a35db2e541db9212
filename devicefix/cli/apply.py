"""`devicefix apply`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..model.findings import UsageError
from ..plugins.registry import load_plugins
from ..report.text import plain
from . import inputs, options
from .console import progress_bar, say
from .deliver import Destination, deliver

if TYPE_CHECKING:
    from ..config.settings import Settings


@click.command("apply")
@options.paths_argument
@options.output_options
@click.option("-i", "--interactive", is_flag=True, help="Show each fix and ask before taking it.")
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
    workspace, buffer = inputs.open_inputs(paths, stdin_filename, no_baseline, overrides)
    project, settings, targets, problems = workspace
    project = destination.prepare(project)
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
            review=Reviewer(project) if interactive else None,
            series=destination.is_series,
            progress=progress,
        )
    raise SystemExit(deliver(plan, project, destination._replace(buffer=buffer), problems))


def _mention_idle_plugins(settings: Settings) -> None:
    transforms = load_plugins(settings.plugins).transforms
    names = [transform.name for transform in transforms if settings.selects(transform.name)]
    if names and not settings.unsafe_fixes:
        say(plain(f"These plug-in steps run only with --unsafe-fixes: {', '.join(names)}."))
