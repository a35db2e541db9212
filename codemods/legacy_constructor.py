"""`torch.Tensor` or `torch.FloatTensor` is given a `device=`.

## Cause
The old typed constructors accept the keyword, but raise for any device other than the CPU. The line
looks right, and passes every test on the CPU.

## Before
```python
def thresholds(levels, x: torch.Tensor):
    return torch.Tensor(levels, device=x.device)
```

## After
```python
def thresholds(levels, x: torch.Tensor):
    return torch.Tensor(levels).to(x.device)
```

## Safety
Unsafe: the device may always be the CPU, where the line works as it is.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts, LibraryCall, chooses_by_device, stray_faults
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule
from devicefix.syntax import keyword_of

from .repairs.obligations import suggest
from .repairs.reporting import editor, quote, report


def check(facts: FileFacts) -> Iterator[Finding]:
    for site, name, _, _ in facts.events(LibraryCall):
        given = keyword_of(site.call, "device") if name == "typed constructor" else None
        if given is None or chooses_by_device(site):
            continue
        if any(origin.site.node is site.node for origin in facts.ask(stray_faults)):
            continue  # that is for `tensor-factory`
        edit, device = editor(site), site.source(given.value)
        edits = (edit.remove_argument(site.call, given), edit.append(site.call, f".to({device})"))
        message = f"{quote(site, site.call.func)} takes no device but the CPU"
        repair = suggest("Move it afterwards", edits, "the device is ever a GPU")
        yield from report(RULE.name, site, message, [repair])


RULE = Rule("legacy-constructor", __doc__, check)
