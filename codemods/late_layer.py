"""A layer is added to a model that has already been placed.

## Cause
A new head starts on the CPU. Assigning it to a model that is on a GPU does not move it.

## Before
```python
model = AutoModelForSequenceClassification.from_pretrained(name).to(device)
model.classifier = nn.Linear(768, 3)
```

## After
```python
model = AutoModelForSequenceClassification.from_pretrained(name).to(device)
model.classifier = nn.Linear(768, 3).to(device)
```

## Safety
Safe for a model on one device; a model that is moved again later is left alone. In a dispatched
model the layer goes to the device of the last parameter, which is a guess, and so unsafe.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.anchors import device_at
from devicefix.facts.events import Attachment
from devicefix.facts.file_facts import FileFacts
from devicefix.facts.models import has_state
from devicefix.facts.places import may_be_gpu
from devicefix.facts.syntax import dotted_name
from devicefix.facts.values import Instance
from devicefix.model.findings import Finding, Fix
from devicefix.model.rules import Rule

from ._findings import editor, report


def check(facts: FileFacts) -> Iterator[Finding]:
    for site, owner, _, layer, moves_before in facts.events(Attachment):
        placed, place = owner.placed, owner.location
        if placed is None or place is None or place.portable or not may_be_gpu(place):
            continue
        if moves_before != len(placed.history) or site.frame.receiver is owner:
            continue
        if not isinstance(layer, Instance) or layer.history or layer.dispatch or layer.place:
            continue
        if not (layer.site and layer.site.frame is site.frame and has_state(layer)):
            continue
        model = (dotted_name(site.node) or "").rsplit(".", len(owner.lineage()))[0]
        split = placed.dispatch is not None and not placed.dispatch.single
        device = f"list({model}.parameters())[-1].device" if split else device_at(site, place)
        assigned, fix = getattr(site.statement, "value", None), None
        if assigned and device and model:
            edit = editor(site).append(assigned, f".to({device})")
            fix = Fix(f"Move it to `{device}`", (edit,), safe=not split)
        message = "This layer stays on the CPU, because the model was placed before it was added"
        yield from report(RULE.name, site, message, fix)


RULE = Rule("late-layer", __doc__, check)
