"""Has the processes draw alike while they set up, and apart while they train.

With other draws in the set-up, each would make another split, and train on what the others hold
out. With the same draws in the loop, all would compute the same batch or the same noise.
"""

from __future__ import annotations

import ast

from ...syntax import is_main_guard, last_name
from ..execution.draws import GENERATORS, random_library
from ..execution.record import Open, Visit
from ..execution.things import Kind, only
from .batches import Sources
from .draft import Draft, helper

_SEEDERS = {"torch.manual_seed": "torch", "numpy.random.seed": "numpy", "random.seed": "random"}
_SEEDERS["torch.random.manual_seed"] = "torch"
_SHARE, _SPLIT = f"{helper('share_random_state')}()", f"{helper('split_random_state')}()"


def share_seed(draft: Draft, before: int, builds_models: bool) -> None:
    """`builds_models` says that no wrapper copies the main process's weights to the others."""
    seeded: set[str] = set()
    for name, call, visit in draft.trace.calls():
        if visit.uncalled or visit.time > before:
            continue
        if libraries := _seeded_by(name):
            if _is_unshared(draft, call, visit):
                _insert_after(draft, visit, _SHARE)
            elif all(is_main_guard(e.statement) for e in visit.within if _is_branch(e)):
                seeded.update(libraries)
        elif last_name(call) in GENERATORS and name and _is_unshared(draft, call, visit):
            draft.wrap(visit, call, "from_main")
            draft.collectives.append(visit)
        else:
            builds = builds_models and name.startswith(("torch.nn.", "torchvision.models."))
            library = "torch" if builds else random_library(name, call)
            if library and library not in seeded and (builds or not _is_weight(draft, visit)):
                draft.shares_random_state = True
                draft.must_follow.append(visit)


def _seeded_by(name: str) -> list[str]:
    if name.endswith((".set_seed", ".seed_everything")):
        return list(_SEEDERS.values())
    return ["torch"] if name == "torch.seed" else [_SEEDERS[name]] if name in _SEEDERS else []


def _is_branch(entry: Open) -> bool:
    return isinstance(entry.statement, ast.If)


def _is_unshared(draft: Draft, call: ast.Call, visit: Visit) -> bool:
    """Whether a seed comes from the clock or the system, and so is each process's own."""
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    marks = [mark for node in given for mark in draft.trace.marks(node, visit.frame)]
    return not given or any(mark.kind is Kind.VARIES for mark in marks)


def _is_weight(draft: Draft, visit: Visit) -> bool:
    instance = draft.trace.instances.get(visit.frame)
    is_module = instance and any(n.endswith(".Module") for n in draft.trace.library_types(instance))
    return bool(is_module) and any(word in ast.unparse(visit.statement) for word in _OF_WEIGHTS)


_OF_WEIGHTS = ("Parameter", ".weight", ".bias")


def _insert_after(draft: Draft, visit: Visit, code: str) -> None:
    draft.add(visit, draft.editor(visit).insert_after(visit.statement, code))
    draft.collectives.append(visit)


def split_seed(draft: Draft, sources: Sources, outermost: list[Open]) -> None:
    """`outermost` are the loops that each hold a whole training."""
    trace = draft.trace
    in_forward = any(
        visit.uncalled and getattr(visit.frame.scope, "name", "") == "forward"
        for name, call, visit in trace.calls()
        if random_library(name, call)
    )
    splits = not sources.loops and (sources.noise or in_forward)
    for loop in outermost:
        visit = trace.visits[loop]
        if splits:
            draft.insert_before(visit, loop.statement, _SPLIT)
        if visit.loops[:-1] or (splits and loop != outermost[-1]):  # another set-up follows
            _insert_after(draft, visit, _SHARE)
    for name, _, visit in trace.calls():
        if splits and _seeded_by(name) and isinstance(visit.statement, ast.Expr):
            if any(loop in visit.within for loop in outermost):
                draft.add(visit, draft.editor(visit).insert_after(visit.statement, _SPLIT))


def order_sets(draft: Draft, before: int) -> None:
    """A vocabulary or a list of labels that is read off a set must come out alike everywhere."""
    trace, program = draft.trace, draft.program
    for node, visit in trace.each(ast.expr):
        if visit.uncalled or visit.time > before:
            continue
        parent = program.parent(node)
        lists = isinstance(parent, ast.Call) and parent.args[:1] == [node]
        lists = lists and last_name(parent) in ("list", "tuple", "enumerate")
        if not lists and getattr(parent, "iter", None) is not node:
            continue
        things = list(only(trace.value(node, visit.frame), Kind.OBJECT, Kind.CONTAINER))
        is_set = [t.name == "set" or isinstance(t.node, ast.SetComp | ast.Set) for t in things]
        outer = program.parent(parent) if parent else None
        if is_set and all(is_set) and not (lists and last_name(outer) in ("sorted", "len")):
            draft.wrap(visit, node, "in_same_order")
