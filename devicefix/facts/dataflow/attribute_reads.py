"""An attribute's value as a method finds it, some time after it was stored."""

from __future__ import annotations

import ast

from ...syntax import words_in
from ..domain.classes import Attribute, AttributeSummary, Class
from ..domain.frames import Frame
from ..domain.places import ANY_SHARD, OWN
from ..domain.values import (
    UNKNOWN,
    Conditional,
    Device,
    Entries,
    Instance,
    Items,
    Origin,
    Tensor,
    Value,
)

_CHANGED_BY_A_MOVE = frozenset({Tensor, Device, Conditional, Items, Entries})


def parameter_of(module: Instance) -> Tensor:
    place = module.location
    if place and module.parent and module.lineage()[-1].split:
        place = place._replace(shards=ANY_SHARD)
    parameter = Tensor(place)
    parameter.holder = module
    return parameter


def read_attribute(
    frame: Frame,
    node: ast.Attribute,
    owner: Instance,
    cls: Class,
    held: AttributeSummary,
    value: Value,
) -> Value:
    if isinstance(held.value, Tensor) and held.value.role == "parameter":
        return held.value
    if type(value) not in _CHANGED_BY_A_MOVE:
        return value
    if isinstance(value, Device) and isinstance(held.value, Device):
        return value if not owner.is_module or owner.generic else held.value
    if isinstance(value, Conditional) and isinstance(value.value, Entries):
        value = value.value
    attribute = Attribute(cls, node.attr, held.stores, held.lazy)

    def after_module_move(part: Value | None) -> Value:
        if not isinstance(part, Tensor):
            return part or UNKNOWN
        if part.role == "parameter":
            return parameter_of(owner)
        kept = Tensor(rank=part.rank, usage=part.usage)
        kept.optional, kept.role = part.optional, part.role if part.role == "bundle" else None
        origin = Origin("attribute", frame.site(node))
        origin.attribute, origin.contained = attribute, part is not value
        if held.managed:
            return kept
        frame.analysis.attribute_reads.append(origin)
        # In a constructor, what is computed from the module's buffers is on the CPU as well.
        is_derived = (
            part.place == OWN and not (part.holder or part.usage) and _is_built_once(cls, held)
        )
        if held.lazy or is_derived or (part.strays and not part.place):
            kept.strays = (origin,)
        elif part is value and owner.generic and _is_unplaced_state(cls, held, part):
            kept.strays, origin.guessed = (origin,), True
            kept.rank = part.rank or 1
        elif part.pins and owner.is_module and _is_built_once(cls, held):
            origin.device, origin.inner = part.pins[0].device, part.pins
            kept.place, kept.pins = part.place, (origin,)
        elif part.place and not (
            (part.place.portable and value is held.value) or (part.pins and owner.is_module)
        ):
            kept.place, kept.pins = part.place, part.pins
        return kept

    if isinstance(value, Items) and any(isinstance(item, Tensor) for item in value.values):
        return Items([after_module_move(item) for item in value.values], value.exact)
    if isinstance(value, Entries) and any(isinstance(v, Tensor) for v in _entries(value)):
        known = {key: after_module_move(item) for key, item in value.known.items()}
        return Entries(known, value.others and after_module_move(value.others))
    return after_module_move(value)


def _is_unplaced_state(cls: Class, held: AttributeSummary, tensor: Tensor) -> bool:
    """A tensor that a module's constructor is given, or gets from code that is out of sight."""
    if cls.kind != "module" or tensor.place or tensor.pins or tensor.role or tensor.moved:
        return False
    if tensor.holder:
        return False  # a layer's parameter, which is registered anew
    if any(
        isinstance(getattr(s.site.statement, "value", None), ast.Subscript) for s in held.stores
    ):
        return False  # an item of a list may be a parameter
    if tensor.rank < 1 and any("as_tensor" in words_in(s.site.statement) for s in held.stores):
        return False  # it was most likely a number
    in_constructor = all(store.site.frame.name == "__init__" for store in held.stores)
    return in_constructor and tensor.is_used_as_tensor and not tensor.maybe_not_tensor


def _is_built_once(cls: Class, held: AttributeSummary) -> bool:
    in_constructor = all(store.site.frame.name == "__init__" for store in held.stores)
    return in_constructor and cls.method("forward") is not None


def _entries(entries: Entries) -> list[Value | None]:
    return [*entries.known.values(), entries.others]
