"""Brings what is known about a project up to date, examining only the files that need it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import closing

from ..facts.conclusions import conclude
from .assignment import Assignment
from .fingerprints import fingerprint
from .records import Outcome, Record, Survey

Progress = Callable[[int, int], None]  # files examined, files to examine


def update(
    known: Survey | None, assignment: Assignment, progress: Progress | None = None
) -> tuple[Outcome, Survey]:
    """The project's outcome, and the survey to keep: `known` itself if nothing is new."""
    project, targets = assignment.project, assignment.targets
    if known is None or known.fingerprints.keys() != project.paths:
        known = Survey({}, {})
    before = known.fingerprints
    now = {path: fingerprint(project, path, before.get(path)) for path in project.paths}
    changed = {path for path, old in before.items() if old.digest != now[path].digest}
    if known.outcome and not changed and targets.isdisjoint(known.outcome.unparsed):
        return known.outcome, known if now == before else known._replace(fingerprints=now)

    records = known.untouched_by(changed)
    due = {
        path: now[path].size
        for path in now
        if path not in records or (not records[path].parsed and path in targets)
    }
    if due:
        from .jobs import examine_all

        with closing(examine_all(assignment, due)) as examined:
            for done, (path, record) in enumerate(examined, 1):
                records[path] = record
                if progress:
                    progress(done, len(due))
    outcome = _add_up({path: records[path] for path in now})
    return outcome, _confirm(Survey(now, records, outcome), assignment, due)


def _add_up(records: dict[str, Record]) -> Outcome:
    results = [record.result for record in records.values()]
    problems = [problem for result in results for problem in result.problems]
    unparsed = [path for path, record in records.items() if not record.parsed]
    return Outcome(conclude(results), problems, unparsed)


def _confirm(survey: Survey, assignment: Assignment, examined: Collection[str]) -> Survey:
    """Drop the records that may have been made from a file while someone was editing it."""
    read = {*examined}.union(*(survey.records[path].result.depends_on for path in examined))
    edited = set()
    for path in read & survey.fingerprints.keys():
        old = survey.fingerprints[path]
        new = survey.fingerprints[path] = fingerprint(assignment.project, path, old)
        if (new.digest, new.stamp) != (old.digest, old.stamp):
            edited.add(path)
    kept = survey.untouched_by(edited)
    return survey if len(kept) == len(survey.records) else Survey(survey.fingerprints, kept)
