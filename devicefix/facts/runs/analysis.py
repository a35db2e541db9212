"""Runs functions, each once for all its callers, and again for the calls that differ."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ...model.rules import AnalysisOptions
from ...syntax import FunctionNode, statements_in
from ..domain.events import Event
from ..domain.frames import Frame
from ..domain.joins import join
from ..domain.values import (
    NONE,
    Device,
    Entries,
    External,
    Function,
    Instance,
    Items,
    Origin,
    Tensor,
    Value,
)
from ..interpreter import expressions as _expressions  # noqa: F401  (registers the evaluators)
from ..interpreter import statements
from ..project.modules import Module, ModuleIndex
from ..project.reads import Part, Reads
from ..summaries import functions
from .copying import Copier
from .recorder import Recorder
from .resolver import Resolver
from .summary_table import Entry, Question, SummaryTable

_Answer = TypeVar("_Answer")

# These bound the work on any input; real code stays far below them.
_DEEPEST_CALL = 40
_FREE_FOLLOWS = 60  # of each function; the further ones together may run only so much:
_MOST_STATEMENTS = 50_000
_TOO_DEEP = f"calls nest more than {_DEEPEST_CALL} deep"
_TOO_MANY = f"the calls in this file add up to more than {_MOST_STATEMENTS:,} statements"
_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)")
_NO_FILE = Module("", "", ast.Module([], []))


def new_table(index: ModuleIndex, options: AnalysisOptions) -> SummaryTable:
    return SummaryTable(lambda table: Analysis(index, table, _NO_FILE, options))


class Analysis:
    """The context of a set of runs whose values may refer to each other.

    Without a table, it runs the functions of other files itself.
    """

    def __init__(
        self,
        index: ModuleIndex,
        table: SummaryTable | None,
        module: Module,
        options: AnalysisOptions,
    ) -> None:
        self.index, self.module, self.options = index, module, options
        self.is_test = bool(_TEST_FILE.search(module.path))
        self.unsplit_classes: frozenset[str] = frozenset()
        self.attribute_reads: list[Origin] = []
        self.calls_seen: set[ast.expr] = set()  # of the project's functions
        self.saved: dict[str, Value] = {}  # by the code that names the file
        self.answers: dict[object, Any] = {}  # worked out once, for all that ask
        self.reads = Reads()
        self._table = table
        self._summaries: dict[FunctionNode, Frame] = {}
        self._callers: dict[FunctionNode, list[Frame]] = {}
        self._followed: Counter[FunctionNode] = Counter()
        self._statements_followed = 0
        self._follows: list[Frame] = []
        self._running: list[FunctionNode] = []
        self._borrowed: dict[
            Analysis, None
        ] = {}  # whose summaries went into this one, at any remove
        self._state_read: set[Part | ast.expr] = (
            set()
        )  # by those, and by this one once it is shared
        self._held_attributes: list[str] = []
        self._copier = Copier(self, table.originals if table else {}, module is _NO_FILE)

        self.recorder = recorder = Recorder(index, module, self.is_test)
        self.record, self.add_trait = recorder.record, recorder.add_trait
        self.add_link, self.add_member = recorder.add_link, recorder.add_member
        self.add_cut, self.set_default_device = recorder.add_cut, recorder.set_default_device

        self.resolver = names = Resolver(self, index, self.reads)
        self.class_of, self.class_constant = names.class_of, names.class_constant
        self.global_value, self.set_global = names.global_value, names.set_global
        self.imported_value, self.member = names.imported_value, names.member

    @property
    def events(self) -> Mapping[type, Sequence[Event]]:
        return self.recorder.events

    @property
    def call_depth(self) -> int:
        return len(self._running) or 2  # An answer that runs no function takes stack too.

    def close(self) -> None:
        """Break the cycles that hold the trees, which the collector would otherwise walk."""
        self._copier.close()
        names = self.resolver
        frames = (*self._summaries.values(), *names.scopes.values(), *self._follows)
        for answer in self.answers.values():
            if hasattr(answer, "close"):
                answer.close()
        parameters = [
            each for frame in frames for each in vars(frame).get("parameters", {}).values()
        ]
        for part in (
            *frames,
            *parameters,
            *self._copier.frames,
            *names.classes.values(),
            names,
            self,
        ):
            vars(part).clear()

    # Running

    def summary(self, function: Function, caller: Frame | None = None) -> Frame | None:
        """The function's run for all callers; unfinished if the function is recursive."""
        node = function.node
        if caller is not None:
            self._callers.setdefault(node, []).append(caller)
        if node not in self._summaries:
            if frame := self.shared_answer(Analysis._summarise, function):
                self._summaries[node] = frame
            elif len(self._running) >= _DEEPEST_CALL:
                if caller:
                    self.add_cut(caller.site(ast.Constant(None)), _TOO_DEEP)
                return None
            else:
                self._summarise(function)
        return self._summaries[node]

    def follow(self, frame: Frame) -> bool:
        assert frame.function
        node = frame.function.node
        self._followed[node] += 1
        self._follows.append(frame)
        if node in self._running:
            return False
        is_free = self._followed[node] <= _FREE_FOLLOWS
        self._statements_followed += 0 if is_free else len(statements_in(node.body))
        is_too_deep = len(self._running) >= _DEEPEST_CALL
        if is_too_deep or (not is_free and self._statements_followed > _MOST_STATEMENTS):
            if frame.caller:
                self.add_cut(frame.caller, _TOO_DEEP if is_too_deep else _TOO_MANY)
            return False
        self._execute(frame, node)
        return True

    def callers_of(self, node: FunctionNode) -> Sequence[Frame]:
        """The runs so far that have called a function."""
        copy = self._copier.copy
        shared = (each._callers[node] for each in self._borrowed if node in each._callers)
        return [*self._callers.get(node, ()), *(copy(f) for frames in shared for f in frames)]

    def assign(self, frame: Frame, target: ast.expr, value: Value) -> None:
        statements.assign(frame, target, value)

    def is_declared_loader(self, callee: Value) -> bool:
        if isinstance(callee, Function):
            name = (
                callee.subject.replace("/__init__.py:", ".").replace(".py:", ".").replace("/", ".")
            )
        else:
            name = callee.name if isinstance(callee, External) else ""
        return any(name == known or name.endswith(f".{known}") for known in self.options.loaders)

    def _summarise(self, function: Function) -> Frame:
        self._summaries[function.node] = frame = functions.start_generic(self, function)
        self._execute(frame, function.node)
        return frame

    def _execute(self, frame: Frame, node: FunctionNode) -> None:
        self._running.append(node)
        if frame.execute(node.body) and frame.returned is not None:
            frame.returned = join(frame.returned, NONE)
        self._running.pop()
        frame.finished = True

    def _attributes_held(self) -> Iterator[str]:
        """Those that some use needs on the CPU."""
        for read in self.attribute_reads:
            if read.attribute and (read.needed_in_place or read.partners):
                yield read.attribute.subject
        for other in self._borrowed:
            yield from other._held_attributes

    # Sharing

    def answer_alone(self, question: Question, function: Function) -> object:
        """The answer to share, or None if its meaning depends on the file that asks."""
        module, names = function.module, self.resolver
        names.modules[module.path] = module
        self.reads.trees.add(module.path)
        scope = names.scope(module)
        owner = function.owner and self.class_of(function.owner.node, scope)
        with self.index.listener.into(self.reads):
            answer = question(self, Function(function.node, module, owner, scope))
        state = {key: value for key, value in names.state.items() if _can_change(value)}
        if names.set_in_functions or self.unsplit_classes or any(map(_is_placed, state.values())):
            return None
        self._state_read.update(state)
        self._held_attributes = list(dict.fromkeys(self._attributes_held()))
        # The answer lives long, and what led to it takes far more room.
        self._copier.finish()
        for cls in names.classes.values():
            cls.attribute_summaries.clear()
        self.attribute_reads.clear()
        self.answers.clear()
        return answer

    def shared_answer(
        self, question: Callable[[Analysis, Function], _Answer | None], function: Function
    ) -> _Answer | None:
        """A copy of the shared answer, unless this analysis knows something that bears on it."""
        is_top_level = function.closure is not None and function.closure.function is None
        if not self._table or function.module is self.module or not is_top_level:
            return None
        entry = self._table.get(question, function)
        self.reads.update(entry.reads)
        if entry.analysis is None or self._knows_better(entry):
            return None
        other = entry.analysis
        self._borrowed.update(other._borrowed)
        self._borrowed[other] = None
        self._state_read |= other._state_read
        self.resolver.files_read |= other.resolver.files_read
        answer: _Answer = self._copier.copy(entry.answer)
        return answer

    def _knows_better(self, entry: Entry) -> bool:
        names = self.resolver
        assert entry.analysis
        return (
            self.module.path in entry.reads.trees  # Its runs here must report.
            or bool(self.unsplit_classes)
            or not entry.reads.parts.isdisjoint(names.set_in_functions)
            or not names.state.keys().isdisjoint(entry.analysis._state_read)
        )


def _can_change(value: Value) -> bool:
    return isinstance(value, (Tensor, Device, Instance, Items, Entries)) or _is_placed(value)


def _is_placed(value: Value | None, depth: int = 3) -> bool:
    """Whether a variable holds what all of its readers must see as one and the same."""
    if isinstance(value, Tensor):
        return bool(value.place or value.strays or value.pins)
    if isinstance(value, Device) or (isinstance(value, Instance) and value.is_module):
        return True
    parts: Sequence[Value | None] = ()
    if isinstance(value, Instance):
        parts = [*value.attributes.values()]
    elif isinstance(value, Items):
        parts = value.values
    elif isinstance(value, Entries):
        parts = [*value.known.values(), value.others]
    elif isinstance(inner := getattr(value, "value", None), Value):
        parts = [inner]
    return depth > 0 and any(_is_placed(part, depth - 1) for part in parts)
