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
    from ..engine.plan.planner import Plan
    from ..engine.workspace import Workspace
    from ..files.project import Project
    from ..migrate.port import Item

_WIDTH = 96
_NOTHING_LEFT = {
    "device-map": "Nothing is left to port to this target: no model is kept whole on one GPU.",
    "accelerate": "Nothing is left to port to this target: no script has a loop on one GPU.",
}
_NOTHING_LEFT["ddp"] = _NOTHING_LEFT["accelerate"]


class _MayEndInCommand(click.Command):
    """With --verify, a `--` tells the paths from the command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        cut = cut if "--verify" in args[:cut] else len(args)
        rest = super().parse_args(ctx, args[:cut])
        ctx.params["program"] = args[cut + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[--verify -- COMMAND...]"]


@click.command("migrate", cls=_MayEndInCommand)
@options.paths_argument
@click.option(
    "--to",
    "target",
    type=click.Choice(["device-map", "accelerate", "ddp"]),
    help="device-map splits a model that is too big for one GPU; accelerate and ddp "
    "train in parallel.",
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
@click.option(
    "--verify",
    is_flag=True,
    help="Run the COMMAND after `--` on simulated GPUs, before and after the port, and write only "
    "a port that holds. This executes your code.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(min=0, min_open=True, max=10**6),
    default=600,
    show_default=True,
    help="With --verify: end a run of the command after this long, and count it as failed.",
)
@options.output_options
@options.shared_options
def command(
    paths: tuple[str, ...],
    target: str | None,
    max_memory: tuple[str, ...],
    offload_folder: str | None,
    verify: bool,
    timeout: float,
    program: list[str],
    dry_run: bool,
    patch_dir: Path | None,
    branch: str | None,
    **overrides: Any,
) -> None:
    """Port a single-GPU project to several GPUs.

    Without --to, say which target fits and change nothing. The exit status is 0 if all was ported,
    1 if something was refused, not verified or left as a finding (or --dry-run has a diff), and 2
    if a file could not be handled.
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
    if verify and not (target and program):
        raise UsageError(
            "--verify needs --to, and a command after `--`, as in: "
            "devicefix migrate --to ddp --verify -- python train.py"
        )
    limits = read_limits(max_memory, offload_folder)
    workspace = open_workspace(paths, **overrides)
    if target is None:
        raise SystemExit(_advise(workspace))

    project = destination.prepare(workspace.project)
    plan, checklist, refusals = migrate(
        project, workspace.settings, workspace.targets, target, limits, destination.is_series
    )
    if verify and plan.changes and not _holds(project, plan, program, timeout, target):
        say(_listing("Refused", "-", project, refusals))
        raise SystemExit(FINDINGS)
    status = deliver(plan, project, destination, workspace.problems)
    if not (dry_run or destination.is_series):
        project = project.with_overlay(plan.changes)
        checklist, refusals = placed_after(plan, checklist), placed_after(plan, refusals)
    tell = say if dry_run else show
    tell(_listing("Refused", "-", project, refusals))
    tell(_listing("Checklist", "[ ]", project, checklist))
    if not (plan.changes or refusals or checklist or plan.problems or workspace.problems):
        say(_NOTHING_LEFT[target])
    raise SystemExit(max(status, FINDINGS if refusals else 0))


def _holds(project: Project, plan: Plan, program: list[str], timeout: float, target: str) -> bool:
    from ..sim.ports.proof import prove
    from ..sim.runner import require_torch
    from ..sim.verify.trials import Bench

    require_torch()
    bench = Bench(project, plan.changes, program, timeout, lambda text: say(f"{text} ..."))
    holds, reason = prove(bench, trains=target != "device-map")
    if holds:
        say(f"Verified on simulated GPUs: {reason}.")
    else:
        lines = map(plain, f"Not verified on simulated GPUs: {reason}".splitlines())
        say("\n".join([*lines, "Nothing was changed."]))
    return holds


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
