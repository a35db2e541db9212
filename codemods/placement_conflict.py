"""Two mechanisms both try to place one model.

## Cause
`pipeline(device=...)` moves its model, and so raises for one that has a `device_map`. After
diffusers' `enable_model_cpu_offload()` the hooks own the placement, which a move undoes.

## Before
```python
generator = pipeline("text-generation", model=name, device_map="auto", device=0)
```

## After
```python
generator = pipeline("text-generation", model=name, device_map="auto")
```

## Safety
Safe where the conflict is certain. For a model that is dispatched on some paths only, the
pipeline is reported and left as it is.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import (
    CPU,
    NONE,
    Conditional,
    Constant,
    Entries,
    FileFacts,
    Instance,
    LibraryCall,
    ModelMove,
    excludes_dispatch,
    read_device_map,
)
from devicefix.model.edits import span_of
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule
from devicefix.syntax import keyword_of

from .repairs.fixed_device import unused_names
from .repairs.model_move import remove_move
from .repairs.obligations import propose, shown
from .repairs.reporting import editor, note, report


def check(facts: FileFacts) -> Iterator[Finding]:
    for call in facts.events(LibraryCall):
        if call.name == "pipeline":
            yield from _pipeline(call)
        elif call.name.endswith("cpu_offload") and call.name.startswith("enable"):
            yield from _moves_after_offload(facts, call)


def _pipeline(call: LibraryCall) -> Iterator[Finding]:
    site, arguments = call.site, call.arguments
    keyword, device = keyword_of(site.call, "device"), arguments.value(None, "device")
    if keyword is None or device is NONE or isinstance(device, Conditional):
        return
    model, device_map = arguments.value(1, "model"), arguments.value(None, "device_map")
    dispatch = model.dispatch if isinstance(model, Instance) else None
    if dispatch is None and isinstance(device_map, (Constant, Entries)):
        dispatch = read_device_map(site, device_map, offload=False)
    if dispatch is None or dispatch.single or excludes_dispatch(site, dispatch):
        return
    edits = (editor(site).remove_argument(site.call, keyword), *unused_names(site, keyword.value))
    owed = [shown("every caller passes a dispatched model", not site.frame.caller)]
    repair = propose("Leave the placement to `device_map`", edits, owed)
    message = "`pipeline` gets a `device`, but its model is placed by `device_map`"
    evidence = [note(dispatch.site, "placed here")]
    yield from report(
        RULE.name,
        site._replace(node=keyword.value),
        message,
        [repair] if dispatch.certain else [],
        evidence,
    )


def _moves_after_offload(facts: FileFacts, offload: LibraryCall) -> Iterator[Finding]:
    enabled = offload.site
    for move in facts.events(ModelMove):
        site = move.site
        if (
            move.model is not offload.result
            or site.frame is not enabled.frame
            or move.device.place == CPU
        ):
            continue
        if span_of(site.node) > span_of(enabled.node) and set(enabled.branches) <= set(
            site.branches
        ):
            repair = propose("Remove the move", remove_move(move, None), ())
            message = "This pipeline is offloaded; moving it undoes that, or raises"
            yield from report(RULE.name, site, message, [repair], [note(enabled, "offloaded here")])


RULE = Rule("placement-conflict", __doc__, check)
