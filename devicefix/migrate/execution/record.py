"""What following a script yields, and the planned changes that it can be followed under."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from .memory import Memory
from .things import NOTHING, Frame, Kind, Thing, Value, only

Node = TypeVar("Node", bound=ast.AST)
LOOPS = (ast.For, ast.While)


class Open(NamedTuple):
    """A statement that is running."""

    statement: ast.stmt
    frame: Frame


class Visit(NamedTuple):
    """The first time that a node is reached in a frame."""

    node: ast.stmt | ast.expr
    frame: Frame
    within: tuple[Open, ...]  # outermost first, through all callers
    time: int
    dead: bool  # under a condition that is false for these arguments
    uncalled: bool  # in a method that only a library calls

    @property
    def statement(self) -> ast.stmt:
        return self.within[-1].statement

    @property
    def loops(self) -> list[Open]:
        return [entry for entry in self.within if isinstance(entry.statement, LOOPS)]


class Point(NamedTuple):
    """A place between statements, with the variables and `self` attributes at hand there."""

    visit: Visit
    after: bool
    time: int
    names: Mapping[str, Value]


@dataclass
class Assumptions:
    """Edits to take as made, so that their effect can be checked before they are proposed."""

    prepared_names: dict[tuple[ast.AST, bool], list[str]] = field(default_factory=dict)
    prepared_calls: set[ast.AST] = field(default_factory=set)
    combined_after: dict[ast.AST, list[str]] = field(default_factory=dict)
    watched_loops: set[ast.AST] = field(default_factory=set)  # whose items and draws get marks
    sharded_iterables: set[ast.AST] = field(default_factory=set)

    def preparing(self, point: Point, names: list[str]) -> Assumptions:
        key = (point.visit.node, point.after)
        prepared = {**self.prepared_names, key: [*self.prepared_names.get(key, ()), *names]}
        return replace(self, prepared_names=prepared)

    def preparing_call(self, call: ast.AST) -> Assumptions:
        return replace(self, prepared_calls={*self.prepared_calls, call})

    def sharding(self, iterable: ast.AST) -> Assumptions:
        return replace(self, sharded_iterables={*self.sharded_iterables, iterable})


class Trace:
    def __init__(self, entry: Frame) -> None:
        self.entry = entry
        self.memory = Memory()
        self.visits: dict[tuple[ast.AST, Frame], Visit] = {}
        self.by_node: dict[ast.AST, list[Visit]] = defaultdict(list)
        self.values: dict[tuple[ast.AST, Frame], Value] = {}
        self.points: list[Point] = []
        self.frames: dict[Frame, Visit | None] = {entry: None}  # with the visit that enters each
        self.instances: dict[Frame, Thing] = {}  # the `self` of methods
        self.bases: dict[Thing, list[Thing]] = {}

    def value(self, node: ast.AST | None, frame: Frame | None) -> Value:
        return self.values.get((node, frame), NOTHING) if node and frame else NOTHING

    def marks(self, node: ast.AST | None, frame: Frame | None) -> Value:
        return self.memory.marks(self.value(node, frame))

    def each(self, kind: type[Node]) -> Iterator[tuple[Node, Visit]]:
        for visit in self.visits.values():
            if isinstance(visit.node, kind):
                yield visit.node, visit

    def callee(self, call: ast.Call, frame: Frame) -> str:
        """The dotted name of the library function that is called, or an empty string."""
        names = (thing.name for thing in only(self.value(call.func, frame), Kind.EXTERNAL))
        return min(names, default="")

    def calls(self) -> Iterator[tuple[str, ast.Call, Visit]]:
        for call, visit in self.each(ast.Call):
            yield self.callee(call, visit.frame), call, visit

    def method_calls(self, *names: str) -> Iterator[tuple[ast.Call, ast.expr, Visit]]:
        """Calls of library methods, each with its receiver."""
        for call, visit in self.each(ast.Call):
            if (
                isinstance(call.func, ast.Attribute)
                and call.func.attr in names
                and not any(only(self.value(call.func, visit.frame), Kind.FUNCTION))
            ):
                yield call, call.func.value, visit

    def arguments(self, made: Thing) -> Value:
        """All that went into the call which made an object."""
        if not isinstance(made.node, ast.Call):
            return NOTHING
        given = [*made.node.args, *(keyword.value for keyword in made.node.keywords)]
        return self.memory.contents(NOTHING.union(*(self.value(n, made.frame) for n in given)))

    def origin(self, thing: Thing) -> Visit:
        assert thing.node and thing.frame
        return self.visits[thing.node, thing.frame]

    def lineage(self, cls: Thing | None) -> list[Thing]:
        """A class and its ancestors, nearest first; those from libraries are `EXTERNAL`."""
        found = [cls] if cls else []
        for known in found:
            found += [base for base in self.bases.get(known, ()) if base not in found]
        return found

    def library_types(self, thing: Thing) -> list[str]:
        """The dotted names of the library classes or functions that an object comes from."""
        if thing.of is None:
            return [thing.name]
        return [base.name for base in self.lineage(thing.of) if base.kind is Kind.EXTERNAL]
