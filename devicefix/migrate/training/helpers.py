"""Copies the helpers of `support.py` into the files that use them."""

from __future__ import annotations

import ast
import builtins
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...model.edits import Edit, Editor
from ...syntax import names_in
from ..execution.program import Program

_MODULES = ("atexit", "copy", "itertools", "os", "torch")
_IMPORTS = (ast.Import, ast.ImportFrom)


@functools.cache
def definitions() -> dict[str, str]:
    text = Path(__file__).with_name("support.py").read_text(encoding="utf-8")
    nodes = (n for n in ast.parse(text).body if isinstance(n, ast.FunctionDef | ast.ClassDef))
    return {node.name: ast.get_source_segment(text, node) or "" for node in nodes}


def is_helper(definition: ast.AST) -> bool:
    """Whether a function is one that an earlier port copied in."""
    if not isinstance(definition, ast.FunctionDef | ast.ClassDef):
        return False
    source = definitions().get(definition.name.removeprefix("ddp_"))
    if source is None:
        return False
    original = ast.parse(source).body[0]
    assert isinstance(original, ast.FunctionDef | ast.ClassDef)
    if docstring := ast.get_docstring(original):
        return ast.get_docstring(definition) == docstring
    return ast.dump(original) == ast.dump(definition)


def bound_names(tree: ast.AST) -> set[str]:
    """Every name that is bound anywhere in a tree."""
    found = {name.id for name in names_in(tree, ast.Store)}
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            found.add(node.arg)
        elif isinstance(node, ast.alias):
            found.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            found.add(node.name)
    return found


class Helpers:
    """`borrowed` maps the helpers that a library has too to the module to import them from."""

    def __init__(self, program: Program, borrowed: dict[str, str]) -> None:
        self._program, self._borrowed = program, borrowed
        self._used: dict[str, dict[str, None]] = defaultdict(dict)
        self._first_use: dict[str, int] = {}
        self._taken: dict[str, set[str]] = {}

    def name(self, path: str, line: int, wanted: str) -> str:
        """How a helper, a builtin or a standard module is written in a file."""
        self._first_use[path] = min(line, self._first_use.get(path, line))
        self._used[path][wanted] = None
        return self._spelling(path, wanted)

    def _spelling(self, path: str, wanted: str) -> str:
        if wanted not in self._taken_in(path):
            return wanted
        return f"builtins.{wanted}" if hasattr(builtins, wanted) else f"ddp_{wanted}"

    def _taken_in(self, path: str) -> set[str]:
        """The names that mean something else somewhere in the file."""
        if path not in self._taken:
            body = [s for s in getattr(self._program.tree(path), "body", []) if not is_helper(s)]
            tree = ast.Module(body, [])
            for node in list(ast.walk(tree)):
                if self._is_own_import(node) and node in body:
                    body.remove(node)
            imported = {
                alias.name.partition(".")[0]
                for node in ast.walk(tree)
                if isinstance(node, ast.Import)
                for alias in node.names
                if not alias.asname
            }
            # Behind `import *`, a name that is only read may be another file's.
            starred = {name.id for name in names_in(tree)} & definitions().keys()
            starred -= {s.name for s in self._present(path)} | self._borrowed.keys()
            stored = {name.id for name in names_in(tree, ast.Store)}
            self._taken[path] = (bound_names(tree) - (imported - stored)) | starred
        return self._taken[path]

    def _is_own_import(self, node: ast.AST) -> bool:
        return isinstance(node, ast.ImportFrom) and node.module in self._borrowed.values()

    def _present(self, path: str) -> list[ast.FunctionDef | ast.ClassDef]:
        return [s for s in getattr(self._program.tree(path), "body", []) if is_helper(s)]

    def edits(self, with_numpy: bool) -> Iterator[Edit]:
        for path, used in self._used.items():
            anchor, edit = self.anchor(path), Editor(path)
            needed = self._with_dependencies(list(used))
            present = {definition.name for definition in self._present(path)}
            for name in sorted(needed):
                spelling = self._spelling(path, name)
                alias = f" as {spelling}" if spelling != name else ""
                if name in _MODULES:
                    yield edit.ensure_import(anchor, f"import {name}{alias}")
                elif name in self._borrowed:
                    module = self._borrowed[name]
                    yield edit.ensure_import(anchor, f"from {module} import {name}{alias}")
                elif spelling.startswith("builtins."):
                    yield edit.ensure_import(anchor, "import builtins")
            for name, source in definitions().items():
                is_wanted = name in needed and name not in self._borrowed
                if is_wanted and self._spelling(path, name) not in present:
                    code = self._adapted(path, source, with_numpy)
                    yield edit.insert_before(anchor, f"{code}\n\n\n")

    def _with_dependencies(self, names: list[str]) -> set[str]:
        for name in names:
            if name in definitions() and name not in self._borrowed:
                names += [other for other in _free_names(definitions()[name]) if other not in names]
        return set(names)

    def _adapted(self, path: str, source: str, with_numpy: bool) -> str:
        if not with_numpy:
            source = re.sub(r"\n\n +import numpy|\n +numpy\..*", "", source)
        lines = source.split("\n")
        (definition,) = ast.parse(source).body
        assert isinstance(definition, ast.FunctionDef | ast.ClassDef)
        free = _free_names(source)
        uses = (name for name in names_in(definition) if name.id in free)
        for use in sorted(uses, key=lambda name: name.col_offset, reverse=True):
            line, spelling = lines[use.lineno - 1], self._spelling(path, use.id)
            lines[use.lineno - 1] = line[: use.col_offset] + spelling + line[use.end_col_offset :]
        lines[0] = lines[0].replace(definition.name, self._spelling(path, definition.name), 1)
        return "\n".join(lines)

    def anchor(self, path: str) -> ast.stmt:
        """The statement that the helpers go before: below the imports, above every use."""
        body: list[ast.stmt] = getattr(self._program.tree(path), "body", [])
        first_use = self._first_use[path]
        last = next(
            index
            for index, statement in enumerate(body)
            if isinstance(statement, ast.FunctionDef | ast.ClassDef)
            or (statement.end_lineno or 0) >= first_use
        )
        above = [index for index in range(last) if isinstance(body[index], _IMPORTS)]
        index = above[-1] + 1 if above else last
        is_cell_end = ast.unparse(body[index]) == "..." and index < last
        return body[index + is_cell_end]


@functools.cache
def _free_names(source: str) -> list[str]:
    (definition,) = ast.parse(source).body
    own = bound_names(definition)
    return sorted({name.id for name in names_in(definition)} - own)
