"""Runs the analysis and the rules over one file at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..model.findings import FileResult, Finding, Problem
from ..model.rules import AnalysisOptions, Rule
from .file_analysis import FileAnalysis
from .knowledge.catalogue import placing_words
from .project.modules import ModuleIndex, Sources
from .project.prefilter.depths import Depth
from .project.prefilter.keywords import uses_only_other_framework
from .queries.file_facts import FileFacts
from .runs.analysis import new_table

if TYPE_CHECKING:
    from .project.prefilter.relevance import Relevance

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
        shares_summaries: bool = True,
    ) -> None:
        """`exhaustive` also runs the code that has no GPU in sight, as in a small project."""
        self.sources, self.rules, self.options = sources, rules, options
        self._index = ModuleIndex(sources)
        self._table = new_table(self._index, options) if shares_summaries else None
        if exhaustive is None:
            exhaustive = len(sources.paths) <= _SMALL_PROJECT
        self._relevance = None if exhaustive else _relevance(self._index, options)
        self._has_other_rules = not all(map(_is_built_in, rules))

    def wants(self, path: str) -> bool:
        """Whether the file can matter; the others need only a check of their syntax."""
        return self._has_other_rules or not uses_only_other_framework(self.sources.text(path))

    def analyse(self, path: str) -> FileResult:
        analysis, dependencies = self._run(path)
        # Other rules may look for anything, so theirs is a full run, made only if they ask.
        analyses = (
            [analysis] if analysis.depth is Depth.EVERYTHING else [analysis, self._start(path)]
        )
        built_in, other = FileFacts(analyses[0]), FileFacts(analyses[-1])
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
            tuple({trait: None for analysis in analyses for trait in analysis.recorder.traits}),
            tuple({link: None for analysis in analyses for link in analysis.recorder.links}),
            tuple(
                sorted(
                    dependencies.union(
                        *({p for p, _ in analysis.reads.parts} for analysis in analyses)
                    )
                    - {path}
                )
            ),
            tuple(problems),
        )
        in_use = {path for analysis in analyses for path in analysis.reads.trees}
        for analysis in analyses:
            analysis.close()
        if (dropped := self._index.trim(in_use)) and self._table:
            self._table.forget(dropped)
        return result

    def _run(self, path: str) -> tuple[FileAnalysis, frozenset[str]]:
        """The file's run, and the files that its depth was chosen from."""
        depth, dependencies = Depth.EVERYTHING, frozenset[str]()
        if self._has_other_rules and uses_only_other_framework(self.sources.text(path)):
            return self._start(path, Depth.NOTHING), dependencies
        if self._relevance:
            depth, dependencies = self._relevance.judge(self._index.load(path))
        analysis = self._start(path, depth)
        analysis.run()
        if depth < Depth.EVERYTHING and analysis.may_have_gpu_tensors():
            analysis.close()
            analysis = self._start(path)
            analysis.run()
        return analysis, dependencies

    def _start(self, path: str, depth: Depth = Depth.EVERYTHING) -> FileAnalysis:
        return FileAnalysis(self._index, self._table, self._index.load(path), self.options, depth)


def _relevance(index: ModuleIndex, options: AnalysisOptions) -> Relevance:
    from .project.prefilter.relevance import Relevance  # a small project starts sooner without it

    loaders = (name.rpartition(".")[2] for name in options.loaders)
    return Relevance(index, placing_words(options.libraries).union(loaders))


def _is_built_in(rule: Rule) -> bool:
    return getattr(rule.check, "__module__", "").startswith("devicefix.codemods.")
