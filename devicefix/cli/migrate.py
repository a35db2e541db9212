"""`devicefix migrate`"""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..model.findings import UsageError
from ..report.items import shown_path, shown_problems
from ..report.text import plain, problem_line
from . import options
from .console import FINDINGS, error, exit_status, say, show
from .deliver import Destination, deliver

if TYPE_CHECKING:
    from ..engine.workspace import Workspace
    from ..files.project import Project
    from ..migrate.port import Item

_WIDTH = 96


@click.command("migrate")
@options.paths_argument
@click.option(
    "--to",
    "target",
    type=click.Choice(["device-map", "accelerate"]),
    help="device-map splits a model that is too big for one GPU; accelerate trains in parallel.",
)
@click.option(
    "--max-memory",
    metavar="[DEVICE=]SIZE,...",
    multiple=True,
    help="With device-map: how much each device may hold, as in 0=10GiB,1=20GiB,cpu=64GiB.",
)
@click.option(
    "--offload-folder",
    metavar="DIR",
    help="With device-map: where the ported program keeps the weights that fit nowhere else.",
)
@options.output_options
@options.shared_options
def command(
    paths: tuple[str, ...],
    target: str | None,
    max_memory: tuple[str, ...],
    offload_folder: str | None,
    dry_run: bool,
    patch_dir: Path | None,
    branch: str | None,
    **overrides: Any,
) -> None:
    """Port a single-GPU project to several GPUs.

    Without --to, say which target fits and change nothing. The exit status is 0 if all was ported,
    1 if something was refused or findings are left (or --dry-run has a diff), and 2 if a file
    could not be handled.
    """
    from ..engine.workspace import open_workspace
    from ..migrate.device_map.limits import read_limits
    from ..migrate.plan import placed_after
    from ..migrate.targets import migrate

    destination = Destination(dry_run, patch_dir, branch)
    if target != "device-map" and (max_memory or offload_folder is not None):
        raise UsageError("--max-memory and --offload-folder need --to device-map.")
    if target is None and destination.is_series:
        raise UsageError("--patch-dir and --branch need --to; run without them for advice.")
    limits = read_limits(max_memory, offload_folder)
    workspace = open_workspace(paths, **overrides)
    if target is None:
        raise SystemExit(_advise(workspace))

    project = destination.prepare(workspace.project)
    plan, checklist, refusals = migrate(
        project, workspace.settings, workspace.targets, target, limits, destination.is_series
    )
    status = deliver(plan, project, destination, workspace.problems)
    if not (dry_run or destination.is_series):
        project = project.with_overlay(plan.changes)
        checklist, refusals = placed_after(plan, checklist), placed_after(plan, refusals)
    tell = say if dry_run else show
    tell(_listing("Refused", "-", project, refusals))
    tell(_listing("Checklist", "[ ]", project, checklist))
    if not (plan.changes or refusals):
        say("Nothing is left to port to this target.")
    raise SystemExit(max(status, FINDINGS if refusals else 0))


def _advise(workspace: Workspace) -> int:
    from ..migrate.advice import advise

    project, settings, targets, problems = workspace
    advice = advise(project, settings, targets)
    show(textwrap.fill(advice.verdict, _WIDTH, break_on_hyphens=False))
    for heading, items in advice.reasons:
        show(_listing(heading, "-", project, items))
    unhandled = shown_problems(project, [*problems, *advice.problems])
    for problem in unhandled:
        error(problem_line(problem))
    return exit_status((), unhandled)


def _listing(heading: str, bullet: str, project: Project, items: Iterable[Item]) -> str:
    entries = []
    for item in items:
        line, _, cell = project.source(item.path).locate(item.line)
        place = shown_path(project, item.path) + (f":cell {cell}" if cell else "") + f":{line}"
        entry = textwrap.fill(
            plain(f"{place}: {item.text}"),
            _WIDTH,
            initial_indent=f"  {bullet} ",
            subsequent_indent=" " * (len(bullet) + 3),
            break_long_words=False,
            break_on_hyphens=False,
        )
        entries.append(entry)
    return "\n".join(["", click.style(f"{heading}:", bold=True), *entries]) if entries else ""
