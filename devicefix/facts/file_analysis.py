"""The analysis of one file, with whatever it needs from the files that it imports."""

from __future__ import annotations

import ast
from functools import cached_property

from ..syntax import statements_in
from .domain.classes import Class
from .domain.values import Function
from .runs.analysis import Analysis

_RUN_FIRST = ("__init__", "forward", "__call__")


class FileAnalysis(Analysis):
    @cached_property
    def functions(self) -> list[Function]:
        """Those of the file, at any depth, as far as it has run."""
        return []

    def run(self) -> None:
        top = self.resolver.scope(self.module)
        for statement in self.module.tree.body:
            top.execute([statement])
        setters = [f for f in top.nested if isinstance(f, Function) and _sets_globals(f)]
        pending = list(reversed([*setters, *top.nested]))
        while pending:
            defined = pending.pop()
            if isinstance(defined, Class):
                pending += defined.other_definitions()
                pending += filter(None, map(defined.method, _last_to_first(defined)))
                self.recorder.note_bases(defined)
            elif frame := self.summary(defined):
                self.functions.append(defined)
                pending += reversed(frame.nested)
        self.recorder.finish(self._attributes_held(), self.resolver.files_read)


def _sets_globals(function: Function) -> bool:
    return function.module.sets_globals and any(
        isinstance(statement, ast.Global) for statement in statements_in(function.node.body)
    )


def _last_to_first(cls: Class) -> list[str]:
    """Entry points run ahead of their helpers, which would else be unfinished when called."""
    return sorted(cls.methods, key=lambda name: name not in _RUN_FIRST)[::-1]
