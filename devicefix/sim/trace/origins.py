"""Tells which line of the project is to blame for a recorded mismatch."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from ..records import Mismatch, Operand, Site

_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)")
_GIVES_A_DEVICE = re.compile(
    r"to|cuda|cpu|type|zeros|ones|full|empty|eye|arange|\w+space|rand\w*|\w*[tT]ensor|from_numpy"
)


def by_origin(mismatches: Iterable[Mismatch]) -> dict[Site, list[Mismatch]]:
    groups: dict[Site, list[Mismatch]] = {}
    for mismatch in mismatches:
        if site := origin_of(mismatch):
            groups.setdefault(site, []).append(mismatch)
    return groups


def origin_of(mismatch: Mismatch) -> Site | None:
    """Where the stray tensor got its device; failing that, where it was refused."""
    made = [each.origin.stack[:1] for each in operands_of(mismatch)[:1] if each.origin]
    if [each.device != "cpu" for each in mismatch.operands] == [True]:
        made = []  # a GPU tensor that is needed on the CPU was rightly made where it was
    sites = [*(site for stack in made for site in stack), *mismatch.stack]
    if mismatch.test:
        sites.sort(key=_is_test)
    return sites[0] if sites else None


def operands_of(mismatch: Mismatch) -> list[Operand]:
    """The stray one first. What a test hands in is where its user wants it."""

    def is_given(operand: Operand) -> bool:
        stack = operand.origin.stack if operand.origin else ()
        return bool(mismatch.test and stack and _is_test(stack[0]))

    return sorted(mismatch.operands, key=is_given)


def maker_at(tree: ast.Module, line: int) -> ast.expr | ast.stmt | None:
    """The code on a line that most likely gave a tensor its device."""
    nodes = [n for n in ast.walk(tree) if isinstance(n, ast.expr | ast.stmt) and n.lineno == line]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    makers = [call for call in calls if _GIVES_A_DEVICE.fullmatch(getattr(call.func, "attr", ""))]
    if nodes:
        return next(iter(makers or calls or nodes))
    around = (n for n in ast.walk(tree) if isinstance(n, ast.stmt) and n.lineno <= line)
    return max(around, key=lambda statement: statement.lineno, default=None)


def _is_test(site: Site) -> bool:
    return bool(_TEST_FILE.search(site.path))
