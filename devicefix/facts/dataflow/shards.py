"""Which part of a splittable model a submodule's output comes from."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...syntax import keyword_of, last_name
from ..domain.classes import Class
from ..domain.dispatch import Dispatch
from ..domain.frames import Frame
from ..domain.values import Instance, Items, Tensor, Value
from ..knowledge import name_hints
from .containers import LAYERS

_NORMS = re.compile(r"torch\.nn\.(Batch|Layer|Group)Norm(\dd)?")
_WEIGHTED = re.compile(r"torch\.nn\.(Linear|Conv|Embedding|LSTM|GRU|RNN|Transformer|Multihead)")


def output_shards(
    frame: Frame, module: Instance, incoming: frozenset[str]
) -> frozenset[str] | None:
    """None where the module is itself spread over devices, so that its `forward` decides."""
    chain = module.lineage()
    root = chain[-1]
    if root.split is None or frame.receiver not in chain[1:] or not _is_open(frame, root):
        return incoming
    path = ".".join(part.label for part in reversed(chain[:-1]))
    if root.split.layout:
        return _by_layout(root.split, path)
    if root.kind == "pretrained":
        return _in_pretrained(root, chain, incoming)
    if module.cls and _is_big(module) and module.cls.name not in root.split.unsplit:
        if LAYERS not in path:
            return None
    first = next(iter(_submodules(root.cls)), "")
    return frozenset() if path == first and not _is_big(module) else frozenset({path})


def _is_open(frame: Frame, root: Instance) -> bool:
    """Inside a part that is kept whole, hooks have brought everything to one device."""
    return frame.receiver is root or (frame.receiver is not None and frame.receiver.is_split_inside)


def _by_layout(dispatch: Dispatch, path: str) -> frozenset[str] | None:
    layout = dispatch.layout or {}
    gpus = [device for device in layout.values() if device not in ("cpu", "disk")]

    def executing(device: str | None) -> str | None:
        return gpus[0] if gpus and device in ("cpu", "disk") else device

    prefix = path.partition(f".{LAYERS}")[0]
    devices = {executing(dispatch.device_of(path))} - {None} or {
        executing(device) for name, device in layout.items() if name.startswith(f"{prefix}.")
    }
    if len(devices) > 1:
        return frozenset({path}) if LAYERS in path else None
    return frozenset(str(device) for device in devices - {executing(dispatch.input_device)})


def _in_pretrained(
    root: Instance, chain: list[Instance], incoming: frozenset[str]
) -> frozenset[str]:
    """Only large parts count: a map can cut anywhere, but real ones cut between blocks."""
    module, top = chain[0], chain[-2]
    if any(part.label == LAYERS for part in chain):
        return incoming | {top.label + LAYERS}
    incoming = frozenset(shard.removesuffix(LAYERS) for shard in incoming)
    if _is_big(module) or _is_shared(root, top):
        return incoming | {top.label}
    if "Embedding" in module.name:
        incoming = frozenset()  # it comes first in its tower, whatever it is given
    towers = [name for name, part in _submodules(root.cls).items() if _is_big(part, name)]
    return incoming | {top.label} if top.label in towers[1:] else incoming


def _is_shared(root: Instance, module: Instance) -> bool:
    """An embedding that the constructor may be handed lives with the model that owns it."""
    held = root.cls.attribute_summaries.get(module.label) if root.cls else None
    return bool(held and "embed" in module.label) and any(
        isinstance(store.value, Tensor) and store.site.frame.name == "__init__"
        for store in (held.stores if held else ())
    )


def _is_big(module: Instance, label: str = "", depth: int = 3) -> bool:
    if module.kind == "pretrained" or module.name.endswith(("ModuleList", "TransformerEncoder")):
        return True
    if module.cls is None:
        return not module.name.startswith("torch.") and bool(
            name_hints.TOWER.search(label or module.label)
        )
    parts = _submodules(module.cls).items() if depth else ()
    return any(_is_big(part, name, depth - 1) for name, part in parts)


def _submodules(cls: Class | None) -> dict[str, Instance]:
    constructor = cls.method("__init__") if cls else None
    frame = cls.analysis.summary(constructor) if cls and constructor else None
    last: dict[str, Value] = (
        {name: s[-1].value for name, s in frame.stores.items()} if frame else {}
    )
    return {
        name: value
        for name, value in last.items()
        if isinstance(value, Instance) and value.is_module
    }


def block_classes(model: Instance) -> list[str]:
    """The project's classes that a model repeats in its lists of layers."""
    holders = [model, *_submodules(model.cls).values()]
    return sorted({subject.rpartition(":")[2] for holder in holders for subject in holder.holds})


def has_parameters(cls: Class, depth: int = 2) -> bool:
    """Whether `next(self.parameters())` is sure to find one."""
    return any(weighted_parts(cls, depth))


def weighted_parts(cls: Class, depth: int = 2) -> Iterator[str]:
    """The names of the submodules that have parameters."""
    return (name for name, part in _submodules(cls).items() if is_weighted(part, depth))


def is_weighted(module: Instance, depth: int = 2) -> bool:
    layer = module.attributes.get(LAYERS, module)
    if not isinstance(layer, Instance):
        return False
    if _NORMS.fullmatch(layer.name) and layer.site and isinstance(layer.site.node, ast.Call):
        call = layer.site.node
        return len(call.args) <= 2 and not keyword_of(call, "affine", "elementwise_affine", None)
    if layer.cls and layer.kind != "pretrained":
        return bool(depth) and has_parameters(layer.cls, depth - 1)
    return layer.kind == "pretrained" or all(map(_WEIGHTED.search, layer.name.split("|")))


def each_of(source: ast.expr, item: Value) -> Value:
    """In a loop over a dispatched model's parameters, each is on its own layer's device."""
    if not last_name(source).endswith("parameters"):
        return item
    if isinstance(item, Items):
        return Items([each_of(source, part) for part in item.values], item.exact)
    holder = item.holder if isinstance(item, Tensor) else None
    if not (isinstance(item, Tensor) and item.place and holder and holder.dispatch):
        return item
    if holder.dispatch.single or not holder.dispatch.certain:
        return item
    parameter = item.copy()
    parameter.place = item.place._replace(shards=frozenset({f"parameters{LAYERS}"}))
    parameter.holder = holder
    return parameter


def after_layers(value: Value | None) -> Value | None:
    """Once a loop over layers has ended, its variables hold what the last one gave."""
    if isinstance(value, Tensor) and value.place and value.place.shards:
        shards = frozenset(shard.removesuffix(LAYERS) for shard in value.place.shards)
        if shards != value.place.shards:
            place, value = value.place, value.copy()
            value.place = place._replace(shards=shards)
    return value


def parts_of(module: Instance) -> dict[str, Instance]:
    given = {
        name: value for name, value in module.attributes.items() if isinstance(value, Instance)
    }
    return {**_submodules(module.cls), **given}


def dispatched_part(module: Instance) -> str | None:
    for name, part in parts_of(module).items() if module.cls and not module.dispatch else ():
        if part.dispatch and part.dispatch.certain and not part.dispatch.single:
            return name
    return None


def own_weight(cls: Class, depth: int = 2) -> str | None:
    """The path of a parameter, or of a layer's weight, that every instance has."""
    constructor = cls.method("__init__")
    frame = cls.analysis.summary(constructor) if constructor else None
    for name, (first, *others) in frame.stores.items() if frame else ():
        value = first.value
        if isinstance(value, Tensor) and value.role == "parameter" and not value.optional:
            if not others and not first.site.branches and len(cls.writers(name)) == 1:
                return name
    for name, part in _submodules(cls).items():
        built = part.site
        if built is None or built.branches or part.place or built.frame.owner is not cls:
            continue
        if re.fullmatch(r"torch\.nn\.(Linear|Conv\w*|Embedding\w*)", part.name):
            return f"{name}.weight"
        if part.cls and depth and (inner := own_weight(part.cls, depth - 1)):
            return f"{name}.{inner}"
    return None
