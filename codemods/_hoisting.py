"""Gives an operand a name, so that its device can be read."""

from __future__ import annotations

import ast
from typing import NamedTuple

from devicefix.facts.events import Operand
from devicefix.facts.frames import Site
from devicefix.facts.syntax import contains, last_name, words_in
from devicefix.model.edits import Edit, span_of

from ._findings import editor

_CONDITIONAL = (ast.Lambda, ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.IfExp, ast.BoolOp)


class Hoisted(NamedTuple):
    device: str
    edits: tuple[Edit, ...]


def is_unconditional(statement: ast.stmt) -> bool:
    """Whether every part of the statement runs exactly once, in the statement's own scope."""
    is_simple = isinstance(statement, (ast.Assign, ast.AugAssign, ast.Expr, ast.Return))
    return is_simple and not any(isinstance(part, _CONDITIONAL) for part in ast.walk(statement))


def hoist(site: Site, operand: Operand) -> Hoisted | None:
    """Only a call that runs first in its statement can go ahead of it without a change of order."""
    node, statement, function = operand.node, site.statement, site.frame.function
    if not isinstance(node, ast.Call) or node.lineno != node.end_lineno or function is None:
        return None
    if not is_unconditional(statement) or not contains(statement, node):
        return None
    calls = (part for part in ast.walk(statement) if isinstance(part, ast.Call))
    if any(span_of(call)[2:] <= span_of(node)[:2] for call in calls):
        return None
    taken = words_in(function.node) | site.frame.bound.keys()
    names = (
        ("logits", "output") if last_name(node).endswith(("head", "classifier")) else ("output",)
    )
    name = next((name for name in (*names, "layer_output") if name not in taken), None)
    if name is None:
        return None
    edit = editor(site)
    named = edit.insert_before(statement, f"{name} = {site.source(node)}")
    return Hoisted(f"{name}.device", (named, edit.replace(node, name)))
