"""Which names a module or function binds and reads."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator

from .lexing import names
from .region import FUNCTIONS

_REFLECTION = frozenset({"eval", "exec", "globals", "locals", "vars"})


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


class Scope:
    """`reads` includes what inner scopes read from outside. In doubt, a name counts as read."""

    def __init__(self, node: ast.AST, known: dict[ast.AST, Scope]) -> None:
        self.binders: dict[str, list[ast.AST]] = defaultdict(list)
        self.reads: set[str] = set()
        self.reads_any = False  # through `locals()` and the like
        known[node] = self
        if isinstance(node, (*FUNCTIONS, ast.Lambda)):
            for parameter in ast.iter_child_nodes(node.args):
                if isinstance(parameter, ast.arg):
                    self.binders[parameter.arg].append(parameter)
        self._declared: set[str] = set()
        body = getattr(node, "body", [])
        pending = [(child, child) for child in (body if isinstance(body, list) else [body])]
        while pending:
            child, statement = pending.pop()
            for part in self._visit(child, statement, known):
                pending.append((part, part if isinstance(part, ast.stmt) else statement))
        for name in self._declared:
            self.binders.pop(name, None)

    def _visit(
        self, node: ast.AST, statement: ast.AST, known: dict[ast.AST, Scope]
    ) -> Iterator[ast.AST]:
        if isinstance(node, (*FUNCTIONS, ast.Lambda, ast.ClassDef)):
            self._enter(node, known)
            inside = set(node.body) if isinstance(node.body, list) else {node.body}
            yield from (part for part in ast.iter_child_nodes(node) if part not in inside)
        elif isinstance(node, ast.comprehension):
            yield from (node.iter, *node.ifs)
        else:
            self._note(node, statement)
            yield from ast.iter_child_nodes(node)

    def _enter(self, node: ast.AST, known: dict[ast.AST, Scope]) -> None:
        inner = Scope(node, known)
        hidden = () if isinstance(node, ast.ClassDef) else inner.binders.keys()
        self.reads |= inner.reads.difference(hidden)
        self.reads_any |= inner.reads_any
        if hasattr(node, "name"):
            self.binders[node.name].append(node)

    def _note(self, node: ast.AST, statement: ast.AST) -> None:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                self.binders[node.id].append(statement)
            if not isinstance(node.ctx, ast.Store):
                self.reads.add(node.id)
        elif isinstance(node, ast.alias):
            self.binders[bound_name(node)].append(statement)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            self.reads.update(node.names)
            self._declared.update(node.names)
        elif isinstance(node, ast.Call):
            called = getattr(node.func, "id", None)
            self.reads_any |= called in _REFLECTION and not (called == "vars" and node.args)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            self.reads.add(node.target.id)
        for field in ("annotation", "returns"):
            self._note_strings(getattr(node, field, None))
        if node is statement and _sets_exports(node):
            self._note_strings(node)

    def _note_strings(self, node: ast.AST | None) -> None:
        for part in ast.walk(node) if node else ():
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                self.reads |= names(part.value)


def _sets_exports(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr) and any(
        getattr(node, "id", None) == "__all__" for node in ast.walk(statement)
    )
