"""`devicefix run --place`: a CPU test suite, run as a GPU user would."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from ..sim.machine import PLACEMENTS, Machine
from .console import say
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
    """Only the output of the run that counts is shown; the others ran code that is gone."""
    from ..engine.workspace import open_workspace
    from ..model.changes import Change
    from ..sim.place.results import mismatches_in, next_plan
    from .run_fixing import make_plan, write

    outcome, output = _run_quietly(program, machine, root)
    for _ in range(_MOST_ROUNDS):
        if outcome.status not in (0, 1):  # the tests were interrupted, or could not be collected
            break
        plan = next_plan(mismatches_in(outcome.events), open_workspace([root]))
        if plan is None:
            break
        make_plan(plan, root)
        after, new_output = _run_quietly(program, machine, root)
        if after.status not in (0, outcome.status):
            say("devicefix: the tests did not pass with these fixes, so they are taken back.")
            write(root, [Change(each.path, each.after, each.before) for each in plan.changes])
            break
        outcome, output = after, new_output
    sink = stdout or sys.stdout.buffer
    sink.write(output)
    sink.flush()
    return outcome


def _run_quietly(program: Sequence[str], machine: Machine, root: Path) -> tuple[Outcome, bytes]:
    import tempfile

    from ..sim.runner import run_attached

    with tempfile.TemporaryFile() as output:
        outcome = run_attached(program, machine, root, output)
        output.seek(0)
        return outcome, output.read()
