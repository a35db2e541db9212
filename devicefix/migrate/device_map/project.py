"""Decides, model by model, what is split."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from ...engine.plan.history import History
from ...engine.plan.planner import Plan, preview
from ...engine.scan import scan
from ...model.findings import Finding, Problem
from ...model.rules import Rule
from ..plan import for_own_rules
from ..port import Item, Port
from .limits import Limits
from .loaded import CannotSplitError, split_loaded
from .survey import LOADED, MOVED, OBSTACLE, REMARK, SPLIT, TO_CPU, USES_RULE, candidates_rule

if TYPE_CHECKING:
    from ...config.settings import Settings
    from ...files.project import Project

_MENTIONS_A_GPU = re.compile(r"\.cuda\(|\.to\([^)]*(cuda|device)")
_NO_MOVE_SEEN = (
    "This model was not split, as no move of it to a GPU was seen. If it goes to one, give it "
    '`device_map="auto"` and run `devicefix apply`.'
)


def port_to_device_map(
    project: Project, settings: Settings, targets: Collection[str], limits: Limits
) -> tuple[Port, list[Problem]]:
    found, problems = _survey(project, settings, candidates_rule(limits))
    found = [each for each in found if each.path in targets or each.rule == OBSTACLE]
    port = Port([], [_item(each, each.message) for each in found if each.rule == REMARK], [])
    # To learn which of the loaded models go to a GPU, give all a `device_map` on trial.
    loaded = [finding for finding in found if finding.rule == LOADED]
    uses = uses_of_models(Plan(preview(project, loaded)), project, settings)
    obstacles = {key: f for f in [*uses, *found] if f.rule == OBSTACLE for key in f.provides}
    uses_a_gpu = any(_MENTIONS_A_GPU.search(project.text(each.path)) for each in loaded)
    for finding in (each for each in found if each.path in targets and each.rule != OBSTACLE):
        own = [use for use in uses if use.provides == finding.provides]
        moves = list({(m.path, m.message): m for m in own if m.rule == MOVED}.values())
        if obstacle := next((obstacles[key] for key in finding.provides if key in obstacles), None):
            reason = f"The model was not split: it {obstacle.message}"
            port.refusals.append(_item(obstacle, reason))
        elif finding.rule == SPLIT:
            port.findings.append(finding)
        elif finding.rule == LOADED:
            try:
                split = split_loaded(project, finding, moves, limits)
            except CannotSplitError as error:
                port.refusals.append(_item(error.move, str(error)))
                continue
            if split and split not in port.findings:
                port.findings.append(split)
            elif not split and uses_a_gpu and not any(use.rule == TO_CPU for use in own):
                port.checklist.append(_item(finding, _NO_MOVE_SEEN))
    return port, [problem for problem in problems if problem.path in targets]


def checklist_for(project: Project, split: Finding) -> list[Item]:
    items = [_item(split, split.message)] if split.message else []
    if any(word in project.text(split.path) for word in (".backward(", "Trainer(")):
        text = "A split model trains on one GPU at a time, and offloaded weights do not train."
        items.append(_item(split, text))
    return items


def uses_of_models(plan: Plan, project: Project, settings: Settings) -> list[Finding]:
    """The moves and wrappers of dispatched models after the plan, placed in the files as read."""
    if not plan.changes:
        return []
    found, _ = _survey(project.with_overlay(plan.changes), settings, USES_RULE)
    history = History.of(plan.changes)
    return [history.move(finding, "backward") for finding in found]


def _survey(
    project: Project, settings: Settings, rule: Rule
) -> tuple[list[Finding], list[Problem]]:
    """Also the findings outside the targets, since they bear on the models inside."""
    found = scan(project, for_own_rules(settings), project.paths, rules=[rule])
    return [*found.findings, *(entry.finding for entry in found.withheld)], found.problems


def _item(finding: Finding, text: str) -> Item:
    return Item(finding.path, finding.span.line, text)
