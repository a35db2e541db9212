"""Finds the fixes that a file may take part in which the analysis could not see into or reach.

A fix that needs others is right only along with all of them, and a finding in such a file is
missing from that list. The files are judged by their text, and count in doubt.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from ...model.findings import FileError, Finding

if TYPE_CHECKING:
    from ...files.project import Project
    from .records import ScanResult

_ABOUT_DEVICES = re.compile(r"cuda|device|\.to\(")


def is_unreadable(project: Project, path: str) -> bool:
    """Whether the file itself is at fault, and not the analysis or a rule."""
    try:
        project.check_syntax(path)
    except FileError:
        return True
    return False


def doubts_about(
    findings: Iterable[Finding], project: Project, result: ScanResult
) -> dict[Finding, str]:
    """Why each fix must wait, for those that must. A reason reads after "because"."""
    needy = [finding for finding in findings if finding.fix and finding.fix.needs]
    if not needy:
        return {}
    from ...facts.project.import_graph import ImportGraph

    graph = ImportGraph(project)
    unseen = dict(_unseen(project, result))

    @cache
    def doubt(path: str) -> str | None:
        if cause := next((unseen[other] for other in unseen if graph.may_share(path, other)), None):
            return cause
        if lost := graph.unresolved_use_of(path):
            return (
                f"{lost[0]} may take part in it, and its import of `{lost[1]}` cannot be resolved"
            )
        return None

    doubts = {}
    for finding in needy:
        paths = _files_of(finding, project.paths)
        if reason := next(filter(None, map(doubt, paths)), None):
            doubts[finding] = reason
    return doubts


def _unseen(project: Project, result: ScanResult) -> Iterator[tuple[str, str]]:
    for path, cause in sorted(result.problems):
        yield (
            path,
            f"{path} may take part in it, and cannot be checked: it {cause}"
            if is_unreadable(project, path)
            else f"{path} may take part in it, and its check failed",
        )
    for path in sorted({cut.path for cut in result.cuts if cut.cell}):
        try:
            cells = project.source(path).skipped_cells
        except FileError:
            continue
        for cell in cells:
            if cell.text and _ABOUT_DEVICES.search(cell.plain):
                yield (
                    path,
                    f"cell {cell.index + 1} of {path} may take part in it, and {cell.skipped}",
                )
    for folder, cause in project.problems:
        if not project.is_excluded(f"{folder}/_"):
            yield folder, f"files in {folder} may take part in it, and that folder {cause}"


def _files_of(finding: Finding, known: Collection[str]) -> list[str]:
    """Where the fault lies, and where the thing that it is about comes from."""
    paths = [finding.path, *(each.path for each in finding.evidence)]
    if finding.fix:
        paths += [edit.path for edit in finding.fix.edits]
        paths += [key.rpartition(":")[0] for key in finding.fix.needs]
    return [path for path in dict.fromkeys(paths) if path in known]
