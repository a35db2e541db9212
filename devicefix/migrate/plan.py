"""Turns the findings of a port into a plan."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..engine.plan.history import History
from ..engine.plan.planner import Plan, plan_fixes
from ..engine.plan.series import commit_message
from ..model.changes import Step
from ..model.edits import Span
from ..model.findings import Evidence, Finding
from ..model.rules import Rule
from .port import Item

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..facts.queries.file_facts import FileFacts
    from ..files.project import Project

_SWITCHED_OFF = "its file is generated, cannot be rewritten or has an ignore comment here"


def for_own_rules(settings: Settings) -> Settings:
    """A port is asked for by name, so the settings that pick among the rules do not apply to it."""
    return settings.override(
        select=(), ignore=(), per_file_ignores=(), baseline=None, counts_every_placement=True
    )


def plan_port(
    project: Project, settings: Settings, targets: Collection[str], findings: Sequence[Finding]
) -> tuple[Plan, list[Item]]:
    """Make the fixes of a port. Each one that the engine holds back becomes a refusal."""
    if not findings:
        return Plan(), []
    findings = [finding._replace(provides=()) for finding in findings]
    own = for_own_rules(settings)._replace(jobs=1)
    plan = plan_fixes(project, own, targets, rules=[_as_rule(project, findings)])
    reasons = {finding[:3]: reason for finding, reason in plan.held}
    made = {finding[:3] for finding in plan.fixed}
    refusals = [
        Item(
            each.path,
            each.span.line,
            _held_back(reasons.get(each[:3], _SWITCHED_OFF)),
        )
        for each in findings
        if each[:3] not in made
    ]
    return plan._replace(remaining=(), remaining_after=(), held=()), refusals


def _held_back(reason: str) -> str:
    remedy = "port this by hand"
    if "outside the targets" in reason:
        remedy = "name the project's whole folder"
    elif "ignore" in reason:
        remedy = "remove the ignore comment, or port the file's source"
    return f"Not ported, because {reason}. To lift this, {remedy}."


def _as_rule(project: Project, findings: Sequence[Finding]) -> Rule:
    """A port is decided for all files at once; this rule hands each unchanged file its share."""
    texts = {finding.path: project.text(finding.path) for finding in findings}

    def check(facts: FileFacts) -> Iterator[Finding]:
        if texts.get(facts.path) == facts.analysis.module.text:
            yield from (finding for finding in findings if finding.path == facts.path)

    return Rule(findings[0].rule, "", check)


def followed_by_rules(
    ported: Plan, project: Project, settings: Settings, targets: Collection[str], series: bool
) -> Plan:
    """The port, and then the built-in rules on the ported files."""
    if not ported.changes:
        return ported
    overlay = project.with_overlay(ported.changes)
    return ported.then(plan_fixes(overlay, settings, targets, transforms=(), series=series))


def with_first_step(
    plan: Plan, ported: Plan, name: str, message: Sequence[str], needed: Collection[str] = ()
) -> Plan:
    """Start the series with the port. The steps of the `needed` rules join it, so that it runs."""
    count = max((at for at, step in enumerate(plan.steps, 1) if step.name in needed), default=0)
    first = Plan(ported.changes)
    for step in plan.steps[:count]:
        first = first.then(Plan(step.changes))
    step = Step(name, commit_message(message[0], message[1:]), first.changes)
    return plan._replace(steps=(step, *plan.steps[count:]))


def placed_after(plan: Plan, items: Iterable[Item]) -> list[Item]:
    """The items with their lines in the changed files."""
    history = History.of(plan.changes)

    def line_of(item: Item) -> int:
        marker = Finding("", item.path, Span(1, 0, 1, 0), "", (Evidence(item.path, item.line, ""),))
        return history.move(marker, "forward").evidence[0].line

    return [item._replace(line=line_of(item)) for item in items]
