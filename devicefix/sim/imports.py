"""Hooks into the import system."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class Finder:
    """Asks the finders after it, and lets a subclass adjust what they found."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not self.wants(name):
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        return spec and self.adjust(spec)

    def wants(self, name: str) -> bool:
        return True

    def adjust(self, spec: ModuleSpec) -> ModuleSpec:
        return spec


def after_import(name: str, action: Callable[[Any], object]) -> None:
    """Call `action` with a module as soon as it has been imported."""
    if name in sys.modules:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, action, nullcontext))


def during_import(name: str, context: Callable[[], AbstractContextManager[object]]) -> None:
    """Have a module's first import take place in a context."""
    sys.meta_path.insert(0, _Watcher(name, lambda module: None, context))


class _Watcher(Finder):
    def __init__(
        self,
        name: str,
        action: Callable[[Any], object],
        context: Callable[[], AbstractContextManager[object]],
    ) -> None:
        self._name, self._action, self._context = name, action, context
        self._waiting = True

    def wants(self, name: str) -> bool:
        return self._waiting and name == self._name

    def adjust(self, spec: ModuleSpec) -> ModuleSpec:
        if spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_then_act(module: ModuleType) -> None:
            with self._context():
                execute(module)
            if self.wants(spec.name) and module.__name__ == spec.name:
                self._waiting = False
                self._action(module)

        spec.loader.exec_module = execute_then_act  # type: ignore[method-assign]
        return spec
