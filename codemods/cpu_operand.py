"""A CPU tensor is used with tensors that cannot be followed, in code that works on any device.

## Cause
The cause is that of `tensor-factory` and `module-cache`, on weaker evidence: the other operand or
the callee comes from a library that devicefix does not know. A function that takes tensors from
any device most likely has that operand there too.

## Before
```python
class Smooth(nn.Module):
    def forward(self, x: torch.Tensor):
        return filters.convolve(x, torch.ones(3, 3))
```

## After
```python
class Smooth(nn.Module):
    def forward(self, x: torch.Tensor):
        return filters.convolve(x, torch.ones(3, 3, device=x.device))
```

## Safety
Unsafe: the callee may move its arguments itself, or need this one on the CPU. A
[library file](libraries.md) tells devicefix which.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts, lost_trails
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.reporting import quote
from .repairs.suspected import report_suspicion


def check(facts: FileFacts) -> Iterator[Finding]:
    for origin, suspicion in facts.ask(lost_trails).items():
        made = quote(origin.site, getattr(origin.site.node, "func", None))
        what = (
            "stays on the CPU when the module moves" if origin.attribute else "gives a CPU tensor"
        )
        message = f"{made} {what}, and is used with tensors that may be on a GPU"
        yield from report_suspicion(RULE.name, suspicion, message, "used here", suspicion.when)


RULE = Rule("cpu-operand", __doc__, check)
