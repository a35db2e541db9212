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
from ..execution.things import NOTHING, Frame, Kind, Thing, Value, only, subjects
from .draft import Draft, RefusalError, code_of, helper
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
    found.draws -= {d for d in found.draws for other in found.draws if _lies_in(d, other)}
    if not (found.loaders or found.loops or found.draws or found.noise):
        raise RefusalError(
            backwards[0].visit,
            "every step is computed from the same data, so more processes would only repeat it.",
            "loop over batches of the data, or draw a batch for each step.",
        )
    return found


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


def _lies_in(inner: Visit, outer: Visit) -> bool:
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


def write_loops(draft: Draft, original: Trace, sources: Sources, backwards: list[Backward]) -> None:
    for loop, backward in sources.loops.items():
        visit, node = draft.trace.visits[loop], iterable_of(original, loop)
        things = original.value(node, loop.frame)
        is_plain = all(t.kind is Kind.CONTAINER or t.name == "range" for t in only(things, *_MADE))
        function = "shard_items" if is_plain else "shard"
        if _carries_state(original, loop, backward) and not loaders_behind(original, loop):
            function = "shard_in_runs"
        if condition := training_condition(original, loop, backwards):
            suffix = f") if {condition} else {code_of(node)})"
            draft.add(visit, draft.editor(visit).wrap(node, f"({helper(function)}(", suffix))
        else:
            draft.wrap(visit, node, function)
            _shorten_lengths(draft, visit, node)
        draft.note(
            visit,
            "Each process now takes its share of this loop, so N processes take 1/N as many steps, "
            "each on N batches. Check what compares the step with the length of the data."
            + ("" if is_plain else " Unless this is a `DataLoader`, each still loads all of it."),
        )


def _shorten_lengths(draft: Draft, loop: Visit, iterable: ast.expr) -> None:
    """A counter of the loop's own steps must still reach `len(batches)`."""
    assert isinstance(loop.node, ast.For)
    if not ast.unparse(loop.node.iter).count("enumerate(") or iterable is loop.node.iter:
        return
    for node in ast.walk(loop.node):
        if isinstance(node, ast.Call) and ast.unparse(node) == f"len({ast.unparse(iterable)})":
            draft.add(loop, draft.editor(loop).replace(node.func, helper("shard_length")))


_MADE = (Kind.OBJECT, Kind.CONTAINER, Kind.PART, Kind.UNKNOWN)


def _carries_state(trace: Trace, loop: Open, backward: Backward) -> bool:
    """Whether a model is fed what it gave in the step before, as a recurrent one is."""
    for output in only(backward.marks(trace), Kind.OUTPUT):
        call = output.node
        if isinstance(call, ast.Call) and trace.origin(output).loops[-1:] == [loop]:
            if output in NOTHING.union(*(trace.marks(a, output.frame) for a in call.args)):
                return True
    return False


def write_draws(draft: Draft, sources: Sources) -> None:
    # Under a sharded loop all must go on shuffling alike, so no seed of their own can do this.
    noise = {d for d in sources.noise if any(loop in d.within for loop in sources.loops)}
    noise = {d for d in noise if not last_name(d.node).endswith(("_", "shuffle"))}
    draws = sources.draws | noise
    for visit in sorted(draws, key=lambda draw: draw.time):
        if not any(_lies_in(visit, other) for other in draws):
            assert isinstance(visit.node, ast.Call)
            draft.wrap(visit, visit.node, "own_draw", prefix="lambda: ")
    if not (sources.loaders or sources.loops):
        draft.note(
            min(sources.draws or sources.noise, key=lambda draw: draw.time),
            "Each process now draws its own batch, so a step of N processes sees N times as much "
            "data. Divide the batch size or the number of steps by N to train as before.",
        )
