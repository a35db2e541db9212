"""What a CI service needs beyond the report: paths from the repository's top, and a summary."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from ..files.root import repository_top
from ..model.findings import Problem
from .items import Item, Note, Skipped
from .replacements import Replacement
from .styles import unstyle
from .text import concise_report, problem_line, skipped_report

ANNOTATIONS_SHOWN = 10  # by GitHub, of the errors of one step
_SUMMARY_BYTES = 900_000  # GitHub drops a step's summary that is over 1 MiB

Placed = TypeVar("Placed", Item, Note, Problem, Replacement, Skipped)


def checkout_of(root: Path) -> Path:
    """GitHub's checkout has no `.git` where the runner has no git."""
    workspace = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or root))
    return repository_top(root) or (workspace if root.is_relative_to(workspace) else root)


def from_folder(top: Path, things: Iterable[Placed]) -> list[Placed]:
    """The same things, with paths from `top` in place of those from the current folder."""
    return [each._replace(path=Path(os.path.relpath(each.path, top)).as_posix()) for each in things]


def items_from_folder(top: Path, items: Iterable[Item]) -> list[Item]:
    return [
        item._replace(
            evidence=tuple(from_folder(top, item.evidence)),
            edits=item.edits and tuple(from_folder(top, item.edits)),
        )
        for item in from_folder(top, items)
    ]


def job_summary(
    items: Sequence[Item], problems: Sequence[Problem], skipped: Sequence[Skipped] = ()
) -> str:
    """Markdown for what the annotations leave out; empty if that is nothing."""
    rest = [*concise_report(items).split("\n")[: len(items)], *map(problem_line, problems)]
    sections = {
        f"Past the {ANNOTATIONS_SHOWN} annotations that GitHub shows": rest[ANNOTATIONS_SHOWN:],
        "Not looked at": skipped_report(skipped).split("\n") if skipped else [],
    }
    lines, room = [], _SUMMARY_BYTES
    for title, entries in sections.items():
        lines += [f"### devicefix: {title}", ""] if entries else []
        for index, entry in enumerate(map(unstyle, entries)):
            room -= len(entry.encode(errors="replace")) + 5
            if room < 0:
                lines.append(f"    {len(entries) - index} more, which `devicefix check` lists")
                break
            lines.append(f"    {entry}")  # As an indented block, no text can act as Markdown.
        lines += [""] if entries else []
    return "\n".join(lines)


def add_to_job_summary(markdown: str) -> None:
    if markdown and (file := os.environ.get("GITHUB_STEP_SUMMARY")):
        with open(file, "a", encoding="utf-8", errors="replace") as summary:
            summary.write(f"\n{markdown}\n")
