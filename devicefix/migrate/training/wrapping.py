"""Tells whether `DistributedDataParallel` would see all of a script's gradients.

The wrapper is the usual and the fastest way, but it counts on one forward pass through itself for
each backward pass, and on a fixed set of parameters. Any doubt raises `NotWrappableError`.
"""

from __future__ import annotations

import ast
from typing import NamedTuple

from ...syntax import keyword, last_name
from ..execution.program import Program
from ..execution.record import Trace, Visit
from ..execution.things import NOTHING, Kind, Thing, only, subjects
from .draft import NotWrappableError
from .updates import Backward, Update, objects, step_calls

# These run a backward pass of their own, or need an input that a wrapper would move.
_UNSAFE_CALLS = frozenset(
    {"grad", "checkpoint_sequential", "gradient_checkpointing_enable", "pack_padded_sequence"}
    | {"prepare_model_for_kbit_training", "data_parallel", "add_param_group", "add_module"}
    | {"register_forward_hook", "script", "trace", "quantize_dynamic", "prepare_qat"}
)
_HARMLESS_IN_A_STEP = frozenset({"train", "eval", "zero_grad", "forward", "config", "parameters"})


class Training(NamedTuple):
    """A backward pass, with all that takes part in it."""

    backwards: list[Backward]  # several only as the arms of one branch
    models: set[Thing]
    optimizers: set[Thing]
    schedulers: set[Thing]

    @property
    def start(self) -> Visit:
        return self.backwards[0].visit


def in_step(backwards: list[Backward], visit: Visit) -> bool:
    """Whether something runs in the innermost loop of a backward pass."""
    return any(loop in visit.within for b in backwards for loop in b.visit.loops[-1:])


def find_trainings(
    program: Program, trace: Trace, backwards: list[Backward], updates: list[Update]
) -> list[Training]:
    _require(all(update.optimizers for update in updates))
    _require(not any(_is_unsafe(name, call) for name, call, _ in trace.calls()))
    optimizers = {optimizer for update in updates for optimizer in update.optimizers}
    by_loop: dict[object, list[Backward]] = {}
    for backward in backwards:
        by_loop.setdefault(tuple(backward.visit.loops), []).append(backward)
    trainings: list[Training] = []
    for passes in by_loop.values():
        _require(_are_alternatives(program, passes))
        training = _training_of(trace, passes, optimizers)
        _require(not any(other.models & training.models for other in trainings))
        _check_calls(trace, training)
        _check_fixed_parameters(trace, training)
        training.schedulers.update(schedulers_of(trace, training.optimizers))
        trainings.append(training)
    covered = {layer for t in trainings for model in t.models for layer in layers_of(trace, model)}
    for optimizer in optimizers:
        owners = owners_of(trace, optimizer)
        _require(bool(owners) and owners <= covered and not _has_loose_tensors(trace, optimizer))
    return trainings


def _require(condition: bool) -> None:
    if not condition:
        raise NotWrappableError


def _is_unsafe(name: str, call: ast.Call) -> bool:
    return (
        last_name(call) in _UNSAFE_CALLS
        or name.startswith(("torch.utils.checkpoint", "torch.nn.Lazy", "torch.autograd.backward"))
        or keyword(call, "create_graph", "retain_graph") is not None
    )


def _are_alternatives(program: Program, passes: list[Backward]) -> bool:
    if len(passes) != 2:
        return len(passes) == 1
    first, second = (backward.visit.statement for backward in passes)
    branch = program.parent(first)
    return isinstance(branch, ast.If) and first in branch.body and second in branch.orelse


def schedulers_of(trace: Trace, optimizers: set[Thing]) -> set[Thing]:
    stepped = {t for _, node, v in step_calls(trace) for t in objects(trace.value(node, v.frame))}
    return {each for each in stepped - optimizers if objects(trace.arguments(each)) & optimizers}


def _training_of(trace: Trace, passes: list[Backward], optimizers: set[Thing]) -> Training:
    marks = NOTHING.union(*(backward.marks(trace) for backward in passes))
    called = {mark.of.plain for mark in only(marks, Kind.OUTPUT) if mark.of and mark.node}
    training = Training(passes, set(), set(), set())
    for optimizer in optimizers:
        for owner in owners_of(trace, optimizer):
            holders = {owner} & called or {m for m in called if owner in layers_of(trace, m)}
            training.models.update(holders)
            training.optimizers.update([optimizer] if holders else [])
    inner = {layer for model in training.models for layer in layers_of(trace, model) - {model}}
    _require(bool(training.models) and not inner & called)
    _require(not any(only(marks, Kind.PARAMETERS)))
    return training


def _check_calls(trace: Trace, training: Training) -> None:
    """Each model is called once for each backward pass, and the loss uses it in no other way."""
    start = training.start
    outputs = [mark for b in training.backwards for mark in only(b.marks(trace), Kind.OUTPUT)]
    for model in training.models:
        calls = {(m.node, m.frame) for m in outputs if m.of and m.of.plain == model}
        _require(len(calls) == 1)
        ((node, frame),) = calls
        _require(bool(node and frame and trace.visits[node, frame].loops == start.loops))
    for attribute, visit in trace.each(ast.Attribute):
        if start.loops[-1] in visit.within and visit.time < start.time:
            is_of_model = objects(trace.value(attribute.value, visit.frame)) & training.models
            _require(not is_of_model or attribute.attr in _HARMLESS_IN_A_STEP)


def owners_of(trace: Trace, optimizer: Thing) -> set[Thing]:
    """The objects whose parameters an optimizer is given."""
    return subjects(trace.arguments(optimizer), Kind.PARAMETERS)


def is_module(trace: Trace, thing: Thing) -> bool:
    types = trace.library_types(thing)
    return any(
        name.startswith("torch.nn.") and not name.rpartition(".")[2].islower() for name in types
    ) or (thing.last_name == "from_pretrained" or ".models." in thing.name)


def layers_of(trace: Trace, model: Thing) -> set[Thing]:
    """A model with the objects that it was built from or given as attributes."""
    found, pending = {model}, [model]
    while pending:
        current = pending.pop()
        held = trace.memory.contents(NOTHING.union(*trace.memory.slots(current).values()))
        if current.last_name != "deepcopy":
            held |= trace.arguments(current)
        fresh = objects(held) - found
        found |= fresh
        pending += fresh
    return found


def _has_loose_tensors(trace: Trace, optimizer: Thing) -> bool:
    return any(
        thing.last_name in ("Parameter", "Variable")
        or (thing.name.startswith("torch.") and thing.last_name.islower())
        for thing in objects(trace.arguments(optimizer))
    )


def _check_fixed_parameters(trace: Trace, training: Training) -> None:
    """The wrapper shares the gradients of the parameters that it saw when it was made."""
    made = min(trace.origin(optimizer).time for optimizer in training.optimizers)
    for attribute, visit in trace.each(ast.Attribute):
        is_set_up = visit.time < made or visit.time > training.start.time
        if is_set_up and not (visit.uncalled or {*visit.loops} & {*training.start.loops}):
            continue
        owner = trace.value(attribute.value, visit.frame)
        is_stored = isinstance(attribute.ctx, ast.Store)
        toggles = attribute.attr == ("requires_grad" if is_stored else "requires_grad_")
        _require(not toggles or any(only(owner, Kind.BATCH)))
        is_of_model = (objects(owner) | subjects(owner, Kind.PART)) & training.models
        _require(not (is_stored and is_of_model and not visit.uncalled))
        _require(visit.uncalled or "freeze" not in attribute.attr)


def in_source_order(things: set[Thing]) -> list[Thing]:
    def position(thing: Thing) -> list[tuple[str, int, int]]:
        assert thing.frame
        places = [(frame.path, frame.call) for frame in thing.frame.chain()]
        return [
            (path, getattr(node, "lineno", 0), getattr(node, "col_offset", 0))
            for path, node in [*places, (thing.frame.path, thing.node)]
        ]

    return sorted(things, key=position)
