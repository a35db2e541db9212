"""Works out under which of the user's options a model goes to a GPU.

A condition is a list of tests that must all hold; the empty one always does. What only asks the
hardware is left out, since `device_map="auto"` asks that too.
"""

from __future__ import annotations

import ast
import re
from itertools import pairwise

from ...model.edits import span_of
from ...syntax import argument, is_main_guard, is_repeatable, last_name, names_in, negated
from .loaders import ancestors, nodes_of

Condition = list[ast.expr]

_ASKS_HARDWARE = re.compile(r"torch\.[\w.]+\.(is_available\(\)|device_count\(\)( >=? \d)?)")
_NEVER = ast.Constant(False)
_PURE_CALLS = ("str", "bool", "int", "is_available", "get", "getattr", "startswith", "lower")


class UnknownChoiceError(Exception):
    """The options that decide are not at hand where the model is loaded."""


def code_of(condition: Condition) -> str:
    test = condition[0] if len(condition) == 1 else ast.BoolOp(ast.And(), condition)
    text = ast.unparse(ast.IfExp(ast.Name("_"), ast.Name("_"), test)).removeprefix("_ if _ else ")
    text = f"({text})" if isinstance(test, ast.IfExp) else text
    return text if '"' in text else text.replace("'", '"')


def device_of(move: ast.Call) -> ast.expr | None:
    if last_name(move) == "cuda":
        return None
    position = 0 if last_name(move) == "to" else len(move.args)
    return argument(move, position, "device")


def device_condition(tree: ast.AST, device: ast.expr | None, moment: ast.expr) -> Condition:
    """When a device is a GPU, in terms of what is at hand at an earlier or the same `moment`."""
    return _Reader(tree, moment).is_gpu(device) if device else []


def move_condition(tree: ast.AST, move: ast.Call, loader: ast.Call | None) -> Condition | None:
    """When a move sends a model to a GPU; None if it never meets the model of this loader.

    Without a loader in the move's own function, the branches around the move all count.
    """
    around = _tests_around(tree, loader) if loader else []
    taken = {ast.dump(test) for test in around}
    reader = _Reader(tree, loader or move)
    condition = []
    for test in _tests_around(tree, move):
        if ast.dump(negated(test)) in taken:
            return None
        if ast.dump(test) not in taken:
            condition += reader.holds(test)
    condition += reader.is_gpu(device) if (device := device_of(move)) else []
    return list({ast.dump(test): test for test in condition}.values())


def _tests_around(tree: ast.AST, node: ast.AST) -> list[ast.expr]:
    found = []
    for outer, inner in pairwise(ancestors(tree, node)):
        if isinstance(outer, ast.If | ast.IfExp) and inner is not outer.test:
            is_guard = isinstance(outer, ast.If) and is_main_guard(outer)
            in_body = inner in outer.body if isinstance(outer, ast.If) else inner is outer.body
            found += [] if is_guard else [outer.test if in_body else negated(outer.test)]
    return found


class _Reader:
    def __init__(self, tree: ast.AST, moment: ast.expr) -> None:
        self._tree, self._start = tree, span_of(moment)[:2]
        self._scope = ancestors(tree, moment)[0]
        self._open: set[str] = set()

    def holds(self, test: ast.expr) -> Condition:
        if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
            return [part for operand in test.values for part in self.holds(operand)]
        if self._is_about_hardware(test):
            return []
        return [self._at_hand(test)]

    def _is_about_hardware(self, test: ast.expr) -> bool:
        stores = self._stores(test) if isinstance(test, ast.Name) else []
        value = stores[0].value if len(stores) == 1 else test
        return bool(_ASKS_HARDWARE.fullmatch(ast.unparse(value)))

    def is_gpu(self, device: ast.expr) -> Condition:
        match device:
            case ast.Constant(value=value):
                return [_NEVER] if value in ("cpu", -1, None) else []
            case ast.UnaryOp(op=ast.USub()):
                return [_NEVER]
            case ast.JoinedStr(values=[ast.Constant(value="cuda:"), *_]):
                return []
            case ast.Call(args=[inner, *_]) if last_name(device) == "device":
                return self.is_gpu(inner)
            case ast.Call() if last_name(device) in ("current_device", "current_accelerator"):
                return []
            case ast.Dict(values=[inner]):
                return self.is_gpu(inner)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self._either(test, self.is_gpu(body), self.is_gpu(orelse))
        if (assigned := self._as_assigned(device)) is not None:
            return assigned
        text = ast.Call(ast.Name("str"), [self._at_hand(device)], [])
        return [ast.Compare(text, [ast.NotEq()], [ast.Constant("cpu")])]

    def _either(self, test: ast.expr, first: Condition, second: Condition) -> Condition:
        if second == [_NEVER]:
            return first if first == [_NEVER] else [*self.holds(test), *first]
        if first == [_NEVER]:
            return [*self.holds(negated(test)), *second]
        if not first and not second:
            return []
        arms = (ast.BoolOp(ast.And(), a) if a[1:] else (*a, _ALWAYS)[0] for a in (first, second))
        return [ast.IfExp(self._at_hand(test), *arms)]

    def _as_assigned(self, device: ast.expr) -> Condition | None:
        """Look through a variable that is set later, or that no option has a say in."""
        name = ast.unparse(device)
        stores = [] if name in self._open else self._stores(device)
        is_later = any(span_of(store)[:2] > self._start for store in stores)
        self._open.add(name)
        try:
            condition = self._of_stores(stores)
        except UnknownChoiceError:
            condition = None
        finally:
            self._open.discard(name)
        return condition if is_later or condition == [] else None

    def _of_stores(self, stores: list[ast.Assign]) -> Condition | None:
        if len(stores) == 1:
            return self.is_gpu(stores[0].value)
        branch = ancestors(self._tree, stores[0])[-2] if len(stores) == 2 else None
        if isinstance(branch, ast.If) and stores[0] in branch.body and stores[1] in branch.orelse:
            return self._either(branch.test, *(self.is_gpu(store.value) for store in stores))
        return None

    def _stores(self, variable: ast.expr) -> list[ast.Assign]:
        """The assignments that may reach a variable; none if it also comes from elsewhere."""
        name = ast.unparse(variable)
        parameters = (node for node in nodes_of(self._scope) if isinstance(node, ast.arg))
        if any(parameter.arg == name for parameter in parameters):
            return []
        scopes = [nodes_of(self._scope), nodes_of(self._tree)]
        for nodes in [ast.walk(self._tree)] if name.startswith("self.") else scopes:
            assignments = (node for node in nodes if isinstance(node, ast.Assign))
            if found := [a for a in assignments if name in map(ast.unparse, a.targets)]:
                return found if isinstance(variable, ast.Name) or name.startswith("self.") else []
        return []

    def _at_hand(self, node: ast.expr) -> ast.expr:
        """The expression, if it has at the moment the value that it has in its own place."""
        parts = (part for part in ast.walk(node) if isinstance(part, ast.Name | ast.Attribute))
        read = {ast.unparse(part) for part in parts}
        end = max((span_of(name)[:2] for name in names_in(node)), default=self._start)
        for other in nodes_of(self._scope):
            if isinstance(other, ast.Name | ast.Attribute) and isinstance(other.ctx, ast.Store):
                is_between = self._start[0] <= other.lineno and span_of(other)[:2] < end
                if is_between and ast.unparse(other) in read:
                    raise UnknownChoiceError
        calls = (part for part in ast.walk(node) if isinstance(part, ast.Call))
        if not is_repeatable(node) and any(last_name(call) not in _PURE_CALLS for call in calls):
            raise UnknownChoiceError
        return node


_ALWAYS = ast.Constant(True)
