"""Findings as users see them: paths from the current folder, and columns in characters."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..files.project import Project
from ..model.findings import Cut, Evidence, FileError, Finding, Problem
from .replacements import Replacement


class Note(NamedTuple):
    """Another line that explains a finding."""

    path: str
    line: int
    cell: int | None
    message: str
    source: str


class Item(NamedTuple):
    """One finding. Positions count from 1, and `end_column` is just past its last character.

    In a notebook, lines count within the cell.
    """

    rule: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    cell: int | None
    message: str
    source: str  # the line on which the finding starts
    evidence: tuple[Note, ...]
    fix: Literal["safe", "unsafe"] | None
    fix_summary: str | None
    held_back: str | None = None  # why the rule's fix cannot be made; reads after "because"
    edits: tuple[Replacement, ...] | None = None  # None unless they were asked for


class Skipped(NamedTuple):
    """What was not looked at: a whole file, a cell, or what lies behind a line."""

    path: str
    line: int | None
    cell: int | None
    cause: str


def shown_path(project: Project, path: str) -> str:
    full_path = os.path.join(project.root, path)
    try:
        return os.path.relpath(full_path).replace(os.sep, "/")
    except ValueError:  # on another drive
        return full_path


def shown_problems(project: Project, problems: Iterable[Problem]) -> list[Problem]:
    return sorted({Problem(shown_path(project, path), cause) for path, cause in problems})


def describe_cuts(project: Project, cuts: Iterable[Cut]) -> list[Skipped]:
    skipped = []
    for cut in cuts:
        line, cell = None if cut.cell else cut.line or None, cut.cell or None
        if line and cut.path.lower().endswith(".ipynb"):
            line, _, cell = project.source(cut.path).locate(line)
        skipped.append(Skipped(shown_path(project, cut.path), line, cell, cut.cause))
    return skipped


def describe(project: Project, finding: Finding) -> Item:
    source = project.source(finding.path)
    start = source.locate(finding.span.line, finding.span.column)
    end = source.locate(finding.span.end_line, finding.span.end_column)
    fix = finding.fix
    return Item(
        rule=finding.rule,
        path=shown_path(project, finding.path),
        line=start.line,
        column=start.column,
        end_line=end.line,
        end_column=end.column,
        cell=start.cell,
        message=finding.message,
        source=source.shown_line(finding.span.line),
        evidence=tuple(_note(project, evidence) for evidence in finding.evidence),
        fix=None if fix is None else "safe" if fix.safe else "unsafe",
        fix_summary=None if fix is None else fix.summary,
    )


def _note(project: Project, evidence: Evidence) -> Note:
    path = shown_path(project, evidence.path)
    try:
        source = project.source(evidence.path)
    except FileError:  # A plug-in or a trace may point outside the project.
        return Note(path, evidence.line, None, evidence.note, "")
    line, _, cell = source.locate(evidence.line)
    return Note(path, line, cell, evidence.note, source.shown_line(evidence.line))
