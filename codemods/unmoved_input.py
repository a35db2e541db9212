"""An input stays on the CPU while its model is on a GPU.

## Cause
Tokenizers and DataLoaders give CPU tensors. A model on a GPU refuses them, and so does one loaded
with `device_map="auto"` whenever it fits on one device, because it then has no hooks to move them.

## Before
```python
model = AutoModel.from_pretrained(name).cuda()
batch = tokenizer(text, return_tensors="pt")
output = model(**batch)
```

## After
```python
model = AutoModel.from_pretrained(name).cuda()
batch = tokenizer(text, return_tensors="pt").to(model.device)
output = model(**batch)
```

## Safety
Safe where the input is shown to be a tensor or a tokenizer's batch. A model whose written-out map
spans several devices always has hooks, and is left alone.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.cpu_tensor import faults_of, report_stray
from .repairs.long_devices import with_named_devices
from .repairs.reporting import describe


def check(facts: FileFacts) -> list[Finding]:
    return with_named_devices(facts, _findings(facts))


def _findings(facts: FileFacts) -> Iterator[Finding]:
    for origin, faults in faults_of(facts, RULE.name):
        other = describe(faults[0].conflict, faults[0].other)
        message = f"This input is never moved from the CPU, but meets {other} on a GPU"
        yield from report_stray(facts, RULE.name, origin, faults, message)


RULE = Rule("unmoved-input", __doc__, check)
