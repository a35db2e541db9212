"""Splits the fixes of a plan into one step for each rule."""

from __future__ import annotations

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...model.changes import Step
from ...model.findings import Finding
from .attempt import FixApplier, PassResult, as_changes, linked_files
from .selection import Needs

_BODY_WIDTH = 72
_CAUSE = re.compile(r"^#+ *Cause *\n(.*?)(?=^#+ |^```|\Z)", re.MULTILINE | re.DOTALL)


class Pass(NamedTuple):
    applier: FixApplier
    outcome: PassResult


class _Stage(NamedTuple):
    rule: str
    findings: list[Finding]
    contents: dict[str, tuple[bytes, bytes]]


def series_of(passes: Sequence[Pass], docs: Mapping[str, str]) -> list[Step]:
    """A fix that only a later pass could make joins the last step, if its rule has had one."""
    stages: list[_Stage] = []
    for number, (applier, outcome) in enumerate(passes):
        recurring = {each.rule for later in passes[number + 1 :] for each in later.outcome.fixed}
        done = {stage.rule for stage in stages}
        order = _rule_order(outcome.fixed, first=done, last=recurring)
        for stage in _stages(applier, outcome, order):
            if stage.rule not in done:
                stages.append(stage)
                continue
            last = stages[-1]
            last.findings.extend(stage.findings)
            for path, (before, after) in stage.contents.items():
                last.contents[path] = last.contents.get(path, (before,))[0], after
    steps = (
        Step(
            rule,
            _message(rule, findings, docs.get(rule, "")),
            as_changes(((path, *pair) for path, pair in contents.items()), linked_files(findings)),
        )
        for rule, findings, contents in stages
    )
    return [step for step in steps if step.changes]


def _rule_order(findings: Sequence[Finding], first: set[str], last: set[str]) -> list[str]:
    """Providers come before the rules that need them, where there is such an order."""
    needs, by_rule = Needs(findings), defaultdict(list)
    for finding in findings:
        by_rule[finding.rule].append(finding)
    awaited = {
        rule: {each.rule for each in needs.closure(own)} - {rule} for rule, own in by_rule.items()
    }
    order: list[str] = []
    while waiting := sorted(awaited.keys() - order):
        order.append(
            min(
                waiting,
                key=lambda r: (len(awaited[r].difference(order)), r not in first, r in last),
            )
        )
    return order


def _stages(applier: FixApplier, outcome: PassResult, order: list[str]) -> Iterator[_Stage]:
    """Each stage is all fixes so far, made afresh, so the last is the outcome to the byte."""
    needs = Needs(outcome.fixed)
    done: set[Finding] = set()
    tree: dict[str, tuple[bytes, bytes]] = {}
    for count, rule in enumerate(order, 1):
        included = set(needs.closure(f for f in outcome.fixed if f.rule in order[:count]))
        if included == done:
            continue
        files = outcome.files
        if len(included) < len(outcome.fixed):
            files, failures = applier.attempt([f for f in outcome.fixed if f in included])
            if failures:
                continue  # These fixes are valid only along with later ones.
        contents = {path: (now, original) for path, (original, now) in tree.items()}
        for path, file in files.items():
            contents[path] = tree.get(path, (file.before, file.before))[1], file.after
        tree = {path: (file.before, file.after) for path, file in files.items()}
        new = [f for f in outcome.fixed if f in included and f not in done]
        yield _Stage(
            rule, new, {path: pair for path, pair in contents.items() if pair[0] != pair[1]}
        )
        done = included


def _message(rule: str, findings: Sequence[Finding], doc: str) -> str:
    counts = Counter(finding.rule for finding in findings)
    own = counts.pop(rule, 0)
    paragraphs = [*explanation(doc), f"Made by devicefix: {_fixes(own)} of the rule {rule}."]
    if counts:
        others = " and ".join(f"{_fixes(counts[name])} of {name}" for name in sorted(counts))
        paragraphs[-1] += f" It also holds {others}, which cannot be committed apart."
    return commit_message(f"Fix device placement: {rule}", paragraphs)


def _fixes(count: int) -> str:
    return "1 fix" if count == 1 else f"{count} fixes"


def explanation(doc: str) -> list[str]:
    """The summary of a rule, and the paragraphs of its cause."""
    cause = _CAUSE.search(doc)
    return [doc.strip().partition("\n")[0], *(cause[1].split("\n\n") if cause else ())]


def commit_message(subject: str, paragraphs: Sequence[str]) -> str:
    wrapper = textwrap.TextWrapper(_BODY_WIDTH, break_long_words=False, break_on_hyphens=False)
    body = (wrapper.fill(" ".join(each.split())) for each in paragraphs if each.strip())
    return "\n\n".join([subject, *body])
