"""`devicefix run --fix`: run, repair, and run again."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..crash.errors import read_error
from ..crash.rule import NAME
from ..engine.plan.result import Plan
from ..engine.workspace import open_workspace
from ..files.source import SourceFile
from ..model.changes import Change
from ..output.worktree import write_changes
from ..sim.machine import Machine
from ..sim.records import Site
from ..sim.report import code_at, count, show
from ..sim.runner import Outcome, drop_bytecode, run_attached
from ..sim.trace.fixing import plans
from .console import FAILED, INTERRUPTED, error, say

_MOST_ROUNDS = 12


def run_and_fix(program: Sequence[str], machine: Machine, root: Path) -> Outcome:
    """Only the last run's stdout is shown; the earlier ones ran code that is gone."""
    options: Iterator[Plan] = iter(())
    last: Plan | None = None
    aimed_at: object = None
    rounds, is_spent = 0, False
    for attempt in range(_MOST_ROUNDS + 1):
        with tempfile.TemporaryFile() as stdout:
            outcome = run_attached(program, machine, root, stdout)
            faults = _faults(outcome, root)
            is_futile = (
                faults == aimed_at and last is not None and all(f.rule == NAME for f in last.fixed)
            )
            if last and (is_futile or _is_broken_by(last, outcome)):
                why = "did not end the error" if is_futile else "led to another error"
                say(f"devicefix: that {why}, so it is taken back.")
                write(root, [Change(each.path, each.after, each.before) for each in last.changes])
                rounds -= 1
                last = next(options, None) if attempt < _MOST_ROUNDS else None
                if (is_spent := last is None) and attempt < _MOST_ROUNDS:
                    continue  # once more, to report on the code as it now stands
            elif is_spent or outcome.status == INTERRUPTED or attempt == _MOST_ROUNDS:
                last = None
            else:
                options, aimed_at = _options(outcome, root), faults
                last = next(options, None)
            if last is None:
                stdout.seek(0)
                shutil.copyfileobj(stdout, sys.stdout.buffer)
                sys.stdout.flush()
                break
        make_plan(last, root)
        rounds += 1
        machine = machine._replace(keep_going=True)  # saves a round for each further mismatch
    if outcome.passed and not outcome.mismatches:
        how = f"after {count(rounds, 'round')} of fixes" if rounds else "as it is"
        say(f"devicefix: the program passes on simulated GPUs {how}.")
    elif rounds:
        say("devicefix: the program still fails. The fixes listed above stay in your files.")
    return outcome


def _options(outcome: Outcome, root: Path) -> Iterator[Plan]:
    if outcome.mismatches:
        project, settings, _, _ = open_workspace([root])
        yield from plans(outcome.mismatches, project, settings)


def _faults(outcome: Outcome, root: Path) -> object:
    """The first mismatch, in a form that an edit of other lines leaves as it is."""
    for mismatch in outcome.mismatches[:1]:
        origins = (each.origin.stack[:1] for each in mismatch.operands if each.origin)
        sites = [*mismatch.stack, *(site for stack in origins for site in stack)]
        return mismatch.error, [code_at(site, root) for site in sites]
    return None


def _is_broken_by(plan: Plan, outcome: Outcome) -> bool:
    """Whether a line that the plan wrote has raised an error about a name or an attribute."""
    for crash in outcome.crashes:
        is_of_names = crash.error.startswith(
            ("AttributeError", "NameError", "Unbound", "StopIter", "TypeError")
        )
        if not crash.stack or not is_of_names or read_error(crash.error):
            continue
        path, number = crash.stack[0]
        for change in (each for each in plan.changes if each.path == path):
            before, after = (SourceFile(path, data).lines for data in (change.before, change.after))
            if number <= len(after) and after[number - 1] not in before and not crash.dependency:
                return True
    return False


def make_plan(plan: Plan, root: Path) -> None:
    write(root, plan.changes)
    for finding in plan.fixed:
        path, span = (
            finding.fix.edits[0][1:3] if finding.fix and finding.fix.edits else finding[1:3]
        )
        place = show(Site(path, span.line), root)
        say(f"devicefix: fixed {place} [{finding.rule}] {finding.fix and finding.fix.summary}")


def write(root: Path, changes: Sequence[Change]) -> None:
    if problems := write_changes(root, changes):
        for problem in problems:
            error(f"{problem.path}: {problem.cause}")
        raise SystemExit(FAILED)
    drop_bytecode(root / change.path for change in changes)
