"""What is remembered of a file once its tree is gone: its imports, and where each name is set."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from ....syntax import changed_names, statements_in
from ..modules import Import, Module, imports_of

ANY_NAME = "*"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_GLOBAL = re.compile(r"global (\w+(?:, *\w+)*)")


class Outline(NamedTuple):
    imports: dict[str, list[Import]]  # by the name that they bind, also those inside functions
    spans: dict[str, list[tuple[int, int]]]  # of the text that sets or changes a top-level name


def outline_of(module: Module) -> Outline:
    text, outline = module.text, Outline({}, {})
    starts = list(accumulate((len(line) + 1 for line in module.lines), initial=0))
    for statement in statements_in(module.tree.body):
        span = (starts[statement.lineno - 1], starts[statement.end_lineno or 0])
        names = _names_changed(module, statement)
        if isinstance(statement, _DEFINITIONS):
            declared = _GLOBAL.findall(text, *span)
            names.update(name.strip() for listed in declared for name in listed.split(","))
        for name in names:
            outline.spans.setdefault(name, []).append(span)
        for name, imported in _imports_within(statement, text, starts):
            outline.imports.setdefault(name, []).append(imported)
    return outline


def _imports_within(node: ast.stmt, text: str, starts: list[int]) -> Iterator[tuple[str, Import]]:
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        yield from imports_of(node)
    elif isinstance(node, _DEFINITIONS):
        first = node.body[0]
        line = first.end_lineno if isinstance(first, ast.Expr) else first.lineno  # past a docstring
        if text.find("import ", starts[(line or 1) - 1], starts[node.end_lineno or 0]) >= 0:
            for statement in statements_in(node.body):
                yield from _imports_within(statement, text, starts)


def _names_changed(module: Module, statement: ast.stmt) -> set[str]:
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Expr):  # a call may change any variable that it is given
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        return names & module.variables
    return set(changed_names(statement))
