"""`devicefix run --place`: a CPU test suite, run as a GPU user would."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from ..sim.machine import PLACEMENTS, Machine
from .console import FAILED, INTERRUPTED, error, say
from .options import Function
from .start import FORMATS

if TYPE_CHECKING:
    from ..sim.runner import Outcome

_MOST_ROUNDS = 6


def place_options(function: Function) -> Function:
    """Adds `place`, `placement` and `output_format`."""
    place = click.option(
        "--place",
        is_flag=True,
        help="With -m pytest: have the tests act as a GPU user, and report the project's faults.",
    )
    placement = click.option(
        "--placement",
        type=click.Choice(PLACEMENTS),
        help="As --place, with modules moved whole (the default), split, or moved after a call.",
    )
    output_format = click.option(
        "--format",
        "output_format",
        type=click.Choice(FORMATS),
        help="With --place: make stdout the findings in this format, and stderr the tests' output.",
    )
    return place(placement(output_format(function)))


def run_placed(
    program: Sequence[str],
    machine: Machine,
    root: Path,
    placement: str | None,
    output_format: str | None,
    trace: Path | None,
    fix: bool,
) -> int:
    """Run the tests and report. The status is the test runner's, or else the findings'."""
    from ..engine.workspace import open_workspace
    from ..sim.place.results import findings_of, mismatches_in, notes_in, placing
    from ..sim.runner import run_attached
    from ..sim.trace.file import write_trace
    from .checking import report_scan

    machine = placing(machine, placement)
    open_workspace([root])  # a faulty configuration is better told before a long run
    stdout = sys.stderr.buffer if output_format else None
    outcome = (_run_and_fix if fix else run_attached)(program, machine, root, stdout)
    mismatches = mismatches_in(outcome.events)
    if trace:
        write_trace(trace, mismatches, machine, root)
    for note in notes_in(outcome.events):
        say(f"devicefix: note: {note}")
    workspace = open_workspace([root])
    found = findings_of(mismatches, workspace)
    status = report_scan(workspace._replace(targets=[]), found, output_format or "full")
    if output_format in (None, "full", "concise"):
        from ..sim.report import count

        number = count(len(found.findings), "finding") if found.findings else "no findings"
        can_fix = not fix and any(finding.fix for finding in found.findings)
        offer = " Run it with --fix to repair your code." if can_fix else ""
        say(f"devicefix: {number} on simulated GPUs.{offer}")
    return outcome.status or status


def _run_and_fix(
    program: Sequence[str], machine: Machine, root: Path, stdout: IO[bytes] | None
) -> Outcome:
    """Only the last run's output is shown; the earlier ones ran code that is gone."""
    import tempfile

    from ..sim.runner import run_attached

    for round_number in range(_MOST_ROUNDS + 1):
        with tempfile.TemporaryFile() as output:
            outcome = run_attached(program, machine, root, output)
            was_cut_short = outcome.status in (INTERRUPTED, 2)  # pytest's status for Ctrl-C
            if was_cut_short or round_number == _MOST_ROUNDS or not _repair(outcome, root):
                output.seek(0)
                shutil.copyfileobj(output, stdout or sys.stdout.buffer)
                (stdout or sys.stdout).flush()
                break
    return outcome


def _repair(outcome: Outcome, root: Path) -> bool:
    from ..engine.workspace import open_workspace
    from ..output.worktree import write_changes
    from ..sim.place.results import mismatches_in, next_plan
    from ..sim.records import Site
    from ..sim.report import show
    from ..sim.runner import drop_bytecode

    plan = next_plan(mismatches_in(outcome.events), open_workspace([root]))
    if plan is None:
        return False
    if problems := write_changes(root, plan.changes):
        for problem in problems:
            error(f"{problem.path}: {problem.cause}")
        raise SystemExit(FAILED)
    drop_bytecode(root / change.path for change in plan.changes)
    for finding in plan.fixed:
        place = show(Site(finding.path, finding.span.line), root)
        say(f"devicefix: fixed {place} [{finding.rule}] {finding.fix and finding.fix.summary}")
    return True
