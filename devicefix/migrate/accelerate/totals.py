"""Combines the running totals of a loop over a sharded loader, once the loop is done."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..syntax import keyword, last_name, names_in
from ..trace.program import Program
from ..trace.record import Trace, Visit
from ..trace.things import Frame, Kind, only, without_marks
from .draft import ACCELERATOR, Draft


class Total(NamedTuple):
    loop: ast.For
    name: str
    form: Literal["number", "tensor", "list"]
    over_samples: bool  # the processes' totals add up; totals of batch means are averaged


def sharded_loops(trace: Trace) -> Iterator[tuple[ast.For, list[Visit], bool]]:
    """Each loop over a sharded loader, with whether it gets no other kind."""
    for loop in dict.fromkeys(loop for loop, _ in trace.each(ast.For)):
        visits = trace.by_node[loop]
        sources = [trace.memory.sources(trace.value(loop.iter, visit.frame)) for visit in visits]
        if any(loader.prepared for each in sources for loader in each):
            yield loop, visits, all(each and all(t.prepared for t in each) for each in sources)


def find_totals(program: Program, trace: Trace, loop: ast.For, frame: Frame) -> Iterator[Total]:
    """Variables that start at zero just before the loop, grow in it, and are read after it."""
    increments: dict[str, list[ast.expr]] = {}
    for node in ast.walk(loop):
        if (
            isinstance(node, ast.AugAssign)
            and isinstance(node.op, ast.Add)
            and isinstance(node.target, ast.Name)
        ):
            increments.setdefault(node.target.id, []).append(node.value)
    reset = {name.id for n in ast.walk(loop) if isinstance(n, ast.Assign) for name in _targets(n)}
    for name, added in increments.items():
        later = _later_reads(name, loop, frame)
        if name in reset or not later or not _starts_empty(program, loop, name):
            continue
        counts = any(_counts_samples(value, loop) for value in added)
        varies = any(any(only(trace.value(value, frame), Kind.BATCH)) for value in added)
        kinds = {not _is_host(trace, value, frame) and _is_tensor(value, loop) for value in added}
        if (varies or counts) and kinds in ({True}, {False}):
            by_use = _divided_by_samples(program, trace, later, frame)
            form: Literal["number", "tensor"] = "tensor" if True in kinds else "number"
            yield Total(loop, name, form, counts if by_use is None else by_use)
    yield from (each for each in _lists(program, trace, loop, frame) if each.name not in reset)


def _lists(program: Program, trace: Trace, loop: ast.For, frame: Frame) -> Iterator[Total]:
    """Lists of predictions, and lists of batch means that are only averaged."""
    for node in ast.walk(loop):
        match node:
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" as method),
                args=[added],
            ) if _is_host(trace, added, frame) and _starts_empty(program, loop, name):
                uses = [_statement_of(program, read) for read in _later_reads(name, loop, frame)]
                averaged = all(f"len({name})" in use or "mean(" in use for use in uses)
                if uses and (averaged or method == "extend"):
                    yield Total(loop, name, "list", over_samples=method == "extend")


def _statement_of(program: Program, node: ast.AST) -> str:
    while not isinstance(node, ast.stmt):
        node = program.parent(node) or ast.Pass()
    return ast.unparse(node)


def _is_host(trace: Trace, value: ast.expr, frame: Frame) -> bool:
    """Whether a value comes straight from `.item()` or the like, perhaps through a helper."""
    made = [thing.node for thing in without_marks(trace.value(value, frame))]
    return bool(made) and all(
        isinstance(node, ast.Call) and last_name(node.func) in ("item", "tolist", "numpy")
        for node in made
    )


def _later_reads(name: str, loop: ast.For, frame: Frame) -> list[ast.Name]:
    reads = (read for read in names_in(frame.scope) if read.id == name)
    return [read for read in reads if read.lineno > (loop.end_lineno or 0)]


def collected_by(trace: Trace, loop: ast.For, frame: Frame) -> set[str]:
    """What the loop adds its batches' results to, and the code after it reads."""
    found = set()
    for node in ast.walk(loop):
        match node:
            case (
                ast.AugAssign(target=holder, value=added)
                | ast.Call(
                    func=ast.Attribute(value=holder, attr="append" | "extend" | "update"),
                    args=[added, *_],
                )
            ) if any(only(trace.memory.marks(trace.value(added, frame)), Kind.BATCH)):
                found.add(ast.unparse(holder))
    later = (n for n in ast.walk(frame.scope) if getattr(n, "lineno", 0) > (loop.end_lineno or 0))
    return found & {ast.unparse(n) for n in later if isinstance(n, ast.Name | ast.Attribute)}


def _targets(assignment: ast.Assign) -> Iterator[ast.Name]:
    return (name for target in assignment.targets for name in names_in(target, ast.Store))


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


def _definitions(name: str, loop: ast.For) -> list[ast.expr]:
    assignments = (node for node in ast.walk(loop) if isinstance(node, ast.Assign))
    return [node.value for node in assignments if [ast.unparse(t) for t in node.targets] == [name]]


def _counts_samples(value: ast.expr, loop: ast.For | None) -> bool:
    """Whether an increment grows with the size of the batch."""
    match value:
        case ast.BinOp(op=ast.Div(), left=left, right=right):
            return _counts_samples(left, loop) > _counts_samples(right, loop)
        case ast.BinOp(left=left, right=right):
            return any(_counts_samples(part, loop) for part in (left, right))
        case ast.Subscript(value=ast.Attribute(attr="shape")):
            return True
        case ast.Call(func=function) if last_name(function) in ("sum", "size", "len", "numel"):
            return True
        case ast.Call() if isinstance(reduction := keyword(value, "reduction"), ast.Constant):
            return reduction.value == "sum"
        case ast.Call(func=ast.Name(id="int" | "float"), args=[inner]):
            return _counts_samples(inner, loop)
        case ast.Call(func=ast.Attribute(value=inner, attr="item" | "detach" | "cpu" | "float")):
            return _counts_samples(inner, loop)
        case ast.Name(id=name) if loop:
            return any(_counts_samples(source, None) for source in _definitions(name, loop))
    return False


def _is_tensor(value: ast.expr, loop: ast.For | None) -> bool | None:
    match value:
        case ast.Constant() | ast.Subscript(value=ast.Attribute(attr="shape")):
            return False
        case ast.BinOp(left=left, right=right):
            sides = [_is_tensor(left, loop), _is_tensor(right, loop)]
            return True if True in sides else (False if False in sides else None)
        case ast.Call(func=function):
            if last_name(function) in ("item", "size", "len", "numel", "float", "int"):
                return isinstance(function, ast.Attribute) and function.attr in ("float", "int")
            is_numpy = "np." in ast.unparse(value) or "numpy" in ast.unparse(value)
            return not is_numpy if last_name(function) in ("sum", "mean", "detach") else None
        case ast.Attribute(attr="data"):
            return True
        case ast.Name(id=name) if loop:
            if f"{name}.backward(" in ast.unparse(loop):
                return True
            kinds = {_is_tensor(d, None) for d in _definitions(name, loop)}
            return kinds.pop() if len(kinds) == 1 else None
    return None


def _divided_by_samples(
    program: Program, trace: Trace, reads: list[ast.Name], frame: Frame
) -> bool | None:
    """Whether the total is divided by the length of the data, or by that of the loader."""
    for read in reads:
        node: ast.AST | None = read
        while isinstance(node, ast.expr):
            parent = program.parent(node)
            if (
                isinstance(parent, ast.BinOp)
                and isinstance(parent.op, ast.Div)
                and node is parent.left
            ):
                return _measures_samples(trace, parent.right, frame)
            node = parent
    for statement in ast.walk(frame.scope):
        match statement:
            case ast.AugAssign(target=ast.Name(id=name), op=ast.Div()) if name == reads[0].id:
                return _measures_samples(trace, statement.value, frame)
    return None


def _measures_samples(trace: Trace, divisor: ast.expr, frame: Frame) -> bool | None:
    marks = trace.memory.marks(trace.value(divisor, frame))
    lengths = {mark.of.plain for mark in only(marks, Kind.LENGTH) if mark.of}
    if not lengths or any(only(marks, Kind.BATCH)) or isinstance(divisor, ast.BinOp):
        return None
    return lengths.isdisjoint(trace.memory.loaders)


def write_total(draft: Draft, total: Total) -> None:
    for visit in draft.trace.by_node[total.loop]:
        name = total.name
        if total.form == "list":
            code = f"{draft.imported(visit, 'accelerate.utils', 'gather_object')}({name})"
        elif total.form == "tensor":
            code = f'{ACCELERATOR}.reduce({name}, "{"sum" if total.over_samples else "mean"}")'
        else:
            code = f"sum({draft.imported(visit, 'accelerate.utils', 'gather_object')}([{name}]))"
            code += "" if total.over_samples else f" / {ACCELERATOR}.num_processes"
        draft.add(visit, draft.editor(visit).insert_after(total.loop, f"{name} = {code}"))
        draft.must_follow.append(visit)
        draft.collectives.append(visit)
