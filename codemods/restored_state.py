"""Tensors or optimizer state are restored onto the wrong device.

## Cause
`torch.load(map_location="cpu")` leaves plain tensors on the CPU. An optimizer's `load_state_dict`
puts its state beside the parameters as they are then, so a later move leaves it behind.

## Before
```python
model = Net()
optimizer = torch.optim.Adam(model.parameters())
optimizer.load_state_dict(saved)
model.to(device)
```

## After
```python
model = Net()
optimizer = torch.optim.Adam(model.parameters())
optimizer.load_state_dict(saved)
model.to(device)
optimizer.load_state_dict(optimizer.state_dict())
```

## Safety
Safe: loading an optimizer's own state changes nothing but its device. Unsafe where only a key such
as `"mean"` says that a loaded value is a tensor.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from devicefix.facts.queries import (
    FileFacts,
    Instance,
    LibraryCall,
    ModelMove,
    condition_sets,
    may_be_gpu,
)
from devicefix.model.findings import Finding, Fix
from devicefix.model.rules import Rule

from .repairs.cpu_tensor import faults_of, move_at_uses
from .repairs.reporting import describe, editor, meets, note, report


def check(facts: FileFacts) -> Iterator[Finding]:
    for origin, faults in faults_of(facts, RULE.name):
        other = describe(faults[0].conflict, faults[0].other)
        message = f"This is loaded onto the CPU, but meets {other}, which may be on a GPU"
        evidence = [meets(fault.conflict, fault.other) for fault in faults]
        when = condition_sets(origin.site, faults)
        yield from report(
            RULE.name, origin.site, message, move_at_uses(origin, faults), evidence, when
        )
    last_loads = {
        call.result: call
        for call in facts.events(LibraryCall)
        if call.name == "load_state_dict" and isinstance(call.result, Instance)
    }
    for optimizer, load in last_loads.items():
        if isinstance(optimizer, Instance) and "model" in optimizer.attributes:
            yield from _state_left_behind(facts, optimizer, load)


def _state_left_behind(
    facts: FileFacts, optimizer: Instance, load: LibraryCall
) -> Iterator[Finding]:
    moves = [
        move for move in facts.events(ModelMove) if move.model is optimizer.attributes["model"]
    ]
    if not moves or not may_be_gpu(moves[0].device.place) or "placed" in optimizer.attributes:
        return
    site = moves[0].site
    if re.search(r"\.state\b|optim\w*_to", site.frame.module.text):
        return  # the file moves the state itself
    names = [n for n in site.frame.variables.current if site.value_of(n) is optimizer]
    fix = None
    if names and isinstance(site.statement, (ast.Expr, ast.Assign)):
        code = f"{names[0]}.load_state_dict({names[0]}.state_dict())"
        fix = Fix(
            "Reload the state after the move", (editor(site).insert_after(site.statement, code),)
        )
    message = "The optimizer's state was restored before this move, and stays on the CPU"
    yield from report(RULE.name, site, message, fix, [note(load.site, "restored here")])


RULE = Rule("restored-state", __doc__, check)
