"""In a model that can be split, tensors from different layers' devices meet.

## Cause
With a `device_map`, each part's output is on that part's device, while labels, masks and indices
stay where the caller put them. Hooks move what goes into a submodule, not what meets between
submodules. Even a 0-dim tensor fails on another GPU.

## Before
```python
class Classifier(PreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.model = AutoModel.from_config(config)

    def forward(self, input_ids, labels):
        logits = self.model(input_ids)[0]
        return F.cross_entropy(logits, labels)
```

## After
```python
class Classifier(PreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.model = AutoModel.from_config(config)

    def forward(self, input_ids, labels):
        logits = self.model(input_ids)[0]
        return F.cross_entropy(logits, labels.to(logits.device))
```

## Safety
On one device the move does nothing. Only a `PreTrainedModel` and a module that the project
dispatches are looked at, and never the inside of a `_no_split_modules` class. The fix is safe for
a model that the project dispatches, for losses and beam indices, and for inputs and separate towers
in a model that supports `"auto"`. Any other crossing is a guess about where a map cuts, so unsafe.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from devicefix.facts.classes import Class
from devicefix.facts.events import Meeting
from devicefix.facts.faults import callers_of, is_credible
from devicefix.facts.file_facts import FileFacts
from devicefix.facts.frames import Frame
from devicefix.facts.operations import LOSSES
from devicefix.facts.places import on_other_shards
from devicefix.facts.syntax import contains
from devicefix.facts.traits import SPREAD, has, lacks
from devicefix.model.findings import Finding, Fix
from devicefix.model.rules import Rule

from ._crossings import move_once, move_operand, variable_in
from ._findings import describe, report


def check(facts: FileFacts) -> Iterator[Finding]:
    groups: dict[tuple[Frame, object], list[Meeting]] = {}
    for meeting in facts.events(Meeting):
        if _crosses_shards(meeting):
            variable = variable_in(meeting.first.node)
            key = (meeting.site.frame, variable.id if variable else meeting)
            groups.setdefault(key, []).append(meeting)
    for meetings in groups.values():
        shared = move_once(meetings) if len(meetings) > 2 else None
        for meeting in meetings:
            yield from _report(meeting, shared or move_operand(meeting))


def _report(meeting: Meeting, fix: Fix | None) -> Iterator[Finding]:
    first, second = describe(meeting, meeting.first), describe(meeting, meeting.second)
    message = f"{first} and {second} may be on different devices when the model is split"
    if meeting.operation == "across layers":
        message = "Each layer yields this on its own device when the model is split"
    site, moved = meeting.site, meeting.first.node
    if moved is not None and not contains(moved, site.node):
        site = site._replace(node=moved)
    owner = next((frame.owner for frame in callers_of(site.frame) if frame.owner), None)
    likelihood = _likelihood(meeting, owner)
    if likelihood == "usual" or owner is None:
        yield from report(RULE.name, site, message, fix)
        return
    yield from report(RULE.name, site, message, fix, when=[(has(owner.subject, SPREAD),)])
    if likelihood == "possible" and fix:
        guess = fix._replace(safe=False)
        yield from report(RULE.name, site, message, guess, when=[(lacks(owner.subject, SPREAD),)])


def _likelihood(meeting: Meeting, owner: Class | None) -> Literal["usual", "possible", "remote"]:
    """Every real map has the usual crossings; the others depend on where a map cuts."""
    a, b = meeting.first.tensor.place, meeting.second.tensor.place
    assert a and b
    if a.kind == "model" or "reorder" in meeting.site.frame.name or owner is None:
        return "usual"
    if meeting.site.frame.receiver and not meeting.site.frame.receiver.is_module:
        return "remote"
    if owner.kind != "pretrained" or meeting.operation in ("loss", *LOSSES):
        return "usual"
    from_caller = a.kind == "input" and not a.shards
    from_two_towers = not (a.shards <= b.shards or b.shards <= a.shards)
    named = any(shard.startswith(("embed", "router", "aux")) for shard in a.shards ^ b.shards)
    if from_caller or from_two_towers or named:
        return "usual" if owner.supports_auto else "possible"
    return "possible" if owner.supports_auto else "remote"


def _crosses_shards(meeting: Meeting) -> bool:
    a, b = meeting.first.tensor, meeting.second.tensor
    if a.place is None or b.place is None or a.pins or b.pins or not a.proven:
        return False
    return on_other_shards(a.place, b.place) and is_credible(meeting, meeting.second)


RULE = Rule("cross-shard", __doc__, check)
