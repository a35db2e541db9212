"""What a running function may ask of the analysis around it, and tell it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    import ast
    from collections.abc import Callable, Mapping, Sequence

    from ...model.rules import AnalysisOptions
    from ...syntax import FunctionNode
    from ..project.modules import Import, Module
    from .classes import Class
    from .events import Event
    from .frames import Frame, Site
    from .values import Function, Instance, Origin, Value


_Answer = TypeVar("_Answer")


class Context(Protocol):
    module: Module  # the file that is being checked
    options: AnalysisOptions
    is_test: bool
    unsplit_classes: frozenset[str]
    attribute_reads: list[Origin]
    calls_seen: set[ast.expr]
    saved: dict[str, Value]
    answers: dict[object, Any]

    @property
    def events(self) -> Mapping[type, Sequence[Event]]: ...

    # Running

    def summary(self, function: Function, caller: Frame | None = None) -> Frame | None: ...

    def shared_answer(
        self, question: Callable[[Context, Function], _Answer | None], function: Function
    ) -> _Answer | None:
        """A copy of what is worked out once for all files. None means: work it out yourself."""

    def follow(self, frame: Frame) -> bool: ...

    def callers_of(self, node: FunctionNode) -> Sequence[Frame]: ...

    def assign(self, frame: Frame, target: ast.expr, value: Value) -> None: ...

    # Recording

    def record(self, frame: Frame, event: Event) -> None: ...

    def add_trait(self, frame: Frame, subject: str, trait: str) -> None: ...

    def add_link(self, frame: Frame, donor: str, heir: str) -> None: ...

    def add_member(self, frame: Frame, owner: Class, child: Instance) -> None: ...

    def add_cut(self, site: Site, cause: str) -> None: ...

    def set_default_device(self, frame: Frame) -> None: ...

    # Names

    def class_of(self, node: ast.ClassDef, scope: Frame) -> Class: ...

    def class_constant(self, cls: Class, node: ast.expr) -> Value: ...

    def set_global(self, module: Module, name: str, value: Value) -> None: ...

    def global_value(self, module: Module, name: str) -> Value: ...

    def imported_value(self, importer: str, imported: Import) -> Value: ...

    def member(self, stem: str, name: str) -> Value: ...

    def is_declared_loader(self, callee: Value) -> bool: ...
