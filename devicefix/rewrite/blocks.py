"""Decides what becomes of each statement, and of the blocks that are left empty."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Sequence

from .purity import is_pure
from .region import Node, Region, blocks_of
from .targets import STATEMENT_KINDS, Target


class Fate:
    """All that happens to one statement."""

    def __init__(self) -> None:
        self.replacement: str | None = None  # empty removes it
        self.before: list[str] = []
        self.after: list[str] = []
        self.guards: list[str] = []

    @property
    def leaves_nothing(self) -> bool:
        return self.replacement == "" and not self.before and not self.after


class Blocks:
    def __init__(self, region: Region, targets: Sequence[Target]) -> None:
        self._region = region
        self.fates: dict[ast.stmt, Fate] = defaultdict(Fate)
        self.unwrapped: set[ast.stmt] = set()  # `with` statements whose body stays
        self.without_else: list[ast.If | ast.For | ast.AsyncFor | ast.While | ast.Try] = []
        self.inverted: list[ast.If] = []  # only their `else` has anything left to do
        self.dropped_tests: list[ast.expr] = []
        for target in targets:
            self._record(target)
        self._remove_idle_statements(targets)
        self._close_empty_blocks()

    def _record(self, target: Target) -> None:
        edit, _, node, _ = target
        if not isinstance(node, ast.stmt) or not (
            edit.kind in STATEMENT_KINDS or edit.kind == "rewrap"
        ):
            return
        fate, code = self.fates[node], edit.text.strip("\n")
        if edit.kind == "insert_before":
            fate.before.append(edit.text.rstrip(" "))
        elif edit.kind == "insert_after":
            fate.after.append(edit.text.rstrip(" "))
        elif edit.kind == "guard":
            fate.guards.append(code)
        elif edit.kind != "rewrap":
            fate.replacement = code
            if edit.kind == "replace_statement" and isinstance(node, ast.With | ast.AsyncWith):
                self.unwrapped.add(node)

    def _remove_idle_statements(self, targets: Sequence[Target]) -> None:
        """Remove what dropping calls has left as `x` or `x = x`."""
        dropped = {target.node for target in targets if target.edit.kind == "drop_call"}
        changed = {
            self._region.statement_of(target.node)
            for target in targets
            if target.edit.kind in ("append", "replace", "rewrap")
        }
        for statement in {self._region.statement_of(call) for call in dropped} - changed:
            # In the body of a class, `x = x` makes an attribute.
            in_class = isinstance(self._region.parents[statement], ast.ClassDef)
            if _is_idle(statement, dropped) and not (
                in_class and isinstance(statement, ast.Assign)
            ):
                fate = self.fates[statement]
                fate.replacement, fate.guards = fate.replacement or "", []

    def _is_gone(self, statement: ast.stmt) -> bool:
        fate = self.fates.get(statement)
        return fate is not None and fate.leaves_nothing and statement not in self.unwrapped

    def _close_empty_blocks(self) -> None:
        region = self._region
        owners: set[ast.stmt] = set()
        for statement in filter(self._is_gone, self.fates):
            owners.update(a for a in region.ancestors(statement) if isinstance(a, ast.stmt))
        # An owner starts before all that it holds, so inner blocks are settled first.
        for owner in sorted(owners & region.positions.keys(), key=region.start, reverse=True):
            empty = [block for block in blocks_of(owner) if all(map(self._is_gone, block))]
            if empty and not self._is_gone(owner):
                self._close(owner, empty)

    def _close(self, owner: ast.stmt, empty: list[list[ast.stmt]]) -> None:
        if isinstance(owner, ast.If) and owner.body in empty:
            if not owner.orelse or owner.orelse in empty:
                if is_pure(owner.test):
                    fate = self.fates[owner]
                    fate.replacement, fate.guards = fate.replacement or "", []
                    self.dropped_tests.append(owner.test)
                    return
            elif not self._region.is_elif(owner.orelse[0]):
                self.inverted.append(owner)
                return
        for block in empty:
            if isinstance(owner, ast.If | ast.For | ast.AsyncFor | ast.While | ast.Try) and (
                block is owner.orelse
            ):
                if not self._region.is_elif(block[0]):
                    self.without_else.append(owner)
            elif not (owner in self.unwrapped and self.fates[owner].replacement):
                self.fates[block[-1]].replacement = "pass"


def _is_idle(statement: ast.stmt, dropped: set[Node]) -> bool:
    def outcomes(value: ast.expr) -> list[ast.expr]:
        while value in dropped and isinstance(value, ast.Call):
            value = getattr(value.func, "value", value.func)
        if isinstance(value, ast.IfExp) and is_pure(value.test):
            return [*outcomes(value.body), *outcomes(value.orelse)]
        return [value]

    if isinstance(statement, ast.Expr):
        return all(map(is_pure, outcomes(statement.value)))
    if not (isinstance(statement, ast.Assign) and len(statement.targets) == 1):
        return False
    target = statement.targets[0]
    spelled = {ast.unparse(value) for value in outcomes(statement.value)}
    return is_pure(target) and spelled == {ast.unparse(target)}
