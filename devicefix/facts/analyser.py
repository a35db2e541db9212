"""Runs the analysis and the rules over one file at a time."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..model.findings import FileResult, Finding, Problem
from ..model.rules import AnalysisOptions, Rule
from .file_facts import FileFacts
from .modules import ModuleIndex, Sources
from .relevance import Relevance
from .unit import Unit

__all__ = ["Analyser", "Sources"]

_OTHER_FRAMEWORK = re.compile(r"^(?:import|from) (?:tensorflow|jax|flax|keras)\b", re.MULTILINE)
_TORCH_IMPORT = re.compile(r"(?:import|from) torch\b")


class Analyser:
    """A file's result depends only on its text, `depends_on`, the list of paths and the options."""

    def __init__(self, sources: Sources, rules: Sequence[Rule], options: AnalysisOptions) -> None:
        self.sources, self.rules, self.options = sources, rules, options
        self._index = ModuleIndex(sources)
        # Other rules than the built-in ones may look for anything, anywhere.
        built_in = all(rule.check.__module__.startswith("devicefix.codemods.") for rule in rules)
        loaders = frozenset(name.rpartition(".")[2] for name in options.loaders)
        self._relevance = Relevance(self._index, loaders) if built_in else None

    def wants(self, path: str) -> bool:
        """Whether the file can matter; the others need only a check of their syntax."""
        if self._relevance is None:
            return True
        text = self.sources.text(path)
        return bool(_TORCH_IMPORT.search(text)) or not _OTHER_FRAMEWORK.search(text)

    def analyse(self, path: str) -> FileResult:
        unit = Unit(self._index, path, self.options, self._relevance)
        unit.run()
        facts = FileFacts(unit)
        findings: dict[Finding, None] = {}
        problems = []
        for rule in self.rules:
            try:
                findings.update(dict.fromkeys(rule.check(facts)))
            except Exception as error:  # one rule's crash must not end the others
                cause = f"rule {rule.name} crashed: {type(error).__name__}: {error}"
                problems.append(Problem(path, cause))
        return FileResult(
            tuple(findings),
            tuple(unit.traits),
            tuple(unit.links),
            tuple(sorted({*unit.modules, *unit.judged_from} - {path})),
            tuple(problems),
        )
