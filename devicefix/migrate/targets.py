"""The ports, each from the files as they are to a plan and a checklist."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from ..engine.plan.planner import Plan
from .device_map import project as device_map
from .device_map import survey
from .device_map.finishing import Finisher
from .device_map.limits import Limits
from .plan import followed_by_rules, plan_port, with_first_step
from .port import Item
from .training import project as training
from .training.draft import Target
from .training.notebooks import launched

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..files.project import Project

_REQUIREMENT = "`accelerate` is now a requirement; add it to the project's dependencies."
_LAUNCHERS = {"accelerate": "accelerate launch", "ddp": "torchrun --nproc-per-node gpu"}
_IN_A_NOTEBOOK = (
    "From the first use of a GPU on, the cells now run in one function, once in each process. "
    "Restart the kernel and run all. With several GPUs, only saved files outlive the launch."
)
_TRAINING_MESSAGE = (
    "Each process trains a copy of the model on its share of the batches. Start the script with "
    "`{}`; `python` still runs it on one device. Made by devicefix."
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
    if target != "device-map":
        way: Target = "ddp" if target == "ddp" else "accelerate"
        plan, checklist, refusals = _to_training(project, settings, targets, way, series)
    else:
        plan, checklist, refusals = _to_device_map(project, settings, targets, limits, series)
    return Migration(plan, sorted(set(checklist)), sorted(set(refusals)))


def _to_training(
    project: Project, settings: Settings, targets: Collection[str], target: Target, series: bool
) -> Migration:
    scripts, refusals, problems = training.port_training(project, targets, target)
    ported, held = plan_port(project, settings, targets, [script.finding for script in scripts])
    done = {finding.path for finding in ported.fixed}
    checklist = [item for s in scripts if s.finding.path in done for item in s.checklist]
    for finding in ported.fixed:
        launch = f"Start it with `{_LAUNCHERS[target]} {finding.path}`."
        launch = _IN_A_NOTEBOOK if finding.path.endswith(".ipynb") else launch
        launch += f" {_REQUIREMENT}" if target == "accelerate" else ""
        checklist.append(Item(finding.path, finding.span.line, launch))
    if notebooks := {path for path in done if path.endswith(".ipynb")}:
        changes = (launched(c) if c.path in notebooks else c for c in ported.changes)
        ported = ported._replace(changes=tuple(changes))
    reached = {path for s in scripts if s.finding.path in done for path in s.files}
    plan = followed_by_rules(ported, project, settings, sorted(reached & {*targets}), series)
    if series and ported.changes:
        message = training.SUMMARIES[target], _TRAINING_MESSAGE.format(_LAUNCHERS[target])
        plan = with_first_step(plan, ported, f"migrate-{target}", message)
    plan = plan._replace(problems=tuple(sorted({*plan.problems, *problems})))
    return Migration(plan, checklist, refusals + held)


def _to_device_map(
    project: Project, settings: Settings, targets: Collection[str], limits: Limits, series: bool
) -> Migration:
    (findings, checklist, refusals), problems = device_map.port_to_device_map(
        project, settings, targets, limits
    )
    ported, plan, held = Finisher(project, settings, targets, series).finish(findings)
    for finding in ported.fixed:
        checklist += device_map.checklist_for(project, finding)
    checklist += [Item(first.path, first.span.line, _REQUIREMENT) for first in ported.fixed[:1]]
    if series and ported.changes:
        plan = with_first_step(plan, ported, survey.SPLIT, _DEVICE_MAP_MESSAGE, _COMPLETE_A_SPLIT)
    plan = plan._replace(problems=tuple(sorted({*plan.problems, *problems})))
    return Migration(plan, checklist, refusals + held)
