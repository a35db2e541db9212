"""A function takes a `device`, and makes its result or a parameter without it.

## Cause
Callers pass a device and trust that they get a tensor there. A factory or a helper that is not
told the device makes its tensor on the CPU.

## Before
```python
def causal_mask(size, device=None):
    return torch.ones(size, size).triu(1)
```

## After
```python
def causal_mask(size, device=None):
    return torch.ones(size, size, device=device).triu(1)
```

## Safety
Unsafe: a caller may have come to count on the CPU result. A module that the project moves as a
whole is left alone.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts, cpu_results, ignored_device, traits, unplaced_state
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.reporting import also
from .repairs.suspected import report_suspicion


def check(facts: FileFacts) -> Iterator[Finding]:
    for origin, suspicion in facts.ask(cpu_results).items():
        if ignored_device(origin.site):
            message = f"`{origin.site.frame.name}` takes a device, but makes this result on the CPU"
            yield from report_suspicion(
                RULE.name, suspicion, message, "returned here", suspicion.when
            )
    for suspicion in unplaced_state(facts):
        frame, when = suspicion.site.frame, suspicion.when
        if frame.owner and frame.name == "__init__":
            when = also(when, (traits.lacks(frame.owner.subject, *traits.ON_GPU, traits.SPREAD),))
        message = f"`{frame.name}` takes a device, but makes this parameter or buffer on the CPU"
        yield from report_suspicion(RULE.name, suspicion, message, "registered here", when)


RULE = Rule("unused-device", __doc__, check)
