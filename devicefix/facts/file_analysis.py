"""The analysis of one file, with whatever it needs from the files that it imports."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from ..syntax import statements_in
from .domain.classes import Class
from .domain.events import Event
from .domain.values import Function, tensors_in
from .project.prefilter.depths import Depth
from .runs.analysis import Analysis

_RUN_FIRST = ("__init__", "forward", "__call__")


class FileAnalysis(Analysis):
    _has_run = False

    def run(self) -> None:
        self._has_run = True
        top, body = self.resolver.scope(self.module), self.module.tree.body
        if self.depth is Depth.CLASSES:
            body = [node for node in statements_in(body) if isinstance(node, ast.ClassDef)]
        for statement in body:
            top.execute([statement])
        setters = [f for f in top.nested if isinstance(f, Function) and _sets_globals(f)]
        pending = list(reversed([*setters, *top.nested]))
        while pending:
            defined = pending.pop()
            if isinstance(defined, Class):
                if self.depth > Depth.CLASSES:
                    pending += filter(None, map(defined.method, _last_to_first(defined)))
                self.recorder.note_bases(defined)
            elif frame := self.summary(defined):
                pending += reversed(frame.nested)
        self.recorder.finish(self._attributes_held(), self.resolver.files_read)

    @property
    def events(self) -> Mapping[type, Sequence[Event]]:
        if not self._has_run and self.depth is not Depth.NOTHING:
            self.run()
        return self.recorder.events

    def may_have_gpu_tensors(self) -> bool:
        """Whether the file defines a module, or a function that is seen to take a tensor."""
        classes = [*self.resolver.classes.values()]
        if any(cls.module is self.module and cls.kind != "object" for cls in classes):
            return True
        return any(
            tensor.place and tensor.seems_tensor
            for frame in self._summaries.values()
            if frame.module is self.module
            for value in frame.bound.values()
            for tensor in tensors_in(value)
        )


def _sets_globals(function: Function) -> bool:
    return function.module.sets_globals and any(
        isinstance(statement, ast.Global) for statement in statements_in(function.node.body)
    )


def _last_to_first(cls: Class) -> list[str]:
    """Entry points run ahead of their helpers, which would else be unfinished when called."""
    return sorted(cls.methods, key=lambda name: name not in _RUN_FIRST)[::-1]
