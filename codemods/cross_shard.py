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
a model that the project dispatches, for beam indices, and for losses, inputs and separate towers
in a model that supports `"auto"`. Any other crossing is a guess about where a map cuts, so unsafe.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from devicefix.facts.queries import (
    LOSSES,
    SPREAD,
    Class,
    DeviceConflict,
    FileFacts,
    Frame,
    Site,
    callers_of,
    has,
    is_credible,
    lacks,
    on_other_shards,
)
from devicefix.model.findings import ConditionSet, Finding
from devicefix.model.rules import Rule
from devicefix.syntax import contains

from .repairs.need import reaches_second_gpu
from .repairs.obligations import guess
from .repairs.reporting import describe, only_if, owing, report
from .repairs.shard_crossing import move_once, move_operand, variable_in


class _Crossing(NamedTuple):
    conflict: DeviceConflict
    site: Site
    when: Sequence[ConditionSet]
    guessed_when: Sequence[ConditionSet] = ()


def check(facts: FileFacts) -> Iterable[Finding]:
    """Most crossings of a library are never reached, so all findings are put off."""
    groups: dict[tuple[Frame, object], list[DeviceConflict]] = {}
    for conflict in facts.events(DeviceConflict):
        if _crosses_shards(conflict):
            variable = variable_in(conflict.first.node)
            key = (conflict.site.frame, variable.id if variable else conflict)
            groups.setdefault(key, []).append(conflict)
    for conflicts in groups.values():
        crossings = list(map(_crossing, conflicts))
        variants = [variant for each in crossings for variant in (*each.when, *each.guessed_when)]
        facts.put_off(variants, partial(_findings, crossings))
    return ()


def _findings(crossings: list[_Crossing]) -> Iterator[Finding]:
    shared = move_once([each.conflict for each in crossings]) if len(crossings) > 2 else None
    for conflict, site, when, guessed_when in crossings:
        repairs, message = [*filter(None, [shared]), *move_operand(conflict)], _message(conflict)
        yield from report(RULE.name, site, message, repairs, when=when)
        if guessed_when and repairs:
            guessed = owing(repairs, guess("a real map cuts the model here"))
            yield from report(RULE.name, site, message, guessed, when=guessed_when)


def _message(conflict: DeviceConflict) -> str:
    if conflict.operation == "across layers":
        return "Each layer yields this on its own device when the model is split"
    first, second = describe(conflict, conflict.first), describe(conflict, conflict.second)
    return f"{first} and {second} may be on different devices when the model is split"


def _crossing(conflict: DeviceConflict) -> _Crossing:
    site, moved = conflict.site, conflict.first.node
    if moved is not None and not contains(moved, site.node):
        site = site._replace(node=moved)
    owner = next((frame.owner for frame in callers_of(site.frame) if frame.owner), None)
    likelihood = _likelihood(conflict, owner)
    if likelihood == "usual" or owner is None:
        place = conflict.first.tensor.place
        is_assumed = owner and owner.kind == "pretrained" and place and place.portable
        return _Crossing(conflict, site, reaches_second_gpu(site).holds_if if is_assumed else [()])
    spread = [(has(owner.subject, SPREAD),)]
    if likelihood == "remote":
        return _Crossing(conflict, site, spread)
    unsplit = only_if([(lacks(owner.subject, SPREAD),)], reaches_second_gpu(site))
    return _Crossing(conflict, site, spread, unsplit)


def _likelihood(
    conflict: DeviceConflict, owner: Class | None
) -> Literal["usual", "possible", "remote"]:
    """Every real map has the usual crossings; the others depend on where a map cuts."""
    a, b = conflict.first.tensor.place, conflict.second.tensor.place
    assert a and b
    if a.kind == "model" or "reorder" in conflict.site.frame.name or owner is None:
        return "usual"
    if conflict.site.frame.receiver and not conflict.site.frame.receiver.is_module:
        return "remote"
    if owner.kind != "pretrained":
        return "usual"
    if conflict.operation in ("loss", *LOSSES):
        inherits_blocks = any(
            not base.endswith("PreTrainedModel") and base.startswith("transformers.")
            for base in owner.outside_bases
        )
        return "usual" if owner.supports_auto or inherits_blocks else "possible"
    from_caller = a.kind == "input" and not a.shards
    from_two_towers = not (a.shards <= b.shards or b.shards <= a.shards)
    named = any(shard.startswith(("embed", "router", "aux")) for shard in a.shards ^ b.shards)
    if from_caller or from_two_towers or named:
        return "usual" if owner.supports_auto else "possible"
    return "possible" if owner.supports_auto else "remote"


def _crosses_shards(conflict: DeviceConflict) -> bool:
    a, b = conflict.first.tensor, conflict.second.tensor
    if a.place is None or b.place is None or a.pins or b.pins or not a.seems_tensor:
        return False
    return on_other_shards(a.place, b.place) and is_credible(conflict, conflict.second)


RULE = Rule("cross-shard", __doc__, check)
