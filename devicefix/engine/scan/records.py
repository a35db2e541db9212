"""What a scan is asked, and what it remembers about files for the next one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import TYPE_CHECKING, NamedTuple

from ...model.findings import Cut, FileResult, Finding, Problem

if TYPE_CHECKING:
    from ...config.settings import Settings
    from ...files.project import Project
    from ...model.rules import Rule


class ScanRequest(NamedTuple):
    project: Project
    settings: Settings
    targets: frozenset[str]
    rules: Sequence[Rule] | None  # None lets each process load the built-in rules and plug-ins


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


class ScanResult(NamedTuple):
    """What the records of all files add up to, whatever the targets and the selection."""

    findings: list[Finding]
    problems: list[Problem]
    unparsed: list[str]
    cuts: list[Cut]


class ScanState(NamedTuple):
    """Each record is right for the files as the fingerprints describe them."""

    fingerprints: dict[str, Fingerprint]
    records: Mapping[str, Record]
    result: ScanResult | None = None  # None unless every file has a record
    was_stopped: bool = False

    def untouched_by(self, changed: Set[str]) -> dict[str, Record]:
        return {
            path: record
            for path, record in self.records.items()
            if record.lasting
            and path not in changed
            and changed.isdisjoint(record.result.depends_on)
        }
