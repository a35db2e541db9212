"""Brings what is known about a project up to date, examining only the files that need it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import closing

from .assignment import Assignment
from .fingerprints import fingerprint
from .records import Record, Survey

Progress = Callable[[int, int], None]  # files examined, files to examine


def update(
    known: Survey | None, assignment: Assignment, progress: Progress | None = None
) -> tuple[list[Record], Survey]:
    """The records of the project's files in order, and the survey that may be kept."""
    project = assignment.project
    if known is None or known.fingerprints.keys() != project.paths:
        known = Survey({}, {})
    before = known.fingerprints
    now = {path: fingerprint(project, path, before.get(path)) for path in project.paths}
    changed = {path for path, old in before.items() if old.digest != now[path].digest}
    survey = Survey(now, known.untouched_by(changed))

    due = {
        path: now[path].size
        for path in now
        if (record := survey.records.get(path)) is None
        or (not record.parsed and path in assignment.targets)
    }
    if due:
        from .jobs import examine_all

        with closing(examine_all(assignment, due)) as records:
            for done, (path, record) in enumerate(records, 1):
                survey.records[path] = record
                if progress:
                    progress(done, len(due))
    return [survey.records[path] for path in now], _confirm(survey, assignment, due)


def _confirm(survey: Survey, assignment: Assignment, examined: Iterable[str]) -> Survey:
    """Drop the records that may have been made from a file while someone was editing it."""
    read = {*examined}.union(*(survey.records[path].result.depends_on for path in examined))
    edited = set()
    for path in read & survey.fingerprints.keys():
        old = survey.fingerprints[path]
        new = survey.fingerprints[path] = fingerprint(assignment.project, path, old)
        if (new.digest, new.stamp) != (old.digest, old.stamp):
            edited.add(path)
    return survey._replace(records=survey.untouched_by(edited))
