"""Says which target fits a project, and why."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from ..model.findings import Finding, Problem
from .device_map.limits import Limits
from .device_map.project import port_to_device_map
from .port import Item
from .training.project import port_training

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..files.project import Project

_TRAINS = (
    "`--to accelerate` fits: the project trains with a loop of its own, and every GPU can train a "
    "copy of the model on its share of the data. `--to ddp` does the same with no new dependency."
)
_TOO_BIG = " Choose `--to device-map` instead only if the model does not fit on one GPU."
_INFERS = (
    "`--to device-map` fits: the project keeps a whole model on one GPU, and has no training loop "
    "that can be ported. Its layers can be spread over several."
)
_NEITHER = "Neither target fits: no portable training loop, and no model on one GPU to split."


class Advice(NamedTuple):
    verdict: str
    reasons: list[tuple[str, list[Item]]]
    problems: list[Problem]


def advise(project: Project, settings: Settings, targets: Collection[str]) -> Advice:
    scripts, refused_scripts, unreadable = port_training(project, targets, "accelerate")
    port, problems = port_to_device_map(project, settings, targets, Limits())
    if scripts:
        verdict = _TRAINS + (_TOO_BIG if port.findings else "")
    else:
        verdict = _INFERS if port.findings else _NEITHER
    reasons = [
        ("Can train in parallel", [_item(s.finding, "a training loop") for s in scripts]),
        ("Can be split", [_item(finding, "a model on one GPU") for finding in port.findings]),
        ("Cannot be ported", sorted({*refused_scripts, *port.refusals})),
    ]
    return Advice(verdict, reasons, [*unreadable, *problems])


def _item(finding: Finding, text: str) -> Item:
    return Item(finding.path, finding.span.line, text)
