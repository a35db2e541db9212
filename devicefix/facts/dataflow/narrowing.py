"""What a test says about the variables on each side of it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from itertools import islice

from ...syntax import last_name, words_in
from ..domain.frames import Branch, Frame, new_tuple
from ..domain.joins import join
from ..domain.values import NONE, UNKNOWN, Conditional, Constant, Guard, Tensor, Usage, Value

Narrowed = dict[str, Value]
_TENSOR_TESTS = ("isinstance", "is_tensor", "is_torch_tensor")


def variable_key(frame: Frame, node: ast.expr) -> str | None:
    """The key under which a name, or an attribute of `self`, is tracked."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return f"{node.value.id}.{node.attr}" if node.value.id == frame.receiver_name else None
    return None


def present(value: Value) -> Value:
    """The value, known not to be None."""
    if isinstance(value, Conditional):
        return value.value
    if isinstance(value, Tensor):
        value = value.copy()
        value.optional, value.not_none = False, True
    return UNKNOWN if value is NONE else value


def narrow(frame: Frame, test: ast.expr) -> tuple[Narrowed, Narrowed]:
    """The narrower values for when the test is true, and for when it is false."""
    if type(test) is ast.Attribute:
        return {}, {}
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        true, false = narrow(frame, test.operand)
        return false, true
    if isinstance(test, ast.BoolOp):
        side = 0 if isinstance(test.op, ast.And) else 1
        known: Narrowed = {}
        for part in test.values:
            known.update(narrow(frame, part)[side])
        return ({}, known) if side else (known, {})
    if (subject := _compared_with_none(test)) is not None:
        name, value = subject[0].id, frame.variables.current.get(subject[0].id)
        if value is None:
            return {}, {}
        if isinstance(value, Tensor) and value.usage and not value.not_none:
            value.usage.nullable = True
        absent: Narrowed = {name: NONE}
        there = {name: present(value)}
        return (absent, there) if subject[1] else (there, absent)
    if isinstance(test, ast.Call) and test.args and last_name(test) in _TENSOR_TESTS:
        return _narrow_type(frame, test)
    if isinstance(test, ast.Name) and (value := frame.variables.current.get(test.id)):
        return {test.id: present(value)}, {}
    return {}, {}


def _compared_with_none(test: ast.expr) -> tuple[ast.Name, bool] | None:
    """For `x is None` and its negations: the name, and whether true means None."""
    if isinstance(test, ast.Compare) and isinstance(test.left, ast.Name):
        other = test.comparators[0]
        if isinstance(other, ast.Constant) and other.value is None:
            return test.left, isinstance(test.ops[0], (ast.Is, ast.Eq))
    return None


def _tests_for_tensor(test: ast.Call) -> tuple[bool, bool]:
    """Whether the test admits tensors, and whether it admits nothing else."""
    if len(test.args) < 2:
        return True, True
    types = words_in(test.args[1]) - {"torch", "th", "T", "nn"}
    tensors = {name for name in types if name.endswith(("Tensor", "Parameter", "Variable"))}
    return bool(tensors), bool(tensors) and tensors == types


def _narrow_type(frame: Frame, test: ast.Call) -> tuple[Narrowed, Narrowed]:
    subject = test.args[0]
    if not isinstance(subject, ast.Name):
        return {}, {}
    name, value = subject.id, frame.variables.current.get(subject.id)
    if not isinstance(value, Tensor):
        return {}, {}
    if len(test.args) > 1 and last_name(test.args[1]) == "Parameter":
        parameter = value.derive(value.rank)
        parameter.role = "parameter"
        return {name: parameter}, {}
    admits, only = _tests_for_tensor(test)
    if value.usage is None and not admits and not value.optional:
        return {name: UNKNOWN}, {}
    if value.usage:
        value.usage.maybe_not_tensor = True  # what one side shows of it does not hold for the other
    if only:
        return {name: value.derive(value.rank)}, {name: UNKNOWN}
    undecided = value.derive(value.rank, Usage())
    undecided.optional = value.optional and not admits
    return ({name: undecided}, {name: UNKNOWN}) if admits else ({name: UNKNOWN}, {name: undecided})


def outcome(frame: Frame, test: ast.expr) -> bool | None:
    """The test's result, where it follows from the arguments of the call being followed."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        result = outcome(frame, test.operand)
        return None if result is None else not result
    if isinstance(test, ast.BoolOp):
        decisive = isinstance(test.op, ast.Or)
        results = [outcome(frame, part) for part in test.values]
        return decisive if decisive in results else None if None in results else not decisive
    if (subject := _compared_with_none(test)) is not None:
        given = _argument(frame, subject[0])
        if given is NONE or (isinstance(given, Tensor) and not given.optional and not given.usage):
            return (given is NONE) == subject[1]
        if (
            given is not None
            and not isinstance(given, (Tensor, Conditional))
            and given is not UNKNOWN
        ):
            return not subject[1]
    elif isinstance(flag := _argument(frame, test), Constant):
        return bool(flag.value)
    elif isinstance(test, ast.Call) and test.args and last_name(test) in _TENSOR_TESTS:
        given = _argument(frame, test.args[0])
        if isinstance(given, Tensor) and not given.optional and not given.usage:
            return None if last_name(test.args[-1]) == "Parameter" else _tests_for_tensor(test)[0]
    return None


def _argument(frame: Frame, node: ast.expr) -> Value | None:
    if not isinstance(node, ast.Name) or frame.loops:
        return None
    value = frame.variables.current.get(node.id)
    if value is not frame.bound.get(node.id):
        return None
    return frame.arguments[node.id].value if node.id in frame.arguments else value


def _ends_chain(frame: Frame, test: ast.expr) -> bool:
    """Whether the test is a last `elif`, whose chain most likely covers every case."""
    statement = frame.statement
    if not (isinstance(statement, ast.If) and statement.test is test and not statement.orelse):
        return False
    return any(
        outer.orelse == [statement]
        for outer in islice(reversed(frame.entered), 8)
        if isinstance(outer, ast.If)
    )


def _is_placeholder(before: Value | None, assigned: Value | None) -> bool:
    is_stray = isinstance(before, Tensor) and bool(before.strays)
    return is_stray and isinstance(assigned, Tensor) and not assigned.strays


def branch(
    frame: Frame, test: ast.expr, then: Callable[[], bool], otherwise: Callable[[], bool] | None
) -> bool:
    """Run both sides of a test and merge their variables. Say whether either side goes on."""
    frame.evaluate(test)
    variables, outer, statement = frame.variables, frame.branches, frame.statement
    site, decided = frame.site(test), outcome(frame, test) if frame.caller else None
    if type(statement) is ast.If and statement.test is test:
        frame.entered[statement] = site
    ends_chain = bool(outer) and not outer[-1].taken and _ends_chain(frame, test)
    ends: list[tuple[Branch, Narrowed, Mapping[str, Value | None]]] = []
    if_true, if_false = narrow(frame, test)
    for taken, narrowed, run in ((True, if_true, then), (False, if_false, otherwise)):
        if decided is not None and decided is not taken:
            continue
        side = new_tuple(Branch, (test, taken))
        if run is None:
            ends.append((side, narrowed, narrowed))
            continue
        clock = len(variables.log)
        for name, value in narrowed.items():
            variables.set(name, value)
        frame.branches = (*outer, side)
        goes_on = run()
        left = variables.rewind(clock)
        if goes_on:
            ends.append((side, narrowed, left))
    frame.branches = outer
    if len(ends) == 1:
        frame.branches = (*outer[-_MOST_BRANCHES:], ends[0][0])
        for name, kept in ends[0][2].items():
            variables.set(name, kept)
    elif ends:
        (side, narrow_a, a), (_, narrow_b, b) = ends
        guard = new_tuple(Guard, (site, side))
        for name in {**a, **b}:
            old = variables.current.get(name)
            x, y = a.get(name, old), b.get(name, old)
            if x is narrow_a.get(name, old) and y is narrow_b.get(name, old):
                continue
            if ends_chain and y is old and _is_placeholder(old, x):
                y = x
            # An attribute that only one side sets is read from its class again.
            variables.set(name, None if "." in name and not (x and y) else join(x, y, guard))
    return bool(ends)


_MOST_BRANCHES = 40
