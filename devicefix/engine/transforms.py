"""Adds the plug-ins' LibCST transformers and Bowler queries to a plan, one step each."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from difflib import SequenceMatcher
from itertools import accumulate
from typing import TYPE_CHECKING

from ..config.settings import Settings
from ..config.suppressions import read_suppressions
from ..files.project import Project
from ..files.source import SourceFile
from ..model.changes import Change, Step
from ..model.findings import FileError, Problem
from ..plugins.kinds import Transform
from ..plugins.registry import load_plugins

if TYPE_CHECKING:
    from .plan import Plan


def selected_transforms(settings: Settings) -> list[Transform]:
    transforms = load_plugins(settings.plugins).transforms
    return [transform for transform in transforms if settings.selects(transform.name)]


def add_transforms(
    plan: Plan,
    project: Project,
    settings: Settings,
    targets: Iterable[str],
    review: Callable[[Transform, Change], bool] | None = None,
) -> Plan:
    """Run them after the rules' fixes. No finding vouches for their output, so they are unsafe."""
    if not settings.unsafe_fixes:
        return plan
    paths = sorted(set(targets) - {problem.path for problem in plan.problems})
    totals = {change.path: change for change in plan.changes}
    steps, problems = list(plan.steps), list(plan.problems)
    for transform in selected_transforms(settings):
        current = project.with_overlay(totals.values())
        changes = []
        for path in (path for path in paths if not settings.ignores_in(path, transform.name)):
            try:
                change = _run(transform, current.source(path))
            except FileError as error:
                problems.append(Problem(path, f"{transform.name} left it alone: {error}"))
                continue
            if change.after != change.before and (review is None or review(transform, change)):
                changes.append(change)
                totals[path] = totals.get(path, change)._replace(after=change.after)
        if changes:
            steps.append(Step(transform.name, transform.doc, tuple(changes)))
    changed = [change for _, change in sorted(totals.items()) if change.after != change.before]
    return plan._replace(changes=changed, steps=steps, problems=problems)


def _run(transform: Transform, source: SourceFile) -> Change:
    unchanged = Change(source.path, source.data, source.data)
    if source.generated or any(
        comment.covers_file and comment.names(transform.name)
        for comment in read_suppressions(source.text)
    ):
        return unchanged
    try:
        with redirect_stdout(sys.stderr):  # Stdout is for the diff alone.
            text = transform.run(source.path, source.text)
    except FileError:
        raise
    except Exception as error:
        raise FileError(f"it crashed with {type(error).__name__}: {error}") from error
    if text == source.text:
        return unchanged
    data = source.encode(_splices(source.text, text))
    try:
        SourceFile(source.path, data).check_syntax()
    except FileError as error:
        raise FileError(f"its output {error}") from None
    return unchanged._replace(after=data)


def _splices(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    """Only the lines that differ, so that the others keep their bytes."""
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    offsets = [0, *accumulate(map(len, old_lines))]
    matcher = SequenceMatcher(None, old_lines, new_lines)
    for tag, start, stop, new_start, new_stop in matcher.get_opcodes():
        if tag != "equal":
            yield offsets[start], offsets[stop], "".join(new_lines[new_start:new_stop])
