"""Chooses the arguments of `Accelerator` that keep training as it was."""

from __future__ import annotations

import ast

from ...syntax import last_name
from ..execution.record import Trace
from ..execution.things import Definition, Kind, Thing, only, subjects, union
from .draft import Draft
from .training import Training, layers_of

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
    if _has_idle_layers(draft, training):
        handler = "DistributedDataParallelKwargs"
        draft.options["kwargs_handlers"] = f"[{handler}(find_unused_parameters=True)]"
        draft.option_imports.append(handler)


def _keep_schedule(draft: Draft, training: Training) -> None:
    """By default a prepared scheduler takes one step for each process.

    That is right only for a schedule whose length counts the batches of the whole dataset.
    """
    trace = draft.trace
    for call, visit in trace.each(ast.Call):
        if not isinstance(call.func, ast.Attribute) or call.func.attr != "step":
            continue
        for scheduler in trace.value(call.func.value, visit.frame):
            if scheduler.plain not in training.schedulers:
                continue
            lengths = {t.plain for t in subjects(trace.arguments(scheduler), Kind.LENGTH)}
            counts_steps = training.has_in_step(visit) and not call.args
            follows_loader = bool(lengths & training.loaders)
            if counts_steps and lengths and not follows_loader and scheduler.prepared:
                continue
            draft.options["step_scheduler_with_optimizer"] = "False"
            if counts_steps and not follows_loader:
                draft.note(
                    visit,
                    "This schedule counts steps, and an epoch on N processes has 1/N as many. "
                    "Derive its length from `len()` of the loader, or divide it by N.",
                )


def _has_idle_layers(draft: Draft, training: Training) -> bool:
    """Whether a layer with weights is never used in a step. The wrapper must be told of those."""
    trace = draft.trace
    used_in_step = {
        node.attr for node, visit in trace.each(ast.Attribute) if training.has_in_step(visit)
    }
    for part in {part for model in training.models for part in layers_of(trace, model)}:
        classes = [cls.node for cls in trace.lineage(part.of) if isinstance(cls.node, ast.ClassDef)]
        methods = [m for cls in classes for m in cls.body if isinstance(m, Definition)]
        used = _mentioned_from_forward(methods) | used_in_step
        if not any(method.name == "forward" for method in methods) or "getattr" in used:
            continue
        for name, value in trace.memory.slots(part).items():
            made = (thing.name for thing in only(value, Kind.OBJECT))
            weighted = any(n.startswith("torch.nn.") and any(k in n for k in _LAYERS) for n in made)
            if weighted and name not in used and not _is_held_elsewhere(trace, part, name):
                return True
    return False


def _is_held_elsewhere(trace: Trace, module: Thing, name: str) -> bool:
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
