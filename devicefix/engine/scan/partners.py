"""Finds the fixes that a file may take part in which the analysis could not see into or reach.

A fix that needs others is right only along with all of them, and a finding in such a file is
missing from that list. The files are judged by their text, and count in doubt.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

from ...model.findings import FileError, Finding

if TYPE_CHECKING:
    from ...files.project import Project
    from ...model.edits import Edit
    from .records import ScanResult, ScanState

_SUBJECT_NAME = re.compile(r"(?:\.py:|\.ipynb:|\*\.)([\w.]+)")  # as in `net.py:Net.forward(x)`
_ABOUT_DEVICES = re.compile(r"cuda|device|\.to\(")


def is_unreadable(project: Project, path: str) -> bool:
    """Whether the file itself is at fault, and not the analysis or a rule."""
    try:
        project.check_syntax(path)
    except FileError:
        return True
    return False


def doubts_about(
    findings: Iterable[Finding], project: Project, result: ScanResult, state: ScanState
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
        if lost := graph.unresolved_use_of(path, _possible_users(path, state)):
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


def with_honest_safety(project: Project, result: ScanResult, state: ScanState) -> list[Finding]:
    """The findings. A fix is not safe if it rests on no file doing what an unseen one may do."""
    unseen = sorted({problem.path for problem in result.problems})
    if not unseen or not result.findings:
        return result.findings
    from ...facts.project.import_graph import ImportGraph

    graph, assumed = ImportGraph(project), _assumed_names(state)

    def weighed(finding: Finding) -> Finding:
        fix = finding.fix
        if fix and fix.safe and (names := assumed.get(fix.edits)):
            for path in unseen:
                if graph.uses(path, finding.path, names):
                    summary = f"{fix.summary} (not shown: {path}, which is unchecked, allows it)"
                    return finding._replace(fix=fix._replace(summary=summary, safe=False))
        return finding

    return list(map(weighed, result.findings))


def _assumed_names(state: ScanState) -> dict[tuple[Edit, ...], set[str]]:
    """For the edits of each repair, the names whose uses it takes on trust."""
    names: dict[tuple[Edit, ...], set[str]] = defaultdict(set)
    findings = (each for record in state.records.values() for each in record.result.findings)
    for repair in (repair for finding in findings for repair in finding.repairs):
        for obligation in repair.obligations:
            for test, subject, _ in chain.from_iterable(obligation.holds_if):
                if test == "lacks" and (dotted := _SUBJECT_NAME.search(subject)):
                    names[repair.edits].update(dotted[1].split("."))
    return names


def _possible_users(path: str, state: ScanState) -> Iterator[str]:
    """The files that looked for a module of such a name, or whose imports are not on record."""
    names = {*path.rpartition(".")[0].split("/")}
    for user, file in state.fingerprints.items():
        record = state.records.get(user)
        if (
            record is None
            or record.result.problems
            or file.may_import_by_name
            or not names.isdisjoint(record.result.unresolved_modules.split("/"))
        ):
            yield user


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
