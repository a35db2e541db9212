"""What a function may assume of its parameters when its callers are not known."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence, Set
from functools import lru_cache

from ...syntax import FunctionNode, kept_for_each_node, last_name, name_uses, nodes_in, words_in
from ..dataflow.attribute_summaries import is_construction
from ..domain.classes import Class
from ..domain.frames import Frame, new_tuple
from ..domain.places import Parameter, Place, place_named
from ..domain.values import (
    ARRAY,
    DTYPE,
    NUMBER,
    SHAPE,
    UNKNOWN,
    Device,
    Items,
    Tensor,
    Usage,
    Value,
)
from ..knowledge import name_hints
from ..knowledge.catalogue import matches
from ..knowledge.result_types import MODULE_METHODS, MOVES, TENSOR_METHODS
from ..project.annotations import NO_ANNOTATION

_CONTAINERS = frozenset({"List", "list", "Sequence", "Iterable", "Tuple", "tuple"})
_MAPPINGS = frozenset({"Dict", "dict", "Mapping"})
# Lightning's names, which many projects' own base classes use too.
_STEPS = frozenset({"training_step", "validation_step", "test_step", "predict_step"})
_NOT_OF_DEVICES = TENSOR_METHODS | MODULE_METHODS | MOVES | {"shape", "dtype", "device"}
_PLAIN = frozenset({"int", "float", "bool"})
# Whose methods the libraries call with tensors on the model's device.
_HOOKS = re.compile(r"Logits(Processor|Warper)|StoppingCriteria")


@kept_for_each_node
def parameters_of(node: FunctionNode) -> Sequence[tuple[ast.arg, ast.expr | None]]:
    signature = node.args
    positional = signature.posonlyargs + signature.args
    required: list[ast.expr | None] = [None] * (len(positional) - len(signature.defaults))
    defaults = [*required, *signature.defaults, *signature.kw_defaults]
    return [*zip(positional + signature.kwonlyargs, defaults, strict=True)]


def handles_data(frame: Frame) -> bool:
    function = frame.function
    while function:
        if name_hints.DATA_FUNCTION.search(function.node.name) and not (
            function.owner and function.owner.kind != "object"
        ):
            return True
        if function.owner and function.owner.handles_data:
            return True
        function = function.closure.function if function.closure else None
    return False


def generic_value(frame: Frame, parameter: ast.arg, default: ast.expr | None) -> Value:
    name, written = parameter.arg, parameter.annotation
    types, is_union = frame.module.types_in(written) if written else NO_ANNOTATION
    literal = default.value if isinstance(default, ast.Constant) else None
    if "device" in types or (
        "dev" in name
        and name_hints.DEVICE_PARAMETER.search(name)
        and not _is_computed_with(frame, name, types)
    ):
        return _device(frame, name, default)
    if (
        isinstance(default, (ast.List, ast.Tuple))
        and default.elts
        and not any("Tensor" in t for t in types)
    ):
        return Items([UNKNOWN])
    if type(default) is ast.Attribute and default.attr.endswith("_window"):
        return frame.evaluate(default)
    if name == "dtype":
        return DTYPE
    optional = "None" in types or "Optional" in types or (default is not None and literal is None)
    optional = optional and (default is None or isinstance(default, ast.Constant))
    types, tensor_types = _telling(types)
    if not tensor_types:
        if isinstance(literal, (str, bool)) or types == {"str"}:
            return UNKNOWN
        if literal is not None or (types and types <= _PLAIN):
            return NUMBER
        if types and types <= _CONTAINERS | _PLAIN and types & _PLAIN:
            return (
                Items([NUMBER])
                if types.isdisjoint(_PLAIN - {"int", "float"}) and not is_union
                else UNKNOWN
            )
        if types == {"ndarray"}:
            return ARRAY
        if types == {"Size"}:
            return SHAPE
    place = _place(frame, name)
    if tensor_types and types - tensor_types <= _CONTAINERS and not is_union:
        tensor = Tensor(place)
        if types != tensor_types and not frame.name.endswith("reorder_cache"):
            return Items([Tensor(place, usage=Usage(as_tensor=True))])
        if types != tensor_types:
            tensor.usage = Usage()
    else:
        tensor = Tensor(place, usage=Usage(as_tensor=bool(tensor_types)))
        assert tensor.usage
        tensor.usage.maybe_not_tensor = bool(tensor_types)
        if place and place.parameter:
            place.parameter.untyped = not tensor_types
        tensor.usage.suggested = (
            place is not None and not types and _is_likely_tensor(frame, name, place)
        )
        owner = frame.owner if name in ("input_ids", "scores") else None
        if owner and frame.name == "__call__" and owner.inherits(_HOOKS):
            tensor.usage.as_tensor = True
        tensor.usage.batch = bool(tensor_types and types & _MAPPINGS)
        tensor.usage.is_output = _is_hooked_output(frame, name)
    tensor.optional = optional
    return tensor


@lru_cache(maxsize=1024)
def _telling(types: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    """Those that say something of a value, and the tensors' among them."""
    types -= {"None", "Optional", "Union", "torch", "np"}
    return types, frozenset(name for name in types if name.endswith("Tensor"))


def _is_computed_with(frame: Frame, name: str, types: Set[str]) -> bool:
    """Whatever its name says, it is no device."""
    assert frame.function
    parameters = [each.arg for each in frame.function.node.args.args]
    if "Tensor" in types or (frame.name == "forward" and parameters[1:2] == [name]):
        return True
    used: tuple[ast.expr, ...]
    for node in nodes_in(frame.function.node):
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Mod):
            sides = (node.left, node.right)
            is_text_or_index = any(isinstance(side, ast.Constant) for side in sides)
            used = () if is_text_or_index and isinstance(node.op, ast.Add) else sides
        elif isinstance(node, ast.Subscript):  # `"cuda:0"` is cut only at fixed places
            is_computed = isinstance(node.slice, ast.Tuple) or "len" in words_in(node.slice)
            used = (node.value,) if is_computed else ()
        elif isinstance(node, ast.Call) and last_name(node) == "pack_padded_sequence":
            used = (*node.args,)
        elif isinstance(node, ast.Attribute) and node.attr in _NOT_OF_DEVICES:
            used = (node.value,)
        else:
            used = (node.func,) if isinstance(node, ast.Call) else ()
        if any(isinstance(each, ast.Name) and each.id == name for each in used):
            return True
    return False


def _is_likely_tensor(frame: Frame, name: str, place: Place) -> bool:
    in_module = frame.receiver is not None and frame.receiver.is_module
    if _is_given_by_torch(frame, name):
        return True
    if not place.assumed and not frame.bound:
        return not name_hints.NUMBER.search(name)  # the first input of `forward`
    assert frame.function
    is_named = name_hints.TENSOR.search(name) or (
        (in_module or "loss" in frame.name) and name_hints.TENSOR_IN_A_MODULE.search(name)
    )
    return bool(is_named) and name not in name_uses(frame.function.node).only_looped_over


def _is_given_by_torch(frame: Frame, name: str) -> bool:
    """What autograd passes to a `Function`, and a module to its forward hook."""
    if frame.name in ("forward", "backward") and [*frame.bound][:1] == ["ctx"]:
        return frame.name == "backward" or len(frame.bound) == 1
    return _is_hooked_output(frame, name)


def _is_hooked_output(frame: Frame, name: str) -> bool:
    if not name.startswith("out") or len(frame.bound) != 2:
        return False
    return bool(re.search("inp|args", [*frame.bound][1])) and frame.module.mentions(
        "register_forward_hook"
    )


def _place(frame: Frame, name: str) -> Place | None:
    """Constructors and data code get CPU tensors, for all that is known."""
    assert frame.function
    if frame.handles_data or is_construction(frame.name):
        return None
    owner = frame.function.owner
    called_on_gpu = owner and _is_entry_point(owner, frame.name)
    parameter = frame.parameters[name] = Parameter(frame.function.subject, name, not called_on_gpu)
    parameter.may_be_raw_data = parameter.assumed and _is_cpu_side(frame.module.path, frame.name)
    parameter.function = frame.function.node
    shards: frozenset[str] = frozenset()
    if owner and owner.kind == "pretrained" and "reorder" in frame.name and "idx" not in name:
        shards = frozenset({"layers"})  # the cache of each layer is on that layer's device
    return new_tuple(Place, ("input", parameter, shards, ""))


def _is_entry_point(owner: Class, method: str) -> bool:
    """Whether a library calls the method with tensors on the model's device."""
    if method in ("forward", "__call__"):
        return owner.kind != "object" or owner.inherits(_HOOKS)
    if method in _STEPS and owner.kind != "object":
        return True
    return owner.described is not None and matches(owner.described.hooks, method)


@lru_cache(maxsize=64)
def _is_cpu_side(path: str, function: str) -> bool:
    return "post" not in function and bool(name_hints.DATA_PATH.search(path))


def _device(frame: Frame, name: str, default: ast.expr | None) -> Device:
    assert frame.function
    parameter = frame.parameters[name] = Parameter(frame.function.subject, name, True)
    scope = frame.function.closure or frame
    value = scope.evaluate(default) if default else None
    place = value.place if isinstance(value, Device) else place_named(getattr(value, "value", None))
    to_gpu = place is not None and place.kind == "fixed"
    parameter.depends_on_callers = to_gpu
    parameter.defaults_to_cpu = default is not None and not to_gpu and value is not UNKNOWN
    return Device(Place("variable", parameter), "default" if to_gpu else "given")
