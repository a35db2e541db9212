"""What an expression may stand for."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Kind(Enum):
    UNKNOWN = auto()
    CONSTANT = auto()  # `name` is its repr
    EXTERNAL = auto()  # `name` is a dotted name from outside the project
    MODULE = auto()  # `name` is the path of a project file or folder
    FUNCTION = auto()  # `of` is the object that a method is bound to
    CLASS = auto()
    OBJECT = auto()  # made by the call `node` of `name`; `of` is its class, if in the project
    PART = auto()  # an attribute or item of the object `of`
    CONTAINER = auto()
    DEVICE = auto()  # `name` is one of the three below; `node` chose it, if that can be edited

    # Marks say what a value was computed from, and pass through every operation.
    BATCH = auto()  # a batch of the loader `of`
    OUTPUT = auto()  # what the call `node` of the object `of` returned
    PARAMETERS = auto()  # the parameters of `of`
    LENGTH = auto()  # the length of `of`
    VARIES = auto()  # the clock, a "private" file, a "gradient", or the branch `node`
    ITEM = auto()  # an "item" or the "counter" of the watched loop `node`
    DRAW = auto()  # what the call `node` drew in a watched loop; `name` is a `draws.Draw`


MARKS = frozenset(
    {Kind.BATCH, Kind.OUTPUT, Kind.PARAMETERS, Kind.LENGTH, Kind.VARIES, Kind.ITEM, Kind.DRAW}
)
MAY_DIFFER = (Kind.BATCH, Kind.OUTPUT, Kind.VARIES, Kind.DRAW)  # between processes

# In this order, so that the greatest stands for a choice among several.
CPU, CURRENT_GPU, NUMBERED_GPU = "cpu", "gpu", "gpu:n"


@dataclass(eq=False)
class Frame:
    """One module, or one function as entered through one chain of calls."""

    path: str
    scope: ast.Module | Definition | ast.Lambda
    caller: Frame | None = None
    call: ast.AST | None = None
    outer: Frame | None = None  # where the function was defined
    indirect: bool = False  # entered by a library or a decorator, not by a call that we can edit

    @property
    def module(self) -> Frame:
        return self.outer.module if self.outer else self

    def chain(self) -> list[Frame]:
        return [*self.caller.chain(), self] if self.caller else [self]


class Thing(NamedTuple):
    kind: Kind
    name: str = ""
    node: ast.AST | None = None
    frame: Frame | None = None
    of: Thing | None = None
    prepared: bool = False  # this reference has been wrapped or sharded
    parallel: bool = False  # this reference is a `DataParallel` wrapper
    text: bool = False  # a device given as a string

    @property
    def plain(self) -> Thing:
        wrapped = self.prepared or self.parallel
        return self._replace(prepared=False, parallel=False) if wrapped else self

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]


Value = frozenset[Thing]

NOTHING: Value = frozenset()
UNKNOWN: Value = frozenset({Thing(Kind.UNKNOWN)})


def just(thing: Thing) -> Value:
    return frozenset({thing})


def union(values: Iterable[Value]) -> Value:
    return NOTHING.union(*values)


def only(value: Value, *kinds: Kind) -> Iterator[Thing]:
    return (thing for thing in value if thing.kind in kinds)


def subjects(value: Value, kind: Kind) -> set[Thing]:
    """The objects that the marks of one kind are about."""
    return {mark.of for mark in only(value, kind) if mark.of}


def without_marks(value: Value) -> Value:
    return frozenset(thing for thing in value if thing.kind not in MARKS)
