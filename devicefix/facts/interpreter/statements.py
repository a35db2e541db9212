"""Runs statements. A loop's body runs once or twice, and both sides of a test are merged."""

from __future__ import annotations

import ast
from functools import partial

from ...syntax import FunctionNode, last_name, words_in
from ..dataflow import attribute_writes, containers
from ..dataflow.cpu_uses import ask_about_callers
from ..dataflow.narrowing import branch, narrow
from ..dataflow.shards import after_layers, each_of
from ..domain.classes import Class
from ..domain.events import Return
from ..domain.frames import EXECUTORS, Argument, Frame, handles
from ..domain.joins import MOST_ITEMS, is_number, join
from ..domain.places import may_be_gpu
from ..domain.values import (
    NONE,
    UNKNOWN,
    Device,
    Entries,
    Function,
    Imported,
    Instance,
    Items,
    Tensor,
    Value,
    tensors_in,
)
from ..domain.variables import Variables
from ..knowledge import name_hints
from ..libraries import unseen_modules
from ..project.modules import imports_of
from . import indexing, operators


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        if target.id in frame.globals:
            frame.analysis.set_global(frame.module, target.id, value)
        if frame.function or value is not NONE or target.id not in frame.module.bindings:
            frame.variables.set(target.id, value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        parts = containers.unpack(value, target.elts)
        for part, item in zip(target.elts, parts, strict=True):
            assign(frame, part, item)
    elif isinstance(target, ast.Attribute):
        attribute_writes.store(frame, target, frame.evaluate(target.value), target.attr, value)
    elif isinstance(target, ast.Subscript):
        indexing.store(frame, target, value)
    elif isinstance(target, ast.Starred):
        assign(frame, target.value, Items([value]))


def assign_item(frame: Frame, loop: ast.For | ast.comprehension, source: Value) -> None:
    if isinstance(source, Items) and len(source.values) > 1:
        for item in source.values:  # the loop sees one value that stands for them all
            if isinstance(item, Instance):
                item.handed_out.append(loop.iter)
    assign(frame, loop.target, each_of(loop.iter, containers.item_of(frame, loop.iter, source)))


@handles(EXECUTORS, ast.Assign)
def _assign(frame: Frame, node: ast.Assign) -> bool:
    written = node.value
    value = frame.evaluate(written)
    if type(written) is ast.Call and (value is UNKNOWN or (type(value) is Tensor and value.pins)):
        value = unseen_modules.as_module(frame, node, value)
    for target in node.targets:
        if type(target) is ast.Name:
            if frame.branches or "rank" in target.id:
                frame.assignments.setdefault(target.id, []).append((frame.site(written), value))
            if frame.function and not frame.globals:
                frame.variables.set(target.id, value)
                continue
        is_tuple = type(written) is ast.Tuple
        assign(frame, target, _spread_over(target, written, value) if is_tuple else value)
    return True


def _spread_over(target: ast.expr, written: ast.expr, value: Value) -> Value:
    """In `rows, columns, device = *x.shape, x.device`, the targets tell how many the star gives."""
    if type(written) is not ast.Tuple or type(target) is not ast.Tuple or type(value) is not Items:
        return value
    stars = [at for at, part in enumerate(written.elts) if type(part) is ast.Starred]
    has_star = any(type(part) is ast.Starred for part in target.elts)
    if len(stars) != 1 or has_star or len(value.values) != len(written.elts):
        return value
    at, count = stars[0], len(target.elts) - len(written.elts) + 1
    return Items([*value.values[:at], *[value.values[at]] * count, *value.values[at + 1 :]], True)


@handles(EXECUTORS, ast.AnnAssign)
def _annotated(frame: Frame, node: ast.AnnAssign) -> bool:
    if node.value:
        assign(frame, node.target, frame.evaluate(node.value))
    return True


@handles(EXECUTORS, ast.AugAssign)
def _augmented(frame: Frame, node: ast.AugAssign) -> bool:
    left = Argument(node.target, frame.evaluate(node.target))
    right = Argument(node.value, frame.evaluate(node.value))
    value = operators.arithmetic(frame, node.value, node.op, left, right, in_place=True)
    if not isinstance(node.target, ast.Subscript):
        assign(frame, node.target, value)
    return True


@handles(EXECUTORS, ast.Expr)
def _expression(frame: Frame, node: ast.Expr) -> bool:
    if type(node.value) is ast.Constant:
        return True
    frame.evaluate(node.value)
    if type(node.value) is ast.Call and len(node.value.args) > 1:
        _forget_moved_batches(frame, node.value)
    return True


def _forget_moved_batches(frame: Frame, call: ast.Call) -> None:
    """`move_to(batch, device)` gives nothing back, so it works in place."""
    batch = frame.variables.current.get(name := getattr(call.args[0], "id", ""))
    if any(each.strays for each in tensors_in(batch)):
        others = [last_name(given) for given in call.args[1:]]
        values = map(frame.variables.current.get, others)
        if any(map(name_hints.DEVICE.search, others)) or Device in map(type, values):
            frame.variables.set(name, UNKNOWN)


@handles(EXECUTORS, ast.Return)
def _return(frame: Frame, node: ast.Return) -> bool:
    value = frame.evaluate(node.value) if node.value else NONE
    if node.value and frame.caller is None:
        if any(tensor.strays for tensor in tensors_in(value)):
            ask_about_callers(frame)
        frame.record(Return(frame.site(node.value), value))
    if node.value or frame.returned is None or not isinstance(frame.returned, Items):
        frame.returned = value if frame.returned is None else join(frame.returned, value)
    return False


@handles(EXECUTORS, ast.Raise)
def _raise(frame: Frame, node: ast.Raise) -> bool:
    return False


@handles(EXECUTORS, ast.Continue, ast.Break)
def _leave_iteration(frame: Frame, node: ast.stmt) -> bool:
    return False


@handles(EXECUTORS, ast.Assert)
def _assert(frame: Frame, node: ast.Assert) -> bool:
    frame.evaluate(node.test)
    for name, value in narrow(frame, node.test)[0].items():
        frame.variables.set(name, value)
    return True


@handles(EXECUTORS, ast.Delete)
def _delete(frame: Frame, node: ast.Delete) -> bool:
    for target in node.targets:
        if isinstance(target, ast.Name):
            frame.variables.set(target.id, UNKNOWN)
        elif isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Constant):
            entries = frame.evaluate(target.value)
            if isinstance(entries, Entries):
                containers.remove_entry(frame, entries, target.slice.value)
    return True


@handles(EXECUTORS, ast.If)
def _if(frame: Frame, node: ast.If) -> bool:
    if not frame.function and not frame.reporting and "__main__" in words_in(node.test):
        return True
    otherwise = partial(frame.execute, node.orelse) if node.orelse else None
    return branch(frame, node.test, partial(frame.execute, node.body), otherwise)


@handles(EXECUTORS, ast.For, ast.AsyncFor, ast.While)
def _loop(frame: Frame, node: ast.For | ast.While) -> bool:
    variables, branches = frame.variables, frame.branches
    source = frame.evaluate(node.test if isinstance(node, ast.While) else node.iter)
    clock = len(variables.log)
    frame.sent_module_home &= bool(frame.loops)
    for part in _turns(frame, node, source):
        frame.branches = branches
        _run_turn(frame, node, part)
    if not frame.loops and (frame.sent_module_home or _carries_new_origin(variables, clock)):
        frame.branches = branches
        _run_turn(frame, node, source)
    frame.branches = branches
    for name, value in variables.rewind(clock).items():
        old = variables.current.get(name)
        if is_number(old) and _is_on_a_gpu(value):
            old = value  # a total: the loop runs at least once
        variables.set(name, None if "." in name and not old else join(after_layers(value), old))
    frame.execute(node.orelse)
    return True


def _is_on_a_gpu(value: Value | None) -> bool:
    place = value.place if isinstance(value, Tensor) and not value.strays else None
    return place is not None and may_be_gpu(place) and not (place.portable or place.shards)


def _turns(frame: Frame, node: ast.For | ast.While, source: Value) -> list[Value]:
    """A short loop over a few known modules runs for each, as it may move them."""
    if isinstance(source, Items) and len(source.values) <= MOST_ITEMS and len(node.body) <= 3:
        modules = [value for value in source.values if isinstance(value, Instance)]
        if len(modules) > 1 and not frame.loops and words_in(node) & {"to", "cuda"}:
            return [Items([value]) for value in source.values]
    return [source]


def _run_turn(frame: Frame, node: ast.For | ast.While, source: Value) -> None:
    if not isinstance(node, ast.While):
        assign_item(frame, node, source)
    frame.loops += 1
    frame.execute(node.body)
    frame.loops -= 1


def _carries_new_origin(variables: Variables[Value], clock: int) -> bool:
    """Whether a turn leaves the next one a tensor that was made or sent elsewhere."""
    for name, old in variables.before(clock).items():
        new = variables.current[name]
        if isinstance(old, Tensor) and isinstance(new, Tensor):
            known = (*old.strays, *old.pins)
            if any(origin not in known for origin in (*new.strays, *new.pins)):
                return True
    return False


@handles(EXECUTORS, ast.With, ast.AsyncWith)
def _with(frame: Frame, node: ast.With) -> bool:
    outer = frame.default_device
    for item in node.items:
        value = frame.evaluate(item.context_expr)
        if isinstance(value, Device) or last_name(item.context_expr).startswith("init_"):
            frame.default_device = True
        if isinstance(value, Items) and not value.exact:  # what a context manager yields
            value = containers.item_of(frame, item.context_expr, value)
        if item.optional_vars:
            assign(frame, item.optional_vars, value)
    goes_on = frame.execute(node.body)
    frame.default_device = outer
    return goes_on


@handles(EXECUTORS, ast.Try, getattr(ast, "TryStar", ast.Try))
def _try(frame: Frame, node: ast.Try) -> bool:
    blocks = [[*node.body, *node.orelse], *(handler.body for handler in node.handlers)]
    goes_on = _any_of(frame, blocks)
    return frame.execute(node.finalbody) and goes_on


@handles(EXECUTORS, ast.Match)
def _match(frame: Frame, node: ast.Match) -> bool:
    frame.evaluate(node.subject)
    last = node.cases[-1].pattern
    exhaustive = isinstance(last, ast.MatchAs) and last.pattern is None
    return _any_of(frame, [*(case.body for case in node.cases), *([] if exhaustive else [[]])])


def _any_of(frame: Frame, blocks: list[list[ast.stmt]]) -> bool:
    variables, branches, ends = frame.variables, frame.branches, []
    for block in blocks:
        clock = len(variables.log)
        goes_on = frame.execute(block)
        left = variables.rewind(clock)
        frame.branches = branches
        if goes_on:
            ends.append(left)
    for name in {name: None for left in ends for name in left}:
        if frame.function or name not in frame.module.bindings:  # else an import's fallback
            old = variables.current.get(name)
            value = ends[0].get(name, old)
            for left in ends[1:]:
                value = join(value, left.get(name, old))
            variables.set(name, value)
    return bool(ends)


@handles(EXECUTORS, ast.Import, ast.ImportFrom)
def _import(frame: Frame, node: ast.Import | ast.ImportFrom) -> bool:
    if frame.function:
        for name, imported in imports_of(node):
            frame.variables.set(name, Imported(imported))
    return True


@handles(EXECUTORS, ast.Global)
def _global(frame: Frame, node: ast.Global) -> bool:
    frame.globals.update(node.names)
    return True


@handles(EXECUTORS, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
def _define(frame: Frame, node: FunctionNode | ast.ClassDef) -> bool:
    if not (frame.function or frame.reporting):
        return True
    defined: Function | Class
    if isinstance(node, ast.ClassDef):
        defined = frame.analysis.class_of(node, frame)
    else:
        defined = Function(node, frame.module, closure=frame)
    frame.nested.append(defined)
    if frame.function:
        frame.variables.set(node.name, defined)
    return True
