"""The state of a walk through one script: its frames, variables and running statements."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager

from .calls import Calls
from .expressions import Expressions
from .program import Program
from .record import Assumptions, Open, Trace, Visit
from .statements import Statements
from .things import NOTHING, UNKNOWN, Frame, Kind, Thing, Value, just

_MOST_STEPS = 600_000


class TooLargeError(Exception):
    """The script has more paths than can be followed in reasonable time."""


def follow(program: Program, path: str, assumptions: Assumptions | None = None) -> Trace:
    tracer = Tracer(program, path, assumptions or Assumptions())
    try:
        tracer.module(path)
        tracer.calls.run_commands()
        tracer.calls.run_uncalled_methods()
    except RecursionError:
        raise TooLargeError from None
    return tracer.trace


class Tracer:
    def __init__(self, program: Program, path: str, assumptions: Assumptions) -> None:
        self.program, self.assumptions = program, assumptions
        self.frame = program.module_frame(path)
        self.trace = Trace(self.frame)
        self.memory = self.trace.memory
        self.variables: dict[Frame, dict[str, Value]] = {}
        self.star_imports: dict[Frame, list[Thing]] = {}
        self.results: dict[Frame, Value] = {}
        self.within: tuple[Open, ...] = ()
        self.control = NOTHING  # the `VARIES` marks of the conditions in force
        self.dead = False
        self.uncalled = False
        self.declaring = False  # in a class body, a default or a dict: settings, not choices
        self.steps = 0
        self.expressions = Expressions(self)
        self.statements = Statements(self)
        self.calls = Calls(self)

    def visit(self, node: ast.stmt | ast.expr) -> Visit:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise TooLargeError
        known = self.trace.visits.get((node, self.frame))
        if known is None:
            known = Visit(node, self.frame, self.within, self.steps, self.dead, self.uncalled)
            self.trace.visits[node, self.frame] = known
            self.trace.by_node[node].append(known)
        return known

    @contextmanager
    def setting(self, **state: object) -> Iterator[None]:
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        try:
            yield
        finally:
            vars(self).update(before)

    def module(self, path: str) -> Frame:
        """Run a module's top level, on the first use of a name from it."""
        frame = self.program.module_frame(path)
        if frame not in self.variables:
            is_script = frame is self.trace.entry
            name = Thing(Kind.CONSTANT, repr("__main__" if is_script else path))
            self.variables[frame] = {"__name__": just(name)}
            self.trace.frames[frame] = None
            assert isinstance(frame.scope, ast.Module)
            with self.setting(
                frame=frame, within=(), control=NOTHING, dead=False, declaring=not is_script
            ):
                self.statements.run(frame.scope.body)
        return frame

    def look_up(self, name: str) -> Value:
        frame = self.frame
        while name not in self.variables[frame] and frame.outer:
            frame = frame.outer
        found = self._global(frame, name, set())
        if found is not None:
            return found
        if hasattr(builtins, name):
            return just(Thing(Kind.EXTERNAL, name))
        libraries = [t for t in self.star_imports.get(frame, ()) if t.kind is Kind.EXTERNAL]
        return just(Thing(Kind.EXTERNAL, f"{libraries[-1].name}.{name}")) if libraries else UNKNOWN

    def member(self, module: Thing, name: str) -> Value:
        """An attribute of a project module: one of its variables, or a submodule."""
        found = None
        if module.name.endswith(".py"):
            found = self._global(self.module(module.name), name, set())
        if found is None and (path := self.program.submodule(module.name, name)):
            return just(Thing(Kind.MODULE, path))
        return found or UNKNOWN

    def _global(self, frame: Frame, name: str, seen: set[Frame]) -> Value | None:
        seen.add(frame)
        if name in self.variables[frame]:
            return self._imported(self.variables[frame], name)
        for module in reversed(self.star_imports.get(frame, ())):
            if module.kind is Kind.MODULE and module.name.endswith(".py"):
                other = self.module(module.name)
                if other not in seen and (found := self._global(other, name, seen)):
                    return found
        return None

    def _imported(self, variables: dict[str, Value], name: str) -> Value:
        """Finish a `from module import name`, which is kept as a part of the module until used."""
        value = variables[name]
        for thing in value:
            if thing.kind is Kind.PART and thing.of and thing.of.kind is Kind.MODULE:
                del variables[name]  # `from . import name` in a package must find the submodule
                variables[name] = value = value - {thing} | self.member(thing.of, thing.name)
        return value
