"""What a recorded run proves about the fixes. The trace is only read; nothing is run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..crash.rule import NAME
from ..engine.scan import Scan
from ..model.findings import Finding
from ..model.rules import Rule
from ..sim.records import FailingTest
from ..sim.trace import evidence
from ..sim.trace.file import read_trace
from .snapshot import Snapshot


class Proof:
    """Raises `UsageError` if the trace was recorded on other code than the snapshot's."""

    def __init__(self, file: Path, snapshot: Snapshot) -> None:
        self._snapshot, self._project = snapshot, snapshot.project
        self._mismatches = read_trace(file, snapshot.project)
        self.settings = evidence.selecting_trace(snapshot.settings)

    def rules(self) -> list[Rule]:
        return evidence.rules_with_mismatches(self._mismatches, self._project, self.settings)

    def added_to(self, static: Scan) -> Scan:
        targets = self._snapshot.targets
        return evidence.scan_with_trace(
            self._mismatches, self._project, self.settings, targets, static
        )

    def failures(self, findings: Sequence[Finding]) -> dict[Finding, list[FailingTest]]:
        """The failures that each finding explains. One outside any test has no name."""
        static = [finding for finding in findings if finding.rule != NAME]
        recorded = [finding for finding in findings if finding.rule == NAME]
        failures: dict[Finding, dict[FailingTest, None]] = defaultdict(dict)
        for mismatch in self._mismatches:
            test = mismatch.test or FailingTest("")
            named = [mismatch._replace(test=test)]
            causes = [f for f in recorded if evidence.failing_tests(f, named, self._project)]
            for finding in causes or evidence.causes_of(mismatch, static, self._project):
                failures[finding][FailingTest(test.name, test.error or mismatch.error)] = None
        return {finding: list(tests) for finding, tests in failures.items()}
