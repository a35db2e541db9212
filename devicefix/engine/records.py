"""What is remembered about files, from one scan to the next."""

from __future__ import annotations

from collections.abc import Mapping, Set
from typing import NamedTuple

from ..model.findings import FileResult, Finding, Problem


class Fingerprint(NamedTuple):
    digest: str  # of the content, or else the reason why it cannot be read
    size: int = 0
    may_suppress: bool = False  # whether the file may hold an ignore comment
    stamp: str = ""  # the file's times and identity on disk
    settled: bool = False  # whether any later edit is sure to change the stamp


class Record(NamedTuple):
    result: FileResult
    parsed: bool = True  # false if the file was passed over, so that its syntax is unknown
    lasting: bool = True  # false after a failure that may not happen again


class Outcome(NamedTuple):
    """What the records of all files add up to, whatever the targets and the selection."""

    findings: list[Finding]
    problems: list[Problem]
    unparsed: list[str]


class Survey(NamedTuple):
    """Each record is right for the files as the fingerprints describe them."""

    fingerprints: dict[str, Fingerprint]
    records: Mapping[str, Record]
    outcome: Outcome | None = None  # None unless every file has a record

    def untouched_by(self, changed: Set[str]) -> dict[str, Record]:
        return {
            path: record
            for path, record in self.records.items()
            if record.lasting
            and path not in changed
            and changed.isdisjoint(record.result.depends_on)
        }
