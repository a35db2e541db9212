"""Chooses the fixes to make, so that none is made without those that it needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from ...config.settings import Settings
from ...model.findings import Finding
from ..scan import Scan


def place(finding: Finding) -> str:
    return f"`{finding.rule}` at {finding.path}:{finding.span.line}"


class Needs:
    """Which findings need which. Keys stand between them, as many may need the same many."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._providers: dict[str, list[Finding]] = defaultdict(list)
        self._needers: dict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            for key in finding.provides:
                self._providers[key].append(finding)
            for key in _needed(finding):
                self._needers[key].append(finding)

    def closure(self, findings: Iterable[Finding]) -> list[Finding]:
        """The findings, and all that they need."""
        found = list(dict.fromkeys(findings))
        seen, keys = set(found), set()
        for finding in found:
            for key in _needed(finding):
                if key not in keys:
                    keys.add(key)
                    new = [each for each in self._providers.get(key, ()) if each not in seen]
                    seen.update(new)
                    found += new
        return found

    def dependents(self, findings: Iterable[Finding]) -> dict[Finding, Finding]:
        """The findings and all that need them, each with the one given that it goes back to."""
        causes = {finding: finding for finding in findings}
        pending = list(causes)
        keys: set[str] = set()
        for finding in pending:
            for key in set(finding.provides) - keys:
                keys.add(key)
                for needer in self._needers.get(key, ()):
                    if needer not in causes:
                        causes[needer] = causes[finding]
                        pending.append(needer)
        return causes

    def groups(self, findings: Iterable[Finding]) -> list[tuple[Finding, ...]]:
        """The findings, split into the smallest groups that need nothing from each other."""
        groups, seen, keys = [], set(), set()
        for first in findings:
            group = [] if first in seen else [first]
            seen.add(first)
            for finding in group:
                for key in (*finding.provides, *_needed(finding)):
                    if key not in keys and key in self._needers and key in self._providers:
                        keys.add(key)
                        members = dict.fromkeys([*self._needers[key], *self._providers[key]])
                        group += [member for member in members if member not in seen]
                        seen.update(members)
            if group:
                groups.append(tuple(group))
        return groups


def _needed(finding: Finding) -> tuple[str, ...]:
    return finding.fix.needs if finding.fix else ()


def files_of(findings: Iterable[Finding]) -> set[str]:
    return {edit.path for finding in findings if finding.fix for edit in finding.fix.edits}


class FixSelection:
    """The fixes that still stand after one scan. `held` says why a fix that was wanted does not."""

    def __init__(self, scan: Scan, settings: Settings) -> None:
        self._reported = scan.findings
        findings = [*scan.findings, *(entry.finding for entry in scan.withheld)]
        self.needs = Needs(findings)
        self.held: dict[Finding, str] = {}
        self._out: set[Finding] = set()
        excuses = {
            finding: f"is {reason}" for finding, reason in scan.withheld if reason != "unselected"
        }
        for finding in findings:
            if settings.ignores_in(finding.path, finding.rule):
                excuses[finding] = "is ignored"
            elif finding.fix is None:
                excuses.setdefault(finding, "has no fix")
            elif not (finding.fix.safe or settings.at(finding.path).unsafe_fixes):
                excuses.setdefault(finding, "has only an unsafe fix")
        self.rule_out(excuses)
        # By place, as evidence from a run may have been added to a finding since.
        doubts = {(each.rule, each.path, each.span): why for each, why in scan.doubts.items()}
        self.hold({f: why for f in findings if (why := doubts.get((f.rule, f.path, f.span)))})

    @property
    def chosen(self) -> list[Finding]:
        """In order of precedence: groups come first, and a fix before those inside it."""
        standing = self.needs.closure(each for each in self._reported if each not in self._out)
        return sorted(standing, key=_precedence)

    def stands(self, finding: Finding) -> bool:
        return finding not in self._out

    def rule_out(self, excuses: Mapping[Finding, str]) -> None:
        """Drop fixes and those that need them. An excuse reads after "which"."""
        for finding, cause in self.needs.dependents(excuses).items():
            if finding not in self._out and finding not in excuses:
                self.held[finding] = f"it needs the fix of {place(cause)}, which {excuses[cause]}"
            self._out.add(finding)

    def hold(self, reasons: Mapping[Finding, str]) -> None:
        """Drop fixes that were wanted and cannot be made."""
        reasons = {finding: why for finding, why in reasons.items() if self.stands(finding)}
        self.rule_out({finding: f"is held back: {why}" for finding, why in reasons.items()})
        self.held.update(reasons)

    def keep_within(self, may_change: Callable[[str], str | None]) -> None:
        """`may_change` gives the reason why a file must stay as it is, or None."""
        reasons = {}
        for finding in self.chosen:
            for path in sorted(files_of([finding])):
                if reason := may_change(path):
                    reasons[finding] = f"it would change {path}, which {reason}"
        self.hold(reasons)

    def review(self, accepts: Callable[[Finding], bool]) -> None:
        """Ask about each fix along with all that it needs, and about those first."""
        asked: set[Finding] = set()
        for finding in self._reported:
            group = self.needs.closure([finding]) if finding not in asked else []
            for member in [*group[1:], *group[:1]]:
                if member not in asked and self.stands(finding):
                    asked.add(member)
                    if not accepts(member):
                        self.rule_out({member: "was declined"})


def _precedence(finding: Finding) -> tuple[bool, str, tuple[int, ...], str]:
    line, column, end_line, end_column = finding.span
    alone = not (finding.provides or _needed(finding))
    return alone, finding.path, (line, column, -end_line, -end_column), finding.rule
