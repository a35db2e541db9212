"""Keeps the programs that work, fixes them, and finds the differences."""

from __future__ import annotations

import difflib
import itertools
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import devicefix

from .observer import MACHINES, Observation, Run, observe
from .programs import Program, generate

_BATCH = 250


@dataclass
class Trial:
    program: Program
    tried: set[str] = field(default_factory=set)
    before: dict[str, Observation] = field(default_factory=dict)  # on the machines where it works
    fixed_files: dict[str, str] = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)

    def report(self) -> str:
        lines = [f"=== seed {self.program.seed} ({self.program.family}): {', '.join(self.rules)}"]
        lines += self.differences
        for path, text in self.program.files.items():
            after = self.fixed_files.get(path, text)
            diff = difflib.ndiff(text.splitlines(), after.splitlines())
            lines += [f"--- {path}", *(line for line in diff if line[2:] and line[0] != "?")]
        return "\n".join(lines)


Fixer = Callable[[Trial, Path], None]


def apply_safe_fixes(trial: Trial, folder: Path) -> None:
    result = devicefix.fix_paths(folder, dry_run=True, use_cache=False)
    trial.rules = sorted({finding.rule for finding in result.fixed})
    trial.differences += [f"{problem.path} {problem.cause}" for problem in result.problems]
    for path, data in result.changes.items():
        trial.fixed_files[Path(os.path.relpath(path, folder)).as_posix()] = data.decode()


def run_trials(
    count: int, first_seed: int, family: str | None, workspace: Path, fix: Fixer = apply_safe_fixes
) -> Iterator[Trial]:
    """The first `count` programs that work on at least one machine, from this seed on."""
    programs = (generate(seed, family) for seed in itertools.count(first_seed))
    while count > 0:
        batch = list(itertools.islice(programs, min(_BATCH, count * 5 // 3 + 1)))
        trials = try_programs(batch, workspace, fix, count)
        count -= len(trials)
        yield from trials


def try_programs(
    programs: Sequence[Program], workspace: Path, fix: Fixer, limit: int | None = None
) -> list[Trial]:
    trials = [Trial(program) for program in programs]
    before, after = workspace / "before", workspace / "after"
    runs = {program.seed: _write(before, program, {}) for program in programs}

    def run_originals(machine: str, chosen: list[Trial]) -> None:
        chosen = [trial for trial in chosen if machine not in trial.tried]
        seen = observe(machine, [runs[trial.program.seed] for trial in chosen], workspace)
        for trial, observation in zip(chosen, seen, strict=True):
            trial.tried.add(machine)
            if observation.error is None:
                trial.before[machine] = observation

    for machine in MACHINES:  # the other machines matter only once a program has been changed
        run_originals(machine, [trial for trial in trials if not trial.before])
    trials = [trial for trial in trials if trial.before][:limit]
    for trial in trials:
        fix(trial, runs[trial.program.seed].folder)
    for machine in MACHINES:
        run_originals(machine, [trial for trial in trials if trial.fixed_files])
        changed = [trial for trial in trials if trial.fixed_files and machine in trial.before]
        fixed = [_write(after, trial.program, trial.fixed_files) for trial in changed]
        for trial, seen in zip(changed, observe(machine, fixed, workspace), strict=True):
            if difference := first_difference(trial.before[machine], seen):
                trial.differences.append(f"on {machine}: {difference}")
    for folder in (before, after):
        shutil.rmtree(folder, ignore_errors=True)
    return trials


def _write(parent: Path, program: Program, changes: dict[str, str]) -> Run:
    folder = parent / str(program.seed)
    for name, text in (program.files | changes).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return Run(folder, program.probes)


def first_difference(before: Observation, after: Observation) -> str | None:
    if after.error:
        return after.error
    lines = itertools.zip_longest(before.printed, after.printed)
    pairs = {f"printed line {number}": pair for number, pair in enumerate(lines, 1)}
    # A fix may add a variable, or remove one that it leaves unused.
    pairs |= {name: (old, after.state.get(name, old)) for name, old in before.state.items()}
    for name, (old, new) in pairs.items():
        if old != new:
            alike = itertools.takewhile(bool, map(str.__eq__, old or "", new or ""))
            start = max(0, sum(alike) - 60)
            return f"{name} was {str(old)[start:][:160]}, is {str(new)[start:][:160]}"
    return None
