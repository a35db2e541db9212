"""Two tensors that the code itself sends to different devices meet.

## Cause
With a teacher on `cuda:1` and a student on `cuda:0`, or a model split by hand, each crossing needs
a move. So does a result that was taken to the CPU and is then compared with labels on a GPU.

## Before
```python
student = nn.Linear(8, 8).to("cuda:0")
teacher = nn.Linear(8, 8).to("cuda:1")
x = torch.ones(8, device="cuda:0")
target = teacher(x)
```

## After
```python
student = nn.Linear(8, 8).to("cuda:0")
teacher = nn.Linear(8, 8).to("cuda:1")
x = torch.ones(8, device="cuda:0")
target = teacher(x.to(next(teacher.parameters()).device))
```

## Safety
Safe: the move is made where the two meet, and does nothing if they share a device. In a project
that calls `torch.cuda.set_device`, the first GPU is not taken to differ from any other.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from devicefix.facts import traits
from devicefix.facts.events import Meeting
from devicefix.facts.faults import Fault, is_credible
from devicefix.facts.file_facts import FileFacts
from devicefix.facts.places import CPU, FIRST_GPU, Place, on_other_gpus
from devicefix.facts.syntax import is_repeatable
from devicefix.facts.values import Tensor
from devicefix.model.findings import Finding, Fix
from devicefix.model.rules import Rule

from ._crossings import move_operand, move_to_named
from ._findings import describe, report
from ._hardcoded import pinned_faults
from ._strays import move_at_uses


def check(facts: FileFacts) -> Iterator[Finding]:
    hardcoded = {pin.site.node for pin in facts.ask(pinned_faults)}
    for meeting in facts.events(Meeting):
        a, b = meeting.first.tensor, meeting.second.tensor
        if not (_is_sure(a) and _is_sure(b) and a.place and b.place):
            continue
        if any(pin.site.node in hardcoded for pin in (*a.pins, *b.pins)):
            continue  # that is for `hardcoded-device`
        if a.place == CPU and meeting.operation == "index":
            continue  # that is for `needs-cpu`
        if not _are_apart(a, b) or not is_credible(meeting, meeting.second):
            continue
        first, second = describe(meeting, meeting.first), describe(meeting, meeting.second)
        message = f"{first} is on {_name(a.place)}, but meets {second} on {_name(b.place)}"
        by_default = FIRST_GPU in (a.place, b.place) and a.place != CPU
        when = [(traits.ANY_GPU_IS_FIRST,) if by_default else ()]
        yield from report(RULE.name, meeting.site, message, _fix(meeting), when=when)


def _is_sure(tensor: Tensor) -> bool:
    agreed = all(not p.blurred and p.device and p.device.place == tensor.place for p in tensor.pins)
    return tensor.proven and agreed and not (tensor.strays or tensor.is_mixed)


def _are_apart(a: Tensor, b: Tensor) -> bool:
    assert a.place and b.place
    if a.place == CPU:
        return b.place.kind == "fixed" or any(p.device and p.device.hardcoded for p in b.pins)
    places = (a.place, b.place)
    return on_other_gpus(*places) or (FIRST_GPU in places and any(map(_is_by_rank, places)))


def _is_by_rank(place: Place) -> bool:
    named = place.key if isinstance(place.key, str) else ""
    return place.kind == "variable" and re.search(r"(?i)(\b|_)rank\b", named) is not None


def _name(place: Place) -> str:
    if place.kind == "variable":
        return "the process's own GPU" if _is_by_rank(place) else "a GPU"
    return "the CPU" if place == CPU else f"`{place.key}`"


def _fix(meeting: Meeting) -> Fix | None:
    """Only the operand itself, or the layer that is called, is sure to tell the right device."""
    moved = meeting.first
    if meeting.module and len(moved.tensor.pins) == 1:
        return move_at_uses(moved.tensor.pins[0], [Fault(meeting, moved, meeting.second)])
    staying = meeting.second.node
    named = move_to_named(meeting) if staying and not is_repeatable(staying) else None
    return named or move_operand(meeting)


RULE = Rule("crossed-devices", __doc__, check)
