"""The record of one walk through a function: what each variable held at each moment, and why."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import cached_property, reduce
from itertools import count
from operator import or_
from typing import NamedTuple

from ..domain.variables import Variables
from .levels import UNBOUND, Fact, Known, join
from .tokens import Tokens, compact

Path = tuple[object, ...]  # the branches and loops that are open, outermost first
Meeting = tuple[ast.AST, list[Known]]
Changes = dict[str, Known | None]


_SYMBOLS = count()  # A symbol may outlive its walk, so none is used twice.


class Moment(NamedTuple):
    clock: int
    path: Path


class Use(NamedTuple):
    """From this moment on, a program that still runs has shown this much of a value."""

    moment: Moment
    shown: Known


class Leak(NamedTuple):
    """A value that goes where the walk cannot follow it."""

    node: ast.AST
    value: Known


class Paths:
    def __init__(self) -> None:
        self.variables: Variables[Known] = Variables()
        self.path: Path = ()
        self.seen: dict[ast.AST, tuple[Known, Moment]] = {}  # each expression, once evaluated
        self.leaks: list[Leak] = []
        self.moved: list[Leak] = []  # the receivers of moves
        self.cast: list[Leak] = []  # and of casts
        self.meetings: list[Meeting] = []  # with all operands, also numbers
        self._together: list[Tokens] = []  # operands that raise unless they share a device
        self._meetings_by_kind: dict[Callable[[Known], bool], list[Meeting]] = {}
        self._uses: dict[str, list[Use]] = {}
        self._exits: list[tuple[int, object | None]] = []  # the clock, and the loop that is left

    @property
    def now(self) -> Moment:
        return tuple.__new__(Moment, (len(self.variables.log), self.path))  # twice as fast

    def named(self, value: Known) -> Known:
        """The value with an identity, and with a device of its own if none is known."""
        if value.symbol:
            return value
        symbol = f"#{next(_SYMBOLS)}"
        own: Tokens = frozenset({symbol})
        return tuple.__new__(
            Known, (*value[:4], value.follows | own, value.sources | own, *value[6:-1], symbol)
        )

    def note_use(self, key: str, shown: Known) -> None:
        if shown is not (held := self.variables.current.get(key)) and shown != held:
            self.variables.set(key, shown)
            if shown.symbol:
                self._uses.setdefault(shown.symbol, []).append(Use(self.now, shown))

    def note_exit(self, loop: object | None = None) -> None:
        self.variables.set("", None)  # gives the exit a clock of its own
        self._exits.append((len(self.variables.log), loop))

    def changes_since(self, clock: int) -> Changes:
        return {key: self.variables.current[key] for key in self.variables.before(clock)}

    def merge(self, ends: list[Changes]) -> None:
        """Go on from any of these states, each given by how it differs from the present one."""
        for key in {key: None for end in ends for key in end if key}:
            old = self.variables.current.get(key)
            sides = [end.get(key, old) for end in ends]
            if not key.isidentifier() and None in sides:
                self.variables.set(key, None)  # an attribute or item: ask its owner again
                continue
            joined = sides[0] or UNBOUND
            for side in sides[1:]:
                joined = join(joined, side or UNBOUND)
            if old and joined.symbol == old.symbol:
                self.note_use(key, joined)
            else:
                self.variables.set(key, self.named(joined))

    def with_later_uses(self, value: Known, moment: Moment) -> Known:
        """Add what every run that passes this moment goes on to show of the same value."""
        for used, shown in self._uses.get(value.symbol, ()):
            if used.clock > moment.clock and self._surely_follows(moment, used):
                value = (
                    value.used_as_tensor() if shown.is_tensor and not shown.attributes else value
                )
                value = value.with_facts(shown.facts)
        return value

    def surely_reaches(self, start: ast.AST, end: ast.AST) -> bool:
        if start not in self.seen or end not in self.seen:
            return False
        return self._surely_follows(self.seen[start][1], self.seen[end][1])

    def _surely_follows(self, start: Moment, end: Moment) -> bool:
        if start.path[: len(end.path)] != end.path:
            return False
        return not any(
            start.clock < clock <= end.clock and (loop is None or loop in start.path)
            for clock, loop in self._exits
        )

    def meetings_with(self, is_kind: Callable[[Known], bool]) -> list[Meeting]:
        """Of a finished walk, those with such an operand. Each fix of a function asks for them."""
        if is_kind not in self._meetings_by_kind:
            found = [each for each in self.meetings if any(map(is_kind, each[1]))]
            self._meetings_by_kind[is_kind] = found
        return self._meetings_by_kind[is_kind]

    def share_device(self, a: Known, b: Known) -> bool:
        """Of a finished walk."""
        groups = [a.follows, *(group for group in self._device_groups if group & a.follows)]
        return any(group & b.follows for group in groups)

    @cached_property
    def _device_groups(self) -> list[Tokens]:
        groups: list[Tokens] = []
        for tokens in self._together:
            joined = [group for group in groups if group & tokens]
            if joined:
                groups = [group for group in groups if not group & tokens]
            groups.append(compact(reduce(or_, joined, tokens)))
        return groups

    def note_together(self, node: ast.AST, operands: list[Known]) -> None:
        """A tensor that was made on the CPU joins nothing: it may be the one at fault."""
        if len(operands) > 1:
            self.meetings.append((node, operands))
        placed = [each.follows for each in operands if each.has(Fact.DIMENSIONS)]
        if len(placed) > 1:
            self._together.append(reduce(or_, placed))
