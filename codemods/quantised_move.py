"""A model that may be loaded in 8 bits is moved.

## Cause
bitsandbytes puts a quantised model on the GPU as it is loaded. Before its version 0.48, and in
transformers 4, `.to()` and `.cuda()` on an 8-bit model raise.

## Before
```python
model = AutoModelForCausalLM.from_pretrained(name, load_in_8bit=small)
model.to(device)
```

## After
```python
model = AutoModelForCausalLM.from_pretrained(name, load_in_8bit=small)
if not getattr(model, "is_loaded_in_8bit", False):
    model.to(device)
```

## Safety
Unsafe: the quantised model stays on the current GPU, and its inputs may go to another. A move that
is under a test of the quantisation is left alone.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.queries import CPU, Dispatch, FileFacts, ModelMove, Site, excludes_dispatch
from devicefix.model.edits import Edit
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule
from devicefix.syntax import (
    dotted_name,
    last_name,
    receiver_of,
)

from .repairs.obligations import suggest
from .repairs.reporting import editor, note, report


def check(facts: FileFacts) -> Iterator[Finding]:
    for move in facts.events(ModelMove):
        site, loaded = move.site, move.model.site
        if not move.model.quantised or loaded is None or move.device.place == CPU:
            continue
        if move.device.place is None and "device" not in last_name(move.device_node):
            continue  # it may be a dtype
        if move.dispatch and not move.dispatch.single and move.dispatch.evident:
            continue  # that is for `dispatched-move`
        if excludes_dispatch(site, Dispatch(loaded, certain=False)):
            continue
        edits = _guarded(site)
        repair = (
            suggest("Move it only if it is not quantised", edits, "the model is quantised here")
            if edits
            else None
        )
        message = "This model may be loaded in 8 bits, which places it and forbids a move"
        yield from report(RULE.name, site, message, [repair], [note(loaded, "loaded here")])


def _guarded(site: Site) -> tuple[Edit, ...]:
    statement, edit, receiver = site.statement, editor(site), receiver_of(site.node)
    if getattr(statement, "value", None) is not site.node or receiver is None:
        return ()
    target = dotted_name(statement.targets[0]) if isinstance(statement, ast.Assign) else None
    model = dotted_name(receiver)
    if model and (isinstance(statement, ast.Expr) or target == model):
        return (edit.guard(statement, _is_not_quantised(model)),)
    if target is None:
        return ()
    given = ", ".join(map(ast.unparse, (*site.call.args, *site.call.keywords))).replace("'", '"')
    later = f"if {_is_not_quantised(target)}:\n    {target}.{last_name(site.node)}({given})"
    return (edit.drop_call(site.call), edit.insert_after(statement, later))


def _is_not_quantised(model: str) -> str:
    return f'not getattr({model}, "is_loaded_in_8bit", False)'


RULE = Rule("quantised-move", __doc__, check)
