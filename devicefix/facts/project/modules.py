"""The project's modules: which file an import names, and what each file binds."""

from __future__ import annotations

import ast
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple, Protocol

from ...syntax import (
    FunctionNode,
    assigned_names,
    changed_names,
    last_name,
    statements_in,
    targets_of,
    words_in,
)
from .class_bodies import ClassBody
from .parse_cache import ParseCache
from .reads import Reads

# A project's own `torch.py` or `numpy.py` in some subfolder is not the library.
_LIBRARIES = frozenset({"torch", "numpy", "math", "os", "typing"})


class Sources(Protocol):
    """The project's files. Both methods raise `FileError` for a file that cannot be handled."""

    @property
    def paths(self) -> Collection[str]: ...

    def text(self, path: str) -> str: ...

    def parse(self, path: str) -> ast.Module: ...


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
    """One parsed file, with the names bound at its top level."""

    def __init__(self, path: str, text: str, tree: ast.Module) -> None:
        self.path, self.text, self.tree = path, text, tree
        self.bindings: dict[str, Binding] = {}
        self.variables: set[str] = set()
        self.star_imports: list[Import] = []
        self._changes: dict[str, list[ast.stmt]] | None = None
        self._bodies: dict[ast.ClassDef, ClassBody] = {}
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

    def _decorates_class(self, statement: ast.stmt) -> bool:
        """`Model = register(Model)`, which is passed over like a decorator."""
        if not (isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call)):
            return False
        given = [getattr(argument, "id", "") for argument in statement.value.args[:1]]
        is_class = bool(given) and isinstance(self.bindings.get(given[0]), ast.ClassDef)
        return is_class and given == assigned_names(statement)

    def statements_about(self, name: str) -> list[ast.stmt]:
        """The top-level statements that assign a variable, or change what it holds."""
        if self._changes is None:
            self._changes = defaultdict(list)
            for top in self.tree.body:
                for root in {r for s in statements_in([top]) for r in changed_names(s)}:
                    self._changes[root].append(top)
        return self._changes.get(name, [])

    # The tree decides these questions. A search of the text only spares most files the walk.

    def mentions(self, name: str) -> bool:
        return name in self.text and name in words_in(self.tree)

    @cached_property
    def uses_torch(self) -> bool:
        return ("import torch" in self.text or "from torch" in self.text) and any(
            imported.module.startswith("torch")
            for statement in _every_statement(self.tree.body)
            if isinstance(statement, (ast.Import, ast.ImportFrom))
            for _, imported in imports_of(statement)
        )

    @cached_property
    def sets_globals(self) -> bool:
        return "global " in self.text and any(
            isinstance(statement, ast.Global) for statement in _every_statement(self.tree.body)
        )

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def unsplit_classes(self) -> frozenset[str]:
        """The names in any `_no_split_modules` of the file."""
        if "_no_split_modules" not in self.text:
            return frozenset()
        return frozenset(
            str(item.value)
            for statement in _every_statement(self.tree.body)
            if "_no_split_modules" in map(last_name, targets_of(statement))
            for item in getattr(getattr(statement, "value", None), "elts", ())
            if isinstance(item, ast.Constant)
        )

    def assigned_in(self, function: FunctionNode) -> dict[str, list[ast.expr]]:
        """The expressions that each variable of a function is given."""
        if function not in self._assigned:
            assigned = self._assigned.setdefault(function, {})
            for statement in statements_in(function.body):
                if isinstance(statement, ast.Assign):
                    for name in assigned_names(statement):
                        assigned.setdefault(name, []).append(statement.value)
        return self._assigned[function]

    def class_body(self, node: ast.ClassDef) -> ClassBody:
        if node not in self._bodies:
            self._bodies[node] = ClassBody(node)
        return self._bodies[node]

    def source(self, node: ast.expr | ast.stmt) -> str:
        """A node's code on one line."""
        if node.lineno != node.end_lineno:
            return ast.unparse(node)
        return self.lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()


class Names(NamedTuple):
    """A file's top-level names, which outlast its tree. Only a plain import has a value."""

    bound: dict[str, Import | None]
    star_imports: list[Import]


def _is_source_root(folder: str) -> bool:
    return posixpath.basename(folder) == "src"


class ModuleIndex:
    """Finds modules by name and keeps the recently used ones parsed."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._parse_cache: ParseCache[Module] = ParseCache()
        self.reads = Reads()
        self._names: dict[str, Names] = {}
        self._stems: dict[tuple[str, str, int], str | None] = {}
        self._files = {path for path in sources.paths if path.endswith(".py")}
        self._folders: set[str] = set()
        self._roots: dict[str, set[str]] = defaultdict(set)
        for path in self._files:
            stem = path[:-3]
            while stem and stem not in self._folders:
                parent, _, name = stem.rpartition("/")
                if f"{parent}/__init__.py" not in self._files or _is_source_root(parent):
                    self._roots[name].add(parent)
                if stem != path[:-3]:
                    self._folders.add(stem)
                stem = parent

    @contextmanager
    def reading_into(self, reads: Reads) -> Iterator[None]:
        outer, self.reads = self.reads, reads
        try:
            yield
        finally:
            self.reads = outer

    def trim(self, in_use: Iterable[str]) -> set[str]:
        """Let go of the trees that there is no room for. Call it only between two analyses."""
        for path in sorted(in_use):
            self._parse_cache.get(path)
        return self._parse_cache.trim()

    def load(self, path: str) -> Module:
        module = self._parse_cache.get(path)
        if module is None:
            module = Module(path, self.sources.text(path), self.sources.parse(path))
            self._parse_cache.add(path, module, len(module.text))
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
        for path in (posixpath.join(stem, "__init__.py"), f"{stem}.py"):
            if path in self._files:
                return path
        return None

    def exists(self, stem: str) -> bool:
        return stem in self._folders or f"{stem}.py" in self._files

    def find(self, importer: str, imported: Import) -> str | None:
        """The stem of the project module that an import names, if it is one."""
        key = (importer, imported.module, imported.level)
        if key not in self._stems:
            self._stems[key] = self._search(importer, imported)
        return self._stems[key]

    def _search(self, importer: str, imported: Import) -> str | None:
        folder = posixpath.dirname(importer)
        tail = imported.module.replace(".", "/")
        if imported.level:
            for _ in range(imported.level - 1):
                folder = posixpath.dirname(folder)
            stem = posixpath.join(folder, tail) if tail else folder
            return stem if not stem or self.exists(stem) else None
        top = tail.partition("/")[0]
        if top in _LIBRARIES:
            return None
        roots = self._roots.get(top, set())

        def holds_it(root: str) -> bool:
            stem = posixpath.join(root, tail)
            return self.exists(stem) and f"{stem}.py" != importer and not self._is_member(stem)

        found = next(filter(holds_it, self._search_path(folder, roots)), None)
        if found is None:  # Another member of the workspace may be installed beside this one.
            others = list(filter(holds_it, roots))
            others = list(filter(_is_source_root, others)) or others
            found = others[0] if len(others) == 1 else None
        return None if found is None else posixpath.join(found, tail)

    def _is_member(self, stem: str) -> bool:
        """Whether this is a project's folder, which only shares its name with its package."""
        name = posixpath.basename(stem)
        inner = (f"{stem}/{each}{name}/__init__.py" for each in ("", "src/", "python/", "lib/"))
        return not self.file_of(stem) and not self._files.isdisjoint(inner)

    def _search_path(self, folder: str, roots: set[str]) -> Iterator[str]:
        """Where a script or package in `folder` is likely to find its imports, nearest first."""
        own = folder
        while True:
            if folder in roots:
                yield folder
            if (source := posixpath.join(folder, "src")) in roots:
                yield source
            if not folder:
                break
            folder = posixpath.dirname(folder)
        yield own
