"""Runs the analysis and the rules over one file at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence, Set

from ..model.findings import Condition, Dependency, FileResult, PutOff
from ..model.rules import AnalysisOptions, Rule
from .file_analysis import FileAnalysis
from .project.frameworks import uses_only_other_framework
from .project.meanings import Meanings
from .project.modules import Import, Module, ModuleIndex, Sources
from .project.reads import TEXT, Reads
from .publishing import publish
from .publishing.arguments import prove_arguments, tell_of_skipped_calls
from .publishing.skipped_calls import possible_callees, skipped_calls
from .queries.file_facts import FileFacts
from .rule_runner import RuleRunner
from .runs.analysis import new_table

__all__ = ["Analyser", "Sources"]

_NUMBER = re.compile(r"\b\d")


class Analyser:
    """A file's result depends only on its text, the options, and what the result itself names."""

    def __init__(
        self,
        sources: Sources,
        rules: Sequence[Rule],
        options: AnalysisOptions,
        *,
        shares_summaries: bool = True,
        is_alone: bool = False,
    ) -> None:
        self.rules, self.options = rules, options
        self._index = ModuleIndex(sources, is_alone)
        self._meanings = Meanings(self._index)
        self._table = new_table(self._index, options) if shares_summaries else None
        self._has_other_rules = not all(map(_is_built_in, rules))

    @property
    def sources(self) -> Sources:
        return self._index.sources

    def move_to(self, sources: Sources, changed: Set[str]) -> None:
        """Go on with the same list of files, some of which have other texts."""
        self._index.sources = sources
        self._index.forget(changed)
        self._meanings.forget(changed)
        if self._table and changed:
            self._table.forget(changed, changed)

    def still_holds(self, dependency: Dependency) -> bool:
        return self._meanings.digest(dependency.path, dependency.parts) == dependency.digest

    def wants(self, path: str) -> bool:
        """Whether the file can matter; the others need only a check of their syntax."""
        return self._has_other_rules or not uses_only_other_framework(self.sources.text(path))

    def start(self, module: Module) -> FileAnalysis:
        return FileAnalysis(self._index, self._table, module, self.options)

    def analyse(self, path: str, *, may_put_off: bool = False) -> FileResult:
        """What is put off comes last, so that the rest of the result is the same without it."""
        analysis = self.start(self._index.load(path))
        reads, recorder, to_prove = analysis.reads, analysis.recorder, []
        with self._index.listener.into(reads):
            if not (self._has_other_rules and uses_only_other_framework(self.sources.text(path))):
                analysis.run()
                to_prove = publish(analysis, self.sources.is_installable)
            rules = RuleRunner(FileFacts(analysis))
            rules.run(self.rules)
            for binding in analysis.module.bindings.values():
                if isinstance(binding, Import):  # even unused, it may be handed on to other files
                    self._index.find(path, binding)
            traits, links, cuts = [*recorder.traits], [*recorder.links], tuple(recorder.cuts)
            unresolved_modules = "/".join(sorted(reads.unresolved_modules))
            callees = possible_callees(analysis)
            if not may_put_off or () in rules.variants_put_off():
                rules.finish()
            if may_put_off:
                subjects = tuple(dict.fromkeys(each.subject for each in to_prove))
                put_off = PutOff(rules.variants_put_off(), subjects, " ".join(sorted(callees)))
            else:
                put_off = PutOff()
                more_traits, more_links = prove_arguments(analysis, to_prove)
                traits += more_traits
                traits += tell_of_skipped_calls(analysis, skipped_calls(analysis, callees))
                links += more_links
        analysis.close()
        result = FileResult(
            tuple(rules.findings),
            tuple(dict.fromkeys(traits)),
            tuple(dict.fromkeys(links)),
            problems=tuple(rules.problems),
            cuts=cuts,
            put_off=put_off if any(put_off) else None,
            module_names="/".join(sorted(reads.module_names)),
            unresolved_modules=unresolved_modules,
        )
        _note_positions(result, reads)
        result = result._replace(depends_on=tuple(self._meanings.dependencies(reads, path)))
        if (dropped := self._index.trim(reads.trees)) and self._table:
            self._table.forget(dropped)
        return result


def _note_positions(result: FileResult, reads: Reads) -> None:
    """A result that names a line of another file is outdated by any change of that file."""
    if reads.trees:
        subjects = {subject for subject, _ in result.traits}.union(*result.links)
        named = {
            *filter(_NUMBER.search, subjects),
            *_strings([*result.findings, *result.cuts, result.put_off]),
        }
        numbered = "\n".join(filter(_NUMBER.search, named))
        reads.parts.update((p, TEXT) for p in reads.trees if p in named or p in numbered)


def _strings(items: Iterable[object]) -> Iterator[str]:
    for item in items:
        if isinstance(item, str):
            yield item
        elif isinstance(item, Condition):  # Its subject may be a whole file, which has no line.
            yield from filter(_NUMBER.search, [item.subject])
        elif isinstance(item, tuple):
            yield from _strings(item)


def _is_built_in(rule: Rule) -> bool:
    return getattr(rule.check, "__module__", "").startswith("devicefix.codemods.")
