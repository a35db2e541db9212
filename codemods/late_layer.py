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
Safe for a model on one device; a model that is moved again later is left alone. In or beside a
dispatched model the layer's device is a guess, and so unsafe. A module that nothing has moved goes
to its input's device; that is unsafe if it may handle devices itself.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.queries import (
    MOVED,
    ON_GPU,
    SPREAD,
    Attachment,
    FileFacts,
    Frame,
    Instance,
    Site,
    Tensor,
    UnplacedCall,
    Value,
    attribute_named,
    chooses_by_device,
    device_at,
    has_parameters,
    has_state,
    lacks,
    made_on_cpu,
    may_be_gpu,
    model_device,
)
from devicefix.model.findings import Finding, Fix
from devicefix.model.rules import Rule
from devicefix.syntax import dotted_name, last_name, words_in

from .repairs.reporting import editor, note, report

_PLACING = ("to", "cpu", "cuda", "device", "device_map")
_HARMLESS = ("eval", "train", "parameters", "state_dict", "load_state_dict", "zero_grad")


def check(facts: FileFacts) -> Iterator[Finding]:
    yield from _added_after_move(facts)
    yield from _beside_dispatched(facts)
    yield from _never_moved(facts)


def _never_moved(facts: FileFacts) -> Iterator[Finding]:
    for site, module, tensor in facts.events(UnplacedCall):
        built, place, callee = module.site, tensor.place, site.call.func
        if built is None or built.frame is not site.frame or module.history or module.registered:
            continue
        if place is None or place.portable or not has_state(module):
            continue
        if not (tensor.pins or (place.kind != "variable" and tensor.seems_tensor)):
            continue
        if (module.cls and not has_parameters(module.cls)) or chooses_by_device(site):
            continue
        if module.name.startswith("torchaudio.") or not isinstance(callee, ast.Name):
            continue
        if any(sign in built.frame.module.text for sign in ("assign=True", ".data = ")):
            continue  # its parameters may be replaced
        device = device_at(built, place) or _written_device(tensor)
        if device and _is_only_called(site.frame, callee.id):
            edits = (editor(built).append(built.node, f".to({device})"),)
            fix = Fix(f"Move it to `{device}`", edits, safe=_cannot_cope(module))
            message = "This module is never moved, but is called with a tensor on a GPU"
            yield from report(
                RULE.name, built, message, fix, [note(site, "called here")], [made_on_cpu(built)]
            )


def _written_device(tensor: Tensor) -> str | None:
    """The input's device, if that is a literal and so holds at any line."""
    pin = tensor.pins[0] if len(tensor.pins) == 1 else None
    if pin is None or pin.kind != "move":
        return None
    if isinstance(pin.argument, ast.Constant):
        return pin.site.source(pin.argument)
    return '"cuda"' if pin.argument is None and last_name(pin.site.node) == "cuda" else None


def _cannot_cope(module: Instance) -> bool:
    """Whether nothing in the module can have placed it, or can bring its input to the CPU."""
    if module.cls is None or module.kind == "pretrained":
        return module.name.startswith("torch.nn.") and not module.holds
    files = {cls.module for cls in module.cls.lineage}
    classes = (n for file in files for n in file.tree.body if isinstance(n, ast.ClassDef))
    return all(words_in(node).isdisjoint(_PLACING) for node in classes)


def _left_on_cpu(site: Site, added: Value) -> ast.expr | None:
    """The expression to move: a new layer, or the data of a new parameter."""
    assigned: ast.expr | None = getattr(site.statement, "value", None)
    if isinstance(added, Tensor):
        is_new = added.moved and isinstance(assigned, ast.Call) and assigned.args
        return assigned.args[0] if is_new and isinstance(assigned, ast.Call) else None
    if not isinstance(added, Instance) or added.history or added.dispatch or added.place:
        return None
    return assigned if added.site and added.site.frame is site.frame and has_state(added) else None


def _is_only_called(frame: Frame, name: str) -> bool:
    """Nothing else gets hold of the module, and so nothing else can have moved it."""
    nodes = list(ast.walk(frame.function.node if frame.function else frame.module.tree))
    harmless = {node.func for node in nodes if isinstance(node, ast.Call)}
    harmless |= {n.value for n in nodes if isinstance(n, ast.Attribute) and n.attr in _HARMLESS}
    uses = (n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
    return all(use in harmless for use in uses if use.id == name)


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
            device = model_device(*backbones[site.frame])
            edit = editor(site).append(assigned, f".to({device})")
            message = "This layer stays on the CPU, beside a model that `device_map` has placed"
            never_moved = [
                (lacks(owner.cls.subject, *ON_GPU, SPREAD), lacks(attribute_named(name), MOVED))
            ]
            fix = Fix(f"Move it to `{device}`", (edit,), safe=False)
            yield from report(RULE.name, site, message, fix, when=never_moved)


def _added_after_move(facts: FileFacts) -> Iterator[Finding]:
    for site, owner, _, layer, moves_before in facts.events(Attachment):
        placed, place = owner.placed, owner.location
        if placed is None or place is None or place.portable or not may_be_gpu(place):
            continue
        if moves_before != len(placed.history) or site.frame.receiver is owner:
            continue
        assigned, fix = _left_on_cpu(site, layer), None
        if assigned is None:
            continue
        model = (dotted_name(site.node) or "").rsplit(".", len(owner.lineage()))[0]
        split = placed.dispatch is not None and not placed.dispatch.single
        device = f"list({model}.parameters())[-1].device" if split else device_at(site, place)
        if device and model:
            edit = editor(site).append(assigned, f".to({device})")
            fix = Fix(f"Move it to `{device}`", (edit,), safe=not split)
        message = "This layer stays on the CPU, because the model was placed before it was added"
        yield from report(RULE.name, site, message, fix)


RULE = Rule("late-layer", __doc__, check)
