"""Brings what is known about a project up to date, checking only the files that need it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Set
from contextlib import closing
from functools import cache

from ...model.findings import Dependency
from .fingerprints import fingerprint
from .records import Fingerprint, Record, ScanRequest, ScanResult, ScanState, Scope

Progress = Callable[[int, int], None]  # files checked, files to check


def update(
    known: ScanState | None,
    request: ScanRequest,
    progress: Progress | None = None,
    until: Callable[[], bool] | None = None,
) -> tuple[ScanResult, ScanState]:
    """The project's result, and the state to keep: `known` itself if nothing is new."""
    project, targets = request.project, request.targets
    before = known.fingerprints if known else {}
    now = {path: fingerprint(project, path, before.get(path)) for path in project.paths}
    scope = Scope(any(file.may_use_torch for file in now.values()), project.installable_folders)
    if known is None or known.scope != scope:
        known, before = ScanState.empty(scope), {}
    changed = _changed_files(before, now)
    if known.result and not changed and targets.isdisjoint(known.result.unparsed):
        return known.result, known if now == before else known._replace(fingerprints=now)

    state = ScanState(scope, now, {}, known.checker)
    records = dict(_still_right(known, state, request, changed))
    state = state._replace(records=records)
    due = [path for path in now if path not in records or _lacks_parse(path, records, targets)]
    in_full = {path for path in due if path in known.records and _is_whole(known.records[path])}
    checked: list[str] = []
    while True:
        due.sort(key=lambda path: (path not in changed, path not in targets))
        total = len(checked) + len(due)
        with closing(_check(request, state, due, in_full)) as new_records:
            for path, record in new_records:
                records[path] = record
                checked.append(path)
                if progress:
                    progress(len(checked), total)
                if until and len(checked) < total and until():
                    records.update(_stand_ins(known, now.keys() - records.keys(), changed))
                    state = state._replace(was_stopped=True)
                    break
        result, in_full = _add_up({path: records[path] for path in now if path in records})
        if state.was_stopped or not in_full:
            return result, _confirm(state, result, request, {*checked, *changed})
        due = sorted(in_full)


def _lacks_parse(path: str, records: Mapping[str, Record], targets: Set[str]) -> bool:
    return not records[path].parsed and path in targets


def _is_whole(record: Record) -> bool:
    """What the project needed of a file before its change, it most likely needs again."""
    return record.result.put_off is None


def _check(
    request: ScanRequest, state: ScanState, paths: list[str], in_full: Set[str]
) -> Generator[tuple[str, Record]]:
    if paths:
        from .jobs import check_all

        sizes = {path: state.fingerprints[path].size for path in paths}
        yield from check_all(request, state, sizes, in_full)


def _changed_files(old: Mapping[str, Fingerprint], new: Mapping[str, Fingerprint]) -> set[str]:
    """Also those that came or went."""
    both = old.keys() & new.keys()
    return (old.keys() ^ new.keys()) | {p for p in both if old[p].digest != new[p].digest}


def _still_right(
    known: ScanState, state: ScanState, request: ScanRequest, changed: Set[str]
) -> Iterator[tuple[str, Record]]:
    """The records of unchanged files, if all that they used of other files means the same."""
    names: set[str] = set()
    if known.records and known.fingerprints.keys() != state.fingerprints.keys():
        from ...facts.project.layout import Layout

        names = Layout(state.fingerprints).names_changed_since(Layout(known.fingerprints))
    checker = cache(lambda: state.checker.get(request, state))

    @cache
    def holds(dependency: Dependency) -> bool:
        return dependency.path in state.fingerprints and checker().still_holds(dependency)

    for path, record in known.records.items():
        result = record.result
        if record.lasting and path not in changed:
            if not names or names.isdisjoint(result.module_names.split("/")):
                if all(holds(each) for each in result.depends_on if each.path in changed):
                    yield path, record


def _stand_ins(
    known: ScanState, paths: Set[str], changed: Set[str]
) -> Iterator[tuple[str, Record]]:
    """Outdated records serve until their turn, but not for the text that has changed."""
    for path in known.records.keys() & paths:
        result = known.records[path].result
        findings = tuple(each for each in result.findings if each.path not in changed)
        yield path, Record(result._replace(findings=findings), lasting=False)


def _add_up(records: dict[str, Record]) -> tuple[ScanResult, set[str]]:
    """The result, and the files that must be checked in full before it is final."""
    from ...facts.project_conditions import Conclusion  # A run with no change does without.

    results = {path: record.result for path, record in records.items()}
    problems = [problem for result in results.values() for problem in result.problems]
    unparsed = [path for path, record in records.items() if not record.parsed]
    cuts = sorted({cut for result in results.values() for cut in result.cuts})
    conclusion = Conclusion(results)
    return ScanResult(conclusion.findings(), problems, unparsed, cuts), conclusion.unfinished()


def _confirm(
    state: ScanState, result: ScanResult, request: ScanRequest, checked: Collection[str]
) -> ScanState:
    """Drop the records that may have been made from a file while someone was editing it."""
    records = state.records
    used = (records[path].result.depends_on for path in checked if path in records)
    read = {*checked, *(each.path for dependencies in used for each in dependencies)}
    edited = set()
    for path in read & state.fingerprints.keys():
        old = state.fingerprints[path]
        new = state.fingerprints[path] = fingerprint(request.project, path, old)
        if (new.digest, new.stamp) != (old.digest, old.stamp):
            edited.add(path)
    if edited:
        kept = {
            path: record
            for path, record in records.items()
            if edited.isdisjoint([path, *(each.path for each in record.result.depends_on)])
        }
        return ScanState.empty(state.scope)._replace(
            fingerprints=state.fingerprints, records=kept, was_stopped=state.was_stopped
        )
    is_whole = not state.was_stopped and all(record.lasting for record in records.values())
    return state._replace(result=result) if is_whole else state
