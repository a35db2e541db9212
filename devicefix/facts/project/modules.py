"""The project's modules, and what each one binds."""

from __future__ import annotations

import ast
import copy
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

from ...syntax import (
    FunctionNode,
    assigned_names,
    changed_names,
    last_name,
    names_in,
    nodes_on_lines,
    statements_in,
    statements_of,
    targets_of,
    words_in,
)
from .annotations import Types, read_annotation
from .class_bodies import ClassBody
from .layout import Layout
from .parse_cache import ParseCache
from .reads import CODE, MENTION, TEXT, Listener
from .search import TextSearch


class Sources(Protocol):
    """The project's files. Both methods raise `FileError` for a file that cannot be handled."""

    @property
    def paths(self) -> Collection[str]: ...

    def text(self, path: str) -> str: ...

    def parse(self, path: str) -> ast.Module: ...

    def is_installable(self, path: str) -> bool: ...


class Import(NamedTuple):
    """`from module import name`, or the module itself where `name` is None."""

    module: str
    level: int
    name: str | None


Binding = Import | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def imports_of(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Import]]:
    """The names that an import statement binds."""
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            imported = Import(statement.module or "", statement.level, alias.name)
            yield alias.asname or alias.name, imported
        elif alias.asname:
            yield alias.asname, Import(alias.name, 0, None)
        else:
            top = alias.name.partition(".")[0]
            yield top, Import(top, 0, None)


def _every_statement(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of a scope, and then those of the scopes inside it."""
    statements = statements_in(body)
    yield from statements
    for statement in statements:
        if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from _every_statement(statement.body)


class Module:
    """One parsed file, with the names bound at its top level.

    Whoever reads `text` or `tree` comes to depend on all of the file.
    """

    def __init__(
        self, path: str, text: str, tree: ast.Module, listener: Listener | None = None
    ) -> None:
        self._listener = listener or Listener()
        self.path, self._text, self._tree = path, text, tree
        self.search = TextSearch(text)
        self.bindings: dict[str, Binding] = {}
        self.variables: set[str] = set()
        self.star_imports: list[Import] = []
        self._changes: dict[str, list[ast.stmt]] | None = None
        self._bodies: dict[ast.ClassDef, ClassBody] = {}
        self._types: dict[str | ast.expr, Types] = {}
        self._assigned: dict[FunctionNode, dict[str, list[ast.expr]]] = {}
        for statement in statements_in(tree.body):
            if isinstance(statement, (ast.Import, ast.ImportFrom)):
                for name, imported in imports_of(statement):
                    if name == "*":
                        self.star_imports.append(imported)
                    elif not isinstance(self.bindings.get(name), Import):
                        self.bindings[name] = imported  # a later import is a fallback
            elif isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                self.bindings[statement.name] = statement
            elif not self._decorates_class(statement):
                self.variables.update(assigned_names(statement))
        self.original_names = {
            name: original
            for name, bound in self.bindings.items()
            if isinstance(bound, Import) and (original := bound.name or bound.module) != name
        }

    @property
    def text(self) -> str:
        self._listener.reads.parts.add((self.path, TEXT))
        return self._text

    @property
    def tree(self) -> ast.Module:
        self._listener.reads.parts.add((self.path, CODE))
        return self._tree

    def _decorates_class(self, statement: ast.stmt) -> bool:
        """`Model = register(Model)`, which is passed over like a decorator."""
        if not (isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call)):
            return False
        given = [getattr(argument, "id", "") for argument in statement.value.args[:1]]
        is_class = bool(given) and isinstance(self.bindings.get(given[0]), ast.ClassDef)
        return is_class and given == assigned_names(statement)

    def original_name(self, name: str) -> str:
        """`Tensor` for the `T` of `from torch import Tensor as T`, and `torch` for a `th`."""
        return self.original_names.get(name, name)

    def name_for(self, original: str) -> str | None:
        """`th`, after `import torch as th`."""
        return next((name for name in self.bindings if self.original_name(name) == original), None)

    def with_original_names(self, annotation: ast.expr) -> ast.expr:
        """For the types that are imported under other names."""
        if any(name.id in self.original_names for name in names_in(annotation)):
            annotation = copy.deepcopy(annotation)
            for name in names_in(annotation):
                name.id = self.original_name(name.id)
        return annotation

    def types_in(self, annotation: ast.expr) -> Types:
        """A file repeats a few annotations many times."""
        key: str | ast.expr = annotation
        if type(annotation) is ast.Name:
            key = annotation.id
        elif annotation.lineno == annotation.end_lineno:
            key = self.source(annotation)
        if key not in self._types:
            self._types[key] = read_annotation(self.with_original_names(annotation))
        return self._types[key]

    def statements_about(self, name: str) -> list[ast.stmt]:
        """The top-level statements that assign a variable, or change what it holds."""
        if self._changes is None:
            self._changes = defaultdict(list)
            for top in self._tree.body:
                for root in {r for s in statements_in([top]) for r in changed_names(s)}:
                    self._changes[root].append(top)
        return self._changes.get(name, [])

    # The tree decides these questions. A search of the text only spares most files the walk.

    def nodes_near(self, *words: str) -> Iterator[ast.AST]:
        """The nodes that span a line which holds any of the words."""
        return nodes_on_lines(self.tree, self.search.lines_with(words))

    def mentions(self, name: str) -> bool:
        self._listener.reads.parts.add((self.path, MENTION + name))
        return name in self._text and name in words_in(self._tree)

    @cached_property
    def uses_torch(self) -> bool:
        return ("import torch" in self._text or "from torch" in self._text) and any(
            imported.module.startswith("torch")
            for statement in _every_statement(self._tree.body)
            if isinstance(statement, (ast.Import, ast.ImportFrom))
            for _, imported in imports_of(statement)
        )

    @cached_property
    def sets_globals(self) -> bool:
        nodes = nodes_on_lines(self._tree, self.search.lines_with(["global "]))
        return any(isinstance(node, ast.Global) for node in nodes)

    @cached_property
    def unsplit_classes(self) -> frozenset[str]:
        """The names in any `_no_split_modules` of the file."""
        lines = self.search.lines_with(["_no_split_modules"])
        return frozenset(
            str(item.value)
            for statement in nodes_on_lines(self._tree, lines)
            if isinstance(statement, ast.stmt)
            and "_no_split_modules" in map(last_name, targets_of(statement))
            for item in getattr(getattr(statement, "value", None), "elts", ())
            if isinstance(item, ast.Constant)
        )

    def assigned_in(self, function: FunctionNode) -> dict[str, list[ast.expr]]:
        """The expressions that each variable of a function is given."""
        if function not in self._assigned:
            assigned = self._assigned.setdefault(function, {})
            for statement in statements_of(function):
                if isinstance(statement, ast.Assign):
                    for name in assigned_names(statement):
                        assigned.setdefault(name, []).append(statement.value)
        return self._assigned[function]

    def class_body(self, node: ast.ClassDef) -> ClassBody:
        if node not in self._bodies:
            self._bodies[node] = ClassBody(node)
        return self._bodies[node]

    def text_of(self, statement: ast.stmt) -> str:
        """The whole lines that it stands on, with its decorators."""
        first = next(iter(getattr(statement, "decorator_list", ())), statement)
        return "\n".join(self.search.lines[first.lineno - 1 : statement.end_lineno])

    def header(self) -> object:
        """All that is known of it without a look at a definition. Each cached fact belongs here."""
        bound = [(k, v if isinstance(v, Import) else type(v)) for k, v in self.bindings.items()]
        facts = self.uses_torch, self.sets_globals, sorted(self.unsplit_classes)
        return bound, sorted(self.variables), self.star_imports, facts

    def source(self, node: ast.expr | ast.stmt) -> str:
        """A node's code on one line."""
        if node.lineno != node.end_lineno:
            return ast.unparse(node)
        return (
            self.search.lines[node.lineno - 1]
            .encode()[node.col_offset : node.end_col_offset]
            .decode()
        )


class Names(NamedTuple):
    """A file's top-level names, which outlast its tree. Only a plain import has a value."""

    bound: dict[str, Import | None]
    star_imports: list[Import]


class ModuleIndex:
    """Finds modules by name and keeps the recently used ones parsed.

    It tells `listener` what it is asked.
    """

    def __init__(self, sources: Sources, is_alone: bool = False) -> None:
        self.sources = sources
        self.listener = Listener()
        self._layout = Layout(sources.paths)
        self._parse_cache: ParseCache[Module] = ParseCache(is_alone)
        self._names: dict[str, Names] = {}
        self._stems: dict[tuple[str, str, int], tuple[str | None, tuple[str, ...]]] = {}

    def forget(self, paths: Iterable[str]) -> None:
        """Their text has changed."""
        for path in paths:
            self._parse_cache.remove(path)
            self._names.pop(path, None)

    def trim(self, in_use: Iterable[str]) -> set[str]:
        """Let go of the trees that there is no room for. Call it only between two analyses."""
        for path in sorted(in_use):
            self._parse_cache.get(path)
        return self._parse_cache.trim()

    def load(self, path: str) -> Module:
        module = self._parse_cache.get(path)
        if module is None:
            text = self.sources.text(path)
            module = Module(path, text, self.sources.parse(path), self.listener)
            self._parse_cache.add(path, module, len(text))
        return module

    def names(self, path: str) -> Names:
        if path not in self._names:
            module = self.load(path)
            bound = {k: v if isinstance(v, Import) else None for k, v in module.bindings.items()}
            bound.update(dict.fromkeys(module.variables))
            self._names[path] = Names(bound, module.star_imports)
        return self._names[path]

    def file_of(self, stem: str) -> str | None:
        """The file of a module given as a path without `.py`; None for a namespace package."""
        self.listener.reads.module_names.add(stem.rpartition("/")[2])
        return self._layout.file_of(stem)

    def exists(self, stem: str) -> bool:
        self.listener.reads.module_names.add(stem.rpartition("/")[2])
        return self._layout.exists(stem)

    def find(self, importer: str, imported: Import) -> str | None:
        """The stem of the project module that an import names, if it is one."""
        key = (importer, imported.module, imported.level)
        if key not in self._stems:
            names = imported.module.split(".")  # A folder above the importer is always there.
            self._stems[key] = self._layout.find(*key), (names[0], names[-1])
        stem, names_asked = self._stems[key]
        self.listener.reads.module_names.update(names_asked)
        if stem is None:
            self.listener.reads.unresolved_modules.update(names_asked)
        return stem
