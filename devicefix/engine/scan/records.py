"""What a scan is asked, and what it remembers about files for the next one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...model.findings import Cut, FileResult, Finding, Problem

if TYPE_CHECKING:
    from ...config.settings import Settings
    from ...files.project import Project
    from ...model.rules import Rule
    from .checker import FileChecker


class ScanRequest(NamedTuple):
    project: Project
    settings: Settings
    targets: frozenset[str]
    rules: Sequence[Rule] | None  # None lets each process load the built-in rules and plug-ins


class Fingerprint(NamedTuple):
    digest: str  # of the content, or else the reason why it cannot be read
    size: int = 0
    may_suppress: bool = False  # whether the file may hold an ignore comment
    may_use_torch: bool = False
    may_import_by_name: bool = False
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


class Scope(NamedTuple):
    """What holds for the whole project, and may bear on every record."""

    may_use_torch: bool
    installable_folders: tuple[str, ...]


class KeptChecker:
    """Keeps parsed files and summaries in this process, from one scan to the next."""

    def __init__(self) -> None:
        self._checker: FileChecker | None = None
        self._fingerprints: dict[str, Fingerprint] = {}

    def get(self, request: ScanRequest, state: ScanState) -> FileChecker:
        """A checker for the files as the state describes them."""
        from .checker import FileChecker  # A warm run does without.

        old, new = self._fingerprints, dict(state.fingerprints)
        if self._checker is None or old.keys() != new.keys():
            self._checker = FileChecker(request, state.scope, is_alone=True)
        else:
            self._checker.move_to(request, {p for p in new if new[p].digest != old[p].digest})
        self._fingerprints = new
        return self._checker


class ScanState(NamedTuple):
    """Each lasting record is right for the files as the fingerprints describe them."""

    scope: Scope
    fingerprints: dict[str, Fingerprint]
    records: Mapping[str, Record]
    checker: KeptChecker
    result: ScanResult | None = None  # None unless every file has a lasting record
    was_stopped: bool = False

    @staticmethod
    def empty(scope: Scope) -> ScanState:
        return ScanState(scope, {}, {}, KeptChecker())
