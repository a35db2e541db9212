"""Runs the analysis and the rules over one file at a time."""

from __future__ import annotations

import ast
from collections.abc import Collection, Sequence
from typing import Protocol

from ..model.findings import FileResult
from ..model.rules import AnalysisOptions, Rule


class Sources(Protocol):
    """The project's files. Both methods raise `FileError` for a file that cannot be handled."""

    @property
    def paths(self) -> Collection[str]: ...

    def text(self, path: str) -> str: ...

    def parse(self, path: str) -> ast.Module: ...


class Analyser:
    """A file's result depends only on its text, `depends_on`, the list of paths and the options."""

    def __init__(self, sources: Sources, rules: Sequence[Rule], options: AnalysisOptions) -> None:
        self.sources, self.rules, self.options = sources, rules, options

    def wants(self, path: str) -> bool:
        """Whether the file can matter; the others need only a check of their syntax."""
        return True

    def analyse(self, path: str) -> FileResult:
        self.sources.parse(path)
        return FileResult()
