"""Code that lets its caller choose the device loads a checkpoint without `map_location`.

## Cause
`torch.load` puts each tensor back on the device that it was saved from. That raises on a machine
without that GPU, and in a distributed run every process fills the first one.

## Before
```python
def restore(model, path, device):
    model.load_state_dict(torch.load(path))
    return model.to(device)
```

## After
```python
def restore(model, path, device):
    model.load_state_dict(torch.load(path, map_location="cpu"))
    return model.to(device)
```

## Safety
Unsafe: `load_state_dict` copies from any device, but other tensors in the file stay on the CPU.
Only a function that is given the file's path is reported, and only if it or its class takes a
device, or if it is the `load` method of a module.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.queries import (
    FileFacts,
    Frame,
    LibraryCall,
    chooses_by_device,
    device_parameter,
)
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule
from devicefix.syntax import (
    words_in,
)

from .repairs.obligations import suggest
from .repairs.reporting import editor, report


def check(facts: FileFacts) -> Iterator[Finding]:
    for site, name, _, _ in facts.events(LibraryCall):
        frame = site.frame
        if name != "load" or frame.function is None or frame.caller or facts.analysis.is_test:
            continue
        words = words_in(frame.function.node)
        if "load_state_dict" not in words or "assign" in map(
            _keyword, ast.walk(frame.function.node)
        ):
            continue
        if chooses_by_device(site) or words_in(site.node).isdisjoint(frame.bound):
            continue
        if _serves_any_device(frame):
            edit = editor(site).add_keyword(site.call, "map_location", '"cpu"')
            repair = suggest(
                "Load it on the CPU", (edit,), "nothing needs the tensors where they were saved"
            )
            message = "This loads tensors onto the GPU that saved them, which may be absent or busy"
            yield from report(RULE.name, site, message, [repair])


def _keyword(node: ast.AST) -> str | None:
    return node.arg if isinstance(node, ast.keyword) else None


def _serves_any_device(frame: Frame) -> bool:
    owner = frame.owner
    if device_parameter(frame):
        return True
    if owner is None or "load" not in frame.name:
        return False
    return bool(owner.kind != "object" or owner.writers("device") or owner.method("device"))


RULE = Rule("checkpoint-device", __doc__, check)
