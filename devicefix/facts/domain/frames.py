"""One run of a function or of a module's top level."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .places import Parameter
from .values import UNKNOWN, Function, Imported, Instance, Value
from .variables import Variables

if TYPE_CHECKING:
    from ...syntax import FunctionNode
    from ..project.modules import Module
    from .classes import Class, Store
    from .context import Context
    from .events import DeviceConflict, Event

# Filled by `expressions` and `statements`. An executor says whether the next statement can run.
EVALUATORS: dict[type, Callable[[Frame, Any], Value]] = {}
EXECUTORS: dict[type, Callable[[Frame, Any], bool]] = {}

new_tuple = tuple.__new__  # makes a named tuple twice as fast as its class does

_Handler = TypeVar("_Handler")


def handles(table: dict[type, Any], *node_types: type) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        table.update(dict.fromkeys(node_types, handler))
        return handler

    return register


class Branch(NamedTuple):
    test: ast.expr
    taken: bool


class Site(NamedTuple):
    """An expression at one moment of one run."""

    frame: Frame
    node: ast.expr
    statement: ast.stmt
    clock: int
    branches: tuple[Branch, ...]

    @property
    def path(self) -> str:
        return self.frame.module.path

    @property
    def call(self) -> ast.Call:
        assert isinstance(self.node, ast.Call)
        return self.node

    def value_of(self, name: str) -> Value | None:
        return self.frame.variables.at(name, self.clock)

    def source(self, node: ast.expr | None = None) -> str:
        return self.frame.module.source(node or self.node)


class Argument(NamedTuple):
    node: ast.expr
    value: Value


class Arguments:
    """A call's evaluated arguments. What `*` and `**` spread without names is in `spread`."""

    __slots__ = ("keywords", "positional", "spread")

    def __init__(self, positional: Sequence[Argument] = ()) -> None:
        self.positional = [*positional]
        self.keywords: dict[str, Argument] = {}
        self.spread: list[Argument] = []

    def get(self, position: int | None, *names: str) -> Argument | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
        return None

    def value(self, position: int | None, *names: str) -> Value | None:
        if position is not None and position < len(self.positional):
            return self.positional[position].value
        argument = self.get(None, *names) if self.keywords else None
        return argument and argument.value

    def all(self) -> list[Argument]:
        return [*self.positional, *self.keywords.values(), *self.spread]


class Frame:
    """A generic run stands for every caller; a run with a `caller` follows one call's values."""

    def __init__(self, analysis: Context, module: Module, function: Function | None) -> None:
        self.analysis, self.module, self.function = analysis, module, function
        self.name = function.node.name if function else ""
        self.variables: Variables[Value] = Variables()
        self.statement: ast.stmt = _NO_STATEMENT
        self.branches: tuple[Branch, ...] = ()
        self.caller: Site | None = None
        self.arguments: dict[str, Argument] = {}
        self.reporting = module is analysis.module
        self.receiver: Instance | None = None
        self.receiver_name = ""
        self.parameters: dict[str, Parameter] = {}
        self.returned: Value | None = None
        self.finished = False
        self.stores: dict[str, list[Store]] = {}  # to attributes of the receiver
        self.globals: set[str] = set()
        self.nested: list[Function | Class] = []
        self.dispatched_moves: set[ast.expr] = set()
        self.assignments: dict[str, list[tuple[Site, Value]]] = {}  # made under a test
        self.conflicts: dict[ast.expr, list[DeviceConflict]] = {}  # of the CPU tensors made here
        self.has_fault = False  # it holds a conflict, or makes the CPU tensor of one
        self.sent_module_home = False  # in the present loop, whose next turn finds it there
        self.loops = 0
        self.entered: dict[ast.stmt, Site] = {}  # each `if`, at the moment of its test
        self.bound: dict[str, Value] = {}  # the parameters' first values
        self.default_device = False  # under `with torch.device(...)`
        self.handles_data = False  # a dataset or collator, whose inputs are on the CPU

    def evaluate(self, node: ast.expr) -> Value:
        if type(node) is ast.Name:  # two in five expressions, and most are local
            value = self.variables.current.get(node.id)
            if value is not None and type(value) is not Imported:
                return value
        return EVALUATORS.get(type(node), _evaluate_parts)(self, node)

    def execute(self, body: Sequence[ast.stmt]) -> bool:
        """Run a block, and say whether control can reach its end."""
        for statement in body:
            executor = EXECUTORS.get(type(statement))
            if executor is not None:
                self.statement = statement
                if not executor(self, statement):
                    return False
        return True

    def site(self, node: ast.expr) -> Site:
        fields = (self, node, self.statement, len(self.variables.log), self.branches)
        return new_tuple(Site, fields)

    def record(self, event: Event) -> None:
        self.analysis.record(self, event)

    @property
    def scope(self) -> FunctionNode | ast.Module:
        """The code that this is a run of."""
        return self.function.node if self.function else self.module.tree

    @property
    def owner(self) -> Class | None:
        """The class of the method that this is, or is nested in."""
        function = self.function
        if function and function.closure and not function.owner:
            return function.closure.owner
        return function.owner if function else None


_NO_STATEMENT = ast.Pass(lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)


def _evaluate_parts(frame: Frame, node: ast.expr) -> Value:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            frame.evaluate(child)
    return UNKNOWN
