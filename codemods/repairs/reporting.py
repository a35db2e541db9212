"""Builds findings from sites of the analysis."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence

from devicefix.facts.queries import ConditionSet, DeviceConflict, Operand, Site
from devicefix.model.edits import Editor, span_of
from devicefix.model.findings import Evidence, Finding, Fix

_LONGEST_QUOTE = 50


def editor(site: Site) -> Editor:
    return Editor(site.path)


def quote(site: Site, node: ast.expr | None = None) -> str:
    code = site.source(node)
    return f"`{code if len(code) <= _LONGEST_QUOTE else code[: _LONGEST_QUOTE - 3] + '...'}`"


def note(site: Site, text: str) -> Evidence:
    return Evidence(site.path, site.node.lineno, text)


def describe(conflict: DeviceConflict, operand: Operand) -> str:
    if operand.node is not None:
        return quote(conflict.site, operand.node)
    if conflict.operation == "call":
        return f"the parameters of {quote(conflict.site, conflict.site.call.func)}"
    return f"another operand of `{conflict.operation}`"


def meets(conflict: DeviceConflict, other: Operand) -> Evidence:
    return note(conflict.site, f"meets {describe(conflict, other)} here")


def report(
    rule: str,
    site: Site,
    message: str,
    fix: Fix | None,
    evidence: Iterable[Evidence] = (),
    when: Sequence[ConditionSet] = ((),),
    provides: tuple[str, ...] = (),
) -> Iterator[Finding]:
    """The finding, once for each state of the project in which it holds."""
    shown = tuple(dict.fromkeys(evidence))[:3]
    for conditions in when:
        yield Finding(
            rule, site.path, span_of(site.node), message, shown, fix, provides, conditions
        )


def also(when: Sequence[ConditionSet], *more: ConditionSet) -> list[ConditionSet]:
    """The variants in which one of `when` and one of `more` both hold."""
    return [variant + extra for variant in when for extra in more]
