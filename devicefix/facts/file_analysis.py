"""The analysis of one file, with whatever it needs from the files that it imports."""

from __future__ import annotations

import ast
import builtins
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ..model.findings import FileError
from ..model.rules import AnalysisOptions
from ..syntax import FunctionNode, statements_in
from .domain import traits
from .domain.classes import Class
from .domain.events import Event
from .domain.frames import Frame
from .domain.joins import join
from .domain.values import (
    NONE,
    UNKNOWN,
    External,
    Function,
    Instance,
    Origin,
    Package,
    Value,
    tensors_in,
)
from .interpreter import expressions as _expressions  # noqa: F401  (registers the evaluators)
from .interpreter import statements
from .project.modules import Import, Module, ModuleIndex
from .project.prefilter.depths import Depth
from .summaries import functions

# These bound the work on any input; real code stays far below them.
_DEEPEST_CALL = 14
_MOST_FOLLOWED = 60
_RUN_FIRST = ("__init__", "forward", "__call__")
_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)")


class FileAnalysis:
    def __init__(
        self, index: ModuleIndex, module: Module, options: AnalysisOptions, depth: Depth
    ) -> None:
        self.depth = depth
        self.index, self.options = index, options
        self.module, path = module, module.path
        self.is_test = bool(_TEST_FILE.search(path))
        self._events: dict[type, list[Event]] = defaultdict(list)
        self.traits: dict[tuple[str, str], None] = {}
        self.links: dict[tuple[str, str], None] = {}
        self.files_read = {path: None}
        self._modules = {path: self.module}
        self.callers: dict[FunctionNode, list[Frame]] = defaultdict(list)
        self.unsplit_classes: frozenset[str] = frozenset()
        self.attribute_reads: list[Origin] = []
        self.saved: dict[str, Value] = {}  # by the code that names the file
        self._members: list[tuple[Class, Instance]] = []
        self._summaries: dict[FunctionNode, Frame] = {}
        self._classes: dict[ast.ClassDef, Class] = {}
        self._constants: dict[ast.expr, Value] = {}
        self._scopes: dict[str, Frame] = {}
        self._started: set[ast.stmt] = set()
        self._globals: dict[tuple[str, str], Value] = {}
        self._set_in_functions: dict[tuple[str, str], Value] = {}
        self._followed: Counter[FunctionNode] = Counter()
        self._follows: list[Frame] = []
        self._running: list[FunctionNode] = []
        self._sets_default_device = False
        self._has_run = depth is Depth.NOTHING

    # Running

    def run(self) -> None:
        self._has_run = True
        top, body = self._scope(self.module), self.module.tree.body
        if self.depth is Depth.CLASSES:
            body = [node for node in statements_in(body) if isinstance(node, ast.ClassDef)]
        for statement in body:
            top.execute([statement])
        setters = [f for f in top.nested if isinstance(f, Function) and _sets_globals(f)]
        pending = list(reversed([*setters, *top.nested]))
        while pending:
            defined = pending.pop()
            if isinstance(defined, Class):
                if self.depth > Depth.CLASSES:
                    pending += filter(None, map(defined.method, _last_to_first(defined)))
                self._note_bases(defined)
            elif frame := self.summary(defined):
                pending += reversed(frame.nested)
        self._finish()

    @property
    def events(self) -> Mapping[type, Sequence[Event]]:
        if not self._has_run:
            self.run()
        return self._events

    def may_have_gpu_tensors(self) -> bool:
        """Whether the file defines a module, or a function that is seen to take a tensor."""
        if any(c.module is self.module and c.kind != "object" for c in [*self._classes.values()]):
            return True
        return any(
            tensor.place and tensor.seems_tensor
            for frame in self._summaries.values()
            if frame.module is self.module
            for value in frame.bound.values()
            for tensor in tensors_in(value)
        )

    def close(self) -> None:
        """Break the cycles that hold the trees, which the collector would otherwise walk."""
        frames = (*self._summaries.values(), *self._scopes.values(), *self._follows)
        for part in (*frames, *self._classes.values(), self):
            vars(part).clear()

    def _is_read(self, function: Function) -> bool:
        """With no GPU in sight, a call can only show that a helper gets CPU tensors."""
        if self.depth is Depth.EVERYTHING or function.module is self.module:
            return True
        in_module = function.owner and function.owner.kind != "object"
        return function.module.uses_torch and (function.node.name == "__init__" or not in_module)

    def summary(self, function: Function, caller: Frame | None = None) -> Frame | None:
        """The function's run for all callers; unfinished if the function is recursive."""
        node = function.node
        if caller is not None:
            self.callers[node].append(caller)
        if node not in self._summaries:
            if len(self._running) >= _DEEPEST_CALL or not self._is_read(function):
                return None
            self._summaries[node] = frame = functions.start_generic(self, function)
            self._execute(frame, node)
        return self._summaries[node]

    def follow(self, frame: Frame) -> bool:
        assert frame.function
        node = frame.function.node
        self._followed[node] += 1
        self._follows.append(frame)
        if node in self._running or len(self._running) >= _DEEPEST_CALL:
            return False
        if self._followed[node] > _MOST_FOLLOWED:
            return False
        self._execute(frame, node)
        return True

    def _execute(self, frame: Frame, node: FunctionNode) -> None:
        self._running.append(node)
        if frame.execute(node.body) and frame.returned is not None:
            frame.returned = join(frame.returned, NONE)
        self._running.pop()
        frame.finished = True

    def assign(self, frame: Frame, target: ast.expr, value: Value) -> None:
        statements.assign(frame, target, value)

    # Recording

    def record(self, frame: Frame, event: Event) -> None:
        if frame.reporting:
            self._events[type(event)].append(event)

    def add_trait(self, frame: Frame, subject: str, trait: str) -> None:
        if frame.reporting and not self.is_test:  # tests put things where users would not
            self.traits[subject, trait] = None

    def add_link(self, frame: Frame, donor: str, heir: str) -> None:
        if frame.reporting and not self.is_test and donor != heir:
            self.links[donor, heir] = None

    def add_member(self, frame: Frame, owner: Class, child: Instance) -> None:
        if frame.reporting:
            self._members.append((owner, child))

    def set_default_device(self, frame: Frame) -> None:
        if frame.reporting and frame.module is self.module:
            self._sets_default_device = True
            folder = posixpath.dirname(self.module.path)
            in_library = frame.function and self.index.file_of(folder)
            if not in_library and not self.is_test:
                self.traits[f"{folder}/", traits.DEFAULT_DEVICE] = None

    def _note_bases(self, cls: Class) -> None:
        for base in cls.lineage[1:]:
            self.links[cls.subject, base.subject] = None
        if cls.kind == "pretrained":
            self.traits[cls.subject, traits.PRETRAINED] = None

    def _finish(self) -> None:
        for owner, child in self._members:
            for subject in (child.cls.subject,) if child.cls else child.holds:
                self.links[owner.subject, subject] = None
        for read in self.attribute_reads:
            if read.attribute and (read.needed_in_place or read.partners):
                self.traits[read.attribute.subject, traits.HELD] = None
        if self._sets_default_device:
            for path in [self.module.path] if self.is_test else self.files_read:
                self.traits[path, traits.DEFAULT_DEVICE] = None

    # Names

    def _scope(self, module: Module) -> Frame:
        if module.path not in self._scopes:
            self._scopes[module.path] = Frame(self, module, None)
        return self._scopes[module.path]

    def _variable(self, module: Module, name: str) -> Value | None:
        """Of another file's top level, only what bears on the variable is run."""
        frame = self._scope(module)
        if module is not self.module or self.depth is Depth.CLASSES:
            running, branches = frame.statement, frame.branches
            for statement in module.statements_about(name):
                if statement not in self._started:
                    self._started.add(statement)
                    frame.execute([statement])
            frame.statement, frame.branches = running, branches
        return frame.variables.current.get(name)

    def class_of(self, node: ast.ClassDef, scope: Frame) -> Class:
        if node not in self._classes:
            self._classes[node] = Class(self, node, scope.module, scope)
        return self._classes[node]

    def class_constant(self, cls: Class, node: ast.expr) -> Value:
        if node not in self._constants:
            self._constants[node] = UNKNOWN
            self._constants[node] = cls.scope.evaluate(node)
        return self._constants[node]

    def set_global(self, module: Module, name: str, value: Value) -> None:
        self._set_in_functions[module.path, name] = value

    def global_value(self, module: Module, name: str) -> Value:
        key = (module.path, name)
        if key in self._set_in_functions:
            return self._set_in_functions[key]
        if name in module.variables:
            value = self._variable(module, name)
            if value is not None:
                return value
        if key not in self._globals:
            self._globals[key] = UNKNOWN  # ends import cycles
            self._globals[key] = self._bound_value(module, name)
        return self._globals[key]

    def _bound_value(self, module: Module, name: str) -> Value:
        binding = module.bindings.get(name)
        if isinstance(binding, Import):
            return self.imported_value(module.path, binding)
        if isinstance(binding, ast.ClassDef):
            return self.class_of(binding, self._scope(module))
        if binding is not None:
            return Function(binding, module, closure=self._scope(module))
        if hasattr(builtins, name):
            return External(f"builtins.{name}")
        return self._starred(module.path, module.star_imports, name)

    def _starred(self, path: str, star_imports: list[Import], name: str) -> Value:
        for star in reversed(star_imports):
            value = self.imported_value(path, star._replace(name=name))
            if value is not UNKNOWN and not (
                isinstance(value, External)
                and self.index.find(path, star) is None
                and not star.module.startswith(("torch", "transformers"))
            ):
                return value
        return UNKNOWN

    def imported_value(self, importer: str, imported: Import) -> Value:
        stem = self.index.find(importer, imported)
        if stem is not None:
            return self.member(stem, imported.name) if imported.name else Package(stem)
        if imported.level:
            return UNKNOWN
        return External(f"{imported.module}.{imported.name}" if imported.name else imported.module)

    def member(self, stem: str, name: str) -> Value:
        path, child = self.index.file_of(stem), posixpath.join(stem, name)
        if path and (value := self._exported(path, name)) is not UNKNOWN:
            return value
        return Package(child) if self.index.exists(child) else UNKNOWN

    def _exported(self, path: str, name: str) -> Value:
        """A file that only passes the name on need not be parsed again."""
        self.files_read[path] = None
        try:
            bound, star_imports = self.index.names(path)
            if name in bound and bound[name] is None and path not in self._modules:
                self._modules[path] = self.index.load(path)
        except FileError:  # reported when that file has its turn
            return UNKNOWN
        if name in bound and bound[name] is None:
            return self.global_value(self._modules[path], name)
        key, imported = (path, name), bound.get(name)
        if key in self._set_in_functions:
            return self._set_in_functions[key]
        if key not in self._globals and (imported or star_imports):
            self._globals[key] = UNKNOWN  # ends import cycles
            self._globals[key] = (
                self.imported_value(path, imported)
                if imported
                else self._starred(path, star_imports, name)
            )
        return self._globals.get(key, UNKNOWN)

    def is_declared_loader(self, callee: Value) -> bool:
        if not self.options.loaders:
            return False
        if isinstance(callee, Function):
            name = (
                callee.subject.replace("/__init__.py:", ".").replace(".py:", ".").replace("/", ".")
            )
        else:
            name = callee.name if isinstance(callee, External) else ""
        return any(name == known or name.endswith(f".{known}") for known in self.options.loaders)


def _sets_globals(function: Function) -> bool:
    return function.module.sets_globals and any(
        isinstance(statement, ast.Global) for statement in statements_in(function.node.body)
    )


def _last_to_first(cls: Class) -> list[str]:
    """Entry points run ahead of their helpers, which would else be unfinished when called."""
    return sorted(cls.methods, key=lambda name: name not in _RUN_FIRST)[::-1]
