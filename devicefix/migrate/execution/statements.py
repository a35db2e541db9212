"""Follows statements: both arms of a branch, and the body of a loop twice."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...syntax import last_name, names_in
from .memory import ANY
from .record import LOOPS, Open, Point, Visit
from .things import MAY_DIFFER, NOTHING, UNKNOWN, Definition, Kind, Thing, Value, just, only, union

if TYPE_CHECKING:
    from .tracer import Tracer

_DEEPEST_REPEATED_LOOP = 4


class Statements:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._memory = tracer.memory
        self._evaluate = tracer.expressions.evaluate
        self._nonlocal: set[tuple[object, str]] = set()
        self._unrolled: list[str] = []
        self._known_points: set[tuple[object, object, bool]] = set()

    @property
    def _variables(self) -> dict[str, Value]:
        return self._tracer.variables[self._tracer.frame]

    def run(self, body: Sequence[ast.stmt]) -> None:
        tracer = self._tracer
        outside = tracer.within
        for statement in body:
            tracer.within = (*outside, Open(statement, tracer.frame))
            visit = tracer.visit(statement)
            self._pass_point(visit, after=False)
            self._execute(statement)
            for name in tracer.assumptions.combined_after.get(statement, ()):
                self._variables[name] = UNKNOWN
            if statement is body[-1] and not isinstance(statement, ast.Return | ast.Raise):
                self._pass_point(visit, after=True)
        tracer.within = outside

    def _pass_point(self, visit: Visit, after: bool) -> None:
        tracer = self._tracer
        instance = tracer.trace.instances.get(tracer.frame)
        attributes = self._memory.slots(instance) if instance and "self" in self._variables else {}
        key = (visit.node, tracer.frame, after)
        if key not in self._known_points and not (tracer.uncalled or tracer.declaring):
            self._known_points.add(key)
            names = {**self._variables, **{f"self.{k}": v for k, v in attributes.items()}}
            tracer.trace.points.append(Point(visit, after, tracer.steps, names))
        for name in tracer.assumptions.prepared_names.get((visit.node, after), ()):
            owner, _, own_name = name.rpartition(".")
            holder = attributes if owner else self._variables
            holder[own_name] = frozenset(
                thing._replace(prepared=True) if thing.kind is Kind.OBJECT else thing
                for thing in holder.get(own_name, UNKNOWN)
            )

    def _execute(self, statement: ast.stmt) -> None:
        tracer = self._tracer
        match statement:
            case ast.Assign(targets=targets, value=source):
                value = self._evaluate(source)
                for target in targets:
                    self.bind(target, value)
            case ast.AnnAssign(target=target, value=ast.expr() as source):
                self.bind(target, self._evaluate(source))
            case ast.AugAssign(target=target, value=source):
                operands = self._evaluate(target), self._evaluate(source)
                self.bind(target, self._memory.derived(*operands))
            case ast.Return(value=ast.expr() as source):
                value = self._evaluate(source) | tracer.control
                tracer.results[tracer.frame] = tracer.results.get(tracer.frame, NOTHING) | value
            case ast.If():
                self._branch(statement)
            case ast.For() | ast.While():
                self._loop(statement)
            case ast.With(items=items, body=body):
                for item in items:
                    value = self._evaluate(item.context_expr)
                    if item.optional_vars:
                        self.bind(item.optional_vars, value)
                self.run(body)
            case ast.Try(body=body, handlers=handlers, orelse=orelse, finalbody=finalbody):
                self._either([(body + orelse, False), *((h.body, False) for h in handlers)])
                self.run(finalbody)
            case ast.Match(subject=subject, cases=cases):
                self._evaluate(subject)
                self._either([(case.body, False) for case in cases])
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                self._variables[name] = just(Thing(Kind.FUNCTION, name, statement, tracer.frame))
                tracer.calls.decorate(statement, self._variables[name])
            case ast.ClassDef():
                self._define_class(statement)
            case ast.Import() | ast.ImportFrom():
                self._import(statement)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                self._nonlocal.update((tracer.frame, name) for name in names)
            case ast.Expr(value=ast.Call() as call):
                self._note_change_in_place(call, self._evaluate(call))
            case ast.Expr(value=source) | ast.Assert(test=source):
                self._evaluate(source)
            case ast.Raise(exc=ast.expr() as source):
                self._evaluate(source)

    def _note_change_in_place(self, call: ast.Call, result: Value) -> None:
        """After `noise.normal_()` or `shuffle(order)`, the variable holds what went in."""
        if last_name(call) == "shuffle" and call.args:
            self._add_marks(call.args[0], result)
        elif last_name(call).endswith("_"):
            self._add_marks(call, result)

    def _add_marks(self, changed: ast.expr, value: Value) -> None:
        while isinstance(changed, ast.Call | ast.Subscript) or last_name(changed) == "data":
            method = changed.func if isinstance(changed, ast.Call) else changed
            if not isinstance(method, ast.Attribute | ast.Subscript):
                break
            changed = method.value
        marks = frozenset(only(self._memory.marks(value), Kind.BATCH, Kind.ITEM, Kind.DRAW))
        if isinstance(changed, ast.Name) and changed.id in self._variables:
            if not any(only(self._variables[changed.id], Kind.EXTERNAL, Kind.MODULE)):
                self._variables[changed.id] |= marks

    def bind(self, target: ast.expr, value: Value) -> None:
        tracer = self._tracer
        value |= tracer.control
        match target:
            case ast.Name(id=name) if (tracer.frame, name) in self._nonlocal:
                frame = tracer.frame.outer or tracer.frame
                while name not in tracer.variables[frame] and frame.outer:
                    frame = frame.outer
                variables = tracer.variables[frame]
                variables[name] = variables.get(name, NOTHING) | value
            case ast.Name(id=name):
                self._variables[name] = value
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                starred = any(isinstance(part, ast.Starred) for part in parts)
                for index, part in enumerate(parts):
                    key = ANY if starred else repr(index)
                    self.bind(part, tracer.expressions.item(value, key))
            case ast.Starred(value=inner):
                self.bind(inner, value)
            case ast.Attribute(value=owner, attr=name):
                tracer.visit(target)
                for holder in only(self._evaluate(owner), Kind.OBJECT, Kind.CLASS, Kind.PART):
                    self._memory.add(holder, name, value)
            case ast.Subscript(value=owner, slice=index):
                tracer.visit(target)
                key = tracer.expressions.key(index)
                holders = list(only(self._evaluate(owner), Kind.CONTAINER))
                for holder in holders:
                    self._memory.add(holder, key, value)
                if not holders:
                    self._add_marks(owner, value)

    def _branch(self, statement: ast.If) -> None:
        tracer = self._tracer
        test = self._evaluate(statement.test)
        truth = tracer.expressions.truth(test)
        arms = [(statement.body, truth is False), (statement.orelse, truth is True)]
        if truth is not None:
            read = {name.id for name in names_in(statement.test)}
            if "__name__" in read or not read.isdisjoint(self._unrolled):
                arms = [arm for arm in arms if not arm[1]]
        control = tracer.control | {
            Thing(Kind.VARIES, mark.name, statement, tracer.frame, mark.of)
            for mark in only(self._memory.marks(test), *MAY_DIFFER)
        }
        with tracer.setting(control=control):
            self._either(arms)

    def _either(self, arms: Sequence[tuple[Sequence[ast.stmt], bool]]) -> None:
        """Follow dead arms too: they come alive when the user flips a constant."""
        tracer = self._tracer
        before = self._variables
        merged: dict[str, Value] = {}
        for body, dead in arms:
            tracer.variables[tracer.frame] = dict(before)
            with tracer.setting(dead=tracer.dead or dead):
                self.run(body)
            _merge(merged, self._variables)
        tracer.variables[tracer.frame] = merged

    def _unroll(self, loop: ast.For, items: list[ast.expr]) -> None:
        """Keep apart the loaders that a loop over the names of the splits makes."""
        self._unrolled.append(ast.unparse(loop.target))
        for item in items:
            self.bind(loop.target, self._evaluate(item))
            self.run(loop.body)
        self._unrolled.pop()

    def _loop(self, loop: ast.For | ast.While) -> None:
        match loop:
            case ast.For(iter=ast.List(elts=items) | ast.Tuple(elts=items)) if (
                all(isinstance(item, ast.Constant) for item in items)
                and "DataLoader" in (words := set(map(last_name, ast.walk(loop))))
                and "backward" not in words
            ):
                return self._unroll(loop, items)
        depth = sum(isinstance(entry.statement, LOOPS) for entry in self._tracer.within)
        for _ in range(2 if depth <= _DEEPEST_REPEATED_LOOP else 1):
            before = dict(self._variables)
            if isinstance(loop, ast.For):
                self.bind(loop.target, self._items(loop))
            else:
                self._evaluate(loop.test)
            self.run(loop.body)
            _merge(self._variables, before)
        self.run(loop.orelse)

    def _items(self, loop: ast.For) -> Value:
        tracer = self._tracer
        iterable = self._evaluate(loop.iter)
        items = self._memory.elements(iterable)
        if loop not in tracer.assumptions.watched_loops:
            return items
        made = list(only(iterable, Kind.OBJECT))
        made += [
            inner for each in made if "tqdm" in each.name for inner in tracer.trace.arguments(each)
        ]
        counts = any(thing.last_name in ("range", "trange", "count") for thing in made)
        counts = counts or ast.unparse(loop.iter).startswith("enumerate(range(")
        return items | {Thing(Kind.ITEM, "counter" if counts else "item", loop, tracer.frame)}

    def _define_class(self, definition: ast.ClassDef) -> None:
        tracer = self._tracer
        cls = Thing(Kind.CLASS, definition.name, definition, tracer.frame)
        tracer.trace.bases[cls] = [
            thing
            for base in definition.bases
            for thing in only(self._evaluate(base), Kind.CLASS, Kind.EXTERNAL)
        ]
        outside = self._variables
        tracer.variables[tracer.frame] = dict(outside)
        with tracer.setting(declaring=True):
            self.run(definition.body)
        for name in class_members(definition):
            self._memory.add(cls, name, self._variables.get(name, UNKNOWN))
        tracer.variables[tracer.frame] = outside
        outside[definition.name] = just(cls)
        tracer.calls.decorate(definition, just(cls))

    def _import(self, statement: ast.Import | ast.ImportFrom) -> None:
        tracer = self._tracer
        for alias in statement.names:
            if isinstance(statement, ast.Import):
                dotted = alias.name if alias.asname else alias.name.partition(".")[0]
                self._variables[alias.asname or dotted] = just(self._find(dotted, 0))
                continue
            module = self._find(statement.module or "", statement.level)
            if alias.name == "*":
                tracer.star_imports.setdefault(tracer.frame, []).append(module)
            elif module.kind is Kind.MODULE:
                pending = Thing(Kind.PART, alias.name, of=module)
                self._variables[alias.asname or alias.name] = just(pending)
                if tracer.frame.path == tracer.trace.entry.path:
                    tracer.look_up(alias.asname or alias.name)
            else:
                name = Thing(Kind.EXTERNAL, f"{module.name}.{alias.name}")
                self._variables[alias.asname or alias.name] = just(name)

    def _find(self, dotted: str, level: int) -> Thing:
        tracer = self._tracer
        path = tracer.program.find(dotted, level, tracer.frame.path)
        return Thing(Kind.EXTERNAL, dotted) if path is None else Thing(Kind.MODULE, path)


def class_members(definition: ast.ClassDef) -> list[str]:
    names = []
    for statement in definition.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]):
                names.append(name)
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr()):
                names.append(name)
            case _ if isinstance(statement, Definition | ast.ClassDef):
                names.append(statement.name)
    return names


def _merge(into: dict[str, Value], other: dict[str, Value]) -> None:
    for name, value in other.items():
        known = into.get(name)
        into[name] = value if known is None or known is value else union((known, value))
