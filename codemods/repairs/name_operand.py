"""Gives an operand a name, so that its device can be read."""

from __future__ import annotations

import ast
from typing import NamedTuple

from devicefix.facts.queries import TENSOR_ONLY, Operand, Site, Tensor
from devicefix.model.edits import Edit, span_of
from devicefix.syntax import contains, last_name, receiver_of, words_in

from .reporting import editor

_STAYING = TENSOR_ONLY - {"to", "cuda", "cpu", "type", "type_as", "pin_memory"}
_CONDITIONAL = (ast.Lambda, ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.IfExp, ast.BoolOp)


class Hoisted(NamedTuple):
    code: str
    edits: tuple[Edit, ...]


def is_unconditional(statement: ast.stmt) -> bool:
    """Whether every part of the statement runs exactly once, in the statement's own scope."""
    is_simple = isinstance(statement, (ast.Assign, ast.AugAssign, ast.Expr, ast.Return))
    return is_simple and not any(isinstance(part, _CONDITIONAL) for part in ast.walk(statement))


def hoist(site: Site, operand: Operand) -> Hoisted | None:
    node = operand.node
    if root := _root_on_same_device(site, operand):
        return Hoisted(f"{root}.device", ())
    is_head = last_name(node).endswith(("head", "classifier"))
    named = name_call(site, node, (*(["logits"] if is_head else []), "output", "layer_output"))
    return named and named._replace(code=f"{named.code}.device")


def _root_on_same_device(site: Site, operand: Operand) -> str | None:
    """The `x` of `x[:, 0].view(-1)`."""
    node = operand.node
    while (receiver := receiver_of(node or ast.Pass())) and last_name(node) in _STAYING:
        node = receiver
    while isinstance(node, ast.Subscript) and isinstance(node.slice, (ast.Tuple, ast.Slice)):
        node = node.value
    if node is operand.node or not isinstance(node, ast.Name):
        return None
    value = site.value_of(node.id)
    fits = isinstance(value, Tensor) and not value.strays and value.place == operand.tensor.place
    return node.id if fits and is_unconditional(site.statement) else None


def name_call(site: Site, node: ast.expr | None, names: tuple[str, ...]) -> Hoisted | None:
    """Only a call that runs first in its statement can go ahead of it without a change of order."""
    statement, function = site.statement, site.frame.function
    if not isinstance(node, ast.Call):
        return None
    if not is_unconditional(statement) or not contains(statement, node):
        return None
    calls = (part for part in ast.walk(statement) if isinstance(part, ast.Call))
    if any(span_of(call)[2:] <= span_of(node)[:2] for call in calls):
        return None
    module = site.frame.module
    taken = words_in(function.node if function else module.tree) | site.frame.bound.keys()
    if function is None:
        taken |= module.bindings.keys()
    name = next((name for name in names if name not in taken), None)
    if name is None:
        return None
    edit = editor(site)
    named = edit.insert_before(statement, f"{name} = {site.source(node)}")
    return Hoisted(name, (named, edit.replace(node, name)))
