"""The description of everything that can be selected, for `rules`, `explain` and the manual."""

from __future__ import annotations

from inspect import cleandoc

from ..config.settings import Settings
from ..config.suppressions import UNUSED_IGNORE, UNUSED_IGNORE_DOC
from ..crash import rule as runtime_mismatch
from ..plugins.registry import all_rules, load_plugins


def rule_docs(settings: Settings) -> dict[str, str]:
    """Markdown by rule name. The first line of each is its summary."""
    docs = {rule.name: rule.doc for rule in all_rules(settings)}
    docs[runtime_mismatch.NAME] = runtime_mismatch.DOC
    docs |= {step.name: step.doc for step in load_plugins(settings.plugins).transforms}
    docs[UNUSED_IGNORE] = UNUSED_IGNORE_DOC
    return {name: cleandoc(docs[name]).strip() for name in sorted(docs)}
