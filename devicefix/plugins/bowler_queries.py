"""Runs Bowler queries in memory, as Bowler's own runner loses line ends and hides errors."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

from ..model.findings import FileError
from .kinds import Transform


def is_query(value: object) -> bool:
    bowler = sys.modules.get("bowler")
    return bowler is not None and isinstance(value, bowler.Query)


@contextmanager
def held_back(source: bytes) -> Iterator[list[object]]:
    """Collect the queries that a script executes, so that its `.write()` touches no file."""
    queries: list[object] = []
    if b"bowler" not in source and "bowler" not in sys.modules:
        yield queries
        return
    try:
        from bowler import Query
    except ImportError:
        yield queries  # A script that needs Bowler fails on its own import.
        return

    def hold(query: Any, **_options: object) -> Any:
        if query not in queries:
            queries.append(query)
        query.retcode = 0
        return query

    execute, Query.execute = Query.execute, hold
    try:
        yield queries
    finally:
        Query.execute = execute


def call_main(module: ModuleType) -> None:
    """Call a Bowler script's `main`, as `bowler run` does. Only for use inside `held_back`."""
    bowler = sys.modules.get("bowler")
    if bowler is None or not callable(getattr(module, "main", None)):
        return
    if any(value is bowler or value is bowler.Query for value in vars(module).values()):
        module.main()


def as_transform(name: str, query: Any) -> Transform:
    return Transform(name, f"Apply the Bowler query {name}.", partial(_run, query, _tool(query)))


def _tool(query: Any) -> Any:
    from fissix.refactor import RefactoringTool

    class InMemory(RefactoringTool):  # type: ignore[misc]
        """Takes fixer classes, where its base wants the names of modules."""

        def get_fixers(self) -> tuple[list[Any], list[Any]]:
            made = [fixer(self.options, self.fixer_log) for fixer in self.fixers]
            return [f for f in made if f.order == "pre"], [f for f in made if f.order == "post"]

        def log_error(self, *_details: object, **_more: object) -> None:
            raise FileError("Bowler cannot parse it: its grammar predates Python 3.9")

    return InMemory(query.compile(), options={"print_function": True})


def _run(query: Any, tool: Any, path: str, text: str) -> str:
    if query.filename_matcher and not query.filename_matcher(path):
        return text
    padding = "" if text.endswith("\n") else "\n"
    return str(tool.refactor_string(text + padding, path)).removesuffix(padding)
