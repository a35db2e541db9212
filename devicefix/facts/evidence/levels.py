"""What is known of one value on one path. Nothing here is ever changed in place."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from ..domain.values import Value
from .tokens import Tokens, compact


class Level(IntEnum):
    """Why a value is taken for a tensor."""

    SUGGESTED = 0  # by nothing, or only by a name or a use on another path
    PASSED = 1  # it is one if the callers pass one
    ANNOTATED = 2  # unless a caller in sight passes something else
    USED_ON_PATH = 3  # anything else would have raised
    CONSTRUCTED = 4


class Fact:
    """Bits, joined with `|`. An `enum.Flag` would take a tenth of a walk's time."""

    BOUND = 1
    NOT_NONE = 2
    SHAPED = 4  # it has `.shape` or `.device`, as an array has too
    MOVABLE = 8  # it has `.to()`, as a module or a tokenizer's batch has too
    FROM_TORCH = 16  # given by a module or a move, so no number and no array
    MODULE = 32
    DIMENSIONS = 64  # not a 0-dim CPU tensor, which mixes with tensors on any device


PRESENT = Fact.BOUND | Fact.NOT_NONE
OF_TENSORS = PRESENT | Fact.SHAPED | Fact.MOVABLE | Fact.FROM_TORCH


class Precision(IntEnum):
    """MPS has no float64."""

    NARROW = 0
    AS_GIVEN = 1  # that of data whose type is not known
    FLOAT64 = 2


SHARED_TENSOR = "a tensor of another file, which stays where it is"
OWN_MODULE = "the module's own device"


class Known(NamedTuple):
    """Tokens stand for devices: a parameter's, a module's, or that of some expression's result.

    If any token in `follows` is a GPU, the value is on that GPU. `sources` has the tokens of all
    that it may have been computed from since its last move.
    """

    level: Level = Level.SUGGESTED
    facts: int = PRESENT
    parameters: frozenset[str] = frozenset()  # the subjects whose callers can overrule the level
    attributes: frozenset[str] = frozenset()  # those whose assignment from outside can
    follows: Tokens = frozenset()
    sources: Tokens = frozenset()
    precision: Precision = Precision.NARROW
    items: tuple[Known, ...] | None = None  # of a tuple or list of known length
    each: Known | None = None  # of any item or field
    referent: Value | None = None  # the function, class or module that it is
    symbol: str = ""  # the same for all reads of one value

    @property
    def is_tensor(self) -> bool:
        return self.level >= Level.USED_ON_PATH

    @property
    def is_from_torch(self) -> bool:
        """An attribute is not sure to be: code elsewhere may assign it a number."""
        return self.has(Fact.FROM_TORCH) and not self.attributes

    def has(self, facts: int) -> bool:
        return self.facts & facts == facts

    # These run at nearly every expression, so they do without `_replace`.

    def with_facts(self, facts: int) -> Known:
        if self.facts & facts == facts:
            return self
        return _new(Known, (self.level, self.facts | facts, *self[2:]))

    def without(self, facts: int) -> Known:
        return _new(Known, (self.level, self.facts & ~facts, *self[2:]))

    def used_as_tensor(self) -> Known:
        level = max(self.level, Level.USED_ON_PATH)
        parameters = self.parameters if self.attributes else _NO_NAMES
        return _new(Known, (level, self.facts | OF_TENSORS, parameters, _NO_NAMES, *self[4:]))

    def at(self, *tokens: object) -> Known:
        placed = frozenset(tokens)
        return _new(Known, (*self[:4], placed, placed, *self[6:]))

    def beside(self, *others: Known) -> Known:
        """The same, as the result of one operation on it and the others."""
        follows, sources = self.follows, self.sources
        for other in others:
            follows, sources = follows | other.follows, sources | other.sources
        return _new(Known, (*self[:4], compact(follows), compact(sources), *self[6:]))

    def known_as(self, symbol: str) -> Known:
        return _new(Known, (*self[:-1], symbol))


_new = tuple.__new__
_NO_NAMES: frozenset[str] = frozenset()
ANYTHING = Known()
TENSOR = Known(Level.CONSTRUCTED, OF_TENSORS)
MODULE = Known(facts=PRESENT | Fact.MODULE | Fact.MOVABLE)
NONE = Known(facts=Fact.BOUND, symbol="None")
UNBOUND = Known(facts=Fact.NOT_NONE, symbol="unbound")
_ABSENT = (NONE.symbol, UNBOUND.symbol)
EMPTY = Known(items=(), symbol="empty")


def join(a: Known, b: Known) -> Known:
    """What holds whichever of the two it is."""
    if a is b:
        return a
    for absent, other in ((a, b), (b, a)):
        if absent.symbol in _ABSENT:
            return other.without(PRESENT & ~absent.facts)._replace(
                symbol=other.symbol if other.symbol in _ABSENT else ""
            )
    items = None
    if a.items is not None and b.items is not None and len(a.items) == len(b.items):
        items = tuple(map(join, a.items, b.items))
    return Known(
        min(a.level, b.level),
        a.facts & b.facts,
        a.parameters | b.parameters,
        a.attributes | b.attributes,
        a.follows & b.follows,
        compact(a.sources | b.sources),
        max(a.precision, b.precision),
        items,
        None if items is not None else _join_items(a, b),
        a.referent if _same_referent(a.referent, b.referent) else None,
        a.symbol if a.symbol == b.symbol else "",
    )


def join_all(values: list[Known]) -> Known:
    joined = values[0] if values else ANYTHING
    for value in values[1:]:
        joined = join(joined, value)
    return joined


def _same_referent(a: Value | None, b: Value | None) -> bool:
    return a is b or (type(a) is type(b) and getattr(a, "name", 1) == getattr(b, "name", 2))


def _join_items(a: Known, b: Known) -> Known | None:
    if any(side.items is None and side.each is None for side in (a, b)):
        return None
    return join_all([item_of(side) for side in (a, b) if side.items != ()])


def item_of(value: Known) -> Known:
    """Any item of a container, or any row of a tensor."""
    if value.items or value.each:
        return (value.each or join_all([*(value.items or ())])).known_as("")
    kept = PRESENT | (value.facts & (OF_TENSORS if value.is_tensor else Fact.FROM_TORCH))
    return derived(value)._replace(facts=kept)


def derived(value: Known) -> Known:
    """A new value of the same type, in the same place."""
    return _new(Known, (value.level, value.facts | PRESENT, *value[2:7], None, None, None, ""))
