"""Gives the values of top-level names, following imports from file to file."""

from __future__ import annotations

import ast
import builtins
import posixpath

from ...model.findings import FileError
from ..domain.classes import Class
from ..domain.context import Context
from ..domain.frames import Frame
from ..domain.values import UNKNOWN, External, Function, Package, Value
from ..project.modules import Import, Module, ModuleIndex
from ..project.reads import Part, Reads


class Resolver:
    """Of another file's top level, it runs only what bears on a variable."""

    def __init__(self, analysis: Context, index: ModuleIndex, reads: Reads) -> None:
        self._analysis, self._index, self._reads = analysis, index, reads
        own = analysis.module
        self.files_read = {own.path} if own.path else set()
        self.modules = {own.path: own}
        self.classes: dict[ast.ClassDef, Class] = {}
        self.scopes: dict[str, Frame] = {}
        self.set_in_functions: dict[Part, Value] = {}
        self.state: dict[Part | ast.expr, Value] = {}  # the variables and class constants read
        self._started: set[ast.stmt] = set()
        self._globals: dict[Part, Value] = {}

    def scope(self, module: Module) -> Frame:
        if module.path not in self.scopes:
            self.scopes[module.path] = Frame(self._analysis, module, None)
        return self.scopes[module.path]

    def class_of(self, node: ast.ClassDef, scope: Frame) -> Class:
        if node not in self.classes:
            self.classes[node] = Class(self._analysis, node, scope.module, scope)
        return self.classes[node]

    def class_constant(self, cls: Class, node: ast.expr) -> Value:
        if node not in self.state:
            self.state[node] = UNKNOWN
            self.state[node] = cls.scope.evaluate(node)
        return self.state[node]

    def set_global(self, module: Module, name: str, value: Value) -> None:
        self.set_in_functions[module.path, name] = value

    def global_value(self, module: Module, name: str) -> Value:
        key = (module.path, name)
        if key in self.set_in_functions:
            return self.set_in_functions[key]
        if name in module.variables:
            self._reads.parts.add(key)
            value = self._variable(module, name)
            if value is not None:
                self.state[key] = value
                return value
        if key not in self._globals:
            self._globals[key] = UNKNOWN  # ends import cycles
            self._globals[key] = self._bound_value(module, name)
        return self._globals[key]

    def _variable(self, module: Module, name: str) -> Value | None:
        frame = self.scope(module)
        if module is not self._analysis.module:
            running, branches = frame.statement, frame.branches
            for statement in module.statements_about(name):
                if statement not in self._started:
                    self._started.add(statement)
                    frame.execute([statement])
            frame.statement, frame.branches = running, branches
        return frame.variables.current.get(name)

    def _bound_value(self, module: Module, name: str) -> Value:
        binding = module.bindings.get(name)
        if isinstance(binding, Import):
            return self.imported_value(module.path, binding)
        if binding is not None:
            self._reads.parts.add((module.path, name))
            if isinstance(binding, ast.ClassDef):
                return self.class_of(binding, self.scope(module))
            return Function(binding, module, closure=self.scope(module))
        if hasattr(builtins, name):
            return External(f"builtins.{name}")
        return self._starred(module.path, module.star_imports, name)

    def _starred(self, path: str, star_imports: list[Import], name: str) -> Value:
        for star in reversed(star_imports):
            value = self.imported_value(path, star._replace(name=name))
            if value is not UNKNOWN and not (
                isinstance(value, External)
                and self._index.find(path, star) is None
                and not star.module.startswith(("torch", "transformers"))
            ):
                return value
        return UNKNOWN

    def imported_value(self, importer: str, imported: Import) -> Value:
        stem = self._index.find(importer, imported)
        if stem is not None:
            return self.member(stem, imported.name) if imported.name else Package(stem)
        if imported.level:
            return UNKNOWN
        return External(f"{imported.module}.{imported.name}" if imported.name else imported.module)

    def member(self, stem: str, name: str) -> Value:
        path = self._index.file_of(stem)
        if path and (value := self._exported(path, name)) is not UNKNOWN:
            return value
        child = posixpath.join(stem, name)
        return Package(child) if self._index.exists(child) else UNKNOWN

    def _exported(self, path: str, name: str) -> Value:
        """A file that only passes the name on need not be parsed again."""
        key = (path, name)
        self.files_read.add(path)
        self._reads.parts.add(key)
        try:
            bound, star_imports = self._index.names(path)
            if name in bound and bound[name] is None and path not in self.modules:
                self.modules[path] = self._index.load(path)
                self._reads.trees.add(path)
        except FileError:  # reported when that file has its turn
            return UNKNOWN
        if name in bound and bound[name] is None:
            return self.global_value(self.modules[path], name)
        imported = bound.get(name)
        if key in self.set_in_functions:
            return self.set_in_functions[key]
        if key not in self._globals and (imported or star_imports):
            self._globals[key] = UNKNOWN  # ends import cycles
            self._globals[key] = (
                self.imported_value(path, imported)
                if imported
                else self._starred(path, star_imports, name)
            )
        return self._globals.get(key, UNKNOWN)
