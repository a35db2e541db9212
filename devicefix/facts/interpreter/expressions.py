"""Evaluates expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from ..dataflow import containers
from ..dataflow.narrowing import branch, narrow, present
from ..domain.dispatch import STRATEGIES
from ..domain.frames import EVALUATORS, Argument, Branch, Frame, handles, new_tuple
from ..domain.joins import MOST_ITEMS, join, join_all
from ..domain.places import Place, place_named
from ..domain.values import (
    NONE,
    NUMBER,
    UNKNOWN,
    Constant,
    Device,
    Entries,
    Guard,
    Imported,
    Items,
    Tensor,
    Value,
)
from ..project.modules import Import
from . import attributes, calls, indexing, lambdas, operators
from .statements import assign, assign_item

_SHORTEST_TABLE = 12
_PLAIN_NODES = (ast.Name, ast.Constant)
_TESTS_OF_IDENTITY = frozenset({ast.Is, ast.IsNot, ast.In, ast.NotIn})

EVALUATORS[ast.Call] = calls.evaluate
EVALUATORS[ast.Attribute] = attributes.evaluate
EVALUATORS[ast.Lambda] = lambdas.define
EVALUATORS[ast.Subscript] = indexing.evaluate


@handles(EVALUATORS, ast.Constant)
def _constant(frame: Frame, node: ast.Constant) -> Value:
    value = node.value
    if value is None:
        return NONE
    return Constant(value, frame.site(node) if value in STRATEGIES else None)


@handles(EVALUATORS, ast.Name)
def _name(frame: Frame, node: ast.Name) -> Value:
    value = frame.variables.current.get(node.id)
    scope = frame
    while value is None and scope.function:
        closure = scope.function.closure
        if closure is None or closure.function is None:
            break
        scope, value = closure, closure.variables.current.get(node.id)
    if value is None:
        return frame.analysis.global_value(frame.module, node.id)
    if type(value) is Imported:
        return frame.analysis.imported_value(frame.module.path, value.imported)
    return value


@handles(EVALUATORS, ast.BinOp)
def _binary(frame: Frame, node: ast.BinOp) -> Value:
    # Long sums lean left; a loop keeps them from exhausting the stack.
    chain = [node]
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    value = frame.evaluate(chain[-1].left)
    for step in reversed(chain):
        right = new_tuple(Argument, (step.right, frame.evaluate(step.right)))
        if isinstance(value, Constant) and value.value in ("cuda:", "cuda:%d", "cuda:%s"):
            value = _numbered_gpu(frame, step)
        else:
            left = new_tuple(Argument, (step.left, value))
            value = operators.arithmetic(frame, step, step.op, left, right)
    return value


@handles(EVALUATORS, ast.UnaryOp)
def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    value = frame.evaluate(node.operand)
    if isinstance(node.op, ast.Not):
        return UNKNOWN
    if isinstance(value, Tensor):
        return value.derive(value.rank, value.usage)
    return NUMBER if isinstance(value, Constant) else value


@handles(EVALUATORS, ast.Compare)
def _compare(frame: Frame, node: ast.Compare) -> Value:
    left, operator = frame.evaluate(node.left), node.ops[0]
    if len(node.ops) > 1 or type(operator) in _TESTS_OF_IDENTITY:
        for part in node.comparators:
            if type(part) is not ast.Constant:
                frame.evaluate(part)
        return UNKNOWN
    right = frame.evaluate(node.comparators[0])
    if type(left) is not Tensor and type(right) is not Tensor:
        return UNKNOWN
    operands = Argument(node.left, left), Argument(node.comparators[0], right)
    result = operators.arithmetic(frame, node, operator, *operands)
    return result if isinstance(result, Tensor) else UNKNOWN


@handles(EVALUATORS, ast.BoolOp)
def _boolean(frame: Frame, node: ast.BoolOp) -> Value:
    is_and, clock, branches = isinstance(node.op, ast.And), len(frame.variables.log), frame.branches
    values = []
    for part in node.values:
        value = frame.evaluate(part)
        if part is node.values[-1]:
            values.append(value)
            break
        if value is not NONE:
            values.append(present(value))
        frame.branches = (*frame.branches, Branch(part, is_and))
        for name, narrowed in narrow(frame, part)[0 if is_and else 1].items():
            frame.variables.set(name, narrowed)
    frame.variables.rewind(clock)
    frame.branches = branches
    return UNKNOWN if is_and else join_all(values)


@handles(EVALUATORS, ast.IfExp)
def _conditional(frame: Frame, node: ast.IfExp) -> Value:
    values: list[Value] = []
    branches = frame.branches

    def take(part: ast.expr) -> bool:
        values.append(frame.evaluate(part))
        return True

    guard = Guard(frame.site(node.test), Branch(node.test, True))
    branch(frame, node.test, lambda: take(node.body), lambda: take(node.orelse))
    frame.branches = branches
    return join(values[0], values[-1], guard)


@handles(EVALUATORS, ast.Tuple, ast.List)
def _sequence(frame: Frame, node: ast.Tuple | ast.List) -> Value:
    values, exact, evaluate = [], True, _evaluator_for(frame, node.elts)
    for part in node.elts:
        if isinstance(part, ast.Starred):
            values.append(containers.item_of(frame, part.value, frame.evaluate(part.value)))
            exact = False
        else:
            values.append(evaluate(part))
    if len(values) > 8 * MOST_ITEMS:
        return Items(values[:MOST_ITEMS])
    return Items(values, exact)


@handles(EVALUATORS, ast.Dict)
def _dictionary(frame: Frame, node: ast.Dict) -> Value:
    entries, evaluate = Entries({}), _evaluator_for(frame, node.values)
    for key, part in zip(node.keys, node.values, strict=True):
        if key is None:
            containers.merge(frame, entries, frame.evaluate(part))
        elif isinstance(name := frame.evaluate(key), Constant):
            entries.known[name.value] = evaluate(part)
        else:
            entries.others = evaluate(part)
    return entries


def _evaluator_for(frame: Frame, parts: list[ast.expr]) -> Callable[[ast.expr], Value]:
    return frame.evaluate if len(parts) < _SHORTEST_TABLE else partial(_table_entry, frame)


def _table_entry(frame: Frame, node: ast.expr) -> Value:
    """A registry's classes are not looked up, which would read most of the project."""
    if isinstance(node, ast.Tuple) and all(isinstance(e, _PLAIN_NODES) for e in node.elts):
        return Items([_table_entry(frame, part) for part in node.elts], exact=True)
    if isinstance(node, ast.Name) and node.id[0].isupper() and not node.id.isupper():
        imported = isinstance(frame.module.bindings.get(node.id), Import)
        return UNKNOWN if imported else frame.evaluate(node)
    return frame.evaluate(node)


@handles(EVALUATORS, ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)
def _comprehension(frame: Frame, node: ast.ListComp | ast.DictComp) -> Value:
    clock = len(frame.variables.log)
    for generator in node.generators:
        assign_item(frame, generator, frame.evaluate(generator.iter))
        for test in generator.ifs:
            frame.evaluate(test)
            for name, narrowed in narrow(frame, test)[0].items():
                frame.variables.set(name, narrowed)
    result: Value
    if isinstance(node, ast.DictComp):
        result = Entries({}, frame.evaluate(node.value))
    else:
        result = Items([frame.evaluate(node.elt)])
    frame.variables.rewind(clock)
    return result


@handles(EVALUATORS, ast.NamedExpr)
def _walrus(frame: Frame, node: ast.NamedExpr) -> Value:
    value = frame.evaluate(node.value)
    assign(frame, node.target, value)
    return value


@handles(EVALUATORS, ast.Await)
def _await(frame: Frame, node: ast.Await) -> Value:
    return frame.evaluate(node.value)


@handles(EVALUATORS, ast.Yield)
def _yield(frame: Frame, node: ast.Yield) -> Value:
    produced = Items([frame.evaluate(node.value) if node.value else NONE])
    frame.returned = join(frame.returned, produced) if frame.returned else produced
    return UNKNOWN


@handles(EVALUATORS, ast.JoinedStr)
def _formatted(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = [
        frame.evaluate(part.value if isinstance(part, ast.FormattedValue) else part)
        for part in node.values
    ]
    if len(parts) == 2 and isinstance(parts[0], Constant) and parts[0].value == "cuda:":
        index = parts[1]
        if isinstance(index, Constant) and (place := place_named(index.value)):
            return Device(place, "literal")
        return _numbered_gpu(frame, node)
    return UNKNOWN


def _numbered_gpu(frame: Frame, node: ast.expr) -> Device:
    return Device(Place("variable", frame.module.source(node)), "given")
