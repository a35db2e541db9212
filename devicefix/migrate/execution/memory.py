"""The attributes of objects and the contents of containers."""

from __future__ import annotations

from collections import defaultdict

from .things import MARKS, NOTHING, UNKNOWN, Kind, Thing, Value, only, union

ANY = "*"  # the key of items whose own key is not known
SOURCE = "<source>"  # the loaders behind an iterator


class Memory:
    """Attributes are stored under their names, and items under the repr of their keys."""

    def __init__(self) -> None:
        self._slots: dict[Thing, dict[str, Value]] = defaultdict(dict)
        self.loaders: set[Thing] = set()

    def slots(self, holder: Thing) -> dict[str, Value]:
        return self._slots[holder.plain]

    def add(self, holder: Thing, key: str, value: Value) -> None:
        slots = self.slots(holder)
        slots[key] = slots.get(key, NOTHING) | value

    def item(self, container: Thing, key: str) -> Value:
        slots = self.slots(container)
        if key != ANY and (key in slots or container.name == "dict"):
            return slots.get(key, NOTHING) | slots.get(ANY, NOTHING)
        return union(value for name, value in slots.items() if name != SOURCE)

    def elements(self, value: Value) -> Value:
        """What a loop over the value receives."""
        found = {thing for thing in value if thing.kind in MARKS} | UNKNOWN
        for thing in value:
            if thing.plain in self.loaders:
                found.add(Thing(Kind.BATCH, of=thing))
            elif thing.kind is Kind.PART:
                found.add(thing)
            elif thing.kind is Kind.CONTAINER and thing.name != "dict":
                found |= self.item(thing, ANY)
        return frozenset(found)

    def sources(self, value: Value) -> Value:
        """The loaders that a loop over the value draws from."""
        direct = frozenset(thing for thing in value if thing.plain in self.loaders)
        wrappers = only(value, Kind.CONTAINER)
        return direct | union(self.slots(thing).get(SOURCE, NOTHING) for thing in wrappers)

    def contents(self, value: Value) -> Value:
        """The value with all that its containers hold, at any depth."""
        found = set(value)
        pending = list(only(value, Kind.CONTAINER))
        while pending:
            fresh = self.item(pending.pop(), ANY) - found
            found |= fresh
            pending += only(fresh, Kind.CONTAINER)
        return frozenset(found)

    def marks(self, *values: Value) -> Value:
        return frozenset(thing for thing in self.contents(union(values)) if thing.kind in MARKS)

    def derived(self, *values: Value) -> Value:
        """The result of an operation on the values."""
        return UNKNOWN | self.marks(*values)
