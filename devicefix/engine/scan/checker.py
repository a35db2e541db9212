"""Makes the record of one file, whatever goes wrong with it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ...facts.analyser import Analyser
from ...model.findings import FileError, FileResult, Problem
from ...plugins.registry import all_rules
from .collector import Pacer
from .records import Record, ScanRequest

_STACK_FRAMES = 2500


class FileChecker:
    def __init__(self, request: ScanRequest) -> None:
        self._request = request
        self._project = request.project.with_overlay({})  # Holds no text read before now.
        self._rules = all_rules(request.settings) if request.rules is None else request.rules
        self._analyser = self._new_analyser()
        self._pacer = Pacer()

    def check(self, path: str) -> Record:
        self._pacer.collect_if_due()
        with stack_of_fixed_depth():
            try:
                return self._with_cuts(path, self._analyse(path))
            except Exception as error:
                failure = _describe(error)
            if cause := self._syntax_problem(path):
                return Record(FileResult(problems=(Problem(path, cause),)))
        self._analyser = self._new_analyser()  # The old one may hold half-made summaries.
        return failed(path, failure)

    def _new_analyser(self) -> Analyser:
        return Analyser(self._project, self._rules, self._request.settings.analysis_options)

    def _analyse(self, path: str) -> Record:
        if self._analyser.wants(path):
            return Record(self._analyser.analyse(path))
        if path not in self._request.targets:
            return Record(FileResult(), parsed=False)
        self._project.check_syntax(path)
        return Record(FileResult())

    def _with_cuts(self, path: str, record: Record) -> Record:
        cuts = self._project.source(path).cuts if record.parsed else ()
        return record._replace(result=record.result._replace(cuts=(*record.result.cuts, *cuts)))

    def _syntax_problem(self, path: str) -> str | None:
        try:
            self._project.check_syntax(path)
        except FileError as error:
            return str(error)
        except Exception:
            return None
        return None


def failed(path: str, cause: str) -> Record:
    return Record(FileResult(problems=(Problem(path, cause),)), lasting=False)


def _describe(error: Exception) -> str:
    if isinstance(error, FileError):
        return str(error)
    if isinstance(error, RecursionError):
        return "is nested too deeply to analyse"
    if isinstance(error, MemoryError):
        return "the analysis ran out of memory"
    return f"the analysis failed with {type(error).__name__}: {error}"


@contextmanager
def stack_of_fixed_depth() -> Iterator[None]:
    """Give a file the same room to recurse in a worker as under any caller."""
    depth, frame = 0, sys._getframe()
    while frame.f_back is not None:
        depth, frame = depth + 1, frame.f_back
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(depth + _STACK_FRAMES)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
