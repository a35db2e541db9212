"""Shares evaluation among the processes, where gathering the results is seen to change nothing.

Any other evaluation keeps its whole loader: every process then computes the full, right metrics.
"""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from ...syntax import keyword, last_name, names_in
from ..execution.library import is_iterator_wrapper
from ..execution.program import Program
from ..execution.record import Trace, Visit
from ..execution.things import Kind, Thing, only, subjects
from .draft import ACCELERATOR, Draft
from .sharing import is_shared

_GATHER = f"{ACCELERATOR}.gather_for_metrics"
_PLAIN_OPTIONS = frozenset(
    {"dataset", "batch_size", "shuffle", "num_workers", "pin_memory", "persistent_workers"}
    | {"prefetch_factor", "worker_init_fn", "generator"}
)
_BATCH_SIZE = re.compile(r"batch_?size|^(bs|bsz)$", re.IGNORECASE)
_RESHAPING = ("view", "reshape", "flatten", "transpose", "permute", "squeeze", "t", "T")


class Gather(NamedTuple):
    """A loop whose batch and output are gathered right after the forward pass."""

    loop: ast.For
    forward: ast.Call
    output: str | None  # the variable that takes the output, if the call stands alone
    uses: list[ast.Name]  # the reads of the batch from then on


def loops_over(trace: Trace, loader: Thing) -> list[Visit]:
    return [
        visit
        for loop, visit in trace.each(ast.For)
        if loader in {t.plain for t in trace.memory.sources(trace.value(loop.iter, visit.frame))}
    ]


def gatherable_loaders(
    program: Program, trace: Trace, models: set[Thing], training: set[Thing]
) -> dict[Thing, list[Gather]]:
    """Loaders whose every loop can gather. Loaders that share a loop stand or fall together."""
    found = {}
    for loader in trace.memory.loaders - training:
        loops = loops_over(trace, loader)
        gathers = [
            gather for visit in loops if (gather := _read_loop(program, trace, visit, models))
        ]
        if loops and len(gathers) == len(loops) and _is_plain(program, trace, loader):
            found[loader] = gathers
    padded = {t for t in training if isinstance(t.node, ast.Call) and keyword(t.node, "collate_fn")}
    for loader in (trace.memory.loaders - training - found.keys()) | padded:
        spoiled = {visit.node for visit in loops_over(trace, loader)}
        found = {k: v for k, v in found.items() if spoiled.isdisjoint(g.loop for g in v)}
    return found


def _is_plain(program: Program, trace: Trace, loader: Thing) -> bool:
    """Whether its batches are stacked samples of one shape, and only loops and `len` see it."""
    call = loader.node
    assert isinstance(call, ast.Call)
    options = {given.arg: trace.value(given.value, loader.frame) for given in call.keywords}
    if None in options:
        mappings = list(options.pop(None))
        if any(mapping.kind is not Kind.CONTAINER for mapping in mappings):
            return False
        options |= {k.strip("'"): v for m in mappings for k, v in trace.memory.slots(m).items()}
    if call.args[1:]:
        options["batch_size"] = trace.value(call.args[1], loader.frame)
    sizes = {thing.name for thing in options.get("batch_size", ())}
    if (
        not loader.name.startswith("torch.")
        or call.args[3:]
        or not options.keys() <= _PLAIN_OPTIONS
    ):
        return False
    if not sizes or sizes & {"1", "None"}:
        return False
    datasets = only(trace.arguments(loader), Kind.OBJECT)
    if any("Iterable" in name for dataset in datasets for name in trace.library_types(dataset)):
        return False
    return all(
        _is_plain_use(program, trace, node, visit)
        for node, visit in trace.each(ast.expr)
        if any(thing.plain == loader for thing in trace.value(node, visit.frame))
    )


def _is_plain_use(program: Program, trace: Trace, node: ast.expr, visit: Visit) -> bool:
    parent = program.parent(node)
    if isinstance(parent, ast.keyword):
        parent = program.parent(parent)
    if isinstance(parent, ast.Attribute):
        return parent.attr == "dataset"
    if isinstance(parent, ast.Call):
        if any(only(trace.value(parent.func, visit.frame), Kind.FUNCTION, Kind.CLASS)):
            return True
        name = trace.callee(parent, visit.frame)
        wraps = name == "enumerate" or (is_iterator_wrapper(name) and "itertools" not in name)
        if name == "len":  # `len(loader) * batch_size` would no longer count the samples
            return not isinstance(getattr(program.parent(parent), "op", None), ast.Mult)
        return wraps and isinstance(visit.statement, ast.For)
    return not isinstance(parent, ast.comprehension | ast.Starred)


def _read_loop(program: Program, trace: Trace, visit: Visit, models: set[Thing]) -> Gather | None:
    loop, frame = visit.node, visit.frame
    assert isinstance(loop, ast.For)
    nodes = [node for statement in loop.body for node in ast.walk(statement)]
    if is_shared(program, trace, frame) or any(map(_depends_on_the_batching, nodes)):
        return None
    forward = _only_forward(trace, visit, nodes, models)
    if forward is None:
        return None
    statement = trace.visits[forward, frame].statement
    batch = {name.id for name in names_in(loop.target, ast.Store)}
    earlier = [n for n in nodes if isinstance(n, ast.stmt) and n.lineno < statement.lineno]
    later = [n for n in nodes if isinstance(n, ast.Name) and n.lineno >= statement.lineno]
    uses = [
        name
        for name in later
        if name.id in batch
        and name not in ast.walk(forward)
        and any(only(trace.value(name, frame), Kind.BATCH))
    ]
    needed = {name.id for name in uses}
    # Only a move shows that a part of the batch is a tensor, and on the GPU.
    before = (n for s in earlier if not isinstance(s, ast.With) for n in ast.walk(s))
    moves = (n for n in before if isinstance(n, ast.Attribute) and n.attr in ("to", "cuda"))
    if not needed or not needed <= {ast.unparse(move.value) for move in moves}:
        return None
    if not all(isinstance(s, ast.With) or _only_moves(s, batch, needed) for s in earlier):
        return None
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if value is forward:
            output: str | None = name
        case _ if any(name.id in needed and isinstance(name.ctx, ast.Store) for name in later):
            return None
        case _:
            output = None
    has_rows = _has_a_row_for_each_sample(program, nodes, forward, output)
    return Gather(loop, forward, output, uses) if has_rows else None


def _depends_on_the_batching(node: ast.AST) -> bool:
    jumps = isinstance(node, ast.Break | ast.Continue | ast.Return | ast.Yield)
    return jumps or last_name(node) == "backward" or bool(_BATCH_SIZE.search(last_name(node)))


def _only_forward(
    trace: Trace, loop: Visit, nodes: list[ast.AST], models: set[Thing]
) -> ast.Call | None:
    """The one call of a model that each pass makes. One that is given targets may return a loss."""
    calls = (node for node in nodes if isinstance(node, ast.Call))
    found = [c for c in calls if any(t.plain in models for t in trace.value(c.func, loop.frame))]
    if len(found) != 1 or len(found[0].args) + len(found[0].keywords) != 1:
        return None
    around = trace.visits[found[0], loop.frame].within[len(loop.within) : -1]
    return found[0] if all(isinstance(entry.statement, ast.With) for entry in around) else None


def gets_only_shards(trace: Trace, loop: ast.For) -> bool:
    """Gathering the batches of a whole loader would count each sample once for each process."""
    sources = [trace.memory.sources(trace.value(loop.iter, v.frame)) for v in trace.by_node[loop]]
    return all(each and all(loader.prepared for loader in each) for each in sources)


def _only_moves(statement: ast.stmt, batch: set[str], needed: set[str]) -> bool:
    """Whether a statement before the forward pass only prepares the batch, each part by itself."""
    if not isinstance(statement, ast.Assign):
        return False
    target, value = statement.targets[0], statement.value
    pairs = [(target, value)]
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        pairs = list(zip(target.elts, value.elts, strict=False))
    return all(
        isinstance(name, ast.Name)
        and name.id in batch
        and {read.id for read in names_in(source)} & batch == {name.id}
        and not (name.id in needed and any(last_name(n) in _RESHAPING for n in ast.walk(source)))
        for name, source in pairs
    )


def _has_a_row_for_each_sample(
    program: Program, nodes: list[ast.AST], forward: ast.Call, output: str | None
) -> bool:
    """Whether the output is used as a tensor with the batch first: whole, beside its targets."""
    reads = [n for n in nodes if isinstance(n, ast.Name) and n.id == output]
    results: list[ast.expr] = [n for n in reads if isinstance(n.ctx, ast.Load)] or [forward]
    for result in results:
        parent = program.parent(result)
        if isinstance(parent, ast.Attribute):
            if parent.attr not in ("argmax", "max", "topk", "softmax", "data", "detach", "cpu"):
                return False
        elif not isinstance(parent, ast.Call | ast.Compare | ast.BinOp):
            return False
    flattens = any(last_name(node) in _RESHAPING for r in results for node in _around(program, r))
    return not flattens


def _around(program: Program, node: ast.expr) -> list[ast.AST]:
    """The other arguments of the call that takes a node."""
    parent = program.parent(node)
    return (
        list(ast.walk(parent)) if isinstance(parent, ast.Call) and parent.func is not node else []
    )


def write_gather(draft: Draft, gather: Gather) -> None:
    for visit in draft.trace.by_node[gather.forward]:
        edit = draft.editor(visit)
        draft.collectives.append(visit)
        if gather.output:
            uses = sorted(gather.uses, key=lambda name: (name.lineno, name.col_offset))
            names = ", ".join(dict.fromkeys([gather.output, *(name.id for name in uses)]))
            draft.add(visit, edit.insert_after(visit.statement, f"{names} = {_GATHER}(({names}))"))
        else:
            for node in (gather.forward, *gather.uses):
                draft.add(visit, edit.wrap(node, f"{_GATHER}(", ")"))


def evaluated_whole(trace: Trace, models: set[Thing]) -> list[Visit]:
    """The forward passes of the models on batches that every process gets."""
    found = []
    for call, visit in trace.each(ast.Call):
        marks = trace.value(call, visit.frame)
        if any(thing.plain in models for thing in trace.value(call.func, visit.frame)) and not any(
            loader.prepared for loader in subjects(marks, Kind.BATCH)
        ):
            found.append(visit)
    return found
