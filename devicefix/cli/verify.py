"""`devicefix verify`: a command before and after the fixes, on simulated GPUs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..model.findings import UsageError
from .console import CLEAN, FAILED, FINDINGS, error, say, show
from .machine_options import LIMITS, machine_options
from .options import paths_argument, pin_device_option, plugin_option, shared_options

if TYPE_CHECKING:
    from ..engine.workspace import Workspace
    from ..model.changes import Change
    from ..model.findings import Problem
    from ..sim.machine import Machine
    from ..sim.verify.trials import Trial
    from ..sim.verify.verdicts import Verdict

_JSON_VERSION = 1
_File = click.Path(exists=True, dir_okay=False, path_type=Path)


class _EndsInCommand(click.Command):
    """Click drops the `--` that tells the paths from the command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:cut])
        ctx.params["program"] = args[cut + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND..."]


@click.command("verify", cls=_EndsInCommand, epilog=LIMITS)
@paths_argument
@machine_options
@click.option("--patch", type=_File, help="Verify this diff in place of devicefix's own fixes.")
@click.option("--trace", type=_File, help="Also use the fixes that this trace of `run` calls for.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(min=0, min_open=True, max=10**6),
    default=600,
    show_default=True,
    help="End a run of the command after this long, and count it as failed.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="How to print the verdict.",
)
@shared_options
@pin_device_option
@plugin_option
def command(
    paths: tuple[str, ...],
    program: list[str],
    machine: Machine,
    patch: Path | None,
    trace: Path | None,
    timeout: float,
    output_format: str,
    **overrides: Any,
) -> None:
    """Run a command before and after the fixes, on simulated GPUs. This executes your code.

    It runs in copies, and your files stay as they are. The verdict is "fixed" or "was not failing"
    (status 0), or "still fails" or "broken by the patch" (status 1).
    """
    import json

    from ..engine.workspace import open_workspace
    from ..sim.verify.trials import Bench
    from ..sim.verify.verdicts import judge

    if not program:
        raise UsageError("Give the command after `--`, as in: devicefix verify -- python demo.py")
    if patch and trace:
        raise UsageError("Choose only one of --patch and --trace.")
    workspace = open_workspace(paths, **overrides)
    changes, problems = _changes(workspace, patch, trace)
    for problem in problems:
        error(f"{problem.path}: {problem.cause}")
    if workspace.problems:
        raise SystemExit(FAILED)
    bench = Bench(workspace.project, changes, program, timeout, lambda text: say(f"{text} ..."))
    verdict = judge(bench, machine)
    _require_simulation(verdict, program)
    for note in dict.fromkeys([*verdict.before.outcome.notes, *verdict.after.outcome.notes]):
        say(f"note: {note}")
    files = [change.path for change in changes]
    is_json = output_format == "json"
    show(json.dumps(_document(verdict, files), indent=2) if is_json else _text(verdict, files))
    raise SystemExit(FAILED if problems else CLEAN if verdict.is_good else FINDINGS)


def _changes(
    workspace: Workspace, patch: Path | None, trace: Path | None
) -> tuple[list[Change], list[Problem]]:
    project, settings, targets, problems = workspace
    if patch:
        from ..sim.verify.patches import read_patch

        return read_patch(patch, project.root), problems
    from ..engine.plan.planner import plan_fixes
    from ..sim.trace.evidence import rules_with_trace, selecting_trace

    rules = rules_with_trace(trace, project, settings) if trace else None
    plan = plan_fixes(project, selecting_trace(settings), targets, rules=rules)
    return list(plan.changes), [*problems, *plan.problems]


def _require_simulation(verdict: Verdict, program: list[str]) -> None:
    """A command that never met the simulated GPUs proves nothing."""
    from ..sim.runner import INSTALL_ADVICE

    before, after = verdict.before, verdict.after
    if before.outcome.simulated or after.outcome.simulated or before.outcome.status is None:
        return
    if "No module named 'torch'" in before.failure:
        raise UsageError(INSTALL_ADVICE)
    cause = before.failure or "Python's -E, -I and -S flags switch the simulation off."
    raise UsageError(f"{program[0]} never imported torch under the simulator. {cause}")


def _text(verdict: Verdict, files: list[str]) -> str:
    from ..sim.report import count
    from ..sim.verify.trials import describe_machine

    lines = [f"before: {verdict.before.failure or 'passes'}"]
    if files:
        lines.append(f"patch: {count(len(files), 'file')}: {', '.join(files)}")
        lines.append(f"after: {verdict.after.failure or 'passes'}")
    word = click.style(verdict.word, fg="green" if verdict.is_good else "red", bold=True)
    lines.append(f"verdict on {describe_machine(verdict.before.machine)}: {word}")
    if verdict.reason != verdict.after.failure:
        lines.append(verdict.reason)
    return "\n".join(lines)


def _document(verdict: Verdict, files: list[str]) -> dict[str, Any]:
    from ..sim.records import to_json

    def side(trial: Trial) -> dict[str, Any]:
        return {
            "status": trial.outcome.status,
            "timed_out": trial.outcome.status is None,
            "failure": trial.failure or None,
            "mismatches": to_json(trial.outcome.mismatches),
        }

    return {
        "version": _JSON_VERSION,
        "verdict": verdict.word,
        "reason": verdict.reason,
        "gpus": verdict.before.machine.gpus,
        "files": files,
        "before": side(verdict.before),
        "after": side(verdict.after),
        "output": verdict.output,
        "difference": to_json(verdict.difference),
    }
