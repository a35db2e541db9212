"""Combines the running totals of a loop over a sharded loader, once the loop is done."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...syntax import names_in
from ..execution.program import Program
from ..execution.record import Trace, Visit
from ..execution.things import Frame, Kind, only, subjects
from .amounts import counts_samples, is_host, is_tensor
from .batches import training_condition
from .draft import ACCELERATOR, Draft, helper
from .gathering import gets_only_shards
from .updates import Backward


class Total(NamedTuple):
    loop: ast.For
    name: str
    form: Literal["number", "tensor", "list"]
    over_samples: bool  # the processes' totals add up; totals of batch means are averaged
    condition: str = ""  # under which the loop is sharded


def plan_totals(
    program: Program, trace: Trace, gathered: set[ast.For], backwards: list[Backward]
) -> tuple[list[Total], list[ast.For]]:
    """The totals to combine, and the loops that collect something else."""
    found: list[Total] = []
    partial = []
    training = {loop for backward in backwards for loop in backward.visit.loops}
    for loop, visits, always_sharded in _sharded_loops(trace):
        if loop in gathered:
            continue
        entries = [visit.within[-1] for visit in visits]
        entry = next((each for each in entries if each in training), None)
        frame = (entry or entries[0]).frame
        condition = training_condition(trace, entry, backwards) if entry else ""
        own = [t._replace(condition=condition) for t in _find_totals(program, trace, loop, frame)]
        # Averaging leaves a total alone that is the same everywhere; adding would multiply it.
        if not (always_sharded or condition) and any(total.over_samples for total in own):
            own = []
        found += own
        if _collected_by(trace, loop, frame) - {total.name for total in own}:
            partial.append(loop)
    return found, partial


def names_by_loop(totals: list[Total]) -> dict[ast.AST, list[str]]:
    found: dict[ast.AST, list[str]] = {}
    for total in totals:
        found.setdefault(total.loop, []).append(total.name)
    return found


def _sharded_loops(trace: Trace) -> Iterator[tuple[ast.For, list[Visit], bool]]:
    """Each loop over a sharded loader, with whether it gets no other kind."""
    for loop in dict.fromkeys(loop for loop, _ in trace.each(ast.For)):
        visits = trace.by_node[loop]
        sources = [trace.memory.sources(trace.value(loop.iter, visit.frame)) for visit in visits]
        if any(loader.prepared for each in sources for loader in each):
            yield loop, visits, gets_only_shards(trace, loop)


def _find_totals(program: Program, trace: Trace, loop: ast.For, frame: Frame) -> list[Total]:
    """Variables that start empty just before the loop, grow in it, and are read after it."""
    increments: dict[str, list[ast.expr]] = {}
    reset: set[str] = set()
    for node in ast.walk(loop):
        match _addition(node):
            case ast.Name(id=name), value:
                increments.setdefault(name, []).append(value)
            case _ if isinstance(node, ast.Assign):
                reset.update(n.id for target in node.targets for n in names_in(target, ast.Store))
    found = {total.name: total for total in _lists(program, trace, loop, frame)}
    for name, added in increments.items():
        counts = any(counts_samples(value, loop) for value in added)
        varies = any(any(only(trace.value(value, frame), Kind.BATCH)) for value in added)
        kinds = {not is_host(trace, value, frame) and is_tensor(value, loop) for value in added}
        if (varies or counts) and kinds in ({True}, {False}) and _starts_empty(program, loop, name):
            found[name] = Total(loop, name, "tensor" if True in kinds else "number", counts)
    found = {
        name: total
        for name, total in found.items()
        if name not in reset and _later_reads(name, loop, frame)
    }
    # A ratio of two totals is right only if both are combined, or neither.
    for name in _collected_by(trace, loop, frame) - found.keys():
        for read in _later_reads(name, loop, frame):
            for partner in names_in(_statement_of(program, read)):
                found.pop(partner.id, None)
    # Twice, so that a total follows what has been decided for its divisor.
    for _ in range(2):
        found = {
            name: _like_its_divisor(trace, total, frame, found, set(increments))
            for name, total in found.items()
        }
    return list(found.values())


def _like_its_divisor(
    trace: Trace,
    total: Total,
    frame: Frame,
    totals: dict[str, Total],
    counters: set[str],
) -> Total:
    """Add the processes' totals if the divisor covers all data, and average them otherwise."""
    divisor = _divisor_of(total, frame)
    sources = trace.memory.sources(trace.value(total.loop.iter, frame))
    keeps_length = any(source.name == "share" for source in sources)
    if divisor is None:
        return total._replace(over_samples=total.over_samples or keeps_length)
    names = {name.id for name in names_in(divisor)}
    lengths = subjects(trace.memory.marks(trace.value(divisor, frame)), Kind.LENGTH)
    own = counters | {name.id for name in names_in(total.loop.target, ast.Store)}
    if partners := names & totals.keys():
        return total._replace(over_samples=totals[min(partners)].over_samples)
    if names & own or any(thing.prepared for thing in lengths):
        return total._replace(over_samples=False)
    return total._replace(over_samples=total.over_samples or bool(lengths) or keeps_length)


def _divisor_of(total: Total, frame: Frame) -> ast.expr | None:
    for node in ast.walk(frame.scope):
        match node:
            case (
                ast.AugAssign(target=part, op=ast.Div(), value=divisor)
                | ast.BinOp(left=part, op=ast.Div(), right=divisor)
            ) if node.lineno > (total.loop.end_lineno or 0):
                if any(getattr(each, "id", "") == total.name for each in ast.walk(part)):
                    return divisor
    return None


def _lists(program: Program, trace: Trace, loop: ast.For, frame: Frame) -> Iterator[Total]:
    """Lists of predictions, and lists of batch means that are only averaged."""
    for node in ast.walk(loop):
        match node:
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" as method),
                args=[added],
            ) if is_host(trace, added, frame) and _starts_empty(program, loop, name):
                reads = _later_reads(name, loop, frame)
                uses = [ast.unparse(_statement_of(program, read)) for read in reads]
                averaged = all(f"len({name})" in use or "mean(" in use for use in uses)
                if uses and (averaged or method == "extend"):
                    yield Total(loop, name, "list", over_samples=method == "extend")


def _statement_of(program: Program, node: ast.AST) -> ast.stmt:
    while not isinstance(node, ast.stmt):
        node = program.parent(node) or ast.Pass()
    return node


def _later_reads(name: str, loop: ast.For, frame: Frame) -> list[ast.Name]:
    reads = (read for read in names_in(frame.scope) if read.id == name)
    return [read for read in reads if read.lineno > (loop.end_lineno or 0)]


def _collected_by(trace: Trace, loop: ast.For, frame: Frame) -> set[str]:
    """What the loop adds its batches' results to, and the code after it reads."""
    found = set()
    for node in ast.walk(loop):
        addition = _addition(node)
        match node:
            case ast.Call(
                func=ast.Attribute(holder, "append" | "extend" | "update"), args=[first, *_]
            ):
                addition = holder, first
            case ast.Assign(targets=[ast.Subscript(value=holder)], value=stored):
                addition = holder, stored
        if addition and any(only(trace.memory.marks(trace.value(addition[1], frame)), Kind.BATCH)):
            found.add(ast.unparse(addition[0]))
    later = (n for n in ast.walk(frame.scope) if getattr(n, "lineno", 0) > (loop.end_lineno or 0))
    return found & {ast.unparse(n) for n in later if isinstance(n, ast.Name | ast.Attribute)}


def _addition(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """The total and the amount of `total += amount` or `total = total + amount`."""
    match node:
        case ast.AugAssign(target=total, op=ast.Add(), value=amount):
            return total, amount
        case ast.Assign(targets=[total], value=ast.BinOp(left=left, op=ast.Add(), right=amount)):
            return (total, amount) if ast.unparse(left) == ast.unparse(total) else None
    return None


def _starts_empty(program: Program, loop: ast.stmt, name: str) -> bool:
    block = program.block(loop)
    for statement in reversed(block[: block.index(loop)]):
        if any(bound.id == name for bound in names_in(statement, ast.Store)):
            value = getattr(statement, "value", None)
            parts = value.elts if isinstance(value, ast.Tuple) else [value]
            is_start = isinstance(statement, ast.Assign | ast.AnnAssign)
            return is_start and all(
                part and ast.unparse(part) in ("0", "0.0", "[]") for part in parts
            )
    parent = program.parent(loop)
    return isinstance(parent, ast.With) and _starts_empty(program, parent, name)


def write_total(draft: Draft, total: Total) -> None:
    for visit in draft.trace.by_node[total.loop]:
        name = total.name
        gather = helper("gather_object")
        if total.form == "list":
            code = f"{name} = {gather}({name})"
        elif total.form == "tensor":
            code = f"{name} = {helper('sum_over_processes')}({name})"
        else:
            code = f"{name} = {helper('sum')}({gather}([{name}]))"
        if total.form != "list" and not total.over_samples:
            code += f" / {ACCELERATOR}.num_processes"
        if total.condition:
            code = f"if {total.condition}:\n    {code}"
        draft.add(visit, draft.editor(visit).insert_after(total.loop, code))
        draft.collectives.append(visit)
