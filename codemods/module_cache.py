"""A module keeps a tensor in a plain attribute, which stays behind when the module moves.

## Cause
`.to()` and `device_map` move parameters and buffers only. A table assigned to `self` stays on the
CPU, and one computed on first use stays wherever the module was at that time.

## Before
```python
class Normalize(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.tensor([0.5, 0.4, 0.3])

    def forward(self, x):
        return x - self.mean
```

## After
```python
class Normalize(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.5, 0.4, 0.3]), persistent=False)

    def forward(self, x):
        return x - self.mean
```

## Safety
Safe: the buffer is not persistent, so old checkpoints still load. The tensor is moved where it is
used instead if the cache is lazy, reassigned or also needed on the CPU, or if the project casts,
lists, scripts or empties buffers, as transformers 5 does when it loads a `PreTrainedModel`.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts, condition_sets
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.buffer import report_attribute
from .repairs.cpu_tensor import faults_of


def check(facts: FileFacts) -> Iterator[Finding]:
    for origin, faults in faults_of(facts, RULE.name):
        assert origin.attribute
        name = origin.attribute.name
        message = f"`{name}` is a plain attribute, so it stays on the CPU when the module moves"
        if origin.attribute.lazy:
            message = f"`{name}` is cached on first use, and stays there when the module moves"
        when = condition_sets(origin.attribute.stores[0].site, faults)
        yield from report_attribute(facts, RULE.name, origin, faults, message, when)


RULE = Rule("module-cache", __doc__, check)
