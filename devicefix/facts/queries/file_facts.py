"""What a rule is given."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from ...model.edits import Editor
from ...model.findings import ConditionSet, Finding
from ...syntax import dotted_name
from ..project.modules import Import, imports_of

if TYPE_CHECKING:
    from ..domain.context import Context

_Event = TypeVar("_Event")
_Answer = TypeVar("_Answer")


class Later(NamedTuple):
    """Findings that take long to work out, and of which none holds unless a variant does."""

    variants: Sequence[ConditionSet]
    findings: Callable[[], Iterable[Finding]]


class FileFacts:
    """One file. Plug-ins may rely on `path`, `tree`, `edit`, `resolve`, `calls` and `source`."""

    def __init__(self, analysis: Context) -> None:
        self.analysis = analysis
        self.path = analysis.module.path
        self.tree = analysis.module.tree
        self.edit = Editor(self.path)
        self.later: list[Later] = []
        self._imports: dict[str, Import] | None = None

    def resolve(self, node: ast.AST) -> str | None:
        """The dotted name that an expression has through the file's imports, if it has one."""
        if self._imports is None:
            self._imports = {}
            for statement in ast.walk(self.tree):
                if isinstance(statement, (ast.Import, ast.ImportFrom)):
                    for name, imported in imports_of(statement):
                        self._imports.setdefault(name, imported)
        head, _, tail = (dotted_name(node) or "").partition(".")
        if head not in self._imports:
            return None
        module, level, member = self._imports[head]
        return "." * level + ".".join(part for part in (module, member, tail) if part)

    def calls(self, *dotted_names: str) -> Iterator[ast.Call]:
        """The file's calls of any of these functions, such as `"torch.zeros"`."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Call) and self.resolve(node.func) in dotted_names:
                yield node

    def source(self, node: ast.expr | ast.stmt) -> str:
        """A node's code, on one line."""
        return self.analysis.module.source(node)

    def ask(self, question: Callable[[FileFacts], _Answer]) -> _Answer:
        """Work something out once for all the rules that need it."""
        if question not in self.analysis.answers:
            self.analysis.answers[question] = question(self)
        return cast("_Answer", self.analysis.answers[question])

    def put_off(
        self, variants: Sequence[ConditionSet], findings: Callable[[], Iterable[Finding]]
    ) -> None:
        """Have the findings worked out only in a project where any of the variants holds."""
        if variants:
            self.later.append(Later(variants, findings))

    def events(self, kind: type[_Event]) -> Sequence[_Event]:
        """What the analysis saw here, and in the functions that this file hands its values to."""
        return cast("Sequence[_Event]", self.analysis.events.get(kind, ()))
