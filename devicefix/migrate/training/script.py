"""Ports one training script, whole or not at all."""

from __future__ import annotations

import ast
from typing import NamedTuple

from ...model.edits import Edit
from ..execution.program import Program
from ..execution.record import Assumptions, Open, Point, Trace, Visit
from ..execution.things import Kind, Thing, subjects
from ..execution.tracer import follow
from ..port import Item
from . import (
    batches,
    checklist,
    gathering,
    obstacles,
    seeds,
    settings,
    sharding,
    totals,
    wrapped,
    wrapping,
)
from .accelerator_device import use_accelerator_device
from .agreement import agree
from .averaging import average_gradients
from .devices import pin_devices
from .draft import Draft, NotWrappableError, RefusalError, Target
from .files import check_main_only, guard_files
from .preparing import Preparation
from .spelling import finish
from .updates import find_backwards, find_updates, live


class PortedScript(NamedTuple):
    edits: list[Edit]
    checklist: list[Item]
    start: Visit  # the statement before which the processes join


def port_script(program: Program, trace: Trace, target: Target) -> PortedScript:
    """Raises `RefusalError` if any part of the script cannot be ported with confidence."""
    obstacles.check_libraries(trace)
    port = _ScriptPort(program, trace, target)
    try:
        return port.write(wrap=True)
    except NotWrappableError:
        return port.write(wrap=False)


class _ScriptPort:
    def __init__(self, program: Program, trace: Trace, target: Target) -> None:
        self._program, self._target = program, target
        backwards = live(find_backwards(trace))
        self._updates = find_updates(trace, backwards)
        self._backwards = [backward for backward in backwards if backward.visit.loops]
        if not self._backwards:
            raise RefusalError(
                backwards[0].visit,
                "this step is not seen to run in a loop.",
                "call it from a `for` or `while` loop of the script.",
            )
        loops = [batches.training_loops(trace, b, self._updates) for b in self._backwards]
        self._outermost: list[Open] = list(dict.fromkeys(each[0] for each in loops))
        self._watched = {loop.statement for each in loops for loop in each}
        self._trace = follow(program, trace.entry.path, self._assumptions())
        self._optimizers = {thing for update in self._updates for thing in update.optimizers}

    def _assumptions(self) -> Assumptions:
        return Assumptions(watched_loops=set(self._watched))

    def write(self, wrap: bool) -> PortedScript:
        program, original, backwards = self._program, self._trace, self._backwards
        sources = batches.find_sources(original, backwards, self._updates)
        trainings = []
        if wrap:
            trainings = wrapping.find_trainings(program, original, backwards, self._updates)
            wrapped.check_data_parallel(program, original)
        models = {model for training in trainings for model in training.models} or self._models()

        preparation = Preparation(program, original, self._assumptions(), set(sources.loaders))
        points = [preparation.wrap(training) for training in trainings]
        self._shard(preparation, sources, points)
        gathers = self._share_evaluation(preparation, points, models, set(sources.loaders))
        gathered_loops = {gather.loop for each in gathers.values() for gather in each}
        sums, partial = totals.plan_totals(program, preparation.trace, gathered_loops, backwards)
        preparation.assume_combined(totals.names_by_loop(sums))

        draft = Draft(program, preparation.trace, self._target)
        begins = self._trace.visits[self._outermost[0]].time
        preparation.write(draft, settings.may_leave_layers_idle(original, trainings))
        sharding.write_loops(draft, original, sources, backwards)
        sharding.write_draws(draft, sources)
        self._place(draft, models)
        if wrap:
            wrapped.use_wrappers(draft, backwards)
        else:
            wrapped.pin_data_parallel(draft)
            average_gradients(draft, backwards, self._updates)
        for gather in (gather for each in gathers.values() for gather in each):
            gathering.write_gather(draft, gather)
        for total in sums:
            totals.write_total(draft, total)
        guard_files(draft, begins)
        if wrap:
            wrapped.unwrap_models(draft, models)
        draft.shares_random_state = bool(sources.loops or sources.draws)
        seeds.share_seed(draft, before=backwards[0].visit.time, builds_models=not wrap)
        seeds.split_seed(draft, sources, self._outermost)
        seeds.order_sets(draft, before=backwards[0].visit.time)
        schedulers = wrapping.schedulers_of(original, self._optimizers)
        agree(draft, self._updates, schedulers, set(gathers) | self._other_callables(models))
        check_main_only(draft)
        settings.keep_schedules(draft, backwards, schedulers, set(sources.loaders))
        settings.keep_grad_scaler(draft, wrap)
        checklist.note_training(draft, backwards, self._updates, sources, models)
        checklist.note_side_effects(draft, begins, partial)
        edits, start = finish(draft, backwards[0].visit)
        return PortedScript(edits, draft.checklist, start)

    def _models(self) -> set[Thing]:
        """What the optimizers train, or else what the losses come from."""
        trace = self._trace
        owners = {o for each in self._optimizers for o in wrapping.owners_of(trace, each)}
        outputs = (subjects(backward.marks(trace), Kind.OUTPUT) for backward in self._backwards)
        return owners or {thing.plain for each in outputs for thing in each}

    def _other_callables(self, models: set[Thing]) -> set[Thing]:
        """Tokenizers, transforms and losses: these give every process the same for the same."""
        trace = self._trace
        called = {t.plain for value in trace.values.values() for t in subjects(value, Kind.OUTPUT)}
        layers = {layer for model in models for layer in wrapping.layers_of(trace, model)}
        return {
            thing
            for thing in called - layers
            if not thing.of and models.isdisjoint(wrapping.layers_of(trace, thing))
        }

    def _shard(self, preparation: Preparation, sources: batches.Sources, at: list[Point]) -> None:
        for loader in wrapping.in_source_order(set(sources.loaders)):
            is_plain = batches.can_be_sharded_once(self._trace, loader, self._backwards)
            if not (is_plain and preparation.shard(loader, at, sources.loaders[loader])):
                batches.shard_where_drawn(self._trace, sources, loader)
        preparation.assume_sharded([batches.iterable_of(self._trace, o) for o in sources.loops])

    def _share_evaluation(
        self, preparation: Preparation, at: list[Point], models: set[Thing], loaders: set[Thing]
    ) -> dict[Thing, list[gathering.Gather]]:
        if self._target != "accelerate" or not at:
            return {}
        training = loaders | {
            loader
            for backward in self._backwards
            for loop in backward.visit.loops
            for loader in batches.loaders_behind(self._trace, loop)
        }
        gathers = gathering.gatherable_loaders(self._program, preparation.trace, models, training)
        loops = {gather.loop for each in gathers.values() for gather in each}

        def is_sound(trace: Trace) -> bool:
            return all(gathering.gets_only_shards(trace, loop) for loop in loops)

        wanted = wrapping.in_source_order(set(gathers))
        return gathers if gathers and preparation.shard_all(wanted, at, is_sound) else {}

    def _place(self, draft: Draft, models: set[Thing]) -> None:
        rewritten: set[ast.AST] = set()
        if self._target == "accelerate":
            own_files = {f.path for b in self._backwards for f in b.visit.frame.chain()}
            rewritten = use_accelerator_device(draft, models, own_files)
        pin_devices(draft, rewritten)
