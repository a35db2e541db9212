"""`devicefix run`: a program on simulated GPUs."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..model.findings import UsageError
from .console import say
from .machine_options import LIMITS, machine_options
from .place import place_options, run_placed

if TYPE_CHECKING:
    from ..sim.machine import Machine
    from ..sim.runner import Outcome

_LAUNCHERS = {
    "torchrun": "torch.distributed.run",
    "accelerate": "accelerate.commands.accelerate_cli",
}


@click.command("run", context_settings={"allow_interspersed_args": False}, epilog=LIMITS)
@machine_options
@click.option("--keep-going", is_flag=True, help="Carry on after a mismatch, and list them all.")
@click.option(
    "--trace",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Store the mismatches in FILE, for `devicefix apply --trace`.",
)
@click.option("--fix", is_flag=True, help="Repair your files in place and rerun, until it passes.")
@place_options
@click.option("-m", "as_module", is_flag=True, help="Take SCRIPT as a module, as `python -m` does.")
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def command(
    machine: Machine,
    keep_going: bool,
    trace: Path | None,
    fix: bool,
    place: bool,
    placement: str | None,
    output_format: str | None,
    as_module: bool,
    script: str,
    args: tuple[str, ...],
) -> None:
    """Run a script or a notebook on simulated GPUs. This executes your code.

    Values are computed on the CPU, under CUDA's rules on mixing devices. A mismatch is reported
    with the lines that gave each tensor its device. Stdout and the exit status are the script's.
    """
    from ..files.root import find_root
    from ..sim.runner import require_torch, run_attached

    if not as_module and not os.path.exists(script) and script in _LAUNCHERS:
        as_module, script = True, _LAUNCHERS[script]
    if not as_module and not os.path.exists(script):
        hint = " Leave out `python`." if script.startswith("python") else ""
        raise UsageError(f"{script}: no such script.{hint}")
    if trace and not trace.parent.is_dir():
        raise UsageError(f"{trace}: cannot be written: there is no such folder.")
    require_torch()
    root = find_root([Path() if as_module else Path(script)], Path.cwd())
    program = [sys.executable, *(["-m"] if as_module else []), script, *args]
    machine = machine._replace(keep_going=keep_going)
    if not as_module and script.lower().endswith(".ipynb"):
        program[1:1] = ["-m", "devicefix.sim.notebook"]
    if place or placement:
        raise SystemExit(run_placed(program, machine, root, placement, output_format, trace, fix))
    if output_format:
        raise UsageError("--format needs --place. Or use `check --trace FILE --format`.")
    if fix:
        from .run_fixing import run_and_fix

        outcome = run_and_fix(program, machine, root)
    else:
        outcome = run_attached(program, machine, root)
    _report(outcome, root, offer_fix=not fix)
    if trace:
        from ..sim.trace.file import write_trace

        write_trace(trace, outcome.mismatches, machine, root)
    raise SystemExit(outcome.status or int(bool(outcome.mismatches)))


def _report(outcome: Outcome, root: Path, offer_fix: bool) -> None:
    for note in outcome.notes:
        say(f"devicefix: note: {note}")
    mismatches = outcome.mismatches
    if not mismatches:
        return
    from ..engine.workspace import open_workspace
    from ..sim.report import count, describe
    from ..sim.trace.causes import dependency_patch
    from ..sim.trace.evidence import remedy, static_findings
    from .crashes import offer_patches

    involved = {site.path for mismatch in mismatches for site in mismatch.sites}
    try:
        project, settings, _, _ = open_workspace([root])
        findings = static_findings(project, settings, involved)
        remedies = [remedy(mismatch, findings, project) for mismatch in mismatches]
    except UsageError as cause:  # a faulty configuration must not cost the report
        remedies = [f"no rule was looked up: {cause}"] * len(mismatches)
    for mismatch, advice in zip(mismatches, remedies, strict=True):
        say(f"\ndevicefix: {describe(mismatch, root, advice)}")
    unrepaired = (
        m for m, advice in zip(mismatches, remedies, strict=True) if not advice.startswith("repair")
    )
    patches = filter(None, (dependency_patch(each, root) for each in unrepaired))
    offer_patches(dict.fromkeys(patches), save=not offer_fix)
    repairable = offer_fix and any(advice.startswith("repair") for advice in remedies)
    offer = " Run it with --fix to repair your code." if repairable else ""
    say(f"\ndevicefix: {count(len(mismatches), 'device mismatch')} on simulated GPUs.{offer}")
