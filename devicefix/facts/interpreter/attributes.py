"""Reading `value.name`."""

from __future__ import annotations

import ast

from ...syntax import last_name
from ..dataflow.attribute_reads import parameter_of, read_attribute
from ..dataflow.attribute_summaries import attribute_summary
from ..dataflow.guards import runs_at_construction
from ..domain.classes import Class
from ..domain.frames import Arguments, Frame
from ..domain.places import CPU, Place
from ..domain.values import (
    ARRAY,
    DTYPE,
    NUMBER,
    SCALAR,
    SHAPE,
    UNKNOWN,
    Device,
    Entries,
    External,
    Function,
    Instance,
    Lookup,
    Package,
    Tensor,
    Usage,
    Value,
)
from ..knowledge import name_hints
from ..libraries import described, moves, tensors
from ..summaries import functions

_OF_ANY_VALUE = frozenset({"device", "shape", "dtype"})


def evaluate(frame: Frame, node: ast.Attribute) -> Value:
    owner, name = frame.evaluate(node.value), node.attr
    if type(owner) is Instance:
        return _of_instance(frame, node, owner, name)
    if owner is UNKNOWN and name not in _OF_ANY_VALUE:
        return UNKNOWN
    return read(frame, node, owner, name)


def read(frame: Frame, node: ast.Attribute, owner: Value, name: str) -> Value:
    if isinstance(owner, External):
        return External(f"{owner.name}.{name}")
    if isinstance(owner, Instance):
        return _of_instance(frame, node, owner, name)
    if (
        name == "device"
        and name_hints.OPTIONS.fullmatch(last_name(node.value))
        and not isinstance(owner, Entries)
    ):
        option = Device(Place("variable", frame.module.source(node)), "given")
        is_kept_current = frame.owner is not None and frame.owner.method("to") is not None
        option.stored = isinstance(node.value, ast.Attribute) and not is_kept_current
        return option
    if isinstance(owner, Tensor):
        return _of_tensor(frame, node, owner, name)
    if isinstance(owner, Package):
        return frame.analysis.member(owner.stem, name)
    if isinstance(owner, Class):
        return _of_class(owner, name, owner)
    if isinstance(owner, Entries) and name in owner.known:
        return owner.known[name]
    if isinstance(owner, Device):
        return owner if name == "index" else UNKNOWN
    if name == "device" and owner is ARRAY:
        return Device(CPU, "followed")
    if name == "device":
        place = Place("variable", frame.module.source(node))
        return Device(place, "given" if isinstance(owner, Entries) else "followed")
    if name == "shape":
        return SHAPE
    if name == "dtype":
        return DTYPE
    return ARRAY if owner is ARRAY and name == "T" else UNKNOWN


def _of_tensor(frame: Frame, node: ast.Attribute, tensor: Tensor, name: str) -> Value:
    usage = tensor.usage
    if usage or tensor.optional:
        tensors.note_not_none(frame, node.value, tensor)
    if name in ("shape", "ndim", "dtype"):
        if usage and tensor.place and not tensor.place.assumed:
            usage.as_array = True
        return SHAPE if name == "shape" else NUMBER if name == "ndim" else DTYPE
    if name in ("device", "is_cuda"):
        if usage:
            usage.as_array = True
        if name == "is_cuda":
            return UNKNOWN
        device = moves.device_of(tensor)
        if tensor.holder and tensor.holder.placed and tensor.holder.placed.dispatch:
            device.lookup = Lookup(frame.site(node), tensor.holder)
        return device
    if name in ("T", "mT", "real", "imag") or (name in ("data", "grad") and tensor.seems_tensor):
        return tensor.derive(tensor.rank, usage)
    if usage is None:
        return UNKNOWN
    return part_of(tensor, name)


def part_of(whole: Tensor, key: str | None) -> Tensor:
    """A field of a batch or of a model's output, which lives where the whole does."""
    if whole.role == "bundle":
        part = whole.derive(
            2, None if key is None or key.endswith(name_hints.TENSOR_FIELDS) else Usage()
        )
        if part.usage and key:
            part.usage.as_array = True
        return part
    usage = whole.usage.part(key) if whole.usage else Usage()
    paired = usage is whole.usage
    if whole.usage and whole.usage.batch:
        usage.suggested = True
    part = whole.derive(whole.rank - paired if paired else 0, usage)
    if whole.place and whole.place.assumed and (parameter := whole.place.parameter):
        if not name_hints.MODEL_OUTPUT.search(f"{parameter.name}.{key}") and not paired:
            part.place = whole.place._replace(key=parameter.fields())
    if key and key.endswith(name_hints.TENSOR_FIELDS):
        usage.as_tensor = True
    elif key and whole.strays and (usage.as_tensor or key.endswith(name_hints.SAVED_TENSORS)):
        part.rank = 1
        for origin in whole.strays:
            if origin.kind == "loaded" and not usage.as_tensor:
                usage.as_tensor = origin.guessed = True
    elif key == "loss":
        usage.as_array, part.rank = True, SCALAR
    if key and part.place and part.place.shards and key.startswith(("router", "aux")):
        part.place = part.place._replace(shards=part.place.shards | {key})  # of an early layer
    return part


def _of_class(cls: Class, name: str, receiver: Class | Instance) -> Value:
    if method := cls.method(name):
        decorators = [last_name(decorator) for decorator in method.node.decorator_list]
        if "staticmethod" in decorators:
            return method
        if "classmethod" in decorators:
            return method.bound_to(cls)
        return method if receiver is cls else method.bound_to(receiver)
    if found := cls.constant(name):
        return cls.analysis.class_constant(*found)
    return cls.inner_class(name) or UNKNOWN


def _of_instance(frame: Frame, node: ast.Attribute, owner: Instance, name: str) -> Value:
    if owner is frame.receiver:
        value = frame.variables.current.get(f"{frame.receiver_name}.{name}")
        if value is not None:
            return _as_member(owner, name, value)
    if owner.wrapped:
        return owner.wrapped if name == "module" else UNKNOWN
    cls, value = owner.cls, owner.attributes.get(name)
    held = attribute_summary(cls, name) if cls else None
    if held and cls:
        return _as_member(
            owner, name, read_attribute(frame, node, owner, cls, held, value or held.value)
        )
    if value is not None:
        return _as_member(owner, name, value)
    if cls and (member := _of_class(cls, name, owner)) is not UNKNOWN:
        if isinstance(member, Function) and _is_property(member):
            if name == "device" and owner.is_module:
                return _module_device(frame, node, owner)
            return functions.call(frame, node, member, Arguments())
        return member
    if known := described.attribute(frame, node, owner, name):
        return known
    if name == "device":
        if cls and owner.kind == "module" and cls.method("__getattr__") and owner.generic:
            # Borrowed from a wrapped model, whose inputs may be anywhere once it is split.
            borrowed = Device(Place("variable", "self.device"), "default")
            borrowed.stored = True
            return borrowed
        return _module_device(frame, node, owner)
    if name == "dtype":
        return DTYPE
    if name == "cpu" and not owner.generic:  # whoever gets the method may call it
        owner.place = owner.pin = None
    if cls and not owner.is_module and _is_tensor_field(cls, name):
        return Tensor()
    if owner.is_module and name in ("weight", "bias"):
        return parameter_of(owner)
    if owner.site and owner.site.node is node.value and name_hints.TRUNK.fullmatch(name):
        return owner  # `vgg16().features`: the rest of the model is dropped
    if owner.kind == "pretrained" and not cls and name not in ("config", "generation_config"):
        return _as_member(owner, name, Instance("pretrained", "", None))
    return UNKNOWN


def _is_tensor_field(cls: Class, name: str) -> bool:
    return any(
        isinstance(field, ast.AnnAssign)
        and last_name(field.target) == name
        and last_name(field.annotation).endswith("Tensor")
        for field in cls.node.body
    )


def _is_property(method: Function) -> bool:
    return any(last_name(d).endswith("property") for d in method.node.decorator_list)


def _module_device(frame: Frame, node: ast.expr, module: Instance) -> Device:
    place = module.location or Place("variable", module.site or module)
    device = Device(place, "followed")
    if module.placed and module.placed.dispatch:
        device.lookup = Lookup(frame.site(node), module)
    return device


def _is_late(frame: Frame) -> bool:
    """A layer that a method builds for its own use has missed its module's move."""
    return not runs_at_construction(frame) and not name_hints.LAYER_BUILDER.search(frame.name)


def _as_member(owner: Instance, name: str, value: Value) -> Value:
    if owner.is_module:
        if isinstance(value, Instance) and value.is_module and value is not owner:
            built = value.site.frame if value.site else None
            if not (owner.generic and built and built.owner is owner.cls and _is_late(built)):
                value.parent, value.label = owner, name
        elif isinstance(value, Tensor) and value.role == "parameter":
            parameter = parameter_of(owner)
            parameter.optional = value.optional
            return parameter
    return value
