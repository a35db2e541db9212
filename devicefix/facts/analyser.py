"""Runs the analysis and the rules over one file at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..model.findings import FileResult, Finding, Problem
from ..model.rules import AnalysisOptions, Rule
from .depths import Depth
from .file_facts import FileFacts
from .modules import ModuleIndex, Sources
from .seeds import uses_only_other_framework
from .unit import Unit

if TYPE_CHECKING:
    from .relevance import Relevance

__all__ = ["Analyser", "Sources"]

_SMALL_PROJECT = 200  # files; there is too little time to save in it to take any short cut


class Analyser:
    """A file's result depends only on its text, `depends_on`, the list of paths and the options."""

    def __init__(
        self,
        sources: Sources,
        rules: Sequence[Rule],
        options: AnalysisOptions,
        *,
        exhaustive: bool | None = None,
    ) -> None:
        """`exhaustive` also runs the code that has no GPU in sight, as in a small project."""
        self.sources, self.rules, self.options = sources, rules, options
        self._index = ModuleIndex(sources)
        if exhaustive is None:
            exhaustive = len(sources.paths) <= _SMALL_PROJECT
        self._relevance = None if exhaustive else _relevance(self._index, options)
        self._has_other_rules = not all(map(_is_built_in, rules))

    def wants(self, path: str) -> bool:
        """Whether the file can matter; the others need only a check of their syntax."""
        return self._has_other_rules or not uses_only_other_framework(self.sources.text(path))

    def analyse(self, path: str) -> FileResult:
        unit, grounds = self._run(path)
        # Other rules may look for anything, so theirs is a full run, made only if they ask.
        units = [unit] if unit.depth is Depth.EVERYTHING else [unit, self._unit(path)]
        built_in, other = FileFacts(units[0]), FileFacts(units[-1])
        findings: dict[Finding, None] = {}
        problems = []
        for rule in self.rules:
            try:
                findings.update(
                    dict.fromkeys(rule.check(built_in if _is_built_in(rule) else other))
                )
            except Exception as error:  # one rule's crash must not end the others
                cause = f"rule {rule.name} crashed: {type(error).__name__}: {error}"
                problems.append(Problem(path, cause))
        result = FileResult(
            tuple(findings),
            tuple({trait: None for unit in units for trait in unit.traits}),
            tuple({link: None for unit in units for link in unit.links}),
            tuple(sorted(grounds.union(*(unit.files_read for unit in units)) - {path})),
            tuple(problems),
        )
        for unit in units:
            unit.close()
        return result

    def _run(self, path: str) -> tuple[Unit, frozenset[str]]:
        """The file's run, and the files that its depth was chosen from."""
        depth, grounds = Depth.EVERYTHING, frozenset[str]()
        if self._has_other_rules and uses_only_other_framework(self.sources.text(path)):
            return self._unit(path, Depth.NOTHING), grounds
        if self._relevance:
            depth, grounds = self._relevance.judge(self._index.load(path))
        unit = self._unit(path, depth)
        unit.run()
        if depth < Depth.EVERYTHING and unit.may_have_gpu_tensors():
            unit.close()
            unit = self._unit(path)
            unit.run()
        return unit, grounds

    def _unit(self, path: str, depth: Depth = Depth.EVERYTHING) -> Unit:
        return Unit(self._index, path, self.options, depth)


def _relevance(index: ModuleIndex, options: AnalysisOptions) -> Relevance:
    from .relevance import Relevance  # a small project starts sooner without it

    return Relevance(index, frozenset(name.rpartition(".")[2] for name in options.loaders))


def _is_built_in(rule: Rule) -> bool:
    return getattr(rule.check, "__module__", "").startswith("devicefix.codemods.")
