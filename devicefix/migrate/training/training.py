"""Finds what a script trains: its models, optimizers, schedulers and loaders."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...syntax import keyword, last_name
from ..execution.record import Trace, Visit
from ..execution.things import NOTHING, Kind, Thing, Value, only, subjects
from .draft import RefusalError


class Backward(NamedTuple):
    call: ast.Call
    loss: ast.expr
    visit: Visit

    def marks(self, trace: Trace) -> Value:
        return trace.memory.marks(trace.value(self.loss, self.visit.frame))


class Training(NamedTuple):
    """Backward passes that share a model, and all that takes part in them."""

    backwards: list[Backward]
    models: set[Thing]
    optimizers: set[Thing]
    schedulers: set[Thing]
    loaders: set[Thing]

    @property
    def start(self) -> Visit:
        return self.backwards[0].visit

    def has_in_step(self, visit: Visit) -> bool:
        """Whether something runs in the innermost loop of a backward pass."""
        return any(loop in visit.within for b in self.backwards for loop in b.visit.loops[-1:])


def find_backwards(trace: Trace) -> list[Backward]:
    found = []
    for call, receiver, visit in trace.method_calls("backward"):
        takes_loss = last_name(receiver).endswith(("accelerator", "autograd", "fabric"))
        if not visit.uncalled:
            found.append(
                Backward(call, call.args[0] if takes_loss and call.args else receiver, visit)
            )
    return found


def find_trainings(trace: Trace, backwards: list[Backward]) -> list[Training]:
    live = {backward.call for backward in backwards if not backward.visit.dead}
    backwards = [b for b in backwards if not b.visit.dead or b.call not in live]
    steps = _steps(trace)
    stepped = {thing for things, _ in steps for thing in things}
    schedulers = {t for t in stepped if _objects(trace.arguments(t)) & stepped}
    optimizers = {t for t in stepped - schedulers if _owners(trace, t, backwards)}
    if not optimizers:
        raise RefusalError(
            backwards[0].visit,
            "no optimizer over a model's parameters was found for this backward pass. "
            "Update the weights with a `torch.optim` optimizer.",
        )
    trainings: list[Training] = []
    for backward in backwards:
        training = _training_of(trace, backward, optimizers, backwards)
        for other in [other for other in trainings if other.models & training.models]:
            trainings.remove(other)
            training = _joined(other, training)
        trainings.append(training)
    _check_all_are_called(trace, trainings, optimizers, backwards)
    for training in trainings:
        training.schedulers.update(
            each for each in schedulers if _objects(trace.arguments(each)) & training.optimizers
        )
        _check_one_objective(training, steps)
        if not training.loaders or not training.start.loops:
            raise RefusalError(
                training.start,
                "this loss is not computed from the batches of a `DataLoader` that the project "
                "is seen to make, so every process might train on the same data. Load the batches "
                "with one that is made by a plain call.",
            )
    return trainings


def _training_of(
    trace: Trace, backward: Backward, optimizers: set[Thing], backwards: list[Backward]
) -> Training:
    marks = backward.marks(trace)
    called = {thing.plain for thing in subjects(marks, Kind.OUTPUT)}
    loaders = {thing.plain for thing in subjects(marks, Kind.BATCH)}
    training = Training([backward], set(), set(), set(), loaders)
    for optimizer in optimizers:
        for owner in _owners(trace, optimizer, backwards):
            holders = {owner} & called or {m for m in called if owner in layers_of(trace, m)}
            training.models.update(holders)
            training.optimizers.update([optimizer] if holders else [])
    inner = {layer for model in training.models for layer in layers_of(trace, model) - {model}}
    training.models.difference_update(inner)
    if not training.models:
        raise RefusalError(
            backward.visit,
            "this loss does not come from a call of the model itself, as in `model(batch)`. "
            "Processes share gradients only through that call, so move the work into `forward`.",
        )
    return training


def _joined(first: Training, second: Training) -> Training:
    return Training(
        sorted(first.backwards + second.backwards, key=lambda backward: backward.visit.time),
        first.models | second.models,
        first.optimizers | second.optimizers,
        set(),
        first.loaders | second.loaders,
    )


def _steps(trace: Trace) -> list[tuple[frozenset[Thing], Visit]]:
    """Each `.step()`, with what it may be called on. A `GradScaler` steps its argument."""
    found = []
    for call, visit in trace.each(ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "step":
            things = _objects(trace.value(call.func.value, visit.frame))
            if call.args and any("Scaler" in thing.name for thing in things):
                things = _objects(trace.value(call.args[0], visit.frame))
            found.append((frozenset(things), visit))
    return found


def _objects(value: Value) -> set[Thing]:
    return {thing.plain for thing in only(value, Kind.OBJECT)}


def _owners(trace: Trace, optimizer: Thing, backwards: list[Backward]) -> set[Thing]:
    """The objects whose parameters an optimizer is given, or that it is given whole."""
    given = trace.arguments(optimizer)
    outputs = NOTHING.union(*(backward.marks(trace) for backward in backwards))
    called = {thing.plain for thing in subjects(outputs, Kind.OUTPUT)}
    return subjects(given, Kind.PARAMETERS) | (_objects(given) & called)


def layers_of(trace: Trace, model: Thing) -> set[Thing]:
    """A model with the objects that it was built from or given as attributes."""
    found, pending = {model}, [model]
    while pending:
        current = pending.pop()
        held = trace.memory.contents(NOTHING.union(*trace.memory.slots(current).values()))
        if current.last_name != "deepcopy":
            held |= trace.arguments(current)
        fresh = _objects(held) - found
        found |= fresh
        pending += fresh
    return found


def _check_all_are_called(
    trace: Trace, trainings: list[Training], optimizers: set[Thing], backwards: list[Backward]
) -> None:
    covered = {layer for t in trainings for model in t.models for layer in layers_of(trace, model)}
    for optimizer in in_source_order(optimizers):
        trained = _owners(trace, optimizer, backwards) | set(_loose_tensors(trace, optimizer))
        for stray in in_source_order(trained - covered):
            raise RefusalError(
                trace.origin(stray),
                "an optimizer trains this, but it is not part of a model that the loop calls, so "
                "each process would learn other values. Make it an attribute of the model.",
            )


def _loose_tensors(trace: Trace, optimizer: Thing) -> Iterator[Thing]:
    for thing in _objects(trace.arguments(optimizer)):
        assert isinstance(thing.node, ast.Call)
        is_tensor = thing.name.startswith("torch.") and thing.last_name.islower()
        if thing.last_name == "Parameter" or keyword(thing.node, "requires_grad") or is_tensor:
            yield thing


def _check_one_objective(training: Training, steps: list[tuple[frozenset[Thing], Visit]]) -> None:
    turns = {things & training.optimizers: visit for things, visit in steps}
    turns.pop(frozenset(), None)
    if len(turns) > 1 and len(training.backwards) > 1 and len(training.models) > 1:
        raise RefusalError(
            list(turns.values())[1],
            "several optimizers take turns on models that feed each other, as in a GAN. Each turn "
            "must keep the other model's gradients from being shared, so port this by hand.",
        )


def in_source_order(things: set[Thing]) -> list[Thing]:
    def position(thing: Thing) -> list[tuple[str, int, int]]:
        assert thing.frame
        places = [(frame.path, frame.call) for frame in thing.frame.chain()]
        return [
            (path, getattr(node, "lineno", 0), getattr(node, "col_offset", 0))
            for path, node in [*places, (thing.frame.path, thing.node)]
        ]

    return sorted(things, key=position)
