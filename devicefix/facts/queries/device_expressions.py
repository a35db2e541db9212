"""Finds an expression for a device that is bound, valid and free of side effects at a site."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...syntax import contains, dotted_name, is_repeatable, only_indexed, words_in
from ..dataflow.shards import has_parameters, weighted_layer
from ..domain.dispatch import Dispatch
from ..domain.events import DeviceConflict, ModelCall, Operand
from ..domain.frames import Arguments, Site
from ..domain.places import OWN, Place, place_named, same_place
from ..domain.values import Constant, Device, Instance, Tensor
from ..summaries.signatures import parameters_of
from .faults import callers_of

_TEXT_HEAD = re.compile(
    r"CausalLM|LMHead|MaskedLM|Seq2SeqLM|(Sequence|Token)Classification|ForQuestionAnswering"
    r"|MultipleChoice|^(M?T5|M?Bart|Pegasus|Marian|Bert|Roberta|GPT|Llama|Mistral|OPT|Bloom)[A-Z2]"
)
_NOT_TEXT = re.compile(
    r"(?i)llava|vision|visual|vl[A-Z]|blip|clip|image|video|audio|speech|whisper|wav2vec|hubert"
    r"|musicgen|idefics|fuyu|git[A-Z]|ocr"
)
_PLURAL = re.compile(r"(?<!id)(?<!logit)(?<!score)s$|list")
_MOST_SOURCES = 12
_WEIGHTED = ("Linear", "Embedding", "EmbeddingBag", "Conv1d", "Conv2d", "Conv3d")


def device_beside(
    site: Site, conflict: DeviceConflict, other: Operand, loosely: bool = False
) -> str | None:
    """The device of `other`, an operand of the meeting, as written at `site`."""
    place = other.tensor.place
    if place is None:
        return None
    if other.node is not None and _can_reuse(site, conflict.site, other):
        return f"{conflict.site.source(other.node)}.device"
    hints = (
        _sources_of(other.node, site) if other.node and conflict.site.frame is site.frame else []
    )
    found = device_at(site, place, hints, loosely)
    if found is None and (place.kind == "own" or (loosely and same_place(place, OWN))):
        return _own_device(site, conflict, other)
    return found or _callees_device(site, conflict)


def _callees_device(site: Site, conflict: DeviceConflict) -> str | None:
    """For a model that is only reached through another object, as in `trainer.model(x)`."""
    used, model = conflict.site, conflict.module
    callee = used.node.func if isinstance(used.node, ast.Call) else None
    if callee is None or model is None or site.frame is not used.frame:
        return None
    if isinstance(callee, ast.Attribute) and callee.attr in ("generate", "forward"):
        callee = callee.value
    if not isinstance(callee, ast.Attribute) or not is_repeatable(callee):
        return None
    holder = used.value_of(dotted_name(callee.value) or "")
    is_part = isinstance(holder, Instance) and holder.attributes.get(callee.attr) is model
    if not is_part or not _root_is_unchanged(site, used, callee):
        return None
    return model_device(used.source(callee), model)


def _sources_of(node: ast.expr, site: Site) -> list[ast.expr]:
    """An expression and those that it was computed from, nearest first: its surest neighbours."""
    function, found = site.frame.function, [node]
    assigned = site.frame.module.assigned_in(function.node) if function else {}
    for expression in found:
        for part in ast.walk(expression) if len(found) < _MOST_SOURCES else ():
            values = assigned.get(part.id, ())[:_MOST_SOURCES] if isinstance(part, ast.Name) else ()
            found += [value for value in values if value not in found]
    return found


def _can_reuse(site: Site, used: Site, operand: Operand) -> bool:
    """Whether the operand's own expression means the same at `site`."""
    node, tensor = operand.node, operand.tensor
    if node is None or site.frame is not used.frame or not is_repeatable(node):
        return False
    if tensor.role == "bundle" or tensor.strays or tensor.maybe_not_tensor:
        return False
    if site.statement is used.statement and site.branches == used.branches:
        if site.clock == used.clock or not isinstance(node, ast.Name):
            return _root_is_unchanged(site, used, node) and not (
                isinstance(node, ast.Subscript) and site.node is not used.node
            )
    if isinstance(node, ast.Name):
        return False  # found again by its value
    unconditional = used.branches == site.branches[: len(used.branches)]
    return (
        unconditional and isinstance(node, ast.Attribute) and _root_is_unchanged(site, used, node)
    )


def _root_is_unchanged(site: Site, used: Site, node: ast.expr) -> bool:
    names = [dotted_name(part) for part in ast.walk(node)]
    return all(site.value_of(name) is used.value_of(name) for name in names if name)


def _names_near(site: Site, hints: list[ast.expr]) -> Iterator[str]:
    for node in (*hints, site.node):
        for part in ast.walk(node):
            if isinstance(part, ast.Name):
                yield part.id
    yield from site.frame.bound
    yield from site.frame.variables.recent(site.clock)


def device_at(
    site: Site,
    place: Place,
    hints: list[ast.expr] | None = None,
    loosely: bool = False,
    tensors_only: bool = False,
) -> str | None:
    """`loosely` takes any input for any other, which is right where the code crashes as it is."""
    best: tuple[int, str] | None = None
    for name in dict.fromkeys(_names_near(site, hints or [])):
        value, found = site.value_of(name), None
        if isinstance(value, Tensor) and value.has_device and not value.strays and value.place:
            if (value.usage and value.usage.called) or _may_be_a_list(site, name):
                found = None
            elif same_place(value.place, place):
                found = (1, f"{name}.device")
            elif loosely and value.place.portable and place.portable and not place.shards:
                found = (5, f"{name}.device") if not value.place.shards else None
        elif tensors_only:
            continue
        elif isinstance(value, Device) and value.place and not value.strays:
            if same_place(value.place, place):
                found = (0 if value.source == "followed" else 2, name)
        elif isinstance(value, Constant) and isinstance(value.value, str):
            found = (2, name) if place_named(value.value) == place else None
        elif isinstance(value, Instance) and not value.generic and value.location == place:
            found = (3, model_device_at(site, name, value)) if value.is_module else None
        if found and (best is None or found[0] < best[0]):
            best = found
    if (best is None or best[0] > 3) and not tensors_only:
        return _outer_device(site, place) or (best[1] if best else None)
    return best[1] if best else None


def _may_be_a_list(site: Site, name: str) -> bool:
    """A parameter that is only ever read item by item, whatever its annotation says."""
    function = site.frame.function
    if function is None or name not in site.frame.bound or not _PLURAL.search(name):
        return False
    return name in only_indexed(function.node)


def _outer_device(site: Site, place: Place) -> str | None:
    """A global, or an attribute of `self`, that the site's function can read."""
    frame = site.frame
    if frame.function is None or place.portable:
        return None
    receiver = frame.receiver
    found: dict[str, object] = {}
    if receiver and receiver.cls and frame.name != "__init__":
        kept = {name: held.value for name, held in receiver.cls.attribute_summaries.items() if held}
        for name, value in {**kept, **receiver.attributes}.items():
            found[f"{frame.receiver_name}.{name}"] = value
    for node in ast.walk(frame.function.node):
        if isinstance(node, ast.Name) and node.id in frame.module.variables:
            if node.id not in frame.variables.current:
                found[node.id] = frame.analysis.global_value(frame.module, node.id)
    for name, held in found.items():
        if isinstance(held, Device) and held.place == place:
            return name
        if (
            isinstance(held, Constant)
            and isinstance(held.value, str)
            and place_named(held.value) == place
        ):
            return name
    for name, held in found.items():
        if isinstance(held, Instance) and held.is_module and held.location == place:
            return model_device(name, held)
    return None


def _own_device(site: Site, conflict: DeviceConflict, other: Operand) -> str | None:
    frame = site.frame
    if frame.receiver is None or not frame.receiver.is_module or other.tensor.place is None:
        return None
    layer = conflict.module
    if layer and layer.parent is frame.receiver and layer.name.endswith(_WEIGHTED):
        if conflict.site.frame is frame and conflict.site.branches == site.branches:
            return f"{frame.receiver_name}.{layer.label}.weight.device"
    cls = frame.receiver.cls
    if cls and frame.receiver.kind != "pretrained" and (path := weighted_layer(cls)):
        return f"{frame.receiver_name}.{path}.weight.device"  # a replica has no `parameters()`
    if frame.receiver.kind != "pretrained" and not (cls and has_parameters(cls)):
        return None
    return model_device(frame.receiver_name, frame.receiver)


def model_device(code: str, model: Instance, inputs: Arguments | None = None) -> str:
    """Where a model, written as `code`, takes its inputs."""
    if model.wrapped:
        return model_device(f"{code}.module", model.wrapped, inputs)
    dispatch = model.dispatch
    if dispatch and (
        may_start_on_meta(dispatch)
        or (model.kind != "pretrained" and not dispatch.layout and not dispatch.single)
    ):
        return first_real_device(code)
    if model.described and ("device", "device") in model.described.attributes:
        return f"{code}.device"
    if model.kind != "pretrained":
        return f"next({code}.parameters()).device"
    if dispatch and takes_text(model, inputs):
        return f"{code}.get_input_embeddings().weight.device"
    return f"{code}.device"


def model_device_at(site: Site, code: str, model: Instance, inputs: Arguments | None = None) -> str:
    """Like `model_device`, but a shared helper's other callers may pass any kind of module."""
    frame, function = site.frame, site.frame.function
    if not (frame.caller and function and code in frame.bound and model.kind == "pretrained"):
        return model_device(code, model, inputs)
    callers = {
        caller.function and caller.function.node
        for caller in frame.analysis.callers_of(function.node)
    }
    is_shared = len(callers) > 1 or any(f.module is not frame.module for f in callers_of(frame))
    is_declared = any(a.arg == code and a.annotation for a, _ in parameters_of(function.node))
    is_known = "generate" in words_in(function.node) or (
        is_declared and "Module" not in words_in(function.node.args)
    )
    if is_known or not is_shared or (model.dispatch and may_start_on_meta(model.dispatch)):
        return model_device(code, model, inputs)
    return f"next({code}.parameters()).device"


def may_start_on_meta(dispatch: Dispatch) -> bool:
    if dispatch.layout:
        return dispatch.is_offloaded("") or next(iter(dispatch.layout.values())) in ("cpu", "disk")
    return dispatch.offload


def first_real_device(code: str) -> str:
    """Hooks take inputs from any real device, the CPU too."""
    return f'next((p.device for p in {code}.parameters() if not p.is_meta), "cpu")'


def takes_text(model: Instance, inputs: Arguments | None) -> bool:
    if inputs and any(_NOT_TEXT.search(name) or "pixel" in name for name in inputs.keywords):
        return False
    names = [name.rpartition(".")[2] for name in model.name.split("|")]
    return all(_TEXT_HEAD.search(name) and not _NOT_TEXT.search(name) for name in names)


def model_named(site: Site, call: ModelCall) -> tuple[str, Instance] | None:
    """How the model of a call can be written at `site`, and what that expression holds."""
    used = call.site
    for name in dict.fromkeys(_names_near(site, [used.node] if used.frame is site.frame else [])):
        value = site.value_of(name)
        dispatch = (value.wrapped or value).dispatch if isinstance(value, Instance) else None
        if (
            isinstance(value, Instance)
            and dispatch
            and dispatch.site.node is call.dispatch.site.node
        ):
            return name, value
    written = dotted_name(call.model_node)
    return (written, call.model) if written and _means_the_same(written, site, used) else None


def _means_the_same(name: str, site: Site, used: Site) -> bool:
    here, there = site.frame, used.frame
    root, _, rest = name.partition(".")
    if here is there:
        keys = (root, f"{root}.{rest.partition('.')[0]}")
        return contains(used.node, site.node) or all(
            site.value_of(k) is used.value_of(k) for k in keys
        )
    if root == there.receiver_name:
        return root == here.receiver_name and here.owner is there.owner and here.name != "__init__"
    is_global = root in here.module.variables and root not in here.variables.current
    shadowed = there.function is not None and root in there.variables.current
    return here.module is there.module and here.function is not None and is_global and not shadowed
