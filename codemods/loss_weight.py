"""A loss keeps its class weights on the CPU.

## Cause
`nn.CrossEntropyLoss(weight=...)` and its kin are modules. One that is no part of the model does
not move with it, and its weights then meet logits on a GPU.

## Before
```python
def loss_of(logits: torch.Tensor, labels: torch.Tensor):
    criterion = nn.CrossEntropyLoss(weight=torch.tensor([1.0, 4.0]))
    return criterion(logits, labels)
```

## After
```python
def loss_of(logits: torch.Tensor, labels: torch.Tensor):
    criterion = nn.CrossEntropyLoss(weight=torch.tensor([1.0, 4.0])).to(logits.device)
    return criterion(logits, labels)
```

## Safety
Safe where the logits or the labels are shown to be tensors.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.cpu_tensor import faults_of, report_stray
from .repairs.reporting import describe


def check(facts: FileFacts) -> Iterator[Finding]:
    for origin, faults in faults_of(facts, RULE.name):
        other = describe(faults[0].conflict, faults[0].other)
        message = f"The weights of this loss stay on the CPU, but meet {other}"
        yield from report_stray(facts, RULE.name, origin, faults, message)


RULE = Rule("loss-weight", __doc__, check)
