"""Builds findings from sites of the analysis."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence

from devicefix.facts.queries import DeviceConflict, Operand, Site
from devicefix.model.edits import Editor, span_of
from devicefix.model.findings import ConditionSet, Evidence, Finding, Obligation, Repair

_LONGEST_QUOTE = 50
_MOST_EVIDENCE = 4


def editor(site: Site) -> Editor:
    return Editor(site.path)


def quote(site: Site, node: ast.expr | None = None) -> str:
    code = site.source(node)
    return f"`{code if len(code) <= _LONGEST_QUOTE else code[: _LONGEST_QUOTE - 3] + '...'}`"


def keyword_source(site: Site, keyword: ast.keyword) -> str:
    return f"{f'{keyword.arg}=' if keyword.arg else '**'}{site.source(keyword.value)}"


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
    repairs: Iterable[Repair | None],
    evidence: Iterable[Evidence] = (),
    when: Sequence[ConditionSet] = ((),),
    provides: tuple[str, ...] = (),
    also_at: Iterable[Site] = (),
) -> Iterator[Finding]:
    """The finding, once for each state of the project in which it holds. Best repair first."""
    offered: dict[Repair, None] = {}
    for repair in filter(None, repairs):
        offered[repair] = None
        if not repair.obligations:
            break
    here, notes = (site.path, span_of(site.node)), tuple(dict.fromkeys(evidence))[:_MOST_EVIDENCE]
    others = tuple(sorted({(each.path, span_of(each.node)) for each in also_at} - {here}))
    for conditions in when:
        yield Finding(rule, *here, message, notes, None, provides, conditions, (*offered,), others)


def owing(repairs: Iterable[Repair | None], *obligations: Obligation) -> list[Repair]:
    """The repairs, each with these obligations too."""
    owed = tuple(each for each in obligations if () not in each.holds_if)
    return [each._replace(obligations=each.obligations + owed) for each in repairs if each]


def also(when: Sequence[ConditionSet], *more: ConditionSet) -> list[ConditionSet]:
    """The variants in which one of `when` and one of `more` both hold."""
    return [variant + extra for variant in when for extra in more]
