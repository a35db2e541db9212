"""Chooses where a model is wrapped and a loader is sharded.

An older reference to either still works, but is not kept in step with the other processes.
So each place is tried: the script is followed again as if the
call were there, and the place is taken only if the loop then sees nothing but wrappers.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from ..execution.program import Program
from ..execution.record import LOOPS, Assumptions, Point, Trace, Visit
from ..execution.things import Kind, Thing, Value, just, only, subjects
from ..execution.tracer import follow
from .draft import ACCELERATOR, Draft, NotWrappableError, helper
from .sharing import is_shared
from .updates import Backward, is_optimizer
from .wrapping import Training, is_module, layers_of

_MOST_TRIES = 12
_LONGEST_LINE = 88
_SCHEDULER_METHODS = {"step", "get_last_lr", "get_lr", "state_dict", "load_state_dict"}


class Preparation:
    def __init__(
        self, program: Program, trace: Trace, assumptions: Assumptions, loaders: set[Thing]
    ) -> None:
        """`trace` was made under the `assumptions`, and `loaders` feed the training."""
        self._training_loaders = loaders
        self._program = program
        self._original = trace
        self.trace = trace
        self.assumptions = assumptions
        self._models: set[Thing] = set()
        self._points: dict[tuple[ast.AST, bool], Point] = {}
        self._calls: list[Thing] = []

    def wrap(self, training: Training) -> Point:
        point = self._prepare_models(training)
        self._models |= training.models
        self._prepare_at(point, training.optimizers)
        self._prepare_at(point, set(filter(self._has_only_wrapped_methods, training.schedulers)))
        return point

    def assume_sharded(self, iterables: list[ast.expr]) -> None:
        for iterable in iterables:
            self.assumptions = self.assumptions.sharding(iterable)
        if iterables:
            self.trace = follow(self._program, self.trace.entry.path, self.assumptions)

    def assume_combined(self, combined: dict[ast.AST, list[str]]) -> None:
        self.assumptions.combined_after.update(combined)
        self.trace = follow(self._program, self.trace.entry.path, self.assumptions)

    def _prepare_models(self, training: Training) -> Point:
        def in_step(trace: Trace) -> bool:
            outputs = (subjects(b.marks(trace), Kind.OUTPUT) for b in training.backwards)
            return all(_all_prepared(called, training.models) for called in outputs)

        points = self._candidates(training.models, training.start, training.start.time)
        # Other scripts would get the wrapper too, without the edits that it calls for.
        points = [p for p in points if not is_shared(self._program, self.trace, p.visit.frame)]
        points.sort(key=lambda point: not _names(point, training.optimizers))
        for point in points[:_MOST_TRIES]:
            if self._is_finished(point, training) and self._try(
                point, _names(point, training.models), in_step
            ):
                return point
        raise NotWrappableError

    def _is_finished(self, point: Point, training: Training) -> bool:
        """Whether the model has been moved and cast by then, which a wrapper must not precede."""
        trace = self._original
        parts = {part for model in training.models for part in layers_of(trace, model)}
        parts = {part for part in parts if is_module(trace, part)} | training.models
        changes = trace.method_calls("to", "cuda", "cpu", "half", "double", "bfloat16", "apply")
        for call, receiver, visit in changes:
            value = trace.value(receiver, visit.frame)
            is_of_model = (_objects(value) | subjects(value, Kind.PART)) & parts
            if visit.uncalled or visit.time < point.time or not is_of_model:
                continue
            in_loop = {*visit.loops} & {*training.start.loops}
            if in_loop or visit.time < training.start.time or "cpu" in ast.unparse(call):
                return False
        return True

    def shard_all(
        self, loaders: list[Thing], beside: list[Point], test: Callable[[Trace], bool]
    ) -> bool:
        """Shard every one of the loaders if the outcome passes the test, and otherwise none."""
        before = self.trace, self.assumptions, dict(self._points)
        if all(self.shard(loader, beside) for loader in loaders) and test(self.trace):
            return True
        self.trace, self.assumptions, self._points = before
        return False

    def shard(self, loader: Thing, beside: list[Point], fed: Backward | None = None) -> bool:
        """Shard a loader before its length is first read, since that shortens it."""

        def sharded(trace: Trace) -> bool:
            seen = [thing for value, _ in _lengths(trace) for thing in value]
            seen += subjects(fed.marks(trace), Kind.BATCH) if fed else ()
            for loop, visit in trace.each(ast.For):
                seen += trace.memory.sources(trace.value(loop.iter, visit.frame))
            return _all_prepared(seen, {loader})

        if sharded(self.trace):
            return True
        original = self._original
        uses = [visit.time for value, visit in _lengths(original) if loader in value]
        for loop, visit in original.each(ast.For):
            draws = loader in original.memory.sources(original.value(loop.iter, visit.frame))
            uses += [visit.time] if draws else []
        for name, call, visit in original.calls():
            if name == "iter" or any(only(original.value(call, visit.frame), Kind.CONTAINER)):
                feeds = loader in original.memory.sources(original.value(call, visit.frame))
                uses += [visit.time] if feeds and isinstance(visit.statement, ast.Assign) else []
        goal = fed.visit if fed else beside[0].visit
        deadline = min([*uses, *([goal.time] if fed else [])])
        points = [p for p in beside if p.time <= deadline and _names(p, {loader})]
        points += self._candidates({loader}, goal, deadline)
        points = [point for point in points if self._holds_only_loaders(point, loader)]
        if any(self._try(p, _names(p, {loader}), sharded) for p in points[:_MOST_TRIES]):
            return True
        return fed is not None and self._try_at_creation(loader, sharded)

    def _holds_only_loaders(self, point: Point, loader: Thing) -> bool:
        held = (only(point.names[n], Kind.OBJECT, Kind.CONTAINER) for n in _names(point, {loader}))
        return all(thing.plain in self._original.memory.loaders for each in held for thing in each)

    def _try_at_creation(self, loader: Thing, test: Callable[[Trace], bool]) -> bool:
        siblings = {other for other in self._original.memory.loaders if other.node is loader.node}
        if not loader.node or not siblings <= self._training_loaders:
            return False
        if not self._accept(self.assumptions.preparing_call(loader.node), test):
            return False
        self._calls += siblings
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

    def write(self, draft: Draft, idle_layers: bool) -> None:
        if idle_layers and draft.target == "accelerate":
            handler = "DistributedDataParallelKwargs"
            draft.options["kwargs_handlers"] = f"[{handler}(find_unused_parameters=True)]"
            draft.option_imports.append(handler)
        for key, point in self._points.items():
            first_names: dict[Value, str] = {}
            aliases = []
            for name in dict.fromkeys(self.assumptions.prepared_names[key]):
                first = first_names.setdefault(_objects(point.names[name]), name)
                aliases += [f"{name} = {first}"] if name != first else []
            lines = self._lines(draft, point, first_names, idle_layers)
            statement, visit, code = point.visit.statement, point.visit, "\n".join(lines + aliases)
            block = self._program.block(statement)
            previous = block[block.index(statement) - 1] if statement is not block[0] else None
            if point.after or isinstance(previous, ast.Assign):
                anchor = previous if previous and not point.after else statement
                draft.add(visit, draft.editor(visit).insert_after(anchor, code))
            else:
                draft.insert_before(visit, statement, code)
        for loader in self._calls:
            visit = self._original.origin(loader)
            assert isinstance(visit.node, ast.Call)
            opening = f"{self._sharder(draft, just(loader))}("
            draft.add(visit, draft.editor(visit).wrap(visit.node, opening, ")"))

    def _lines(self, draft: Draft, point: Point, names: dict[Value, str], idle: bool) -> list[str]:
        together = draft.target == "accelerate" and any(held & self._models for held in names)
        lines, joint = [], []
        for held, name in sorted(names.items(), key=lambda item: self._rank(item[0])):
            is_loader = bool(held & self._original.memory.loaders)
            sharder = self._sharder(draft, held)
            if is_loader and not (together and ACCELERATOR in sharder):
                # A variable that may hold no loader passes through `prepare`, but not the helper.
                is_optional = any(only(held, Kind.CONSTANT)) and ACCELERATOR not in sharder
                lines.append(f"{name} = " + f"{name} and " * is_optional + f"{sharder}({name})")
            elif together:
                joint.append(name)
            elif held & self._models:
                option = ", find_unused_parameters=True" if idle else ""
                lines.append(f"{name} = {helper('wrap_model')}({name}{option})")
        if joint:
            listed = ", ".join(joint)
            code = f"{listed} = {ACCELERATOR}.prepare({listed})"
            if point.visit.statement.col_offset + len(code) > _LONGEST_LINE:
                code = f"{listed} = {ACCELERATOR}.prepare(\n    {listed}\n)"
            lines.insert(0, code)
        return lines

    def _rank(self, held: Value) -> int:
        """The usual order: models, optimizers, loaders, schedulers."""
        if held & self._models:
            return 0
        if held & self._original.memory.loaders:
            return 2
        return 1 if any(is_optimizer(self._original, t) for t in only(held, Kind.OBJECT)) else 3

    def _sharder(self, draft: Draft, loaders: Value) -> str:
        """Accelerate makes a new loader, which lacks a subclass's methods and some attributes."""
        trace = self._original
        is_read = any(
            node.attr != "dataset" and not loaders.isdisjoint(trace.value(node.value, visit.frame))
            for node, visit in trace.each(ast.Attribute)
        )
        is_plain = all(each.name.startswith("torch.") for each in only(loaders, Kind.OBJECT))
        if draft.target == "accelerate" and is_plain and not is_read:
            return f"{ACCELERATOR}.prepare_data_loader"
        return helper("shard_loader")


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
