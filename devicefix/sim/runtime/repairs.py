"""Works out, while the values are still there, which expression must move and to where."""

from __future__ import annotations

import ast
from collections import UserDict
from collections.abc import Iterator
from itertools import chain
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from ..records import Repair, RepairKind
from .anchors import choose_anchor, has_hooks, may_be_none, state_of
from .labels import holder_of, label_of, place_of, unobserved
from .operators import Conflict
from .refusals import Call
from .scenes import Pair, Scene, items_of, scenes

# With `device=`, these give the same values as without.
_PLAIN_FACTORIES = (
    *(torch.zeros, torch.ones, torch.full, torch.empty, torch.eye, torch.arange),
    *(torch.tensor, torch.as_tensor),
)
_DEEPEST = 4  # attributes between an operand and a tensor that it holds
_BARE_MODULE = Module()


def find_repair(conflict: Conflict, call: Call) -> Repair | None:
    with unobserved():
        stack = list(scenes(call))
        # One move at the door of a module is better than one at each of its layers.
        doors = [scene for scene in reversed(stack) if _is_door(scene, conflict)]
        direct = (_repair(scene, conflict) for scene in doors + stack)
        # These come last: they are for a tensor that a library keeps or makes.
        indirect = (
            way(scene, conflict)
            for way in (_inside_object, _of_array, _of_indices)
            for scene in stack
        )
        # An update in place blames the GPU's operand, though a metric's state is what was left.
        swapped = Conflict(conflict.anchor, conflict.stray, conflict.message)
        kept = (_inside_object(scene, swapped) for scene in stack if place_of(conflict.anchor) < 0)
        return next(filter(None, chain(direct, kept, indirect)), None)


def find_host_repair(tensor: Tensor, call: Call) -> Repair | None:
    with unobserved():
        scene = next(scenes(call), None)
        if scene is None or any(isinstance(value, Module) for _, value in scene.operands):
            return None
        for node, value in _holders(scene, tensor):
            if isinstance(value, Tensor) and value.shape == tensor.shape:
                return Repair("to-cpu", scene.key(node), "")
        return None


def _is_door(scene: Scene, conflict: Conflict) -> bool:
    """Whether a module that is all on one device is called with a tensor that is on the other."""
    if not isinstance(scene.site, ast.Call) or not scene.operands:
        return False
    (_, module), *arguments = scene.operands
    if not isinstance(module, Module) or has_hooks(module):
        return False
    places = set(map(place_of, state_of(module)))
    return any(
        places == {place_of(inside)}
        and _closeness(module, inside) > 1
        and any(_closeness(value, outside) for _, value in arguments)
        for inside, outside in (conflict[:2], conflict[1::-1])
    )


def _repair(scene: Scene, conflict: Conflict) -> Repair | None:
    label = label_of(conflict.anchor)
    anchor = choose_anchor(scene, label) if label else None
    for node, value in _holders(scene, conflict.stray) if anchor else ():
        if anchor and (kind := _kind(scene, node, value, conflict)):
            return Repair(kind, scene.key(node), anchor)
    return None


def _inside_object(scene: Scene, conflict: Conflict) -> Repair | None:
    label = label_of(conflict.anchor)
    anchor = choose_anchor(scene, label) if label else None
    for node, value in scene.operands if anchor else ():
        held = sorted(_tensors_in(value), key=lambda each: -_closeness(each[1], conflict.stray))
        if anchor and held and _closeness(held[0][1], conflict.stray):
            if _moves_its_own(value):
                return Repair("move", scene.key(node), anchor)
            if scene.look_up(node) is value:
                return Repair("move-attribute", scene.key(node), anchor, held[0][0])
    return None


def _of_array(scene: Scene, conflict: Conflict) -> Repair | None:
    """A library has made a CPU tensor of an array or a list that it was given."""
    label, stray = label_of(conflict.anchor), conflict.stray
    anchor = choose_anchor(scene, label) if label and place_of(stray) < 0 else None
    for node, value in scene.operands if anchor else ():
        is_array = (
            type(value).__module__ == "numpy" and getattr(value, "size", None) == stray.numel()
        )
        is_numbers = type(value) is list and all(type(each) in (int, float) for each in value)
        if anchor and (is_array or (is_numbers and len(value) == stray.numel())):
            return Repair("convert", scene.key(node), anchor)
    return None


def _of_indices(scene: Scene, conflict: Conflict) -> Repair | None:
    """A library's table on the CPU takes indices from there."""
    if "indices should be" in conflict.message and place_of(conflict.stray) < 0:
        for node, value in _holders(scene, conflict.anchor):
            if isinstance(value, Tensor) and not value.is_floating_point():
                return Repair("to-cpu", scene.key(node), "")
    return None


def _tensors_in(value: Any, depth: int = _DEEPEST) -> Iterator[tuple[str, Tensor]]:
    """The tensors that an object holds in attributes and dicts, each with the way to it."""
    if isinstance(value, Tensor | ModuleType | type) or not depth:
        return
    attributes = dict(getattr(value, "__dict__", {}))
    if isinstance(value, Module):
        attributes = {k: v for k, v in attributes.items() if k not in vars(_BARE_MODULE)}
        attributes.update(value._modules)
    members = [(f".{name}", each) for name, each in attributes.items() if name.isidentifier()]
    members += [
        (f'["{k}"]', v) for k, v in items_of(value).items() if type(k) is str and k.isidentifier()
    ]
    if isinstance(value, torch.nn.ModuleList | torch.nn.Sequential):
        members += [(f"[{index}]", each) for index, each in enumerate(value._modules.values())]
    for step, member in members:
        if isinstance(member, Tensor):
            yield step, member
        else:
            yield from ((step + rest, tensor) for rest, tensor in _tensors_in(member, depth - 1))


def _moves_its_own(value: Any) -> bool:
    """Whether `.to` reaches all that it holds, as with a batch or a metric."""
    kind = type(value)
    if isinstance(value, Module):
        return kind._apply is not Module._apply and not has_hooks(value)
    return callable(getattr(kind, "to", None))


def _holders(scene: Scene, tensor: Tensor) -> list[Pair]:
    """The operands that are, contain or gave rise to a tensor, the likeliest first."""
    ranked = [(_closeness(pair[1], tensor), pair) for pair in scene.operands]
    return [pair for rank, pair in sorted(ranked, key=lambda each: -each[0]) if rank]


def _closeness(value: Any, tensor: Tensor) -> int:
    if isinstance(value, Tensor):
        if holder_of(value) is holder_of(tensor):
            return 3
        return (label_of(value) is label_of(tensor)) * (1 + (value.shape == tensor.shape))
    return max((_closeness(part, tensor) for part in _parts(value)), default=0)


def _parts(value: Any) -> list[Tensor]:
    if isinstance(value, Module):
        return state_of(value)
    parts = value if type(value) in (list, tuple) else items_of(value).values()
    return [part for part in parts if isinstance(part, Tensor)]


def _kind(scene: Scene, node: ast.expr, value: Any, conflict: Conflict) -> RepairKind | None:
    if isinstance(value, Tensor):
        if isinstance(node, ast.Call) and _takes_device(scene, node):
            return "create"
        passed_on = isinstance(scene.site, ast.Call) and node is not scene.operands[0][0]
        return "move-optional" if passed_on and may_be_none(scene, node) else "move"
    if isinstance(value, Module):
        whole = set(map(place_of, state_of(value))) == {place_of(conflict.stray)}
        return "move" if whole and not has_hooks(value) else None
    if len(_parts(value)) != len(value):
        return None
    if isinstance(value, UserDict) and hasattr(type(value), "to"):
        return "move"
    if type(value) in (list, tuple):
        is_index = isinstance(scene.site, ast.Subscript)
        return None if is_index else "move-items"
    return "move-values" if type(value) is dict else None


def _takes_device(scene: Scene, call: ast.Call) -> bool:
    function = scene.look_up(call.func)
    settled = any(keyword.arg in ("device", "out", "pin_memory", None) for keyword in call.keywords)
    return not settled and any(function is factory for factory in _PLAIN_FACTORIES)
