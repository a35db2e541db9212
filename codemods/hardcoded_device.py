"""A module or a loss puts a tensor on a fixed device instead of its operand's.

## Cause
A `"cuda"` literal, a global `DEVICE`, a `device="cuda"` default and a `self.device` set in the
constructor all ignore where the module is now. They fail on a second GPU, under `DataParallel` or
`device_map`, and on the CPU.

## Before
```python
class Positions(nn.Module):
    def forward(self, x):
        return x + torch.arange(x.size(-1)).cuda()
```

## After
```python
class Positions(nn.Module):
    def forward(self, x):
        return x + torch.arange(x.size(-1)).to(x.device)
```

## Safety
Safe where the two devices must have been the same for the code to work, which a 0-dim CPU operand
does not show. A move that would then do nothing is removed. A module that the project only ever
puts on that same device is left alone. Where the operand is out of sight, the fix is a guess.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.long_devices import with_named_devices
from .repairs.pinned_tensor import report_lone_pins, report_pins


def check(facts: FileFacts) -> list[Finding]:
    return with_named_devices(facts, _findings(facts))


def _findings(facts: FileFacts) -> Iterator[Finding]:
    yield from report_pins(facts, RULE.name, legacy=False)
    yield from report_lone_pins(facts, RULE.name)


RULE = Rule("hardcoded-device", __doc__, check)
