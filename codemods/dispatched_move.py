"""A model that `device_map` has placed is moved again.

## Cause
accelerate spreads the layers over the devices and adds hooks that expect them there. After
`.to("cuda")` the next forward pass fails, and with offloaded layers the move itself raises.

## Before
```python
model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
model.to("cuda")
```

## After
```python
model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
```

## Safety
Safe, together with the `hardcoded-input` fixes of the same model. A dtype in the call is kept. A
model that is dispatched on some paths only has its move guarded. Removing a move to the CPU is
unsafe, as it may be there to free memory. So is moving only the other parts of a module that
holds such a model. A move after a map of one device is left alone.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.queries import (
    CPU,
    Dispatch,
    FileFacts,
    HolderMove,
    ModelMove,
    excludes_dispatch,
)
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.model_move import guard_move, move_other_parts, remove_move
from .repairs.obligations import guess, propose, shown
from .repairs.reporting import note, report


def check(facts: FileFacts) -> Iterator[Finding]:
    for move, dispatch in _moves(facts):
        if move.device.place is None:
            continue  # it may be a dtype
        if dispatch.single or excludes_dispatch(move.site, dispatch):
            continue
        if dispatch.certain:
            message = "This model was placed by `device_map`; moving it breaks that placement"
            summary, edits = "Remove the move", remove_move(move, dispatch)
        else:
            message = "This model may have been placed by `device_map`, which a move breaks"
            summary, edits = "Move it only if it is not dispatched", guard_move(move, dispatch)
        to_cpu = move.device.place == CPU
        if to_cpu and not dispatch.certain:
            continue
        owed = [shown("the move is not there to free memory", not to_cpu)]
        repairs = [propose(summary, edits, owed, needs=(dispatch.subject,))] if edits else []
        yield from report(
            RULE.name, move.site, message, repairs, [note(dispatch.site, "placed here")]
        )
    for held in facts.events(HolderMove):
        if held.device.place not in (None, CPU):
            message = f"This moves `{held.part}` too, which was placed by `device_map`"
            edits = move_other_parts(held)
            owed = [guess("these are all the parts that must move")]
            repairs = [propose("Move only the other parts", edits, owed)] if edits else []
            yield from report(RULE.name, held.site, message, repairs)


def _moves(facts: FileFacts) -> list[tuple[ModelMove, Dispatch]]:
    """What a function knows for all its callers outranks what one caller passes."""
    found: dict[ast.expr, tuple[ModelMove, Dispatch]] = {}
    for move in facts.events(ModelMove):
        if (dispatch := move.dispatch) is None:
            continue
        if move.site.frame.caller is None:
            found[move.site.node] = move, dispatch
        elif move.site.node not in found and not _known_without_caller(move):
            found[move.site.node] = move, dispatch._replace(certain=False, guard=None)
    return list(found.values())


def _known_without_caller(move: ModelMove) -> bool:
    frame = move.site.frame
    summary = frame.analysis.summary(frame.function) if frame.function else None
    return summary is not None and move.site.node in summary.dispatched_moves


RULE = Rule("dispatched-move", __doc__, check)
