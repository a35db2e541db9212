"""Walks through one function's statements. A loop's body is walked twice."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...syntax import last_name, nodes_in, receiver_of, statements_in, words_in
from ..domain.frames import Frame
from ..knowledge.result_types import CASTS_OF_MODULES_TOO, MOVES
from . import expressions
from .levels import ANYTHING, MODULE, NONE, PRESENT, UNBOUND, Fact, Known, item_of, join, join_all
from .parameters import tensor_test
from .paths import Changes, Leak, Paths

if TYPE_CHECKING:
    from .prover import Prover

_DEEPEST_REPEATED_LOOP = 3  # deeper loops are walked once, knowing nothing of what they assign
_DEFINITIONS = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef})
_OWN_SCOPES = _DEFINITIONS | {ast.comprehension}
_NAMING = _DEFINITIONS | {ast.ExceptHandler, ast.MatchAs, ast.MatchStar}
_MOVES_AND_CASTS = MOVES | CASTS_OF_MODULES_TOO
_REACHING_LAYERS = frozenset({"modules", "children", "parameters", "apply", "_apply"})
_SWALLOWING = ("suppress", "raises", "assertRaises", "assertRaisesRegex")
_TRIES = (ast.Try, getattr(ast, "TryStar", ast.Try))


class Walk(Paths):
    def __init__(self, prover: Prover, frame: Frame, names: set[str]) -> None:
        super().__init__()
        self.prover, self.frame, self.locals = prover, frame, names
        self.receiver: Known | None = None
        self.callee: ast.expr | None = None  # of the call that is being evaluated
        self.returned: list[Known] = []
        self.stored: dict[str, list[Known]] = {}  # in attributes of the receiver
        self._may_send_modules_home = "cpu" in words_in(frame.scope)
        self.rebound: set[str] = set()  # by a nested function, whenever that is called
        self._loops: list[tuple[ast.stmt, int, list[Changes]]] = []

    def evaluate(self, node: ast.expr) -> Known:
        return expressions.evaluate(self, node)

    def read(self, name: str) -> Known:
        if name in self.locals:
            return self.variables.current.get(name) or UNBOUND
        return self.prover.outer(self.frame, name)

    # What a use shows

    def show(self, node: ast.expr, facts: int) -> None:
        if (key := expressions.key_of(self, node)) and (value := self._current(key, node)):
            self.note_use(key, value.with_facts(facts))
        if seen := self.seen.get(node):
            self.seen[node] = seen[0].with_facts(facts), seen[1]

    def show_tensor(self, node: ast.expr, value: Known) -> Known:
        if (key := expressions.key_of(self, node)) and (held := self._current(key, node)):
            self.note_use(key, held.used_as_tensor())
        if node in self.seen:
            self.seen[node] = self.seen[node][0].used_as_tensor(), self.seen[node][1]
        if last_name(node) in _MOVES_AND_CASTS and (inner := receiver_of(node)):
            self.show_tensor(inner, value)  # no module's result is used so
        return value.used_as_tensor()

    def _current(self, key: str, node: ast.expr) -> Known | None:
        value = self.variables.current.get(key) or self.seen.get(node, (None,))[0]
        return None if value is None or value.symbol in (NONE.symbol, UNBOUND.symbol) else value

    def assume(self, test: ast.expr, outcome: bool) -> None:
        """Narrow the variables to what they are where the test has this outcome."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            self.assume(test.operand, not outcome)
        elif isinstance(test, ast.BoolOp):
            for part in test.values if isinstance(test.op, ast.And) == outcome else ():
                self.assume(part, outcome)
        elif isinstance(test, ast.Compare) and getattr(test.comparators[0], "value", 0) is None:
            if isinstance(test.ops[0], (ast.IsNot, ast.NotEq)) == outcome:
                self.show(test.left, PRESENT)
            elif key := expressions.key_of(self, test.left):
                self.variables.set(key, NONE)
        elif outcome and (tested := tensor_test(test)):
            self.show_tensor(tested, ANYTHING)
        elif outcome and isinstance(test, ast.Call) and last_name(test) == "exists" and test.args:
            if self.prover.tests_for_none(self.seen.get(test.func, (ANYTHING,))[0].referent):
                self.show(test.args[0], PRESENT)
        elif outcome:
            self.show(test, PRESENT)

    def leak(self, node: ast.AST, *values: Known) -> None:
        self.leaks += [Leak(node, value) for value in values if value.sources or value.each]

    def note_move(self, node: ast.Call, value: Known) -> None:
        self.moved.append(Leak(node, value))

    def note_cast(self, node: ast.Call, value: Known) -> None:
        self.cast.append(Leak(node, value))

    # Writing

    def assign(self, target: ast.expr, value: Known) -> Known:
        if isinstance(target, ast.Name):
            value = self.named(self.prover.with_module_type(self.frame, target.id, value))
            self.variables.set(target.id, value)
            if target.id not in self.locals:
                self.leak(target, value)
        elif isinstance(target, (ast.Tuple, ast.List)):
            items = value.items if value.items and len(value.items) == len(target.elts) else None
            for at, part in enumerate(target.elts):
                self.assign(part, items[at] if items else item_of(value))
        elif isinstance(target, ast.Starred):
            self.assign(target.value, Known(each=value, sources=value.sources))
        elif isinstance(target, ast.Attribute):
            self.store(self.evaluate(target.value), target.attr, value)
            self.leak(target, value)
        elif isinstance(target, ast.Subscript):
            self._store_item(target, value)
        return value

    def store(self, owner: Known, name: str, value: Known) -> None:
        if self.receiver and owner.symbol == self.receiver.symbol:
            self.stored.setdefault(name, []).append(value)
        if owner.symbol:  # a module's part is read from its class, since it moves with its owner
            is_plain = value.level and not owner.has(Fact.MODULE)
            key = f"{owner.symbol}.{name}"
            self.variables.set(
                key,
                self.named(value.known_as(key))
                if is_plain or value.is_tensor or value.each
                else None,
            )

    def _store_item(self, target: ast.Subscript, value: Known) -> None:
        owner, _ = self.evaluate(target.value), self.evaluate(target.slice)
        self.seen[target] = value, self.now
        if owner.items is not None or owner.each:
            self.add_item(target.value, owner, value)
        elif not owner.level:
            self.leak(target, value)
        if key := expressions.key_of(self, target):
            self.variables.set(key, self.named(value))

    def add_item(self, node: ast.expr, container: Known, item: Known) -> None:
        each = item if container.items == () else join(item_of(container), item)
        sources = container.sources | item.sources
        if getattr(node, "id", None) not in self.locals:  # others read that list
            self.leak(node, item)
        self.update(node, container._replace(items=None, each=each, sources=sources))

    def update(self, node: ast.expr, value: Known) -> None:
        """The object that an expression names has changed in place."""
        if key := expressions.key_of(self, node):
            self.variables.set(key, value)
        if isinstance(node, ast.Attribute) and node.attr in self.stored and not self.path:
            self.stored[node.attr][-1] = value

    # Control flow. Each method says whether the next statement can run.

    def run(self, body: Sequence[ast.stmt]) -> bool:
        return all(self._run(statement) for statement in body)

    def _run(self, node: ast.stmt) -> bool:
        self._forget_rebound()
        if self._may_send_modules_home and isinstance(node, (ast.Expr, ast.Assign, ast.For)):
            self._forget_modules_sent_home(node)
        self.seen[node] = ANYTHING, self.now
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            value = self.evaluate(node.value)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Tuple) and (
                    shaped := expressions.shape_owner(node.value)
                ):
                    self.show(shaped, Fact.DIMENSIONS)
                self.assign(target, value)
        elif isinstance(node, ast.AugAssign):
            left = node.target, self.evaluate(node.target)
            result = expressions.arithmetic(self, node.op, left, node.value)
            if not isinstance(node.target, ast.Subscript):
                self.assign(node.target, result)
        elif isinstance(node, ast.Expr):
            self.evaluate(node.value)
        elif isinstance(node, ast.If):
            return self.branch(
                node.test, partial(self.run, node.body), partial(self.run, node.orelse)
            )
        elif isinstance(node, (ast.For, ast.AsyncFor, ast.While)):
            self._loop(node)
        elif isinstance(node, (ast.With, ast.AsyncWith)):
            for item in node.items:
                self.evaluate(item.context_expr)
                if item.optional_vars:
                    self.assign(item.optional_vars, ANYTHING)
            if any(last_name(item.context_expr) in _SWALLOWING for item in node.items):
                cut_short = partial(self._after_anything, node.body, [])
                return self._any_of(node, [partial(self.run, node.body), cut_short])
            return self.run(node.body)
        elif isinstance(node, _TRIES):
            return self._try(node)
        elif isinstance(node, ast.Match):
            self.evaluate(node.subject)
            cases = [partial(self._after_anything, [node], case.body) for case in node.cases]
            return self._any_of(node, [*cases, lambda: True])
        elif isinstance(node, ast.Assert):
            self.evaluate(node.test)
            self.assume(node.test, True)
        elif isinstance(node, (ast.Return, ast.Raise, ast.Break, ast.Continue)):
            self._leave(node)
            return False
        else:
            self._bind_others(node)
        return True

    def _bind_others(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Delete):
            for target in node.targets:
                if isinstance(target, ast.Name):
                    self.variables.set(target.id, UNBOUND)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            self.leak(node, *(self.read(name) for name in words_in(node) & self.locals))
            self.assign(ast.Name(node.name), ANYTHING)
            for inner in statements_in(node.body):
                self.rebound.update(inner.names if isinstance(inner, ast.Nonlocal) else ())
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                self.assign(ast.Name(alias.asname or alias.name.partition(".")[0]), ANYTHING)

    def _leave(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Return):
            self.returned.append(self.evaluate(node.value) if node.value else NONE)
            self.leak(node, *(self.returned[-1].items or self.returned[-1:]))
            self.note_exit()
        elif not isinstance(node, ast.Raise) and self._loops:
            loop, clock, ends = self._loops[-1]
            ends.append(self.changes_since(clock))
            self.note_exit(loop)

    def branch(
        self, test: ast.expr, then: Callable[[], bool], otherwise: Callable[[], bool]
    ) -> bool:
        self.evaluate(test)

        def side(outcome: bool, run: Callable[[], bool]) -> bool:
            self.assume(test, outcome)
            return run()

        return self._any_of(test, [partial(side, True, then), partial(side, False, otherwise)])

    def _any_of(self, node: ast.AST, sides: Sequence[Callable[[], bool]]) -> bool:
        path, ends = self.path, []
        for at, run in enumerate(sides):
            clock, self.path = self.now.clock, (*path, (node, at))
            goes_on = run()
            changes = self.variables.rewind(clock)
            if goes_on:
                ends.append(changes)
        self.path = path
        self.merge(ends)
        return bool(ends)

    def _try(self, node: ast.Try) -> bool:
        handlers = [partial(self._after_anything, node.body, each.body) for each in node.handlers]
        if any(isinstance(each, ast.Return) for each in statements_in(node.finalbody)):
            handlers.append(partial(self._after_anything, node.body, []))  # it ends the error
        goes_on = self._any_of(node, [partial(self.run, [*node.body, *node.orelse]), *handlers])
        return self.run(node.finalbody) and goes_on

    def _after_anything(self, partly_run: Sequence[ast.stmt], body: Sequence[ast.stmt]) -> bool:
        self._forget(partly_run)
        return self.run(body)

    def _forget_modules_sent_home(self, statement: ast.stmt) -> None:
        """As by `for layer in model.children(): layer.cpu()`, in which the model is not called."""
        if "cpu" not in words_in(statement):
            return
        nodes = nodes_in(statement.iter if isinstance(statement, ast.For) else statement)
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if isinstance(node, ast.Attribute):
                is_whole = node.attr in _REACHING_LAYERS or (
                    node.attr == "cpu" and node not in called
                )
                held = [node.value] * is_whole
            else:
                is_container = last_name(node) in ("Sequential", "ModuleList")
                held = getattr(node, "args", []) if is_container else []
            for name in (each.id for each in held if isinstance(each, ast.Name)):
                module = self.variables.current.get(name)
                if module and module.has(Fact.MODULE) and name != self.frame.receiver_name:
                    self.variables.set(name, self.named(MODULE.at(node)))

    def _forget_rebound(self) -> None:
        for name in sorted(self.rebound & self.locals):
            self.variables.set(name, self.named(join(self.read(name), ANYTHING)))

    def _forget(self, statements: Sequence[ast.stmt]) -> None:
        for name in sorted(bound_names(statements) & self.locals):
            self.variables.set(name, self.named(join(self.read(name), ANYTHING)))

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        item = None if isinstance(node, ast.While) else item_of(self.evaluate(node.iter))
        path, repeats = self.path, len(self._loops) < _DEEPEST_REPEATED_LOOP
        if not repeats:
            self._forget(node.body)
        for _ in range(1 + repeats):
            clock, self.path = self.now.clock, (*path, node)
            ends: list[Changes] = []
            self._loops.append((node, clock, ends))
            if isinstance(node, ast.While):
                self.evaluate(node.test)
            else:
                self.assign(node.target, item or ANYTHING)
            if self.run(node.body):
                ends.append(self.changes_since(clock))
            self._loops.pop()
            self.variables.rewind(clock)
            self.path = path
            self.merge([{}, *ends])
        self._keep_devices(ends)
        self._any_of(node, [partial(self.run, node.orelse), lambda: True])

    def _keep_devices(self, ends: list[Changes]) -> None:
        """A program is not written for its loops to run no time: devices are as after a turn."""
        for key in {key: None for end in ends for key in end}:
            after = [value for end in ends if (value := end.get(key))]
            if after and (value := self.variables.current.get(key)):
                self.variables.set(
                    key, value._replace(follows=value.follows | join_all(after).follows)
                )


def bound_names(body: Sequence[ast.stmt]) -> set[str]:
    """The names that a block of one scope binds."""
    names: set[str] = set()
    for part in nodes_in(ast.Module([*body], []), stop_at=_OWN_SCOPES):
        if type(part) is ast.Name:
            if type(part.ctx) is not ast.Load:
                names.add(part.id)
        elif type(part) is ast.alias:
            names.add(part.asname or part.name.partition(".")[0])
        elif type(part) in _NAMING and (name := getattr(part, "name", None)):
            names.add(name)
    return names
