"""Runs the rules over one file. The crash of one does not end the others."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from ..model.findings import ConditionSet, Finding, Problem
from ..model.rules import Rule
from .queries.file_facts import FileFacts, Later


class RuleRunner:
    def __init__(self, facts: FileFacts) -> None:
        self.findings: dict[Finding, None] = {}
        self.problems: dict[Problem, None] = {}
        self._facts = facts
        self._later: list[tuple[Rule, Later]] = []

    def run(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            self._collect(rule, partial(rule.check, self._facts))
            if self._facts.later:
                self._later += [(rule, later) for later in self._facts.later]
                self._facts.later.clear()

    def variants_put_off(self) -> tuple[ConditionSet, ...]:
        return tuple(dict.fromkeys(each for _, later in self._later for each in later.variants))

    def finish(self) -> None:
        """Work out the findings that the rules have put off."""
        for rule, later in self._later:
            self._collect(rule, later.findings)
        self._later.clear()

    def _collect(self, rule: Rule, findings: Callable[[], Iterable[Finding]]) -> None:
        try:
            self.findings.update(dict.fromkeys(findings()))
        except Exception as error:
            cause = f"rule {rule.name} crashed: {type(error).__name__}: {error}"
            self.problems[Problem(self._facts.path, cause)] = None
