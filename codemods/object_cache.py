"""An object that is not a module keeps a CPU tensor and uses it with GPU tensors.

## Cause
Schedulers, samplers, metrics and logits processors have no `.to()` and no buffers, so the tables
that they build stay on the CPU. A GPU index into such a table fails too.

## Before
```python
class Schedule:
    def __init__(self):
        self.alphas = torch.linspace(1, 0, 1000)

    def at(self, steps: torch.Tensor):
        return self.alphas[steps]
```

## After
```python
class Schedule:
    def __init__(self):
        self.alphas = torch.linspace(1, 0, 1000)

    def at(self, steps: torch.Tensor):
        return self.alphas.to(steps.device)[steps]
```

## Safety
Safe where both operands are shown to be tensors. A tensor that is updated in place, or read again
and again, is moved once and stored back. Datasets and collators, and methods that the project calls
with CPU tensors only, are left alone.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts, condition_sets
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.buffer import report_attribute
from .repairs.cpu_tensor import faults_of
from .repairs.reporting import describe


def check(facts: FileFacts) -> Iterator[Finding]:
    for origin, faults in faults_of(facts, RULE.name):
        assert origin.attribute
        other = describe(faults[0].conflict, faults[0].other)
        message = f"`{origin.attribute.name}` is kept on the CPU, but meets {other}"
        when = condition_sets(origin.attribute.stores[0].site, faults)
        yield from report_attribute(facts, RULE.name, origin, faults, message, when)


RULE = Rule("object-cache", __doc__, check)
