"""Decides, model by model, what is split."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from ...engine.scan import scan
from ...model.findings import Finding, Problem
from ...model.rules import Rule
from ..plan import for_own_rules
from ..port import Item, Port
from .limits import Limits
from .survey import OBSTACLE, REMARK, SPLIT, STILL_MOVED_RULE, survey_rules

if TYPE_CHECKING:
    from ...config.settings import Settings
    from ...files.project import Project


def port_to_device_map(
    project: Project, settings: Settings, targets: Collection[str], limits: Limits
) -> tuple[Port, list[Problem]]:
    found, problems = _survey(project, settings, survey_rules(limits))
    obstacles = {key: each for each in found if each.rule == OBSTACLE for key in each.provides}
    port = Port([], [], [])
    for finding in found:
        obstacle = next((obstacles[key] for key in finding.provides if key in obstacles), None)
        if obstacle and (finding.path in targets or obstacle.path in targets):
            port.refusals.append(_item(obstacle, f"The model was not split: it {obstacle.message}"))
        elif finding.rule == SPLIT and finding.path in targets:
            port.findings.append(finding)
        elif finding.rule == REMARK and finding.path in targets:
            port.checklist.append(_item(finding, finding.message))
    return port, [problem for problem in problems if problem.path in targets]


def checklist_for(project: Project, split: Finding) -> list[Item]:
    items = []
    if split.message == "plain":
        text = "Check that the model's weights are all loaded before `dispatch_model` runs."
        items.append(_item(split, text))
    if any(word in project.text(split.path) for word in (".backward(", "Trainer(")):
        text = "A split model trains on one GPU at a time, and offloaded weights do not train."
        items.append(_item(split, text))
    return items


def still_moved(project: Project, settings: Settings) -> list[Finding]:
    """The moves of split models. Each one's evidence is the line that makes the model."""
    return _survey(project, settings, [STILL_MOVED_RULE])[0]


def _survey(
    project: Project, settings: Settings, rules: list[Rule]
) -> tuple[list[Finding], list[Problem]]:
    """Also the findings outside the targets, since they bear on the models inside."""
    found = scan(project, for_own_rules(settings), project.paths, rules=rules)
    return [*found.findings, *(entry.finding for entry in found.withheld)], found.problems


def _item(finding: Finding, text: str) -> Item:
    return Item(finding.path, finding.span.line, text)
