"""The project's files as trees, shared by all walks so that their results can be compared."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Iterator

from ...facts.project.modules import Import, ModuleIndex, Sources
from ...model.findings import FileError
from .things import Definition, Frame, Thing

_LIBRARIES = ("accelerate", "torchvision", "transformers")


class Program:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.unreadable: dict[str, str] = {}
        self._modules: dict[str, Frame] = {}
        self._frames: dict[tuple[Thing, Frame, ast.AST], Frame] = {}
        self._parents: dict[ast.AST, ast.AST] = {}
        self._texts: dict[str, str] = {}
        self._imports: dict[str, set[str]] = {}
        self._reach: dict[str, set[str]] = {}
        self._mentions: dict[ast.AST, list[ast.AST]] = {}
        self._index = ModuleIndex(sources)

    def text(self, path: str) -> str:
        if path not in self._texts:
            try:
                self._texts[path] = self.sources.text(path)
            except FileError as error:
                self._texts[path] = ""
                self.unreadable[path] = str(error)
        return self._texts[path]

    def tree(self, path: str) -> ast.AST:
        return self.module_frame(path).scope

    def module_frame(self, path: str) -> Frame:
        if path not in self._modules:
            try:
                tree = self.sources.parse(path)
            except FileError as error:
                tree = ast.Module([], [])
                self.unreadable[path] = str(error)
            for parent in ast.walk(tree):
                self._parents.update(dict.fromkeys(ast.iter_child_nodes(parent), parent))
            self._modules[path] = Frame(path, tree)
        return self._modules[path]

    def function_frame(
        self, function: Thing, caller: Frame, call: ast.AST, indirect: bool
    ) -> Frame:
        assert function.frame and isinstance(function.node, Definition | ast.Lambda)
        frame = Frame(function.frame.path, function.node, caller, call, function.frame, indirect)
        return self._frames.setdefault((function, caller, call), frame)

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._parents.get(node)

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statement with its siblings."""
        parent = self._parents[statement]
        blocks = (getattr(parent, name, []) for name in ("body", "orelse", "finalbody"))
        return next(block for block in blocks if statement in block)

    def is_elif(self, statement: ast.stmt) -> bool:
        parent = self._parents[statement]
        return (
            isinstance(parent, ast.If)
            and parent.orelse == [statement]
            and parent.col_offset == statement.col_offset
        )

    def find(self, dotted: str, level: int, importer: str) -> str | None:
        """The file or folder of a module, if it is the project's own."""
        if not level and dotted.partition(".")[0] in _LIBRARIES:
            return None
        return self._at(self._index.find(importer, Import(dotted, level, None)))

    def submodule(self, package: str, name: str) -> str | None:
        stem = posixpath.join(package.removesuffix("__init__.py"), name)
        return self._at(stem) if self._index.exists(stem) else None

    def _at(self, stem: str | None) -> str | None:
        return None if stem is None else self._index.file_of(stem) or stem

    def imports(self, path: str) -> set[str]:
        """The project files that a file imports."""
        if path not in self._imports:
            self._imports[path] = self.imported_by(self.tree(path), path)
        return self._imports[path]

    def imported_by(self, code: ast.AST, path: str) -> set[str]:
        return {
            found
            for dotted, level in _imported_names(code)
            if (found := self.find(dotted, level, path)) and found.endswith(".py")
        }

    def reach(self, path: str) -> set[str]:
        """A file and all the project files that importing it loads."""
        if path not in self._reach:
            found, pending = {path}, [path]
            while pending:
                fresh = self.imports(pending.pop()) - found
                found |= fresh
                pending += fresh
            self._reach[path] = found
        return self._reach[path]

    def mentions(self, path: str, definition: Definition | ast.ClassDef) -> list[ast.AST]:
        """The places in the project that may use a function or class of the file `path`."""
        if definition not in self._mentions:
            name = definition.name
            users = (
                p for p in self.sources.paths if name in self.text(p) and path in self.reach(p)
            )
            found = [node for user in users for node in self._uses(user, name, user == path)]
            self._mentions[definition] = found
        return self._mentions[definition]

    def _uses(self, path: str, name: str, is_own: bool) -> Iterator[ast.AST]:
        nodes = list(ast.walk(self.tree(path)))
        aliases = [node for node in nodes if isinstance(node, ast.alias)]
        imported = {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
        yield from (alias for alias in aliases if alias.name == name and alias.asname)
        by_name = is_own or not imported.isdisjoint({name, "*"})
        for node in nodes:
            match node:
                case ast.Name(id=used, ctx=ast.Load()) if used == name and by_name:
                    parent = self._parents[node]
                    if node not in (getattr(parent, f, None) for f in ("annotation", "returns")):
                        yield node
                case ast.Attribute(value=owner, attr=used) if used == name:
                    if ast.unparse(owner).partition(".")[0] in imported:
                        yield node


def _imported_names(tree: ast.AST) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            yield node.module or "", node.level
            yield from ((prefix + alias.name, node.level) for alias in node.names)
