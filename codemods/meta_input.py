"""Inputs are sent to the device of a parameter that is offloaded.

## Cause
The parameters of a layer that is mapped to `"cpu"` or `"disk"` beside a GPU are on `meta`, and so
is `model.device` when that layer comes first. An input sent there loses its data.

## Before
```python
model = AutoModel.from_pretrained(name, device_map={"embeddings": "cpu", "encoder": 0})
model(ids.to(model.device))
```

## After
```python
model = AutoModel.from_pretrained(name, device_map={"embeddings": "cpu", "encoder": 0})
model(ids.to(next((p.device for p in model.parameters() if not p.is_meta), "cpu")))
```

## Safety
Safe: the hooks take inputs from any real device, and without offload this is the first
parameter's device.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.queries import (
    DeviceUse,
    Dispatch,
    FileFacts,
    Instance,
    first_real_device,
    is_torch_module,
    may_start_on_meta,
)
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule
from devicefix.syntax import dotted_name, last_name, receiver_of, words_in

from .repairs.obligations import propose, shown
from .repairs.reporting import editor, note, report


def check(facts: FileFacts) -> Iterator[Finding]:
    for use in facts.events(DeviceUse):
        assert use.device.lookup
        site, module = use.device.lookup
        root = module.placed
        if root is None or root.dispatch is None or "is_meta" in words_in(site.statement):
            continue
        parts = module.lineage()[: module.lineage().index(root)]
        if not _is_meta(root.dispatch, parts):
            continue
        model = _model_in(site.node, len(parts))
        repair = None
        if model is not None:
            device = first_real_device(site.source(model))
            owed = [shown("the model is a module", is_torch_module(root))]
            repair = propose(f"Use `{device}`", (editor(site).replace(site.node, device),), owed)
        evidence = [
            note(use.site, "a tensor goes there"),
            note(root.dispatch.site, "offloaded here"),
        ]
        message = "This device is `meta`, because the parameter that it comes from is offloaded"
        yield from report(RULE.name, site, message, [repair], evidence)


def _is_meta(dispatch: Dispatch, parts: list[Instance]) -> bool:
    path = ".".join(part.label for part in reversed(parts))
    if not dispatch.layout:
        # "auto" fills the GPUs from the front, so only the last layers are offloaded.
        return dispatch.spills and path.endswith(("head", "classifier", "norm"))
    return (
        dispatch.is_offloaded(path) if path and "embed" not in path else may_start_on_meta(dispatch)
    )


def _model_in(node: ast.expr, depth: int) -> ast.expr | None:
    """The `m` of `m.device`, `m.head.weight.device` or `next(m.parameters()).device`."""
    owner: ast.expr | None = node.value if isinstance(node, ast.Attribute) else None
    if isinstance(owner, ast.Call) and last_name(owner) == "next" and owner.args:
        owner = receiver_of(owner.args[0])
    elif isinstance(owner, ast.Attribute) and owner.attr in ("weight", "bias"):
        owner = owner.value
    elif isinstance(owner, ast.Subscript):
        return None
    for _ in range(depth):
        owner = receiver_of(owner or ast.Pass()) or getattr(owner, "value", None)
    return owner if dotted_name(owner) else None


RULE = Rule("meta-input", __doc__, check)
