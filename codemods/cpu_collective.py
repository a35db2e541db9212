"""A CPU tensor is given to a collective.

## Cause
NCCL, the backend for GPUs, has no collectives for CPU tensors, not even for one number. This holds
for `torch.distributed`, for accelerate's `gather` and `reduce`, and for what Trainer gathers from
`prediction_step`. The code works in one process and fails in two.

## Before
```python
def mean_loss(loss: torch.Tensor):
    count = torch.tensor([1.0])
    torch.distributed.all_reduce(count)
    return loss / count.item()
```

## After
```python
def mean_loss(loss: torch.Tensor):
    count = torch.tensor([1.0], device=loss.device)
    torch.distributed.all_reduce(count)
    return loss / count.item()
```

## Safety
Unsafe: the launcher may choose gloo, which takes CPU tensors. A project that asks only for gloo
is left alone, and so is a call with a group named for the CPU.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import (
    PROCESS_DEVICE,
    FileFacts,
    Origin,
    Site,
    Suspicion,
    collective_uses,
    made_on_cpu,
    stray_faults,
    traits,
    working_place,
)
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule
from devicefix.syntax import dotted_name, receiver_of

from .repairs.reporting import also, note, report
from .repairs.suspected import place_at_origin

_MAY_USE_NCCL = (
    (traits.lacks(traits.PROJECT, traits.CPU_BACKEND),),
    (traits.has(traits.PROJECT, traits.GPU_BACKEND),),
)


def check(facts: FileFacts) -> Iterator[Finding]:
    for origin, site, operand in collective_uses(facts):
        if origin in facts.ask(stray_faults) or origin.kind == "loader":
            continue
        suspicion = Suspicion(origin, site, operand, working_place(origin.site) or PROCESS_DEVICE)
        repair = place_at_origin(origin, _accelerators_device(origin, site) or suspicion.device)
        message = "This tensor is on the CPU, but goes to a collective, which needs it on a GPU"
        when = also([made_on_cpu(origin.site)], *_MAY_USE_NCCL)
        yield from report(
            RULE.name, origin.site, message, [repair], [note(site, "sent here")], when
        )


def _accelerators_device(origin: Origin, site: Site) -> str | None:
    frame = origin.site.frame
    if site.frame is not frame:
        return None
    if frame.owner and frame.owner.described and frame.owner.described.gathered:
        return f"{frame.receiver_name}.accelerator.device" if frame.receiver_name else None
    sender = dotted_name(receiver_of(site.node)) or ""
    return f"{sender}.device" if sender.endswith("accelerator") else None


RULE = Rule("cpu-collective", __doc__, check)
