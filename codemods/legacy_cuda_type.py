"""`torch.cuda.FloatTensor` or one of its kin makes a tensor on the current GPU.

## Cause
The typed constructors ignore the device of the tensors that their result will meet, and they
raise on a machine without CUDA.

## Before
```python
class Margin(nn.Module):
    def forward(self, x):
        return x - torch.cuda.FloatTensor(x.size(0), 1).fill_(0.3)
```

## After
```python
class Margin(nn.Module):
    def forward(self, x):
        return x - torch.empty(x.size(0), 1, dtype=torch.float32, device=x.device).fill_(0.3)
```

## Safety
Safe as for `hardcoded-device`; the dtype is kept. Unsafe where one argument may be a size or data.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.pinned_tensor import report_pins


def check(facts: FileFacts) -> Iterator[Finding]:
    return report_pins(facts, RULE.name, legacy=True)


RULE = Rule("legacy-cuda-type", __doc__, check)
