"""Writes the edits that give each process its own items of a loop, and its own draws."""

from __future__ import annotations

import ast

from ...syntax import last_name
from ..execution.record import Open, Trace, Visit
from ..execution.things import NOTHING, Kind, only
from .batches import Sources, iterable_of, lies_in, loaders_behind, training_condition
from .draft import Draft, code_of, helper
from .updates import Backward


def write_loops(draft: Draft, original: Trace, sources: Sources, backwards: list[Backward]) -> None:
    for loop, backward in sources.loops.items():
        visit, node = draft.trace.visits[loop], iterable_of(original, loop)
        things = original.value(node, loop.frame)
        is_plain = all(t.kind is Kind.CONTAINER or t.name == "range" for t in only(things, *_MADE))
        function = "shard_items" if is_plain else "shard"
        is_listed = not (loaders_behind(original, loop) or _may_be_endless(original, node, loop))
        if is_listed and _carries_state(original, loop, backward):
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


def _may_be_endless(trace: Trace, iterable: ast.expr, loop: Open) -> bool:
    for thing in only(trace.value(iterable, loop.frame), Kind.CONTAINER, Kind.OBJECT):
        maker = thing.frame.scope if isinstance(thing.node, ast.Yield) and thing.frame else None
        codes = [code for code in (maker, thing.of and thing.of.node) if code]
        if last_name(thing.node) in ("cycle", "count") or any(
            isinstance(node, ast.While) for code in codes for node in ast.walk(code)
        ):
            return True
    return False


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
        if not any(lies_in(visit, other) for other in draws):
            assert isinstance(visit.node, ast.Call)
            draft.wrap(visit, visit.node, "own_draw", prefix="lambda: ")
    if not (sources.loaders or sources.loops):
        draft.note(
            min(sources.draws or sources.noise, key=lambda draw: draw.time),
            "Each process now draws its own batch, so a step of N processes sees N times as much "
            "data. Divide the batch size or the number of steps by N to train as before.",
        )
