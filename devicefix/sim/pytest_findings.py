"""The report at the end of `pytest --devicefix-place`, by the process that began the session."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pytest

from ..engine.plan.fix_status import describe_scan
from ..engine.workspace import open_workspace
from ..model.findings import UsageError
from ..report import text
from ..report.items import shown_problems
from ..report.styles import unstyle
from .machine import Session
from .place.results import findings_of, mismatches_in, notes_in
from .records import read_events
from .trace.file import write_trace


class FindingsReporter:
    def __init__(self, session: Session, trace: str | None) -> None:
        self._session = session
        self._trace = Path(trace).absolute() if trace else None  # a test may change the folder
        self._lines: list[str] = []

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        try:
            status = self._gather()
        except UsageError as error:
            self._lines.append(f"devicefix: error: {error}")
            status = pytest.ExitCode.USAGE_ERROR
        session.exitstatus = session.exitstatus or status

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("devicefix")
        for line in self._lines:
            terminalreporter.write_line(line if terminalreporter.hasmarkup else unstyle(line))

    def _gather(self) -> pytest.ExitCode:
        root = Path(self._session.root)
        events = read_events(self._session.journal)
        mismatches = mismatches_in(events)
        self._lines += [f"devicefix: note: {note}" for note in notes_in(events)]
        if self._trace:
            write_trace(self._trace, mismatches, self._session.machine, root)
        workspace = open_workspace([root], jobs=1)  # workers would join the simulation
        found = findings_of(mismatches, workspace)
        items = describe_scan(workspace.project, workspace.settings, found)
        problems = shown_problems(workspace.project, found.problems)
        self._lines += [text.full_report(items)] if items else []
        self._lines += [f"devicefix: error: {text.problem_line(each)}" for each in problems]
        number = text.counted(len(items), "finding") if items else "no findings"
        self._lines.append(f"devicefix: {number} on simulated GPUs.")
        if any(item.fix for item in items):
            self._lines.append("`devicefix run --place --fix -m pytest ...` makes the fixes.")
        return pytest.ExitCode.TESTS_FAILED if items else pytest.ExitCode.OK
