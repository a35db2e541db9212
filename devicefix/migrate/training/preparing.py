"""Chooses where to call `accelerator.prepare`.

`prepare` returns wrappers, and an older reference to a model or loader still works but is not kept
in step with the other processes. So each place is tried: the script is followed again as if the
call were there, and the place is taken only if the loop then sees nothing but wrappers.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from ..execution.program import Program
from ..execution.record import LOOPS, Assumptions, Point, Trace, Visit
from ..execution.things import Kind, Thing, Value, only, subjects
from ..execution.tracer import follow
from .draft import ACCELERATOR, Draft, RefusalError
from .sharing import is_shared
from .training import Training, in_source_order

_MOST_TRIES = 12
_LONGEST_LINE = 88
_SCHEDULER_METHODS = {"step", "get_last_lr", "get_lr", "state_dict", "load_state_dict"}


class Preparation:
    def __init__(self, program: Program, trace: Trace, training_loaders: set[Thing]) -> None:
        self._training_loaders = training_loaders
        self._program = program
        self._original = trace
        self.trace = trace
        self.assumptions = Assumptions()
        self._points: dict[tuple[ast.AST, bool], Point] = {}
        self._calls: list[Visit] = []

    def prepare(self, training: Training) -> Point:
        point = self._prepare_models(training)
        self._prepare_at(point, training.optimizers)
        for loader in in_source_order(training.loaders):
            if not self._shard(loader, point, training):
                raise RefusalError(
                    self._original.origin(loader),
                    "no place was found where this loader can be swapped for its sharded form. "
                    "Keep it in a variable, and hand that to the training loop.",
                )
        self._prepare_at(point, set(filter(self._has_only_wrapped_methods, training.schedulers)))
        return point

    def assume_combined(self, combined: dict[ast.AST, list[str]]) -> None:
        self.assumptions.combined_after.update(combined)
        self.trace = follow(self._program, self.trace.entry.path, self.assumptions)

    def _prepare_models(self, training: Training) -> Point:
        def in_step(trace: Trace) -> bool:
            outputs = (subjects(b.marks(trace), Kind.OUTPUT) for b in training.backwards)
            return all(_all_prepared(called, training.models) for called in outputs)

        points = self._candidates(training.models, training.start, training.start.time)
        points.sort(key=lambda point: not _names(point, training.optimizers))
        for point in points[:_MOST_TRIES]:
            if self._try(point, _names(point, training.models), in_step):
                return point
        raise RefusalError(
            training.start,
            "no place was found before this loop where the model can be swapped for its parallel "
            "wrapper. Keep the model in a variable or an attribute that the loop calls.",
        )

    def shard_all(self, loaders: list[Thing], beside: Point, test: Callable[[Trace], bool]) -> bool:
        """Shard every one of the loaders if the outcome passes the test, and otherwise none."""
        before = self.trace, self.assumptions, dict(self._points)
        if all(self._shard(loader, beside) for loader in loaders) and test(self.trace):
            return True
        self.trace, self.assumptions, self._points = before
        return False

    def _shard(self, loader: Thing, beside: Point, training: Training | None = None) -> bool:
        """Prepare a loader before its length is first read, since sharding shortens it."""

        def sharded(trace: Trace) -> bool:
            seen = [thing for value, _ in _lengths(trace) for thing in value]
            if training:
                for backward in training.backwards:
                    seen += subjects(backward.marks(trace), Kind.BATCH)
            else:
                for loop, visit in trace.each(ast.For):
                    seen += trace.memory.sources(trace.value(loop.iter, visit.frame))
            return _all_prepared(seen, {loader})

        if sharded(self.trace):
            return True
        original = self._original
        uses = [visit.time for value, visit in _lengths(original) if loader in value]
        for loop, visit in original.each(ast.For):
            draws = loader in original.memory.sources(original.value(loop.iter, visit.frame))
            uses += [visit.time] if draws and not training else []
        deadline = min([*uses, *([training.start.time] if training else [])])
        points = self._candidates({loader}, beside.visit, deadline)
        if beside.time <= deadline and _names(beside, {loader}):
            points.insert(0, beside)
        if any(self._try(p, _names(p, {loader}), sharded) for p in points[:_MOST_TRIES]):
            return True
        return training is not None and self._try_at_creation(loader, sharded)

    def _try_at_creation(self, loader: Thing, test: Callable[[Trace], bool]) -> bool:
        siblings = {other for other in self._original.memory.loaders if other.node is loader.node}
        if not loader.node or not siblings <= self._training_loaders:
            return False
        if not self._accept(self.assumptions.preparing_call(loader.node), test):
            return False
        self._calls += [self._original.origin(sibling) for sibling in siblings]
        return True

    def _prepare_at(self, point: Point, things: set[Thing]) -> None:
        """Optimizers and schedulers also work unwrapped, so any reference to them will do."""
        wanted = {thing for thing in things if self._original.library_types(thing)}
        if names := _names(point, wanted):
            self.assumptions = self.assumptions.preparing(point, names)

    def _try(self, point: Point, names: list[str], test: Callable[[Trace], bool]) -> bool:
        if not self._accept(self.assumptions.preparing(point, names), test):
            return False
        self._points.setdefault((point.visit.node, point.after), point)
        return True

    def _accept(self, assumptions: Assumptions, test: Callable[[Trace], bool]) -> bool:
        trace = follow(self._program, self.trace.entry.path, assumptions)
        if not test(trace):
            return False
        self.trace, self.assumptions = trace, assumptions
        return True

    def _candidates(self, things: set[Thing], goal: Visit, deadline: int) -> list[Point]:
        """Best first: just before the way to the goal, outermost first; then the latest."""

        def rank(point: Point) -> tuple[bool, bool, bool, int]:
            on_the_way = not point.after and point.visit.within[-1] in goal.within
            shared = point.visit.frame not in goal.frame.chain() and is_shared(
                self._program, self._original, point.visit.frame
            )
            # Beside a loop or a call, and not outside the `if` or `with` that holds it.
            holds_it = isinstance(point.visit.node, ast.If | ast.With | ast.Try)
            direct = on_the_way and not holds_it
            return shared, not direct, not on_the_way, point.time if direct else -point.time

        origins = [self._original.origin(thing) for thing in things]
        usable = [
            point
            for point in self._original.points
            if point.time <= deadline
            and things <= {t.plain for name in _names(point, things) for t in point.names[name]}
            and self._runs_once_each(point, things, origins)
            and not self._program.is_elif(point.visit.statement)
        ]
        return sorted(usable, key=rank)

    def _runs_once_each(self, point: Point, things: set[Thing], origins: list[Visit]) -> bool:
        """Whether the point is passed once for each of the objects, and for no others."""
        loops = [entry for entry in point.visit.within[:-1] if isinstance(entry.statement, LOOPS)]
        if any(loop not in origin.within for loop in loops for origin in origins):
            return False
        twins = (
            other
            for other in self._original.points
            if other.visit.node is point.visit.node and other.after == point.after
        )
        names = _names(point, things)
        return not any(
            _names(twin, things) or self._holds_other_loader(twin, names)
            for twin in twins
            if twin is not point
        )

    def _holds_other_loader(self, point: Point, names: list[str]) -> bool:
        """Whether the same line would also shard a loader that has to stay whole."""
        whole = self._original.memory.loaders - self._training_loaders
        return not set(names).isdisjoint(_names(point, whole))

    def _has_only_wrapped_methods(self, scheduler: Thing) -> bool:
        return all(
            attribute.attr in _SCHEDULER_METHODS
            for attribute, visit in self._original.each(ast.Attribute)
            if scheduler in self._original.value(attribute.value, visit.frame)
        )

    def write(self, draft: Draft) -> None:
        for key, point in self._points.items():
            first_names: dict[Value, str] = {}
            aliases = []
            for name in dict.fromkeys(self.assumptions.prepared_names[key]):
                first = first_names.setdefault(_objects(point.names[name]), name)
                aliases += [f"\n{name} = {first}"] if name != first else []
            names = ", ".join(first_names.values())
            statement, visit = point.visit.statement, point.visit
            code = f"{names} = {ACCELERATOR}.prepare({names})"
            if statement.col_offset + len(code) > _LONGEST_LINE:
                code = f"{names} = {ACCELERATOR}.prepare(\n    {names}\n)"
            code += "".join(aliases)
            block = self._program.block(statement)
            previous = block[block.index(statement) - 1] if statement is not block[0] else None
            if point.after or isinstance(previous, ast.Assign):
                anchor = previous if previous and not point.after else statement
                draft.add(visit, draft.editor(visit).insert_after(anchor, code))
            else:
                draft.insert_before(visit, statement, code)
        for visit in self._calls:
            assert isinstance(visit.node, ast.Call)
            draft.add(visit, draft.editor(visit).wrap(visit.node, f"{ACCELERATOR}.prepare(", ")"))


def _names(point: Point, things: set[Thing]) -> list[str]:
    """The names for the things. One that may hold another's object must always hold it."""
    found: dict[str, Value] = {}
    for name, value in point.names.items():
        held = _objects(value)
        clashes = any(held & other & things and held != other for other in found.values())
        if held & things and not clashes:
            found[name] = held
    return list(found)


def _objects(value: Value) -> Value:
    return frozenset(thing.plain for thing in value if thing.kind in (Kind.OBJECT, Kind.CONSTANT))


def _all_prepared(seen: Iterable[Thing], wanted: set[Thing]) -> bool:
    return all(thing.prepared for thing in seen if thing.plain in wanted)


def _lengths(trace: Trace) -> Iterator[tuple[Value, Visit]]:
    for name, call, visit in trace.calls():
        if name == "len" and call.args:
            value = trace.value(call.args[0], visit.frame)
            yield trace.memory.sources(value) | frozenset(only(value, Kind.OBJECT)), visit
