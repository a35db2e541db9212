"""Chooses the arguments of `Accelerator` that keep training as it was."""

from __future__ import annotations

import ast

from ..syntax import last_name
from ..trace.things import Definition, Kind, Thing, only, subjects
from .draft import Draft
from .training import Training, in_source_order, layers_of

_LAYERS = ("Linear", "Conv", "Embedding", "Norm", "LSTM", "GRU", "RNN", "Attention", "Parameter")


def choose_settings(draft: Draft, training: Training) -> None:
    _keep_schedule(draft, training)
    for name, _, visit in draft.trace.calls():
        if name.endswith("GradScaler"):
            draft.options["mixed_precision"] = '"no"'
            draft.note(
                visit,
                "The `GradScaler` stays in charge, so Accelerate's mixed precision is off. To use "
                'that instead, remove the scaler and `autocast`, and set `mixed_precision="fp16"`.',
            )
    for model in in_source_order(training.models):
        if _has_idle_layers(draft, model, training):
            handler = "DistributedDataParallelKwargs"
            draft.options["kwargs_handlers"] = f"[{handler}(find_unused_parameters=True)]"
            draft.option_imports.append(handler)


def _keep_schedule(draft: Draft, training: Training) -> None:
    """By default a prepared scheduler takes one step for each process, which would rush it."""
    trace = draft.trace
    for call, receiver, visit in trace.method_calls("step"):
        stepped = {t.plain for t in trace.value(receiver, visit.frame)} & training.schedulers
        if not stepped:
            continue
        draft.options["step_scheduler_with_optimizer"] = "False"
        lengths = {
            thing.plain
            for each in stepped
            for thing in subjects(trace.arguments(each), Kind.LENGTH)
        }
        if training.has_in_step(visit) and not call.args and not lengths & training.loaders:
            draft.note(
                visit,
                "This schedule counts steps, and an epoch on N processes has 1/N as many. Derive "
                "its length from `len()` of the loader, or divide it by N.",
            )
    if training.schedulers:
        draft.options["step_scheduler_with_optimizer"] = "False"


def _has_idle_layers(draft: Draft, model: Thing, training: Training) -> bool:
    """Whether a layer with weights is never used in a step. The wrapper must be told of those."""
    trace = draft.trace
    used_in_step = {
        node.attr for node, visit in trace.each(ast.Attribute) if training.has_in_step(visit)
    }
    for part in layers_of(trace, model):
        classes = [cls.node for cls in trace.lineage(part.of) if isinstance(cls.node, ast.ClassDef)]
        methods = [m for cls in classes for m in cls.body if isinstance(m, Definition)]
        used = _mentioned_from_forward(methods) | used_in_step
        if not any(method.name == "forward" for method in methods) or "getattr" in used:
            continue
        for name, value in trace.memory.slots(part).items():
            made = (thing.name for thing in only(value, Kind.OBJECT))
            weighted = any(n.startswith("torch.nn.") and any(k in n for k in _LAYERS) for n in made)
            others = [v for key, v in trace.memory.slots(part).items() if key != name]
            nested = {
                layer for v in others for t in only(v, Kind.OBJECT) for layer in layers_of(trace, t)
            }
            if weighted and name not in used and nested.isdisjoint(value):
                return True
    return False


def _mentioned_from_forward(methods: list[Definition]) -> set[str]:
    found, pending = {"forward"}, ["forward"]
    while pending:
        current = pending.pop()
        nodes = (node for method in methods if method.name == current for node in ast.walk(method))
        fresh = set(map(last_name, nodes)) - found
        found |= fresh
        pending += fresh
    return found
