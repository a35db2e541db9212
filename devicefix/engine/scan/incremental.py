"""Brings what is known about a project up to date, checking only the files that need it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Set
from contextlib import closing

from ...facts.project_conditions import conclude
from .fingerprints import fingerprint
from .records import Record, ScanRequest, ScanResult, ScanState

Progress = Callable[[int, int], None]  # files checked, files to check


def update(
    known: ScanState | None,
    request: ScanRequest,
    progress: Progress | None = None,
    until: Callable[[], bool] | None = None,
) -> tuple[ScanResult, ScanState]:
    """The project's result, and the state to keep: `known` itself if nothing is new."""
    project, targets = request.project, request.targets
    if known is None or known.fingerprints.keys() != project.paths:
        known = ScanState({}, {})
    before = known.fingerprints
    now = {path: fingerprint(project, path, before.get(path)) for path in project.paths}
    changed = {path for path, old in before.items() if old.digest != now[path].digest}
    if known.result and not changed and targets.isdisjoint(known.result.unparsed):
        return known.result, known if now == before else known._replace(fingerprints=now)

    records = known.untouched_by(changed)
    due = {
        path: now[path].size
        for path in sorted(now, key=lambda path: (path not in changed, path not in targets))
        if path not in records or (not records[path].parsed and path in targets)
    }
    if due:
        from .jobs import check_all

        with closing(check_all(request, due)) as checked:
            for done, (path, record) in enumerate(checked, 1):
                records[path] = record
                if progress:
                    progress(done, len(due))
                if until and done < len(due) and until():
                    return _so_far(known, ScanState(now, records), changed)
    result = _add_up({path: records[path] for path in now})
    return result, _confirm(ScanState(now, records, result), request, due)


def _so_far(known: ScanState, state: ScanState, changed: Set[str]) -> tuple[ScanResult, ScanState]:
    """Let outdated records stand in until their turn, but not for the text that has changed."""
    records = dict(state.records)
    for path in known.records.keys() - records.keys():
        result = known.records[path].result
        findings = tuple(each for each in result.findings if each.path not in changed)
        records[path] = Record(result._replace(findings=findings), lasting=False)
    return _add_up(records), state._replace(records=records, was_stopped=True)


def _add_up(records: dict[str, Record]) -> ScanResult:
    results = [record.result for record in records.values()]
    problems = [problem for result in results for problem in result.problems]
    unparsed = [path for path, record in records.items() if not record.parsed]
    cuts = sorted({cut for result in results for cut in result.cuts})
    return ScanResult(conclude(results), problems, unparsed, cuts)


def _confirm(state: ScanState, request: ScanRequest, checked: Collection[str]) -> ScanState:
    """Drop the records that may have been made from a file while someone was editing it."""
    read = {*checked}.union(*(state.records[path].result.depends_on for path in checked))
    edited = set()
    for path in read & state.fingerprints.keys():
        old = state.fingerprints[path]
        new = state.fingerprints[path] = fingerprint(request.project, path, old)
        if (new.digest, new.stamp) != (old.digest, old.stamp):
            edited.add(path)
    if edited:
        return ScanState(state.fingerprints, state.untouched_by(edited))
    return state if all(r.lasting for r in state.records.values()) else state._replace(result=None)
