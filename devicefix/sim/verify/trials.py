"""Runs one command in fresh copies of a project, with and without a patch."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ...files.project import Project
from ...model.changes import Change
from ...model.findings import UsageError
from ..machine import Machine
from ..report import count, describe
from ..runner import Outcome, open_session, run_detached
from .mirror import Mirror
from .ranks import read_output


class Trial(NamedTuple):
    patched: bool
    machine: Machine
    outcome: Outcome
    stdout: str
    failure: str  # where and why it failed, or "" if it passed

    @property
    def passed(self) -> bool:
        return self.outcome.passed


def describe_machine(machine: Machine) -> str:
    kind = "simulated GPU" if machine.accelerator == "cuda" else "simulated MPS device"
    hardware = count(machine.gpus, kind) if machine.gpus else "the CPU"
    return f"{hardware} with mismatches tolerated" if machine.keep_going else hardware


class Bench(NamedTuple):
    project: Project
    changes: Sequence[Change]
    command: Sequence[str]
    timeout: float
    announce: Callable[[str], None]
    variables: Mapping[str, str] = MappingProxyType({})

    def run(self, machine: Machine, *, patched: bool) -> Trial:
        side = "patched" if patched else "original"
        self.announce(f"running the {side} code on {describe_machine(machine)}")
        root, cwd = self.project.root, Path.cwd().resolve()
        with tempfile.TemporaryDirectory(prefix="devicefix-", ignore_cleanup_errors=True) as folder:
            copy = Path(folder).resolve() / (root.name or "project")
            mirror = Mirror(root, copy, self.project.paths)
            mirror.write(self.changes if patched else ())
            start = copy / cwd.relative_to(root) if cwd.is_relative_to(root) else copy
            command = [_relocate(word, cwd, root, copy) for word in self.command]
            variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PWD": str(start)}
            variables.update(self.variables)
            with open_session(machine, copy, root) as session:
                outcome, stdout, stderr = run_detached(
                    command, session, cwd=start, variables=variables, timeout=self.timeout
                )
                stdout += read_output(session)
            if leaks := mirror.leaks():
                raise UsageError(
                    f"{leaks[0]} changed while the command ran. If the command wrote it from "
                    "outside Python, give it an output path that does not exist yet."
                )
            failure = "" if outcome.passed else self._failure(outcome, stderr or stdout, copy)
        stdout, failure = (text.replace(str(copy), str(root)) for text in (stdout, failure))
        return Trial(patched, machine, outcome, stdout, failure)

    def _failure(self, outcome: Outcome, output: str, copy: Path) -> str:
        if outcome.status is None:
            return f"timed out after {self.timeout:g} s"
        if faults := outcome.mismatches or outcome.crashes:
            return describe(faults[0], self.project.root, text_root=copy)
        last_line = output.strip().rpartition("\n")[2]
        return f"exit status {outcome.status}" + (f": {last_line}" if last_line else "")


def _relocate(word: str, cwd: Path, root: Path, copy: Path) -> str:
    """Point a path into the work tree at the copy, where it would not lead there by itself."""
    flag, equals, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
    path, separator, selector = value.partition("::")
    if not path or (word.startswith("-") and not equals):
        return word
    full = Path(os.path.normpath(cwd / path))
    if not os.path.isabs(path) and (
        (cwd.is_relative_to(root) and full.is_relative_to(root)) or not os.path.lexists(full)
    ):
        return word
    real = Path(os.path.realpath(full.parent), full.name)  # a venv's python is itself a link
    moved = copy / real.relative_to(root) if real.is_relative_to(root) else full
    if os.path.isabs(path) and moved is full:
        return word
    return f"{flag}{equals}{moved}{separator}{selector}"
