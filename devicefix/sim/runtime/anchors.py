"""Chooses an expression whose `.device` a stray tensor can be sent to."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import chain
from typing import Any

from torch import Tensor
from torch.nn import Module

from .labels import Label, label_of, place_of
from .scenes import Scene, attribute_of, items_of

# Their parts run only sometimes, or bind names of their own.
_CONDITIONAL = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.NamedExpr)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def choose_anchor(scene: Scene, label: Label) -> str | None:
    """Code that is bound at the scene, has no side effect, and is at the label's place.

    The operation's own operands come first, and of those the one that the label came from.
    """
    bound = {n.target.id for n in ast.walk(scene.site) if isinstance(n, ast.NamedExpr)}
    for nodes in (_certain_parts(scene.site), _parameters(scene)):
        found = [
            (label_of(tensor) is not label, code)
            for node in nodes
            if not may_be_none(scene, node) and bound.isdisjoint(_names(node))
            for code, tensor in _tensors_of(ast.unparse(node), scene.look_up(node))
            if place_of(tensor) == label.place and not tensor.is_meta
        ]
        if found:
            return min(found, key=lambda choice: choice[0])[1]
    return None


def may_be_none(scene: Scene, node: ast.expr) -> bool:
    """Whether the code hints that a value is optional, and no test of it surrounds the scene."""
    code, function = ast.unparse(node), scene.function
    tests = [a.test for a in scene.ancestors() if isinstance(a, ast.If | ast.IfExp | ast.While)]
    if any(isinstance(n, ast.expr) and ast.unparse(n) == code for t in tests for n in ast.walk(t)):
        return False
    if function is None:
        return False
    named = [*function.args.posonlyargs, *function.args.args]
    defaults = [
        *zip(reversed(named), reversed(function.args.defaults), strict=False),
        *zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True),
    ]
    values = [default for parameter, default in defaults if parameter.arg == code]
    for statement in ast.walk(function):
        if isinstance(statement, ast.Assign) and code in map(ast.unparse, statement.targets):
            value = statement.value
            values += [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
    return any(isinstance(value, ast.Constant) and value.value is None for value in values)


def state_of(module: Module) -> list[Tensor]:
    return list(chain(module.parameters(), module.buffers()))


def has_hooks(module: Module, *, offloading: bool = False) -> bool:
    """Whether accelerate places a part of the module (and, if asked, offloads one)."""
    hooks = [vars(part)["_hf_hook"] for part in module.modules() if "_hf_hook" in vars(part)]
    hooks += [inner for hook in hooks for inner in getattr(hook, "hooks", ())]
    return any(getattr(hook, "offload", False) or not offloading for hook in hooks)


def _names(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def _certain_parts(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _COMPREHENSIONS):
            yield child.generators[0].iter
        elif not isinstance(child, _CONDITIONAL):
            if isinstance(child, ast.Name | ast.Attribute | ast.Subscript):
                yield child
            yield from _certain_parts(child)


def _parameters(scene: Scene) -> Iterator[ast.expr]:
    if function := scene.function:
        arguments = function.args
        for parameter in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs):
            yield ast.Name(parameter.arg)


def _tensors_of(code: str, value: Any) -> Iterator[tuple[str, Tensor]]:
    """Ways to reach a device from a value, each with the tensor that decides it."""
    if isinstance(value, Tensor):
        yield code, value
    elif type(value) in (list, tuple) and value and all(isinstance(v, Tensor) for v in value):
        yield from ((f"{code}[0]", value[0]), (f"{code}[-1]", value[-1]))
    elif isinstance(value, Module) and not has_hooks(value, offloading=True):
        first, weight = next(value.parameters(), None), attribute_of(value, "weight")
        if (
            first is not None
            and hasattr(type(value), "from_pretrained")
            and hasattr(type(value), "device")
        ):
            yield code, first
        elif isinstance(weight, Tensor):
            yield f"{code}.weight", weight
        elif first is not None:
            yield f"next({code}.parameters())", first
    else:
        for key, item in items_of(value).items():
            if isinstance(item, Tensor) and type(key) is str and key.isidentifier():
                yield f'{code}["{key}"]', item
