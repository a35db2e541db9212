"""Writes the present findings into the baseline."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..config.baseline import UNREADABLE, Baseline, Entry, entries_of, load_entries
from ..config.settings import BaselineFile
from ..files.patterns import Base
from ..files.root import DEFAULT_BASELINE
from ..model.findings import Problem, UsageError
from .scan import Progress, Scan, scan
from .scan.partners import is_unreadable
from .workspace import Workspace


class Acceptance(NamedTuple):
    """What one baseline file holds."""

    path: str
    findings: int
    unreadable_files: int


def write_baseline(
    workspace: Workspace,
    progress: Progress | None = None,
    with_run: Callable[[Scan], Scan] | None = None,
) -> tuple[list[Acceptance], list[Problem]]:
    """Put each finding into the nearest baseline above its file, or else into a new one.

    The entries of files and rules that this run does not look at are kept.
    """
    project, settings, targets, _ = workspace
    files = sorted(settings.baselines, key=lambda f: (-len(f.base.below), len(f.base.above)))
    if not any(settings.home.startswith(file.base.below) for file in files):
        files.append(BaselineFile(settings.home + DEFAULT_BASELINE, Base(settings.home)))
    # Refusing a file that is no baseline keeps a slip of the hand from overwriting it.
    old = {
        file: load_entries(project.root, file, settings.home)
        for file in files
        if (project.root / file.name).exists()
    }
    result = scan(project, settings.override(baseline=None), targets, progress=progress)
    result = with_run(result) if with_run else result
    problems = [problem for problem in result.problems if not is_unreadable(project, problem.path)]
    checked = set(targets) - {problem.path for problem in result.problems}
    entries = entries_of(result.findings, project.text)
    entries += {Entry(p.path, UNREADABLE, "") for p in result.problems if p not in problems}

    def is_kept(entry: Entry, path: str | None) -> bool:
        if path is None or (entry.rule == "runtime-mismatch" and not with_run):
            return True
        is_selected = entry.rule == UNREADABLE or settings.at(path).selects(entry.rule)
        return not (path in checked and is_selected) and (project.root / path).exists()

    written = []
    for file in files:
        counts = Counter(
            entry._replace(path=path)
            for entry in entries
            if (path := file.base.from_root(entry.path))
        )
        entries = [entry for entry in entries if not file.base.from_root(entry.path)]
        for entry, number in old.get(file, {}).items():
            if is_kept(entry, file.base.to_root(entry.path)):
                counts[entry] = number
        if counts != old.get(file) or settings.home.startswith(file.base.below):
            _replace(Path(os.path.realpath(project.root / file.name)), Baseline(counts).dump())
            unreadable = sum(entry.rule == UNREADABLE for entry in counts)
            written.append(Acceptance(file.name, counts.total() - unreadable, unreadable))
    return written, workspace.problems + problems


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
