"""Tells which edits of one file exclude each other."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..model.edits import Edit
from .targets import BOOKKEEPING_KINDS, Target

_REMOVING = frozenset({"remove_statement", "drop_call", "remove_argument"})
_REPLACING = frozenset({"replace", "rewrap", "drop_call", "remove_statement", "replace_statement"})
_IN_BRACKETS = frozenset({"add_keyword", "remove_argument", "add_parameter"})


def find_conflicts(targets: Iterable[Target]) -> dict[Edit, list[Edit]]:
    """For each edit that has any, the edits that cannot be made along with it."""
    at_node: dict[ast.AST, list[Target]] = defaultdict(list)
    for target in targets:
        if target.edit.kind not in BOOKKEEPING_KINDS:
            at_node[target.node].append(target)
    conflicts: dict[Edit, list[Edit]] = defaultdict(list)
    for first, second in _clashes(dict(at_node)):
        conflicts[first.edit].append(second.edit)
        conflicts[second.edit].append(first.edit)
    return dict(conflicts)


def _clashes(at_node: dict[ast.AST, list[Target]]) -> Iterator[tuple[Target, Target]]:
    for node, here in at_node.items():
        for target in here:
            for other in here:
                if other is not target and _excludes(target, other):
                    yield target, other
            if target.edit.kind in _REMOVING:
                continue  # Whatever discards the code around it removes it too.
            for ancestor in target.region.ancestors(node):
                for outer in at_node.get(ancestor, ()):
                    if _discards(outer, target):
                        yield outer, target


def _replaces(target: Target) -> bool:
    return target.edit.kind in _REPLACING and target.inner is not target.node


def _excludes(target: Target, other: Target) -> bool:
    """For two edits of one node."""
    kind, other_kind = target.edit.kind, other.edit.kind
    if kind == other_kind == "add_keyword":
        return target.edit.text.partition("=")[0] == other.edit.text.partition("=")[0]
    if not _replaces(target):
        return False
    if other_kind in _IN_BRACKETS:
        return other_kind not in _REMOVING
    return _replaces(other) or (kind, other_kind) == ("remove_statement", "guard")


def _discards(outer: Target, target: Target) -> bool:
    """Whether `outer` throws away the code that `target`, which lies in it, changes."""
    node = outer.node
    if outer.edit.kind == "remove_argument":
        return _lies_in(target, outer.inner)
    if not _replaces(outer):
        return False
    if outer.edit.kind == "rewrap":
        return not _lies_in(target, outer.inner)
    if outer.edit.kind == "drop_call" and isinstance(node, ast.Call):
        return not _lies_in(target, getattr(node.func, "value", None))
    if outer.edit.kind == "replace_statement" and isinstance(node, ast.With | ast.AsyncWith):
        return target.region.statement_of(target.node) is node
    return True


def _lies_in(target: Target, node: ast.AST | None) -> bool:
    return any(each is node for each in (target.node, *target.region.ancestors(target.node)))
