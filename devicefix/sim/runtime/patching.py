"""Small helpers for replacing parts of torch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def assign(target: Any, **attributes: Any) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def constant(value: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


def live(module: Any, **getters: Callable[[], Any]) -> None:
    """Have attributes of a module follow the session, which can change within a process."""

    def attribute(name: str, getter: Callable[[], Any]) -> property:
        vars(module).pop(name, None)
        return property(
            lambda self: vars(self)[name] if name in vars(self) else getter(),
            lambda self, value: vars(self).update({name: value}),
            lambda self: vars(self).pop(name, None),
        )

    properties = {name: attribute(name, getter) for name, getter in getters.items()}
    module.__class__ = type(type(module).__name__, (type(module),), properties)
