"""A module's move misses one path, or comes before its layers exist.

## Cause
A move in one branch leaves the module on the CPU in the other, while its inputs go to the GPU on
both. `self.to(device)` in a constructor moves only the layers that have been assigned by then.

## Before
```python
def run(x, device, resume):
    if resume:
        model = nn.Linear(8, 8).to(device)
    else:
        model = nn.Linear(8, 4)
    return model(x.to(device))
```

## After
```python
def run(x, device, resume):
    if resume:
        model = nn.Linear(8, 8).to(device)
    else:
        model = nn.Linear(8, 4).to(device)
    return model(x.to(device))
```

## Safety
Unsafe: the other path may be one on which the device is the CPU. A branch that tests a device is
left alone.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.queries import (
    CPU,
    Attachment,
    FileFacts,
    Frame,
    Instance,
    ModelMove,
    PartlyPlacedCall,
    Site,
    chooses_by_device,
    device_at,
    has_parameters,
    has_state,
    made_on_cpu,
)
from devicefix.model.findings import Finding, Repair
from devicefix.model.rules import Rule
from devicefix.syntax import (
    contains,
)

from .repairs.obligations import suggest
from .repairs.reporting import editor, note, report


def check(facts: FileFacts) -> Iterator[Finding]:
    yield from _in_one_branch(facts)
    yield from _before_layers(facts)


def _in_one_branch(facts: FileFacts) -> Iterator[Finding]:
    for site, unmoved, module, tensor in facts.events(PartlyPlacedCall):
        built, moved, pin = unmoved.site, module.history[-1:], tensor.pins[0]
        if built is None or not moved or not has_state(unmoved) or tensor.place is None:
            continue
        if any(_tests_more_than(each, site) for each in (built, moved[0], pin.site)):
            continue
        device = device_at(built, tensor.place)
        edits = (editor(built).append(built.node, f".to({device})"),)
        repair = (
            suggest(f"Move it to `{device}`", edits, "no path needs the layers on the CPU")
            if device
            else None
        )
        message = "Only some paths move this module, but its input goes to a device on all of them"
        evidence = [note(moved[0], "moved here"), note(site, "called here")]
        yield from report(RULE.name, built, message, [repair], evidence, [made_on_cpu(built)])


def _tests_more_than(site: Site, call: Site) -> bool:
    """Whether the site has a test of its own that may be about the device."""
    own = [branch._replace(taken=False) for branch in site.branches if branch not in call.branches]
    is_input = site.frame is call.frame and contains(call.statement, site.node)
    return not is_input and chooses_by_device(site._replace(branches=tuple(own)))


def _before_layers(facts: FileFacts) -> Iterator[Finding]:
    last_moves: dict[Frame, ModelMove] = {}
    for move in facts.events(ModelMove):
        frame = move.site.frame
        if frame.name == "__init__" and frame.caller is None:
            if move.model is frame.receiver and move.device.place != CPU:
                last_moves[frame] = move
    for frame, move in last_moves.items():
        late = [
            site
            for site, owner, _, layer, _ in facts.events(Attachment)
            if site.frame is frame
            and owner is frame.receiver
            and site.statement.lineno > move.site.statement.lineno
            and isinstance(layer, Instance)
            and layer.is_module
            and has_state(layer)
            and not (layer.history or layer.dispatch)
            and (layer.cls is None or has_parameters(layer.cls))
        ]
        if late:
            message = "This move comes before some of the layers exist, and so misses them"
            evidence = [note(site, "added here") for site in late]
            yield from report(
                RULE.name, move.site, message, [_postponed(move.site, late[-1])], evidence
            )


def _postponed(move: Site, last_layer: Site) -> Repair | None:
    """The move, with an `if` that holds nothing else, goes after the last layer."""
    assert move.frame.function
    body = move.frame.function.node.body
    old, after = (next(s for s in body if contains(s, site.node)) for site in (move, last_layer))
    is_alone = isinstance(old, ast.If) and old.body == [move.statement] and not old.orelse
    if old is after or not (old is move.statement or is_alone):
        return None
    edit, code = editor(move), ast.unparse(old).replace("'", '"')
    edits = (edit.remove_statement(old), edit.insert_after(after, code))
    return suggest("Move it after its last layer", edits, "no path needs the layers on the CPU")


RULE = Rule("partial-move", __doc__, check)
