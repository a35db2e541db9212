"""Adapts the code that handles a model, an optimizer or a loader, now that they are wrapped."""

from __future__ import annotations

import ast

from ...syntax import last_name
from ..execution.library import DATA_PARALLEL
from ..execution.record import Visit
from ..execution.things import Kind, Thing, Value, only, union
from .draft import ACCELERATOR, Draft
from .training import Backward

_UNWRAP = f"{ACCELERATOR}.unwrap_model("
_ALSO_ON_THE_WRAPPER = frozenset(
    {"train", "eval", "training", "parameters", "buffers", "zero_grad", "forward", "to", "cuda"}
)
_KEEP_THE_WRAPPER = ("print", "dict", "functools.partial", "torch.compile", *DATA_PARALLEL)


def rewrite_backward(draft: Draft, backward: Backward) -> None:
    call, loss, visit = backward
    draft.collectives.append(visit)
    if loss in call.args:
        return
    arguments = [f"gradient={ast.unparse(given)}" for given in call.args[:1]]
    arguments += map(ast.unparse, call.keywords)
    suffix = "".join(f", {argument}" for argument in arguments) + ")"
    draft.add(visit, draft.editor(visit).rewrap(call, loss, f"{ACCELERATOR}.backward(", suffix))


def rewrite_clipping(draft: Draft) -> None:
    accepted = {"parameters", "max_norm", "norm_type", "clip_value"}
    for name, call, visit in draft.trace.calls():
        function = name.rpartition(".")[2].rstrip("_")
        if (
            name.startswith("torch.nn.utils.")
            and function in ("clip_grad_norm", "clip_grad_value")
            and len(call.args) <= 3
            and all(given.arg in accepted for given in call.keywords)
        ):
            edit = draft.editor(visit)
            draft.add(visit, edit.replace(call.func, f"{ACCELERATOR}.{function}_"))
            if isinstance(call.func, ast.Name):
                draft.add(visit, edit.drop_unused(call.func))


def remove_data_parallel(draft: Draft) -> None:
    for name, call, visit in draft.trace.calls():
        if name not in DATA_PARALLEL or not (call.args or call.keywords):
            continue
        model = call.args[0] if call.args else call.keywords[0].value
        match visit.statement:
            case ast.Assign(targets=[target], value=value) if value is call and (
                ast.unparse(target) == ast.unparse(model)
            ):
                draft.remove(visit, visit.statement)
            case _:
                draft.add(visit, draft.editor(visit).rewrap(call, model, "", ""))
        draft.note(
            visit,
            "`DataParallel` is gone. It divided one batch among the GPUs, where each process now "
            "takes a whole one, and old checkpoints have a `module.` prefix that new ones lack.",
        )


def unwrap_models(draft: Draft, models: set[Thing]) -> None:
    trace = draft.trace
    saves = ((call, visit) for name, call, visit in trace.calls() if name == "torch.save")
    saved = union(trace.value(a, visit.frame) for call, visit in saves for a in call.args[:1])
    saved_containers = {thing.node for thing in only(trace.memory.contents(saved), Kind.CONTAINER)}
    for node, visit in trace.each(ast.expr):
        value = trace.value(node, visit.frame)
        parent, edit = draft.program.parent(node), draft.editor(visit)
        if isinstance(parent, ast.Attribute) and parent.attr == "module":
            if any(thing.parallel for thing in value):
                draft.add(visit, edit.rewrap(parent, node, _UNWRAP, ")"))
        elif any(thing.prepared and thing.plain in models for thing in value) and (
            parent in saved_containers or _needs_the_model(draft, node, visit)
        ):
            draft.add(visit, edit.wrap(node, _UNWRAP, ")"))


def _needs_the_model(draft: Draft, node: ast.expr, visit: Visit) -> bool:
    parent = draft.program.parent(node)
    if isinstance(parent, ast.keyword):
        parent = draft.program.parent(parent)
    if isinstance(parent, ast.Attribute):
        return parent.attr not in _ALSO_ON_THE_WRAPPER or isinstance(parent.ctx, ast.Store)
    if not isinstance(parent, ast.Call):
        return isinstance(parent, ast.Subscript | ast.For | ast.comprehension)
    if parent.func is node:
        # The wrapper's forward pass waits for the other processes.
        return any(entry.statement in draft.main_only for entry in visit.within)
    if any(
        only(draft.trace.value(parent.func, visit.frame), Kind.FUNCTION, Kind.CLASS, Kind.OBJECT)
    ):
        return False
    name = draft.trace.callee(parent, visit.frame)
    if name in ("isinstance", "hasattr", "getattr", "type"):
        asked = ast.unparse(draft.program.parent(parent) or parent)
        return "Parallel" not in asked and "'module'" not in asked
    stores_it = last_name(parent.func) in ("append", "unwrap_model") or name.endswith("Namespace")
    return name not in _KEEP_THE_WRAPPER and not stores_it


def adapt_loader_uses(draft: Draft) -> None:
    trace = draft.trace
    for node, visit in trace.each(ast.Attribute):
        value = trace.value(node.value, visit.frame)
        if node.attr == "numpy" and _is_unmoved_batch(draft, node.value, value):
            draft.add(visit, draft.editor(visit).append(node.value, ".cpu()"))
        if not any(thing.prepared and thing.plain in trace.memory.loaders for thing in value):
            continue
        others = (trace.value(node.value, other.frame) for other in trace.by_node[node])
        always = all(thing.prepared for thing in only(union(others), Kind.OBJECT))
        if node.attr == "batch_size" and always:
            draft.add(visit, draft.editor(visit).rewrap(node, node.value, "", ".total_batch_size"))
        elif node.attr in ("batch_size", "sampler", "batch_sampler"):
            draft.note(visit, f"A sharded loader has another `{node.attr}`; check this use.")


def _is_unmoved_batch(draft: Draft, node: ast.expr, value: Value) -> bool:
    """A prepared loader hands out batches that are on the GPU already."""
    from_sharded = any(mark.of and mark.of.prepared for mark in only(value, Kind.BATCH))
    return from_sharded and not any(only(value, Kind.OUTPUT)) and "cpu" not in ast.unparse(node)
