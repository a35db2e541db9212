"""A new tensor is made on the CPU and then meets one that may be on a GPU.

## Cause
`torch.zeros`, `arange`, `tensor` and the other factories use the CPU unless they get a `device=`.
A module's inputs and parameters can be anywhere, so a mask, a position index or a done flag made
without one fails as soon as the model leaves the CPU.

## Before
```python
class Positions(nn.Module):
    def forward(self, x):
        return x + torch.arange(x.size(-1))
```

## After
```python
class Positions(nn.Module):
    def forward(self, x):
        return x + torch.arange(x.size(-1), device=x.device)
```

## Safety
Safe where the other operand is shown to be a tensor. The tensor is moved with `.to()` instead when
its constructor takes no CUDA device, a helper made it, it is also needed on the CPU, it is float64
until a later cast, or a working program would draw other random numbers.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.cpu_tensor import faults_of, report_stray
from .repairs.long_devices import with_named_devices
from .repairs.reporting import describe, quote


def check(facts: FileFacts) -> list[Finding]:
    return with_named_devices(facts, _findings(facts))


def _findings(facts: FileFacts) -> Iterator[Finding]:
    for origin, faults in faults_of(facts, RULE.name):
        other = describe(faults[0].conflict, faults[0].other)
        made = quote(origin.site, getattr(origin.site.node, "func", None))
        message = f"{made} gives a CPU tensor that meets {other}, which may be on a GPU"
        yield from report_stray(facts, RULE.name, origin, faults, message)


RULE = Rule("tensor-factory", __doc__, check)
