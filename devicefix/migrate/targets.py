"""The two ports, each from the files as they are to a plan and a checklist."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from ..engine.plan.planner import Plan
from ..model.findings import Finding
from .device_map import project as device_map
from .device_map import survey
from .device_map.limits import Limits
from .plan import followed_by_rules, plan_port, with_first_step
from .port import Item
from .training import project as accelerate

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..files.project import Project

_REQUIREMENT = "`accelerate` is now a requirement; add it to the project's dependencies."
_ACCELERATE_MESSAGE = (
    accelerate.SUMMARY,
    "Each process trains a copy of the model on its share of the batches. Start the script with "
    "`accelerate launch`; `python` still runs it on one device. Made by devicefix.",
)
_DEVICE_MAP_MESSAGE = (
    survey.SUMMARY,
    "accelerate now places the layers, so the model is no longer moved as a whole, and its inputs "
    "go where its first layer is. Made by devicefix.",
)
# Without these a model that was given a `device_map` would not run.
_COMPLETE_A_SPLIT = ("dispatched-move", "placement-conflict")


class Migration(NamedTuple):
    """Items are placed in the files as they were read."""

    plan: Plan
    checklist: list[Item]
    refusals: list[Item]


def migrate(
    project: Project,
    settings: Settings,
    targets: Collection[str],
    target: str,
    limits: Limits,
    series: bool,
) -> Migration:
    if target == "accelerate":
        plan, checklist, refusals = _to_accelerate(project, settings, targets, series)
    else:
        plan, checklist, refusals = _to_device_map(project, settings, targets, limits, series)
    return Migration(plan, sorted(set(checklist)), sorted(set(refusals)))


def _to_accelerate(
    project: Project, settings: Settings, targets: Collection[str], series: bool
) -> Migration:
    scripts, refusals, problems = accelerate.port_to_accelerate(project, targets)
    ported, held = plan_port(project, settings, targets, [script.finding for script in scripts])
    done = {finding.path for finding in ported.fixed}
    checklist = [item for s in scripts if s.finding.path in done for item in s.checklist]
    for finding in ported.fixed:
        launch = f"Start it with `accelerate launch {finding.path}`. {_REQUIREMENT}"
        checklist.append(Item(finding.path, finding.span.line, launch))
    changed = [change.path for change in ported.changes]
    plan = followed_by_rules(ported, project, settings, changed, series)
    if series and ported.changes:
        plan = with_first_step(plan, ported, accelerate.RULE_NAME, _ACCELERATE_MESSAGE)
    plan = plan._replace(problems=tuple(sorted({*plan.problems, *problems})))
    return Migration(plan, checklist, refusals + held)


def _to_device_map(
    project: Project, settings: Settings, targets: Collection[str], limits: Limits, series: bool
) -> Migration:
    (findings, checklist, refusals), problems = device_map.port_to_device_map(
        project, settings, targets, limits
    )
    while True:
        ported, held = plan_port(project, settings, targets, findings)
        plan = followed_by_rules(ported, project, settings, targets, series)
        uses = device_map.uses_of_models(plan, project, settings)
        stuck = {key: use for use in uses if use.rule == survey.MOVED for key in use.provides}
        failed = {each: stuck[key] for each in findings for key in each.provides if key in stuck}
        if not failed:
            break
        refusals += [_still_moved(plan, move) for move in failed.values()]
        findings = [finding for finding in findings if finding not in failed]
    for finding in ported.fixed:
        checklist += device_map.checklist_for(project, finding)
    checklist += [Item(first.path, first.span.line, _REQUIREMENT) for first in ported.fixed[:1]]
    if series and ported.changes:
        plan = with_first_step(plan, ported, survey.SPLIT, _DEVICE_MAP_MESSAGE, _COMPLETE_A_SPLIT)
    plan = plan._replace(problems=tuple(sorted({*plan.problems, *problems})))
    return Migration(plan, checklist, refusals + held)


def _still_moved(plan: Plan, move: Finding) -> Item:
    place = (move.path, move.span.line)
    reasons = (why for held, why in plan.held if (held.path, held.span.line) == place)
    why = next(reasons, "it is ignored, outside the named paths, or under a condition of yours")
    text = f"The model was not split: this move would undo that, and must stay because {why}."
    return Item(*place, text)
