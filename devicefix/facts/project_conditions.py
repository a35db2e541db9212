"""Joins the results of single files into the findings of the project."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..model.edits import Span
from ..model.findings import Condition, ConditionSet, FileResult, Finding
from ..model.obligations import choose_fix
from .domain.traits import MODULE, OPEN, RUN_ON_CPU, function_in


class Conclusion:
    """What the results of all files, by path, add up to."""

    def __init__(self, results: Mapping[str, FileResult]) -> None:
        self._results, self._traits = results, _Traits(results)

    def unfinished(self) -> set[str]:
        """The files that have put off work which bears on a finding or on its fix."""
        traits, paths = self._traits, set()
        for path, result in self._results.items():
            if result.put_off and any(map(traits.may_satisfy, result.put_off.findings_if)):
                paths.add(path)
            for finding in result.findings:
                if traits.may_satisfy(finding.conditions):
                    paths |= traits.who_can_tell([finding.conditions])
                    for repair in finding.repairs:
                        for obligation in repair.obligations:
                            paths |= traits.who_can_tell(obligation.holds_if)
        return paths

    def findings(self) -> list[Finding]:
        """Those whose conditions hold, one for each rule and place, in source order."""
        chosen: dict[tuple[str, Span, str], Finding] = {}
        for result in self._results.values():
            for finding in result.findings:
                if all(map(self._traits.satisfy, finding.conditions)):
                    finding = _with_fix(finding, self._traits)
                    key = (finding.path, finding.span, finding.rule)
                    chosen[key] = _better(chosen.get(key), finding._replace(conditions=()))
        # A rule on weaker evidence adds nothing where another has a safe fix.
        settled = {key[:2] for key, finding in chosen.items() if _is_safe(finding)}
        kept = (
            key
            for key in sorted(chosen)
            if key[:2] not in settled or _is_safe(chosen[key]) or not chosen[key].fix
        )
        return [chosen[key] for key in kept]


def _is_safe(finding: Finding) -> bool:
    return finding.fix is not None and finding.fix.safe


def _with_fix(finding: Finding, traits: _Traits) -> Finding:
    if not finding.repairs:
        return finding
    repair, fix = choose_fix(finding.repairs, traits.satisfy)
    here = (finding.path, finding.span)
    path, span = repair.at or here
    places = {here, *finding.also_at, *(each.at for each in finding.repairs if each.at)}
    evidence = tuple(e for e in finding.evidence if not repair.at or e[:2] != (path, span.line))
    also_at = tuple(sorted(places - {(path, span)}))
    return finding._replace(
        path=path, span=span, evidence=evidence, fix=fix, repairs=(), also_at=also_at
    )


def _better(known: Finding | None, new: Finding) -> Finding:
    if known is None:
        return new
    provides = tuple(sorted({*known.provides, *new.provides}))
    also_at = tuple(sorted({*known.also_at, *new.also_at}))
    best, other = sorted((known, new), key=_rank)
    if best.fix and other.fix and best.fix.edits == other.fix.edits and not other.fix.safe:
        best = other if best.fix.safe else best  # an edit that may harm one caller is not safe
    return best._replace(provides=provides, also_at=also_at)


def _rank(finding: Finding) -> tuple[bool, bool, str]:
    fix = finding.fix
    return (
        fix is None,
        fix is not None and not fix.safe,
        repr(finding._replace(provides=(), also_at=())),
    )


class _Traits:
    """Work that is put off only adds traits, so a trait that is there settles its condition."""

    def __init__(self, results: Mapping[str, FileResult]) -> None:
        self._own: dict[str, set[str]] = defaultdict(set)
        self._donors: dict[str, list[str]] = defaultdict(list)
        self._debtors: dict[str, list[str]] = defaultdict(list)
        self._all: dict[str, tuple[set[str], set[str]]] = {}
        self._callers: dict[str, list[str]] = {}
        self._callees = [(p, f" {r.put_off.callees} ") for p, r in results.items() if r.put_off]
        for path, result in results.items():
            for subject, trait in result.traits:
                self._own[subject].add(trait)
            for donor, heir in result.links:
                self._donors[heir].append(donor)
            for subject in result.put_off.subjects if result.put_off else ():
                self._debtors[subject].append(path)
        for subject, own in self._own.items():
            if MODULE in own and RUN_ON_CPU not in own and subject not in self._donors:
                own.add(OPEN)  # nothing holds it, and no script keeps it on the CPU

    def satisfy(self, condition: Condition) -> bool:
        """Whether it is sure to hold."""
        return self._verdict(condition) is True

    def may_satisfy(self, conditions: ConditionSet) -> bool:
        return all(self._verdict(condition) is not False for condition in conditions)

    def who_can_tell(self, variants: Sequence[ConditionSet]) -> set[str]:
        """The files whose work decides whether any of the variants holds."""
        paths: set[str] = set()
        for conditions in filter(self.may_satisfy, variants):
            unsure = [each for each in conditions if not self.satisfy(each)]
            if not unsure:
                return set()
            paths.update(*(self._of(each.subject)[1] for each in unsure))
        return paths

    def _verdict(self, condition: Condition) -> bool | None:
        traits, debtors = self._of(condition.subject)
        if not traits.isdisjoint(condition.traits):
            return condition.test == "has"
        return None if debtors else condition.test == "lacks"

    def _of(self, subject: str) -> tuple[set[str], set[str]]:
        """Its traits, and the files that may have more to say."""
        if subject not in self._all:
            traits, debtors = self._all[subject] = set(), set()
            seen, pending = {subject}, [subject]
            while pending:
                current = pending.pop()
                traits.update(self._own.get(current, ()))
                debtors.update(self._debtors.get(current, ()))
                if function := function_in(current):
                    debtors.update(self._possible_callers(function))
                donors = [donor for donor in self._donors.get(current, ()) if donor not in seen]
                seen.update(donors)
                pending += donors
        return self._all[subject]

    def _possible_callers(self, function: str) -> list[str]:
        if function not in self._callers:
            name = function.rpartition(":")[2].rpartition(".")[2]
            self._callers[function] = [
                path
                for path, callees in self._callees
                if f" {name} " in callees or f" {function} " in callees
            ]
        return self._callers[function]
