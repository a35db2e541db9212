"""A tensor that may be on a GPU is converted to numpy.

## Cause
`.numpy()` and `np.array` read host memory only, as do scikit-learn's metrics and matplotlib.

## Before
```python
class Scorer(nn.Module):
    def forward(self, x):
        return x.detach().numpy()
```

## After
```python
class Scorer(nn.Module):
    def forward(self, x):
        return x.detach().cpu().numpy()
```

## Safety
Safe: `.cpu()` returns a CPU tensor itself. In a helper whose callers are out of sight, the fault
is a guess, and the fix unsafe.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts, HostUse
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.to_cpu import report_host_use


def check(facts: FileFacts) -> Iterator[Finding]:
    for use in facts.events(HostUse):
        if use.need == "numpy":
            yield from report_host_use(RULE.name, use, "numpy reads only CPU tensors")


RULE = Rule("numpy-on-gpu", __doc__, check)
