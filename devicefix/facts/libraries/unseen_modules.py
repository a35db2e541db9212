"""An object whose class is out of sight, and that the code uses as a module, is one."""

from __future__ import annotations

import ast
import re

from ...syntax import dotted_name, kept_for_each_node, last_name, nodes_in, receiver_of, words_in
from ..domain.frames import Frame
from ..domain.values import UNKNOWN, UNSEEN_CLASS, Instance, Tensor, Value
from ..knowledge import name_hints
from ..knowledge.module_hazards import USES_OF_A_MODULE
from ..knowledge.result_types import MOVES, RETURNING_THE_MODULE

_KEEPING_THE_MODULE = MOVES | RETURNING_THE_MODULE
# What follows a variable that is called, or used as a module. A comment may hide either.
_CALL_OR_USE = re.compile(rf"[\s\\)]*(?:[(#]|\.[\s\\]*(?:#|{'|'.join(sorted(USES_OF_A_MODULE))}))")


def as_module(frame: Frame, statement: ast.Assign, value: Value) -> Value:
    """The value of `name = make()` or `name = make().to(device)`, which nothing is known of."""
    target, made = statement.targets[0], statement.value
    if not isinstance(target, ast.Name):
        return value
    while last_name(made) in _KEEPING_THE_MODULE and (inner := receiver_of(made)):
        made = inner
    if not isinstance(made, ast.Call):
        return value
    moved = value if isinstance(value, Tensor) and made is not statement.value else None
    if value is not UNKNOWN and not (moved and moved.pins and not moved.seems_tensor):
        return value
    if not frame.module.search.has(frame.scope, target.id, then=_CALL_OR_USE):
        return value
    if words_in(frame.scope).isdisjoint(("to", "cuda")):
        return value  # nothing here has a device
    if target.id not in _used_as_modules(frame.scope):
        return value
    module = Instance("module", UNSEEN_CLASS, frame.site(made))
    if moved:
        module.place, module.pin = moved.place, moved.pins[-1]
        module.history.append(moved.pins[-1].site)
    elif made is not statement.value or _may_place(frame, made):
        module.history.append(frame.site(made))
    return module


def _may_place(frame: Frame, call: ast.Call) -> bool:
    """Only a plain constructor of what is then trained surely leaves it on the CPU."""
    given = [*words_in(call), *(keyword.arg or "device" for keyword in call.keywords)]
    is_plain = last_name(call)[:1].isupper() and not any(map(name_hints.TESTS_DEVICE.search, given))
    return frame.default_device or not (is_plain and "parameters" in words_in(frame.scope))


@kept_for_each_node
def _used_as_modules(scope: ast.AST) -> frozenset[str | None]:
    """The variables with two of three signs: moved, called, and with a module's methods."""
    calls = [node for node in nodes_in(scope) if isinstance(node, ast.Call)]
    used = {dotted_name(receiver_of(call)) for call in calls if last_name(call) in USES_OF_A_MODULE}
    moved = {dotted_name(receiver_of(call)) for call in calls if last_name(call) in MOVES}
    moved.update(
        dotted_name(node.targets[0])
        for node in nodes_in(scope)
        if isinstance(node, ast.Assign) and last_name(node.value) in MOVES
    )
    return frozenset(moved & used | (moved | used) & {dotted_name(call.func) for call in calls})
