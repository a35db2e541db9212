"""Builds findings from sites of the analysis."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence

from devicefix.facts.queries import DeviceConflict, Operand, Site
from devicefix.model.edits import Editor, span_of
from devicefix.model.findings import ConditionSet, Evidence, Finding, Obligation, Repair
from devicefix.syntax import (
    FunctionNode,
    assigned_names,
    dotted_name,
    kept_for_each_node,
    last_name,
    nodes_in,
    statements_in,
    words_in,
)

_LONGEST_QUOTE = 50
_NOT_CAUGHT = "the code does not count on the error"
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
    evidence = tuple(dict.fromkeys(evidence))
    lines = [site.node.lineno, *(each.line for each in evidence if each.path == site.path)]
    if _has_fallback(site, lines):
        repairs = owing(repairs, Obligation(_NOT_CAUGHT, ()))
    for repair in filter(None, repairs):
        offered[repair] = None
        if not repair.obligations:
            break
    here, notes = (site.path, span_of(site.node)), evidence[:_MOST_EVIDENCE]
    others = tuple(sorted({(each.path, span_of(each.node)) for each in also_at} - {here}))
    for conditions in when:
        yield Finding(rule, *here, message, notes, None, provides, conditions, (*offered,), others)


def no_caller_falls_back(conflicts: Iterable[DeviceConflict]) -> Obligation:
    """`report` sees only the `try` blocks of the function that it reports in."""
    for conflict in conflicts:
        call = conflict.site.frame.caller
        while call:
            if _has_fallback(call, [call.node.lineno]):
                return Obligation(_NOT_CAUGHT, ())
            call = call.frame.caller
    return Obligation(_NOT_CAUGHT, ((),))


def no_use_falls_back(site: Site, name: str) -> Obligation:
    """For an edit that changes where a variable is from the site on."""
    reads = (node for node in nodes_in(site.frame.scope) if dotted_name(node) == name)
    lines = [node.lineno for node in reads if isinstance(node, ast.expr)]
    return Obligation(_NOT_CAUGHT, () if _has_fallback(site, lines) else ((),))


def _has_fallback(site: Site, lines: list[int]) -> bool:
    """Whether one of the lines is in a `try` that goes another way when devices are mixed."""
    return any(line in block for block in _lines_with_fallback(site.frame.scope) for line in lines)


@kept_for_each_node
def _lines_with_fallback(scope: FunctionNode | ast.Module) -> list[range]:
    found = []
    for block in statements_in(scope.body):
        if isinstance(block, ast.Try):
            if any(_is_fallback(handler, block) for handler in block.handlers):
                found.append(range(block.body[0].lineno, (block.body[-1].end_lineno or 0) + 1))
        elif isinstance(block, ast.With):
            if any(_expects_error(item.context_expr) for item in block.items):
                found.append(range(block.lineno, (block.end_lineno or 0) + 1))
    return found


def _expects_error(context: ast.expr) -> bool:
    is_catching = last_name(context).startswith(("suppress", "raises", "assertRaises"))
    return is_catching and bool(words_in(context) & {"RuntimeError", "TypeError", "Exception"})


def _is_fallback(handler: ast.ExceptHandler, block: ast.Try) -> bool:
    """A handler of all errors is one only if it computes anew, as most just log the failure."""
    statements, caught = statements_in(handler.body), words_in(handler.type or ast.Pass())
    if any(isinstance(statement, ast.Raise) for statement in statements):
        return False
    if caught & {"RuntimeError", "TypeError"}:
        return True
    redone = {name for each in statements for name in assigned_names(each)}
    tried = {name for each in statements_in(block.body) for name in assigned_names(each)}
    catches_all = not caught or bool(caught & {"Exception", "BaseException"})
    return catches_all and bool(redone & tried or words_in(handler) & {"cpu", "numpy"})


def owing(repairs: Iterable[Repair | None], *obligations: Obligation) -> list[Repair]:
    """The repairs, each with these obligations too."""
    owed = tuple(each for each in obligations if () not in each.holds_if)
    return [each._replace(obligations=each.obligations + owed) for each in repairs if each]


def only_if(when: Sequence[ConditionSet], *needs: Obligation) -> list[ConditionSet]:
    """The variants of `when` in which the project has each of these needs."""
    for need in needs:
        when = when if () in need.holds_if else also(when, *need.holds_if)
    return [*when]


def also(when: Sequence[ConditionSet], *more: ConditionSet) -> list[ConditionSet]:
    """The variants in which one of `when` and one of `more` both hold."""
    return [variant + extra for variant in when for extra in more]
