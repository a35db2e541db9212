"""Chooses the settings that keep training as it was."""

from __future__ import annotations

import ast

from ...syntax import last_name
from ..execution.record import Trace
from ..execution.things import Definition, Kind, Thing, only, subjects, union
from .draft import Draft
from .updates import Backward, step_calls
from .wrapping import Training, in_step, layers_of

_LAYERS = ("Linear", "Conv", "Embedding", "Norm", "LSTM", "GRU", "RNN", "Attention", "Parameter")
_BRANCHES = (ast.If, ast.IfExp, ast.Break, ast.Continue, ast.Match)


def keep_grad_scaler(draft: Draft, wrapped: bool) -> None:
    for name, _, visit in draft.trace.calls():
        if name.endswith("GradScaler") and wrapped and draft.target == "accelerate":
            draft.options["mixed_precision"] = '"no"'
            draft.note(
                visit,
                "The `GradScaler` stays in charge, so Accelerate's mixed precision is off. To use "
                'that instead, remove the scaler and `autocast`, and set `mixed_precision="fp16"`.',
            )


def keep_schedules(
    draft: Draft, backwards: list[Backward], schedulers: set[Thing], loaders: set[Thing]
) -> None:
    """By default a scheduler that Accelerate prepared takes one step for each process.

    That is right only for a schedule whose length counts the batches of the whole dataset.
    """
    trace = draft.trace
    for call, stepped, visit in step_calls(trace):
        for scheduler in trace.value(stepped, visit.frame):
            if scheduler.plain not in schedulers:
                continue
            lengths = {t.plain for t in subjects(trace.arguments(scheduler), Kind.LENGTH)}
            counts_steps = in_step(backwards, visit) and not call.args
            follows_loader = bool(lengths & loaders)
            is_prepared = scheduler.prepared and draft.target == "accelerate"
            if counts_steps and lengths and not follows_loader and is_prepared:
                continue
            if is_prepared:
                draft.options["step_scheduler_with_optimizer"] = "False"
            if counts_steps and not follows_loader:
                draft.note(
                    visit,
                    "This schedule counts steps, and an epoch on N processes has 1/N as many. "
                    "Derive its length from `len()` of the loader, or divide it by N.",
                )


def may_leave_layers_idle(trace: Trace, trainings: list[Training]) -> bool:
    """Whether some weights may get no gradient in a step. The wrapper must be told of that."""
    models = {model for training in trainings for model in training.models}
    if any(not model.of and not model.name.startswith("torch.nn.") for model in models):
        return True  # a library's model, whose layers cannot be seen
    for part in {part for model in models for part in layers_of(trace, model)}:
        types = trace.library_types(part)
        is_foreign = not part.of and not part.name.startswith("torch.") and _is_called(trace, part)
        if is_foreign or (part.of and any(not name.startswith("torch.nn.") for name in types)):
            return True
        classes = [cls.node for cls in trace.lineage(part.of) if isinstance(cls.node, ast.ClassDef)]
        methods = [m for cls in classes for m in cls.body if isinstance(m, Definition)]
        used = _mentioned_from_forward(methods)
        nodes = [node for method in methods if method.name in used for node in ast.walk(method)]
        if any(map(_may_skip_a_layer, nodes)):
            return True
        for name, value in trace.memory.slots(part).items() if nodes else ():
            if _has_weights(value) and name not in used and not _is_held(trace, part, name):
                return True
    return False


def _is_called(trace: Trace, thing: Thing) -> bool:
    return any(thing in trace.value(call.func, v.frame) for call, v in trace.each(ast.Call))


def _may_skip_a_layer(node: ast.AST) -> bool:
    """A branch, a result that the loss may use in part, or one that is cut off from it."""
    has_parts = isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple | ast.Dict)
    picks = isinstance(node, ast.Subscript) and ast.unparse(node.value).startswith("self.")
    cuts = last_name(node) in ("detach", "no_grad", "data", "getattr")
    return has_parts or picks or cuts or isinstance(node, _BRANCHES)


def _has_weights(value: frozenset[Thing]) -> bool:
    return any(
        thing.of or any(word in thing.name for word in (*_LAYERS, "Sequential", "Module"))
        for thing in only(value, Kind.OBJECT)
    )


def _is_held(trace: Trace, module: Thing, name: str) -> bool:
    """Whether a layer is also part of another attribute, such as a `Sequential`."""
    slots = trace.memory.slots(module)
    others = trace.memory.contents(union(value for key, value in slots.items() if key != name))
    return any(layers_of(trace, other) & slots[name] for other in only(others, Kind.OBJECT))


def _mentioned_from_forward(methods: list[Definition]) -> set[str]:
    found, pending = {"forward"}, ["forward"]
    while pending:
        current = pending.pop()
        nodes = (node for method in methods if method.name == current for node in ast.walk(method))
        fresh = set(map(last_name, nodes)) - found
        found |= fresh
        pending += fresh
    return found
