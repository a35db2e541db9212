"""Splits a `from_pretrained` model under just those options that used to send it to a GPU."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from ...model.edits import Edit, Editor, span_of
from ...model.findings import Finding, Fix
from ...syntax import last_name, receiver_of
from .blocks import Blocks
from .choices import Condition, UnknownChoiceError, code_of, move_condition
from .limits import Limits
from .loaders import ancestors, branches_of, call_at, is_load, nodes_of
from .plain import dispatch_edits
from .survey import SPLIT, SUMMARY

if TYPE_CHECKING:
    from ...files.project import Project

_AUTO = 'device_map="auto"'


class CannotSplitError(Exception):
    def __init__(self, move: Finding) -> None:
        super().__init__(
            "The model was not split: an option decides whether this sends it to a GPU, and that "
            "option is not at hand where the model is loaded. To lift this, choose the device "
            "before `from_pretrained`, in the same function as the move."
        )
        self.move = move


def split_loaded(
    project: Project, candidate: Finding, moves: list[Finding], limits: Limits
) -> Finding | None:
    """The candidate's fix, fitted to the moves of its model; None if none of them meets it."""
    assert candidate.fix
    tree = project.parse(candidate.path)
    loader = next(n for n in ast.walk(tree) if is_load(n) and _is_at(n, candidate))
    assert isinstance(loader, ast.Call)
    conditions: list[Condition] = []
    removals: list[Edit] = []
    for move in moves:
        own = tree if move.path == candidate.path else project.parse(move.path)
        call = call_at(own, move.message)
        is_beside = own is tree and ancestors(tree, call)[0] is ancestors(tree, loader)[0]
        try:
            condition = move_condition(own, call, loader if is_beside else None)
            if condition and (not is_beside or last_name(call) == "pipeline"):
                raise UnknownChoiceError
        except UnknownChoiceError:
            if len(moves) > 1:
                raise CannotSplitError(move) from None
            return _dispatched_at_the_move(candidate, move, own, call, limits)
        conditions += [] if condition is None else [condition]
        line = project.text(move.path).splitlines()[call.lineno - 1]
        if condition and "devicefix: ignore" not in line and _moves_only(tree, call, loader):
            removals.append(Editor(move.path).drop_call(call))
    if not conditions:
        return None
    edits = list(candidate.fix.edits)
    if all(conditions):
        test = " or ".join(dict.fromkeys(map(code_of, conditions)))
        text = f"{_AUTO} if {test} else None"
        edits = [edit._replace(text=text) if edit.text == _AUTO else edit for edit in edits]
        edits += removals
    return candidate._replace(rule=SPLIT, fix=Fix(SUMMARY, tuple(edits)))


def _is_at(node: ast.AST, finding: Finding) -> bool:
    return isinstance(node, ast.Call) and span_of(node) == finding.span


def _moves_only(tree: ast.AST, move: ast.Call, loader: ast.Call) -> bool:
    """Whether a call casts nothing, and gets no model but those that are split."""
    if len(move.args) + len(move.keywords) > 1:
        return False
    model, loaders = receiver_of(move), branches_of(tree, loader)
    assert model
    if any(each in ast.walk(model) for each in loaders):
        return True
    name = ast.unparse(model)
    sources = [
        list(ast.walk(node.value))
        for node in nodes_of(ancestors(tree, move)[0])
        if isinstance(node, ast.Assign) and name in map(ast.unparse, node.targets)
    ]
    return bool(sources) and all(
        any(part in loaders or ast.unparse(part) == name for part in parts) for parts in sources
    )


def _dispatched_at_the_move(
    candidate: Finding, move: Finding, tree: ast.Module, call: ast.Call, limits: Limits
) -> Finding:
    """Leave the loader alone, and split the model where the user's own code has decided."""
    way = ancestors(tree, call)
    parameters = {node.arg for node in nodes_of(way[0]) if isinstance(node, ast.arg)}
    may_be_any_model = ast.unparse(receiver_of(call) or call) in parameters
    edits = dispatch_edits(move.path, tree, call, Blocks([], [""]), limits)
    if edits is None or may_be_any_model:
        raise CannotSplitError(move)
    fix = Fix(SUMMARY, tuple(edits))
    return Finding(SPLIT, move.path, span_of(call), "", (), fix, candidate.provides)
