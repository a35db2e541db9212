"""Finds the project's definitions and calls by name, reading only the files that it must."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..model.edits import Editor
from ..model.findings import FileError
from ..syntax import dotted_name

if TYPE_CHECKING:
    from ..files.project import Project

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Node = TypeVar("_Node", bound=ast.AST)
_MODULE_BASE = re.compile(r"Module$|Model$|Model[A-Z]\w*$|Sequential$|Loss$|ForCausalLM$|Metric$")


def called_name(node: ast.AST) -> str:
    """`f` for the call `a.b.f(...)`, and nothing for other code."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def keyword(call: ast.Call, *names: str) -> ast.keyword | None:
    return next((each for each in call.keywords if each.arg in names), None)


class File:
    def __init__(self, path: str, text: str, tree: ast.Module) -> None:
        self.path, self.text, self.tree = path, text, tree
        self.lines, self.edit = text.split("\n"), Editor(path)
        self._made_up: set[ast.AST] = set()
        self.parents = {c: node for node in ast.walk(tree) for c in ast.iter_child_nodes(node)}

    @cached_property
    def imports(self) -> dict[str, str]:
        """The dotted name behind each imported name; relative ones keep their dots."""
        names = {}
        for node in ast.walk(self.tree):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                if isinstance(node, ast.ImportFrom):
                    module = "." * node.level + (f"{node.module}." if node.module else "")
                    key = f"*{module}" if alias.name == "*" else alias.asname or alias.name
                    names[key] = module + alias.name
                else:
                    head = alias.name.partition(".")[0]
                    names[alias.asname or head] = alias.name if alias.asname else head
        return names

    def resolve(self, node: ast.AST) -> str:
        """The dotted name that an expression has through imports, or nothing."""
        head, dot, tail = (dotted_name(node) or "").partition(".")
        usual = {"torch": "torch", "nn": "torch.nn", "F": "torch.nn.functional", "np": "numpy"}
        module = self.imports.get(head) or usual.get(head)  # those may come by `import *`
        function = self.function(node) if module else None
        if function and head in [each.arg for each in function.args.args]:
            return ""
        return f"{module}{dot}{tail}" if module else ""

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def around(self, node: ast.AST, kind: type[_Node]) -> _Node | None:
        return next((each for each in self.ancestors(node) if isinstance(each, kind)), None)

    def statement(self, node: ast.AST) -> ast.stmt:
        found = node if isinstance(node, ast.stmt) else self.around(node, ast.stmt)
        assert found
        return found

    def function(self, node: ast.AST) -> Function | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Function)), None)

    def scope(self, node: ast.AST) -> Function | ast.Module:
        return self.function(node) or self.tree

    def statement_at(self, line: int) -> ast.stmt | None:
        """The innermost statement that covers a line."""
        statements = (node for node in ast.walk(self.tree) if isinstance(node, ast.stmt))
        covering = [each for each in statements if each.lineno <= line <= (each.end_lineno or 0)]
        return covering[-1] if covering else None

    def code(self, node: ast.expr | ast.stmt) -> str:
        """As it is written, if that is on one line."""
        if node in self._made_up or node.end_lineno != node.lineno:
            return ast.unparse(node)
        return self.lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()

    def beside(self, code: str, neighbour: ast.AST) -> ast.expr:
        """An expression as if it stood in a neighbour's place, to ask what it would be there."""
        tree = ast.parse(code, mode="eval").body
        self.parents[tree] = (
            neighbour if isinstance(neighbour, ast.stmt) else self.parents[neighbour]
        )
        for node in ast.walk(tree):
            self._made_up.add(ast.copy_location(node, neighbour))
            self.parents.update(dict.fromkeys(ast.iter_child_nodes(node), node))
        return tree


class Definition(NamedTuple):
    file: File
    node: Function | ast.ClassDef


class Program:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._files: dict[str, File | None] = {}
        self._definitions: dict[ast.AST, Definition | None] = {}
        self._calls: dict[File, dict[str, list[ast.Call]]] = {}
        self._methods: dict[str, list[Definition]] = {}
        self._mentions: dict[str, list[File]] = {}

    def file(self, path: str) -> File | None:
        if path not in self._files:
            try:
                self._files[path] = File(path, self.project.text(path), self.project.parse(path))
            except (FileError, RecursionError):
                self._files[path] = None
        return self._files[path]

    def mentioning(self, text: str, most: int = 25) -> list[File]:
        """The files that hold a text. Too many of them say nothing, so then there are none."""
        if text not in self._mentions:
            wanted = text.encode()
            paths = [path for path, data in self._contents.items() if wanted in data]
            self._mentions[text] = list(filter(None, map(self.file, paths * (len(paths) <= most))))
        return self._mentions[text]

    @cached_property
    def _contents(self) -> dict[str, bytes]:
        contents = {}
        for path in self.project.paths:
            try:
                contents[path] = self.project.read(path)
            except FileError:
                continue
        return contents

    def imported(self, file: File, dotted: str) -> tuple[File, str] | None:
        """The project's file and top-level name that an imported dotted name stands for."""
        bare = dotted.lstrip(".")
        module, _, name = bare.rpartition(".")
        folders = file.path.split("/")[:-1]
        stem = module.replace(".", "/")
        if level := len(dotted) - len(bare):
            stems = ["/".join(filter(None, [*folders[: len(folders) - level + 1], stem]))]
        else:
            roots = [folders[:depth] for depth in range(len(folders), -1, -1)] + [["src"]]
            stems = ["/".join([*root, stem]) for root in roots] if stem else []
        for path in (each + end for each in stems for end in (".py", "/__init__.py")):
            if path in self.project.paths and path != file.path and (found := self.file(path)):
                return found, name
        return None

    def definition(self, file: File, node: ast.AST) -> Definition | None:
        """The function or class of the project that a name, or a module's attribute, stands for."""
        if node not in self._definitions:
            self._definitions[node] = self._definition(file, node)
        return self._definitions[node]

    def _definition(self, file: File, node: ast.AST) -> Definition | None:
        if isinstance(node, ast.Name):
            for scope in file.ancestors(node):
                if isinstance(scope, Function) and (found := _defined_in(scope, node.id)):
                    return Definition(file, found)
            return self._top_level(file, node.id, 4)
        home = self.imported(file, file.resolve(node))
        return self._top_level(*home, 4) if home else None

    def _top_level(self, file: File, name: str, hops: int) -> Definition | None:
        if found := _defined_in(file.tree, name):
            return Definition(file, found)
        stars = [f"{key[1:]}{name}" for key in file.imports if key.startswith("*")]
        for dotted in ([file.imports[name]] if name in file.imports else stars) if hops else ():
            home = self.imported(file, dotted)
            if home and (definition := self._top_level(*home, hops - 1)):
                return definition
        return None

    def lineage(self, cls: Definition) -> list[Definition]:
        """A class and its ancestors in the project."""
        found = [cls]
        for file, node in found:
            bases = (self.definition(file, base) for base in getattr(node, "bases", ()))
            found += [base for base in bases if base and base not in found]
        return found

    def method(self, cls: Definition, name: str) -> Definition | None:
        found = ((file, _defined_in(node, name)) for file, node in self.lineage(cls))
        return next((Definition(file, node) for file, node in found if node), None)

    def is_module(self, cls: Definition) -> bool:
        bases = (base for _, node in self.lineage(cls) for base in getattr(node, "bases", ()))
        return any(_MODULE_BASE.search(ast.unparse(base)) for base in bases) or bool(
            self.method(cls, "forward")
        )

    def methods_named(self, name: str, near: File) -> list[Definition]:
        """For a receiver of unknown class. Those of the same file win."""
        if name not in self._methods:
            self._methods[name] = [
                Definition(file, node)
                for file in self.mentioning(f"def {name}(")
                for node in ast.walk(file.tree)
                if isinstance(node, Function)
                and node.name == name
                and isinstance(file.parents[node], ast.ClassDef)
            ]
        found = self._methods[name]
        return [each for each in found if each.file is near] or list(found)

    def calls_of(self, name: str) -> list[tuple[File, ast.Call]]:
        files = self.mentioning(f"{name}(")
        for file in (each for each in files if each not in self._calls):
            calls = self._calls[file] = {}
            for node in (each for each in ast.walk(file.tree) if isinstance(each, ast.Call)):
                calls.setdefault(called_name(node), []).append(node)
        return [(file, call) for file in files for call in self._calls[file].get(name, ())]

    def calls_of_instances(self, name: str) -> list[tuple[File, ast.Call]]:
        """The calls of what is made of a class, through the variable that it is assigned to."""
        found = []
        for file, made in self.calls_of(name):
            statement = file.statement(made)
            if isinstance(statement, ast.Assign) and ast.unparse(statement.value).startswith(
                ast.unparse(made)
            ):
                code = ast.unparse(statement.targets[0])
                scope = file.around(made, ast.ClassDef) if "." in code else file.scope(made)
                calls = (
                    each for each in ast.walk(scope or file.tree) if isinstance(each, ast.Call)
                )
                found += [(file, each) for each in calls if ast.unparse(each.func) == code]
        return found


def class_of(file: File, function: ast.AST | None) -> Definition | None:
    parent = file.parents.get(function) if function else None
    return Definition(file, parent) if isinstance(parent, ast.ClassDef) else None


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a scope in the order of the text, without those of the scopes inside it."""
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Function | ast.ClassDef):
            pending += list(ast.iter_child_nodes(node))[::-1]


def _defined_in(scope: ast.AST, name: str) -> Function | ast.ClassDef | None:
    pending = list(getattr(scope, "body", ()))
    found = None
    for node in pending:
        if isinstance(node, Function | ast.ClassDef):
            found = node if node.name == name else found
        elif isinstance(node, ast.If | ast.Try):
            pending += [*node.body, *node.orelse]
    return found
