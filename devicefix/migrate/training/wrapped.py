"""Adapts the code that handles a model, now that it is wrapped."""

from __future__ import annotations

import ast

from ...syntax import argument, last_name
from ..execution.library import DATA_PARALLEL
from ..execution.program import Program
from ..execution.record import Trace, Visit
from ..execution.things import Kind, Thing, only, union
from .draft import ACCELERATOR, Draft, NotWrappableError, helper
from .updates import Backward

_UNWRAP = f"{ACCELERATOR}.unwrap_model("
_ALSO_ON_THE_WRAPPER = frozenset(
    {"train", "eval", "training", "parameters", "buffers", "zero_grad", "forward", "to", "cuda"}
)
_KEEP_THE_WRAPPER = ("print", "dict", "functools.partial", "torch.compile", *DATA_PARALLEL)


def use_wrappers(draft: Draft, backwards: list[Backward]) -> None:
    draft.collectives += [backward.visit for backward in backwards]
    _remove_data_parallel(draft)
    if draft.target == "accelerate":
        _rewrite_clipping(draft)
        for backward in backwards:
            _rewrite_backward(draft, backward)


def _rewrite_backward(draft: Draft, backward: Backward) -> None:
    call, loss, visit = backward
    if loss in call.args:
        return
    arguments = [f"gradient={ast.unparse(given)}" for given in call.args[:1]]
    arguments += map(ast.unparse, call.keywords)
    suffix = "".join(f", {argument}" for argument in arguments) + ")"
    draft.add(visit, draft.editor(visit).rewrap(call, loss, f"{ACCELERATOR}.backward(", suffix))


def _rewrite_clipping(draft: Draft) -> None:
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


def check_data_parallel(program: Program, trace: Trace) -> None:
    """`DataParallel` can go only if nothing counts on it to move tensors or to name the weights."""
    if not any(name in DATA_PARALLEL for name, _, _ in trace.calls()):
        return
    moves = trace.method_calls("to", "cuda")
    moved = union(trace.value(receiver, visit.frame) for _, receiver, visit in moves)
    texts = [program.text(path) for path in program.sources.paths]
    loads = any("load_state_dict" in text for text in texts)
    if loads or not (any(only(moved, Kind.BATCH)) and any(t.of or t.parallel for t in moved)):
        raise NotWrappableError


def pin_data_parallel(draft: Draft) -> None:
    for name, call, visit in draft.trace.calls():
        if name in DATA_PARALLEL:
            if given := argument(call, 1, "device_ids"):
                draft.wrap(visit, given, "own_device_ids")
            else:
                code = f"{helper('own_device_ids')}()"
                draft.add(visit, draft.editor(visit).add_keyword(call, "device_ids", code))
            draft.note(visit, "Under a launcher, `DataParallel` keeps to the process's own GPU.")


def _remove_data_parallel(draft: Draft) -> None:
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
