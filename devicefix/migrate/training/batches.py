"""Finds where the batches come from, and gives each process its own.

| The batches come from                           | Each process gets                      |
| a `DataLoader`                                  | a sharded loader                       |
| a loop over offsets, a list or another iterable | its share of that loop                 |
| `next(...)`, or a generator of the script's own | one of N draws in a row                |
| the global random generators                    | a seed of its own, from the loop on    |
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from itertools import pairwise

from ...syntax import keyword, last_name, names_in
from ..execution.library import is_iterator_wrapper
from ..execution.record import Open, Trace, Visit
from ..execution.things import Frame, Kind, Thing, Value, only, subjects
from .draft import RefusalError, code_of
from .updates import Backward, Update


@dataclass
class Sources:
    loaders: dict[Thing, Backward] = field(default_factory=dict)
    loops: dict[Open, Backward] = field(default_factory=dict)
    draws: set[Visit] = field(default_factory=set)
    noise: set[Visit] = field(default_factory=set)  # draws from the global generators


def training_loops(trace: Trace, backward: Backward, updates: list[Update]) -> list[Open]:
    """The loops around a backward pass, without those that start a new training each time."""
    made = [trace.origin(optimizer) for update in updates for optimizer in update.optimizers]
    loops = backward.visit.loops
    inner = [loop for loop in loops if not made or not all(loop in each.within for each in made)]
    return inner or loops[-1:]


def find_sources(trace: Trace, backwards: list[Backward], updates: list[Update]) -> Sources:
    """The trace must have been made with the training loops watched."""
    found = Sources()
    for backward in backwards:
        marks = backward.marks(trace)
        draws = {kind: _draws(trace, marks, kind) for kind in ("global", "private", "next")}
        loops = [
            loop
            for loop in training_loops(trace, backward, updates)
            if any(loop in update.visit.within[:-1] for update in updates)
        ]
        fed = {loader.plain for loader in subjects(marks, Kind.BATCH)}
        offered = {loader for loop in loops for loader in loaders_behind(trace, loop)}
        for draw in draws["next"]:
            offered |= {t.plain for t in subjects(trace.marks(draw.node, draw.frame), Kind.BATCH)}
        has_other_source = any(draws.values()) or len(loops) > 1
        picking = [
            loop
            for loop in loops
            if Thing(Kind.ITEM, "item", loop.statement, loop.frame) in marks
            and not _is_over_constants(loop)
            and (loop is not loops[0] or not has_other_source or _walks_data(trace, loop))
        ]
        if not (picking or any(draws.values())):
            picking = [loop for loop in loops if _makes_the_input(trace, loop, marks)]
        if fed & offered:
            found.loaders = dict.fromkeys(fed & offered, backward) | found.loaders
        elif picking:
            # The innermost: an outer one may only pick the file or the learning rate.
            found.loops.setdefault(picking[-1], backward)
        else:
            found.draws |= draws["next"]
        found.draws |= {d for d in draws["private"] if not picking or picking[-1] in d.within}
        found.noise |= draws["global"]
    # Of loops that lie in each other, one is enough.
    for loop in list(found.loops):
        around = trace.visits[loop].loops[:-1]
        if any(o in found.loops or loaders_behind(trace, o) & {*found.loaders} for o in around):
            del found.loops[loop]
    found.draws -= {d for d in found.draws for other in found.draws if lies_in(d, other)}
    if not (found.loaders or found.loops or found.draws or found.noise):
        raise _no_source(trace, backwards[0])
    return found


def _makes_the_input(trace: Trace, loop: Open, marks: Value) -> bool:
    """Whether a model is fed something that is computed from the number of the step."""
    counter = Thing(Kind.ITEM, "counter", loop.statement, loop.frame)
    calls = ((mark.node, mark.frame) for mark in only(marks, Kind.OUTPUT))
    return any(
        counter in trace.marks(call.args[0], frame)
        for call, frame in calls
        if isinstance(call, ast.Call) and call.args
    )


def _no_source(trace: Trace, backward: Backward) -> RefusalError:
    loop = backward.visit.loops[-1]
    nodes = list(ast.walk(loop.statement))
    counters = {ast.unparse(n.target) for n in nodes if isinstance(n, ast.AugAssign)}
    for node in nodes:
        is_own = any(only(trace.value(getattr(node, "func", None), loop.frame), Kind.FUNCTION))
        picks = [node.slice] if isinstance(node, ast.Subscript) else getattr(node, "args", [])
        if isinstance(node, ast.Subscript | ast.Call) and (
            is_own or isinstance(node, ast.Subscript)
        ):
            if any(name.id in counters for pick in picks for name in names_in(pick)):
                return RefusalError(
                    (loop.frame.path, node.lineno),
                    "the batch is picked by a counter that the loop keeps by hand, so its steps "
                    "cannot be shared out.",
                    "count with `for ... in range(...)`.",
                )
    return RefusalError(
        backward.visit,
        "every step is computed from the same data, so more processes would only repeat it.",
        "loop over batches of the data, or draw a batch for each step.",
    )


def loaders_behind(trace: Trace, loop: Open) -> set[Thing]:
    iterable = trace.value(getattr(loop.statement, "iter", None), loop.frame)
    return {loader.plain for loader in trace.memory.sources(iterable)}


def _draws(trace: Trace, marks: Value, kind: str) -> set[Visit]:
    draws = (mark for mark in only(marks, Kind.DRAW) if mark.name == kind)
    visits = {trace.origin(mark) for mark in draws}
    if kind == "global":
        return visits
    # Neither a model's own `sample` method nor `next(model.parameters())` is a stream of data.
    of_a_model = Kind.OUTPUT, Kind.PARAMETERS
    return {v for v in visits if not any(only(trace.marks(v.node, v.frame), *of_a_model))}


def lies_in(inner: Visit, outer: Visit) -> bool:
    is_part = inner.frame is outer.frame and inner.node in ast.walk(outer.node)
    is_called = any(frame.call is outer.node for frame in inner.frame.chain())
    return inner != outer and (is_part or is_called)


def _is_over_constants(loop: Open) -> bool:
    items = getattr(getattr(loop.statement, "iter", None), "elts", None)
    return bool(items) and all(isinstance(item, ast.Constant) for item in items or ())


def _walks_data(trace: Trace, loop: Open) -> bool:
    """Whether a loop goes through the data, and does not just count the steps."""
    assert isinstance(loop.statement, ast.For)
    counts = Thing(Kind.ITEM, "counter", loop.statement, loop.frame)
    if not any(counts in trace.value(name, loop.frame) for name in names_in(loop.statement)):
        return True
    words = set(map(last_name, ast.walk(loop.statement.iter)))
    strides = len(getattr(loop.statement.iter, "args", ())) == 3
    return strides or not words.isdisjoint({"len", "size", "shape"})


def can_be_sharded_once(trace: Trace, loader: Thing, backwards: list[Backward]) -> bool:
    """Whether a loader takes its batches by index, and no other loop needs all of them."""
    assert isinstance(loader.node, ast.Call)
    datasets = only(trace.arguments(loader), Kind.OBJECT)
    if any(
        "Iterable" in "".join(trace.library_types(dataset))
        or (isinstance(dataset.node, ast.Call) and keyword(dataset.node, "streaming"))
        for dataset in datasets
    ):
        return False
    if any("__iter__" in trace.memory.slots(cls) for cls in trace.lineage(loader.of)):
        return False
    size = keyword(loader.node, "batch_size")
    if keyword(loader.node, "batch_sampler") or (size and ast.unparse(size) == "None"):
        return False
    training = {loop for backward in backwards for loop in backward.visit.loops}
    for loop, visit in trace.each(ast.For):
        entry = visit.within[-1]
        yields = any(isinstance(node, ast.Yield) for node in ast.walk(loop))
        if entry not in training and not yields and loader in loaders_behind(trace, entry):
            return False
    return True


def shard_where_drawn(trace: Trace, sources: Sources, loader: Thing) -> None:
    """Leave a loader whole, and share out what the training takes from it."""
    backward = sources.loaders.pop(loader)
    for loop in backward.visit.loops:
        if loader in loaders_behind(trace, loop):
            sources.loops.setdefault(loop, backward)
            return
    for draw in _draws(trace, backward.marks(trace), "next"):
        if last_name(draw.node) == "next":
            sources.draws.add(draw)


def iterable_of(trace: Trace, loop: Open) -> ast.expr:
    """What to shard. Inside `enumerate` and progress bars, these go on counting the steps."""
    statement = loop.statement
    assert isinstance(statement, ast.For)
    node = statement.iter
    while isinstance(node, ast.Call) and node.args:
        name = trace.callee(node, loop.frame)
        if name == "enumerate":
            if _counter_picks(trace, statement, loop.frame):
                break
        elif not is_iterator_wrapper(name) or last_name(node) != "tqdm":
            break
        node = node.args[0]
    return node


def _counter_picks(trace: Trace, loop: ast.For, frame: Frame) -> bool:
    """Whether the counter of `enumerate` is an index into other data."""
    if not isinstance(loop.target, ast.Tuple):
        return True
    counter = ast.unparse(loop.target.elts[0])
    return not trace.memory.sources(trace.value(loop.iter, frame)) and any(
        isinstance(node, ast.Subscript)
        and isinstance(node.ctx, ast.Load)
        and any(name.id == counter for name in names_in(node.slice))
        for node in ast.walk(loop)
    )


def training_condition(trace: Trace, loop: Open, backwards: list[Backward]) -> str:
    """Code for "this call trains", where one loop serves training and evaluation alike."""
    training = {entry for backward in backwards for entry in backward.visit.loops}
    if all(visit.within[-1] in training for visit in trace.by_node[loop.statement]):
        return ""
    rebound = {name.id for name in names_in(loop.statement, ast.Store)}
    within = next(b.visit.within for b in backwards if loop in b.visit.within)
    inner = [e.statement for e in within[within.index(loop) + 1 :] if e.frame is loop.frame]
    for branch, taken in pairwise(inner):
        if isinstance(branch, ast.If) and taken in branch.body:
            if rebound.isdisjoint(name.id for name in names_in(branch.test)):
                return code_of(branch.test)
    return ""
