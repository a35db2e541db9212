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
Safe: on one device the move does nothing. Only a `PreTrainedModel` and a module that the project
dispatches are looked at, and never the inside of a `_no_split_modules` class.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.anchors import device_at, device_beside
from devicefix.facts.events import Meeting, Operand
from devicefix.facts.faults import is_credible
from devicefix.facts.file_facts import FileFacts
from devicefix.facts.frames import Frame, Site
from devicefix.facts.places import on_other_shards
from devicefix.facts.syntax import contains, last_name, receiver_of
from devicefix.facts.values import Tensor
from devicefix.model.findings import Finding, Fix
from devicefix.model.rules import Rule

from ._findings import describe, editor, report
from ._strays import move_items


def check(facts: FileFacts) -> Iterator[Finding]:
    groups: dict[tuple[Frame, object], list[Meeting]] = {}
    for meeting in facts.events(Meeting):
        if _crosses_shards(meeting):
            variable = _variable_in(meeting.first.node)
            key = (meeting.site.frame, variable.id if variable else meeting)
            groups.setdefault(key, []).append(meeting)
    for meetings in groups.values():
        shared = _move_once(meetings) if len(meetings) > 2 else None
        for meeting in meetings:
            first, second = describe(meeting, meeting.first), describe(meeting, meeting.second)
            message = f"{first} and {second} may be on different devices when the model is split"
            if meeting.operation == "across layers":
                message = "Each layer yields this on its own device when the model is split"
            fix = shared or _move(meeting, meeting.first, meeting.second)
            if fix is None and meeting.operation != "index":
                fix = _move(meeting, meeting.second, meeting.first)
            site = meeting.site
            if meeting.first.node is not None and not contains(meeting.first.node, site.node):
                site = site._replace(node=meeting.first.node)
            yield from report(RULE.name, site, message, fix)


def _crosses_shards(meeting: Meeting) -> bool:
    a, b = meeting.first.tensor, meeting.second.tensor
    if a.place is None or b.place is None or a.pins or b.pins or not a.proven:
        return False
    return on_other_shards(a.place, b.place) and is_credible(meeting, meeting.second)


def _variable_in(node: ast.expr | None) -> ast.Name | None:
    """The `labels` of `labels.view(-1)`."""
    while (receiver := receiver_of(node or ast.Pass())) is not None:
        node = receiver
    return node if isinstance(node, ast.Name) else None


def _move(meeting: Meeting, moved: Operand, staying: Operand) -> Fix | None:
    site, proof = meeting.site, moved.tensor.proof
    device = device_beside(site, meeting, staying)
    if device and moved.container and (edit := move_items(site, moved.container, device)):
        return Fix(f"Move each to `{device}`", (edit,))
    if moved.node is None or moved.written or device is None:
        return None
    if proof and proof.mixed:  # an int on some paths
        return _move_where_made(meeting, moved.node, staying)
    return Fix(f"Move it to `{device}`", (editor(site).append(moved.node, f".to({device})"),))


def _move_where_made(meeting: Meeting, node: ast.expr, staying: Operand) -> Fix | None:
    place, frame = staying.tensor.place, meeting.site.frame
    if not isinstance(node, ast.Name) or place is None:
        return None
    edits = []
    for site, value in frame.assignments.get(node.id, ()):
        if isinstance(value, Tensor) and value.has_device and site.clock < meeting.site.clock:
            if (device := device_at(site, place, [staying.node] if staying.node else [])) is None:
                return None
            edits = [editor(site).append(site.node, f".to({device})")]
    return Fix("Move it where it is computed", tuple(edits)) if edits else None


def _move_once(meetings: list[Meeting]) -> Fix | None:
    """One statement ahead of the branches of a loss, in place of a move in each."""
    first, variable = meetings[0], _variable_in(meetings[0].first.node)
    frame, place = first.site.frame, first.second.tensor.place
    around = [
        site
        for statement, site in frame.entered.items()
        if all(contains(statement, meeting.site.node) for meeting in meetings)
    ]
    if not around or variable is None or place is None or frame.function is None:
        return None
    site = _not_an_elif(around)
    value, device = site.value_of(variable.id), device_at(site, place)
    if device is None or not (isinstance(value, Tensor) and value.has_device):
        return None
    later = (node for node in ast.walk(frame.function.node) if last_name(node) == variable.id)
    uses = [n for n in later if isinstance(n, ast.Name) and n.lineno >= site.statement.lineno]
    if not all(any(contains(m.site.node, use) for m in meetings) for use in uses):
        return None
    code = f"{variable.id} = {variable.id}.to({device})"
    return Fix(f"Move it to `{device}`", (editor(site).insert_before(site.statement, code),))


def _not_an_elif(nested: list[Site]) -> Site:
    while len(nested) > 1 and getattr(nested[-2].statement, "orelse", None) == [
        nested[-1].statement
    ]:
        nested.pop()
    return nested[-1]


RULE = Rule("cross-shard", __doc__, check)
