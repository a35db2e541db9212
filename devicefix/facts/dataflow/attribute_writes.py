"""Writing `value.name`."""

from __future__ import annotations

import ast

from ...syntax import last_name, words_in
from ..domain import traits
from ..domain.classes import Store
from ..domain.events import Attachment, Operand
from ..domain.frames import Frame, new_tuple
from ..domain.values import NONE, UNKNOWN, Constant, Entries, Instance, Items, Tensor, Value
from ..knowledge.result_types import MOVES
from .conflicts import combine_operands
from .containers import LAYERS, was_moved
from .cpu_uses import note_cpu_uses
from .narrowing import variable_key


def store(frame: Frame, target: ast.expr, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Entries):
        owner.known[name] = value
    if isinstance(value, Instance) and owner is not frame.receiver:
        value.handed_out.append(target)
    if owner is not frame.receiver and isinstance(value, Tensor) and not value.strays:
        frame.analysis.add_trait(frame, traits.attribute_named(name), traits.MOVED)
    if isinstance(owner, Tensor) and name == "data" and isinstance(target, ast.Attribute):
        placed = owner.holder and owner.holder.placed
        assigned = getattr(frame.statement, "value", None)
        if placed and placed.pin and isinstance(value, Tensor) and value.strays and not value.place:
            operands = [Operand(assigned, value), Operand(target.value, owner)]
            combine_operands(frame, target, "assignment", operands, False)
        if key := variable_key(frame, target.value):
            frame.variables.set(
                key, owner if owner.role == "parameter" and not owner.strays else value
            )
    if isinstance(value, Tensor) and not (isinstance(owner, Instance) and owner.is_module):
        note_cpu_uses(frame, target, "field", [Operand(None, value)])
    if not isinstance(owner, Instance):
        return
    if owner is frame.receiver:
        frame.variables.set(f"{frame.receiver_name}.{name}", value)
        frame.stores.setdefault(name, []).append(new_tuple(Store, (frame.site(target), value)))
    if not owner.generic:
        if value is NONE or value is UNKNOWN or isinstance(value, Constant):
            owner.attributes.pop(name, None)
        else:
            owner.attributes[name] = value
    is_parameter = isinstance(value, Tensor) and value.role == "parameter" and not owner.generic
    if owner.is_module and (is_parameter or isinstance(value, (Instance, Items, Entries))):
        if isinstance(value, Instance):
            value.registered = True
            if owner.generic and value.place and value.place.kind == "variable":
                value.place = None  # built where its owner is, and moved with it
            _note_containment(frame, owner, value)
        placed = None if owner.generic else owner.placed
        moves_so_far = len(placed.history) if placed else None
        frame.record(Attachment(frame.site(target), owner, name, value, moves_so_far))


def _note_containment(frame: Frame, owner: Instance, child: Instance) -> None:
    if owner.cls and (child.cls or LAYERS in child.attributes):
        frame.analysis.add_member(frame, owner.cls, child)


def note_item_store(frame: Frame, node: ast.Subscript, value: Value) -> None:
    """`self.cache[key] = value` counts as a store to `cache`."""
    holder = node.value
    if isinstance(holder, ast.Attribute) and last_name(holder.value) == frame.receiver_name:
        keyed_by_device = "device" in frame.module.source(node.slice)
        is_memo = not keyed_by_device and not isinstance(node.slice, ast.Constant)
        assigned = getattr(frame.statement, "value", node)
        if last_name(assigned) in MOVES and holder.attr in words_in(assigned):
            frame.analysis.add_trait(frame, traits.attribute_named(holder.attr), traits.MOVED)
        elif isinstance(value, Tensor) and is_memo and not was_moved(value):
            stored = Store(frame.site(holder), Entries({}, value))
            frame.stores.setdefault(holder.attr, []).append(stored)
