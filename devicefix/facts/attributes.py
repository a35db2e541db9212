"""Reading and writing `value.name`."""

from __future__ import annotations

import ast
import re

from . import functions, moves, tensors, traits
from .classes import Class, Store
from .containers import LAYERS, was_moved
from .events import Attachment
from .frames import Arguments, Frame
from .guards import runs_at_construction
from .kept import as_kept, parameter_of
from .narrowing import variable_key
from .places import CPU, Place
from .stores import holding
from .syntax import last_name
from .values import (
    ARRAY,
    DTYPE,
    NONE,
    NUMBER,
    SCALAR,
    SHAPE,
    UNKNOWN,
    Constant,
    Device,
    Entries,
    External,
    Function,
    Instance,
    Items,
    Lookup,
    Package,
    Proof,
    Tensor,
    Value,
)

_OPTIONS = ("args", "opt", "opts", "options", "cfg", "config", "conf", "params", "hparams", "FLAGS")
_SAVED_TENSORS = ("mean", "std", "weight", "weights", "bias", "embedding", "embeddings", "features")
_MODEL_OUTPUT = re.compile("out|pred|logit|hidden|loss")
_TENSOR_FIELDS = (
    *("logits", "last_hidden_state", "pooler_output", "pred_boxes"),
    *("input_ids", "attention_mask", "pixel_values"),
)


def evaluate(frame: Frame, node: ast.Attribute) -> Value:
    return read(frame, node, frame.evaluate(node.value), node.attr)


def read(frame: Frame, node: ast.Attribute, owner: Value, name: str) -> Value:
    if isinstance(owner, External):
        return External(f"{owner.name}.{name}")
    if isinstance(owner, Instance):
        return _of_instance(frame, node, owner, name)
    if name == "device" and last_name(node.value) in _OPTIONS and not isinstance(owner, Entries):
        option = Device(Place("variable", frame.module.source(node)), "given")
        is_kept_current = frame.owner is not None and frame.owner.method("to") is not None
        option.stored = isinstance(node.value, ast.Attribute) and not is_kept_current
        return option
    if isinstance(owner, Tensor):
        return _of_tensor(frame, node, owner, name)
    if isinstance(owner, Package):
        return frame.unit.member(owner.stem, name)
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
    proof = tensor.proof
    if proof or tensor.optional:
        tensors.vet(frame, node.value, tensor)
    if name in ("shape", "ndim", "dtype"):
        if proof and tensor.place and not tensor.place.assumed:
            proof.hinted = True
        return SHAPE if name == "shape" else NUMBER if name == "ndim" else DTYPE
    if name in ("device", "is_cuda"):
        if proof:
            proof.hinted = True
        if name == "is_cuda":
            return UNKNOWN
        device = moves.device_of(tensor)
        if tensor.holder and tensor.holder.placed and tensor.holder.placed.dispatch:
            device.lookup = Lookup(frame.site(node), tensor.holder)
        return device
    if name in ("T", "mT", "real", "imag") or (name in ("data", "grad") and tensor.proven):
        return tensor.derive(tensor.rank, proof)
    if proof is None:
        return UNKNOWN
    return part_of(tensor, name)


def part_of(whole: Tensor, key: str | None) -> Tensor:
    """A field of a batch or of a model's output, which lives where the whole does."""
    if whole.role == "bundle":
        part = whole.derive(2, None if key is None or key.endswith(_TENSOR_FIELDS) else Proof())
        if part.proof and key:
            part.proof.hinted = True
        return part
    proof = whole.proof.part(key) if whole.proof else Proof()
    paired = proof is whole.proof
    part = whole.derive(whole.rank - paired if paired else 0, proof)
    if whole.place and whole.place.assumed and (parameter := whole.place.parameter):
        if not _MODEL_OUTPUT.search(f"{parameter.name}.{key}") and not paired:
            part.place = whole.place._replace(key=parameter.fields())
    if key and key.endswith(_TENSOR_FIELDS):
        proof.shown = True
    elif key and whole.strays and (proof.shown or key.endswith(_SAVED_TENSORS)):
        part.rank = 1
        for origin in whole.strays:
            if origin.kind == "loaded" and not proof.shown:
                proof.shown = origin.guessed = True
    elif key == "loss":
        proof.hinted, part.rank = True, SCALAR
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
        return cls.unit.class_constant(*found)
    return UNKNOWN


def _of_instance(frame: Frame, node: ast.Attribute, owner: Instance, name: str) -> Value:
    if owner is frame.receiver:
        value = frame.variables.current.get(f"{frame.receiver_name}.{name}")
        if value is not None:
            return _as_member(owner, name, value)
    if owner.wrapped:
        return owner.wrapped if name == "module" else UNKNOWN
    cls, value = owner.cls, owner.attributes.get(name)
    held = holding(cls, name) if cls else None
    if held and cls:
        return _as_member(owner, name, as_kept(frame, node, owner, cls, held, value or held.value))
    if value is not None:
        return _as_member(owner, name, value)
    if cls and (member := _of_class(cls, name, owner)) is not UNKNOWN:
        if isinstance(member, Function) and _is_property(member):
            if name == "device" and owner.is_module:
                return _module_device(frame, node, owner)
            return functions.call(frame, node, member, Arguments())
        return member
    if name == "device":
        if cls and owner.kind == "module" and cls.method("__getattr__") and owner.generic:
            # Borrowed from a wrapped model, whose inputs may be anywhere once it is split.
            borrowed = Device(Place("variable", "self.device"), "default")
            borrowed.stored = True
            return borrowed
        return _module_device(frame, node, owner)
    if name == "dtype":
        return DTYPE
    if cls and not owner.is_module and _is_tensor_field(cls, name):
        return Tensor()
    if owner.is_module and name in ("weight", "bias"):
        return parameter_of(owner)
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
    return not runs_at_construction(frame) and not re.search(
        "make|build|create|get_\\w*layer", frame.name
    )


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


def store(frame: Frame, target: ast.expr, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Entries):
        owner.known[name] = value
    if owner is not frame.receiver and isinstance(value, Tensor) and not value.strays:
        frame.unit.add_trait(frame, traits.attribute_named(name), traits.MOVED)
    if isinstance(owner, Tensor) and name == "data" and isinstance(target, ast.Attribute):
        if key := variable_key(frame, target.value):
            frame.variables.set(
                key, owner if owner.role == "parameter" and not owner.strays else value
            )
    if not isinstance(owner, Instance):
        return
    if owner is frame.receiver:
        frame.variables.set(f"{frame.receiver_name}.{name}", value)
        frame.stores.setdefault(name, []).append(Store(frame.site(target), value))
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
        frame.unit.add_member(frame, owner.cls, child)


def note_item_store(frame: Frame, node: ast.Subscript, value: Value) -> None:
    """`self.cache[key] = value` counts as a store to `cache`."""
    holder = node.value
    if isinstance(holder, ast.Attribute) and last_name(holder.value) == frame.receiver_name:
        keyed_by_device = "device" in frame.module.source(node.slice)
        is_memo = not keyed_by_device and not isinstance(node.slice, ast.Constant)
        if isinstance(value, Tensor) and is_memo and not was_moved(value):
            stored = Store(frame.site(holder), Entries({}, value))
            frame.stores.setdefault(holder.attr, []).append(stored)
