"""Ports one training script, whole or not at all."""

from __future__ import annotations

import ast
from typing import NamedTuple

from ...model.edits import Edit
from ..execution.program import Program
from ..execution.record import Point, Trace
from ..execution.things import Thing
from ..port import Item
from . import checklist, gathering, obstacles, totals, wrapped
from .agreement import agree
from .devices import rewrite_devices, stay_on_cpu
from .draft import Draft
from .files import guard_files
from .handle import finish
from .preparing import Preparation
from .seeds import share_seed
from .settings import choose_settings
from .training import Backward, find_trainings, in_source_order


class PortedScript(NamedTuple):
    edits: list[Edit]
    checklist: list[Item]


def port_script(program: Program, trace: Trace, backwards: list[Backward]) -> PortedScript:
    """Raises `RefusalError` if any part of the script cannot be ported with confidence."""
    obstacles.check_libraries(trace)
    trainings = find_trainings(trace, backwards)
    models = {model for training in trainings for model in training.models}
    loaders = {loader for training in trainings for loader in training.loaders}

    preparation = Preparation(program, trace, loaders)
    points = [preparation.prepare(training) for training in trainings]
    for training, point in zip(trainings, points, strict=True):
        obstacles.check_fixed_parameters(trace, training, point.time)
    prepared_at = min(point.time for point in points)
    gathers = _share_evaluation(program, preparation, points[0], models, loaders)
    gathered_loops = {gather.loop for each in gathers.values() for gather in each}
    sums, partial = _find_totals(program, preparation, gathered_loops)

    draft = Draft(program, preparation.trace)
    preparation.write(draft)
    if not rewrite_devices(draft, models):
        stay_on_cpu(draft, models)
    for backward in backwards:
        wrapped.rewrite_backward(draft, backward)
    wrapped.rewrite_clipping(draft)
    wrapped.remove_data_parallel(draft)
    wrapped.adapt_loader_uses(draft)
    for each in gathers.values():
        for gather in each:
            gathering.write_gather(draft, gather)
    for total in sums:
        totals.write_total(draft, total)
    guard_files(draft, prepared_at, models)
    wrapped.unwrap_models(draft, models)
    agree(draft, trainings, set(gathers))
    share_seed(draft, prepared_at, before=min(training.start.time for training in trainings))
    for training in trainings:
        choose_settings(draft, training)
        checklist.note_training(draft, training)
    checklist.note_side_effects(draft, prepared_at)
    for loop in partial:
        draft.note(
            draft.trace.by_node[loop][0],
            "What this loop collects covers only its own process's share of the data.",
        )
    return PortedScript(finish(draft), draft.checklist)


def _share_evaluation(
    program: Program,
    preparation: Preparation,
    point: Point,
    models: set[Thing],
    loaders: set[Thing],
) -> dict[Thing, list[gathering.Gather]]:
    gathers = gathering.gatherable_loaders(program, preparation.trace, models, loaders)
    loops = {gather.loop for each in gathers.values() for gather in each}

    def is_sound(trace: Trace) -> bool:
        return all(gathering.gets_only_shards(trace, loop) for loop in loops)

    return gathers if preparation.shard_all(in_source_order(set(gathers)), point, is_sound) else {}


def _find_totals(
    program: Program, preparation: Preparation, gathered: set[ast.For]
) -> tuple[list[totals.Total], list[ast.For]]:
    """The totals to combine, and the loops that collect something else."""
    trace = preparation.trace
    found: list[totals.Total] = []
    partial = []
    for loop, visits, always_sharded in totals.sharded_loops(trace):
        if loop in gathered:
            continue
        # Averaging leaves a total alone that is the same everywhere; adding would multiply it.
        own = totals.find_totals(program, trace, loop, visits[0].frame)
        own = own if always_sharded or not any(total.over_samples for total in own) else []
        found += own
        if totals.collected_by(trace, loop, visits[0].frame) - {total.name for total in own}:
            partial.append(loop)
    combined: dict[ast.AST, list[str]] = {}
    for total in found:
        combined.setdefault(total.loop, []).append(total.name)
    preparation.assume_combined(combined)
    return found, partial
