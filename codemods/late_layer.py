"""A layer misses the move of the model that it works with.

## Cause
A new head starts on the CPU. Assigning it to a model that is on a GPU does not move it.

## Before
```python
model = AutoModelForSequenceClassification.from_pretrained(name).to(device)
model.classifier = nn.Linear(768, 3)
```

## After
```python
model = AutoModelForSequenceClassification.from_pretrained(name).to(device)
model.classifier = nn.Linear(768, 3).to(device)
```

## Safety
Safe for a model that is always on one device, if neither it nor the layer moves tensors itself,
and it does not make the layer's input on the CPU. A model that is moved again later is left alone.
In or beside a dispatched model the layer's device is a guess, and so unsafe.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.queries import (
    MOVED,
    MOVES,
    ON_GPU,
    SPREAD,
    Attachment,
    Class,
    FileFacts,
    Frame,
    Instance,
    Known,
    Place,
    Site,
    Tensor,
    UnplacedCall,
    Value,
    anchors_at,
    attribute_named,
    attribute_summary,
    chooses_by_device,
    has_parameters,
    has_state,
    lacks,
    made_on_cpu,
    may_be_gpu,
    model_device,
    own_weight,
    parts_of,
    prover_of,
    traits,
)
from devicefix.model.edits import span_of
from devicefix.model.findings import Finding, Obligation, Repair
from devicefix.model.rules import Rule
from devicefix.syntax import (
    assigned_names,
    contains,
    dotted_name,
    dropped_values,
    keyword_of,
    last_name,
    nodes_in,
    targets_of,
    words_in,
)

from .repairs.devices import DeviceExpression, best_few, device_of
from .repairs.obligations import guess, propose, shown
from .repairs.reporting import editor, note, report

_PLACING = ("to", "cpu", "cuda", "numpy", "type_as")
_HARMLESS = ("eval", "train", "parameters", "state_dict", "load_state_dict", "zero_grad")


def check(facts: FileFacts) -> Iterator[Finding]:
    yield from _added_after_move(facts)
    yield from _beside_dispatched(facts)
    yield from _never_moved(facts)


def _never_moved(facts: FileFacts) -> Iterator[Finding]:
    for site, module, tensor in facts.events(UnplacedCall):
        built, place = module.site, tensor.place
        if built is None or module.history or module.registered or module.handed_out:
            continue
        if place is None or place.portable or not has_state(module) or built.path != facts.path:
            continue
        if not (tensor.pins or (place.kind != "variable" and tensor.seems_tensor)):
            continue
        if (module.cls and not _has_tensors(module.cls)) or chooses_by_device(site):
            continue
        if module.cls and keyword_of(built.call, "device"):
            continue
        if module.name.startswith("torchaudio.") or _replaces_parameters(built.frame.module.tree):
            continue
        callee = site.call.func
        is_local = built.frame is site.frame and (
            isinstance(callee, ast.Name) or callee is built.node
        )
        if not is_local and _may_be_placed_out_of_sight(built, module):
            continue
        owed = [_handles_no_devices(module), _is_always_moved(tensor, site)]
        owed.append(
            shown("no other code needs the module on the CPU", is_local and _is_only_called(built))
        )
        devices = _devices_at(built, place) or _written_device(tensor, built)
        repairs = [_moved(built, built.node, device, owed) for device in devices]
        names = [last_name(target) for target in targets_of(built.statement)]
        unsent = (lacks(attribute_named(name), traits.SENT) for name in names if not is_local)
        message = "This module is never moved, but is called with a tensor on a GPU"
        when = [(*made_on_cpu(built), *unsent)]
        yield from report(RULE.name, built, message, repairs, [note(site, "called here")], when)


def _has_tensors(cls: Class) -> bool:
    """Layers, or a parameter or buffer of its own that is more than a number."""
    name = own_weight(cls, depth=0)
    held = attribute_summary(cls, name) if name else None
    return has_parameters(cls) or bool(held and getattr(held.value, "rank", 0) > 0)


def _may_be_placed_out_of_sight(built: Site, module: Instance) -> bool:
    """By its own constructor, by options that are spread into it, or by whoever receives it."""
    constructor = module.cls.method("__init__") if module.cls else None
    if constructor and not words_in(constructor.node).isdisjoint(("to", "cuda", "device")):
        return True
    is_spread = any(keyword.arg is None for keyword in getattr(built.node, "keywords", ()))
    return (
        is_spread
        or getattr(built.statement, "value", None) is not built.node
        or not targets_of(built.statement)
    )


def _is_only_called(built: Site) -> bool:
    """Nothing else gets hold of the module."""
    frame, names = built.frame, assigned_names(built.statement)
    nodes = list(nodes_in(frame.scope))
    harmless = {node.func for node in nodes if isinstance(node, ast.Call)}
    harmless |= {n.value for n in nodes if isinstance(n, ast.Attribute) and n.attr in _HARMLESS}
    uses = (n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
    return all(use in harmless for use in uses if use.id in names)


def _replaces_parameters(tree: ast.Module) -> bool:
    return any(
        (isinstance(node, ast.keyword) and node.arg == "assign")
        or (isinstance(node, ast.Attribute) and node.attr == "data" and type(node.ctx) is ast.Store)
        for node in nodes_in(tree)
    )


def _devices_at(site: Site, place: Place) -> list[DeviceExpression]:
    return best_few(device_of(site, anchor) for anchor in anchors_at(site, place))


def _moved(site: Site, node: ast.expr, device: DeviceExpression, owed: list[Obligation]) -> Repair:
    edit = editor(site).append(node, f".to({device.code})")
    return propose(f"Move it to `{device.code}`", (edit,), (*device.obligations, *owed))


def _is_always_moved(tensor: Tensor, call: Site) -> Obligation:
    """Where the input's move is an option, the program works with that option off."""
    tests = {branch for pin in tensor.pins for branch in pin.site.branches}
    is_kept = not any(
        last_name(dropped) in MOVES and contains(dropped, pin.site.node)
        for pin in tensor.pins
        for dropped in dropped_values(pin.site.statement)
    )
    return shown(
        "its input is always on that device",
        is_kept and tests <= set(call.branches) and not call.branches[len(tests) :],
    )


def _written_device(tensor: Tensor, built: Site) -> list[DeviceExpression]:
    """The input's device, if a literal or a global holds it where the module is built."""
    pin = tensor.pins[0] if len(tensor.pins) == 1 else None
    if pin is None or pin.kind != "move":
        return []
    if isinstance(pin.argument, ast.Constant):
        return [DeviceExpression(pin.site.source(pin.argument), (), Known())]
    name = getattr(pin.argument, "id", "")
    if built.frame.function and pin.site.frame.module is built.frame.module:
        is_global = name in built.frame.module.variables and built.value_of(name) is None
        if is_global and pin.site.value_of(name) is None:
            return [DeviceExpression(name, (guess(f"`{name}` is set by then"),), Known())]
    is_bare = pin.argument is None and last_name(pin.site.node) == "cuda"
    return [DeviceExpression('"cuda"', (), Known())] if is_bare else []


def _handles_no_devices(*modules: Value) -> Obligation:
    """Nothing in the modules can have placed a layer, or can bring its input to the CPU."""
    classes = [m.cls for m in modules if isinstance(m, Instance) and m.cls]
    classes += [
        p.cls for m in modules if isinstance(m, Instance) for p in parts_of(m).values() if p.cls
    ]
    nodes = [base.node for cls in classes for base in cls.lineage]
    is_seen = all(
        not isinstance(m, Instance)
        or m.cls
        or m.kind == "pretrained"
        or (m.name.startswith(("torch", "timm.")) and not m.holds)
        for m in modules
    )
    moves = (
        n
        for node in nodes
        for n in nodes_in(node)
        if isinstance(n, ast.Call) and last_name(n) in _PLACING
    )
    is_hooked = any(
        isinstance(m, Instance) and m.kind == "pretrained" and not m.history and not m.dispatch
        for m in modules[:1]
    )
    return shown(
        "it is not left on the CPU on purpose", is_seen and not is_hooked and not any(moves)
    )


def _left_on_cpu(site: Site, added: Value) -> ast.expr | None:
    """The expression to move: a new layer, or the data of a new parameter."""
    assigned: ast.expr | None = getattr(site.statement, "value", None)
    if isinstance(added, Tensor):
        is_new = added.moved and isinstance(assigned, ast.Call) and assigned.args
        return assigned.args[0] if is_new and isinstance(assigned, ast.Call) else None
    if not isinstance(added, Instance) or added.history or added.dispatch or added.place:
        return None
    return assigned if added.site and added.site.frame is site.frame and has_state(added) else None


def _beside_dispatched(facts: FileFacts) -> Iterator[Finding]:
    """A module that holds a dispatched model cannot be moved, so its own layers stay behind."""
    backbones: dict[Frame, tuple[str, Instance]] = {}
    for site, owner, name, layer, _ in facts.events(Attachment):
        if owner is not site.frame.receiver or not owner.cls or not isinstance(layer, Instance):
            continue
        if layer.dispatch and layer.dispatch.certain:
            backbones[site.frame] = f"{site.frame.receiver_name}.{name}", layer
        elif site.frame in backbones and layer.site and has_state(layer) and not layer.history:
            assigned = getattr(site.statement, "value", None)
            if assigned is None or layer.kind == "pretrained":
                continue
            device = model_device(site, *backbones[site.frame])
            edit = editor(site).append(assigned, f".to({device})")
            message = "This layer stays on the CPU, beside a model that `device_map` has placed"
            never_moved = [
                (
                    lacks(owner.cls.subject, *ON_GPU, SPREAD),
                    lacks(attribute_named(name), MOVED, traits.SENT),
                )
            ]
            repair = propose(f"Move it to `{device}`", (edit,), [guess("its input is there")])
            yield from report(RULE.name, site, message, [repair], when=never_moved)


def _added_after_move(facts: FileFacts) -> Iterator[Finding]:
    for site, owner, name, layer, moves_before in facts.events(Attachment):
        placed, place = owner.placed, owner.location
        if placed is None or place is None or place.portable or not may_be_gpu(place):
            continue
        if moves_before != len(placed.history) or site.frame.receiver is owner:
            continue
        assigned = _left_on_cpu(site, layer)
        if assigned is None or _only_wraps(layer):
            continue
        model = (dotted_name(site.node) or "").rsplit(".", len(owner.lineage()))[0]
        devices = _devices_at(site, place) if model else []
        if model and placed.dispatch is not None and not placed.dispatch.single:
            last = f"list({model}.parameters())[-1].device"
            devices = [DeviceExpression(last, (guess("its input is there"),), Known())]
        moves = {branch for moved in placed.history[-1:] for branch in moved.branches}
        is_moved = shown("the model is always on that device", moves <= set(site.branches))
        owed = [_handles_no_devices(layer, owner), is_moved, _is_not_used_on_cpu(site, model)]
        owed.append(_gets_no_input_from_cpu(owner, name))
        message = "This layer stays on the CPU, because the model was placed before it was added"
        yield from report(
            RULE.name, site, message, [_moved(site, assigned, d, owed) for d in devices]
        )


def _is_not_used_on_cpu(site: Site, model: str) -> Obligation:
    """Unless the model is sure to be called, which raises today: a GPU would draw other weights."""
    walk, layer = prover_of(site.frame.analysis).walk(site.frame), dotted_name(site.node)
    later = [
        node
        for node in walk.seen
        if isinstance(node, ast.expr) and span_of(node)[:2] >= span_of(site.statement)[2:]
    ]
    calls = (n for n in later if isinstance(n, ast.Call) and dotted_name(n.func) == model)
    is_called = any(walk.surely_reaches(site.statement, call) for call in calls)
    harmless = {n.value for n in later if isinstance(n, ast.Attribute) and n.attr in _HARMLESS}
    is_used = any(dotted_name(n) in (layer, f"{model}.apply") for n in later if n not in harmless)
    is_wide = not words_in(site.statement).isdisjoint(("double", "float64"))
    return shown("nothing uses it on the CPU", is_called or not (is_used or is_wide))


def _gets_no_input_from_cpu(owner: Instance, layer: str) -> Obligation:
    """A model that makes the layer's input on the CPU works today, as both are there."""
    classes = owner.cls.lineage if owner.cls else []
    methods = (cls.method(name) for cls in classes for name in cls.methods)
    users = (method for method in methods if method and layer in words_in(method.node))
    runs = filter(None, (classes[0].analysis.summary(method) for method in users))
    conflicts = (each for run in runs for found in run.conflicts.values() for each in found)
    is_fed = any(last_name(conflict.site.node) == layer for conflict in conflicts)
    return shown("its input is not made on the CPU", not is_fed)


def _only_wraps(layer: Value) -> bool:
    """A class of the project's that builds no weights, and holds only what it was given."""
    cls = layer.cls if isinstance(layer, Instance) and layer.kind == "module" else None
    if cls is None or has_parameters(cls):
        return False
    built = {word for base in cls.lineage for word in words_in(base.node)}
    return not any(
        (word[0:1].isupper() and word != "Module" and word != "Tensor") or word == "register_buffer"
        for word in built
    )


RULE = Rule("late-layer", __doc__, check)
