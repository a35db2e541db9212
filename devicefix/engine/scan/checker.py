"""Makes the record of one file, whatever goes wrong with it."""

from __future__ import annotations

from collections.abc import Set
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ...model.findings import Dependency, FileError, FileResult, Problem
from ...plugins.registry import all_rules, load_plugins
from .collector import Pacer
from .records import Record, ScanRequest, Scope
from .stack import in_one_chunk, stack_of_fixed_depth

if TYPE_CHECKING:
    from ...facts.analyser import Analyser


class FileChecker:
    def __init__(self, request: ScanRequest, scope: Scope, is_alone: bool) -> None:
        self._request, self._is_alone = request, is_alone
        self._project = request.project.with_overlay({})  # Holds no text read before now.
        self._pacer = Pacer()
        settings = request.settings
        has_other_rules = request.rules is not None or load_plugins(settings.plugins).rules
        options = settings.analysis_options
        is_described = options.loaders or options.libraries  # as having tensors all the same
        self._analyses = bool(scope.may_use_torch or is_described or has_other_rules)

    @cached_property
    def analyser(self) -> Analyser:
        from ...facts.analyser import Analyser  # A project without torch does without.

        _, settings, _, rules = self._request
        rules = all_rules(settings) if rules is None else rules
        return Analyser(self._project, rules, settings.analysis_options, is_alone=self._is_alone)

    def move_to(self, request: ScanRequest, changed: Set[str]) -> None:
        """Go on with the same list of files, some of which have other texts."""
        self._request, self._project = request, request.project.with_overlay({})
        if "analyser" in vars(self):
            self.analyser.move_to(self._project, changed)

    def still_holds(self, dependency: Dependency) -> bool:
        with stack_of_fixed_depth():
            return self.analyser.still_holds(dependency)

    def check(self, path: str, may_put_off: bool) -> Record:
        self._pacer.collect_if_due()
        with stack_of_fixed_depth():
            try:
                return self._with_cuts(
                    path, in_one_chunk(partial(self._analyse, path, may_put_off))
                )
            except Exception as error:
                failure = _describe(error)
            if cause := self._syntax_problem(path):
                return Record(FileResult(problems=(Problem(path, cause),)))
        vars(self).pop("analyser", None)  # It may hold half-made summaries.
        return failed(path, failure)

    def _analyse(self, path: str, may_put_off: bool) -> Record:
        if self._analyses and self.analyser.wants(path):
            return Record(self.analyser.analyse(path, may_put_off=may_put_off))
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
