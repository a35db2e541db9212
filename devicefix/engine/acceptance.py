"""Writes the present findings into the baseline."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..config.baseline import Baseline, Entry, entries_of, load_baseline
from ..config.settings import DEFAULT_BASELINE
from ..model.findings import Problem, UsageError
from .scan import Progress, scan
from .workspace import Workspace


class Acceptance(NamedTuple):
    path: str
    findings: int
    problems: list[Problem]


def write_baseline(workspace: Workspace, progress: Progress | None = None) -> Acceptance:
    """The entries of files and rules that this run does not look at are kept."""
    project, settings, targets, _ = workspace
    name = settings.baseline or DEFAULT_BASELINE
    path = Path(os.path.realpath(project.root / name))
    # Refusing a file that is no baseline keeps a slip of the hand from overwriting it.
    old = load_baseline(path).counts if path.exists() else Counter[Entry]()
    result = scan(project, settings._replace(baseline=None), targets, progress=progress)
    checked = set(targets) - {problem.path for problem in result.problems}
    counts = Counter(entries_of(result.findings, project.text))
    for entry, number in old.items():
        was_checked = entry.path in checked and settings.selects(entry.rule)
        if not was_checked and (project.root / entry.path).exists():
            counts[entry] = number
    _replace(path, Baseline(counts).dump())
    return Acceptance(name, counts.total(), workspace.problems + result.problems)


def _replace(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(text.encode())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}.") from None
