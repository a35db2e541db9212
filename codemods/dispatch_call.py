"""`dispatch_model` is given `"auto"`, or is used as a context manager.

## Cause
Both forms are in circulation, and both raise: `dispatch_model` takes only a dict, and it returns
the model.

## Before
```python
from accelerate import dispatch_model

with dispatch_model(model, device_map="auto"):
    output = model(ids)
```

## After
```python
from accelerate import dispatch_model, infer_auto_device_map

dispatch_model(
    model,
    device_map=infer_auto_device_map(
        model, no_split_module_classes=list(getattr(model, "_no_split_modules", None) or [])
    ),
)
output = model(ids)
```

## Safety
Safe, since the original always raises. A plain module has no `_no_split_modules`: name its
residual blocks there yourself.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.queries import (
    STRATEGIES,
    Constant,
    FileFacts,
    Instance,
    LibraryCall,
    Site,
    block_classes,
)
from devicefix.model.edits import Edit
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule
from devicefix.syntax import dotted_name

from .repairs.obligations import propose
from .repairs.reporting import editor, report


def check(facts: FileFacts) -> Iterator[Finding]:
    for call in facts.events(LibraryCall):
        if call.name != "dispatch_model" or call.site.frame.caller:
            continue
        site, device_map = call.site, call.arguments.get(1, "device_map")
        named = (
            device_map
            and isinstance(device_map.value, Constant)
            and device_map.value.value in STRATEGIES
        )
        items = site.statement.items if isinstance(site.statement, ast.With) else []
        entered = any(item.context_expr is site.node for item in items)
        if not (named or entered):
            continue
        edits = _working_form(
            call, device_map.node if device_map and named else None, items if entered else []
        )
        message = "`dispatch_model` takes a dict as `device_map`, not a strategy's name"
        if entered:
            message = "`dispatch_model` returns the model, which is no context manager"
        yield from report(
            RULE.name, site, message, [propose("Use the working form", edits, ())] if edits else []
        )


def _working_form(
    call: LibraryCall, strategy: ast.expr | None, items: list[ast.withitem]
) -> tuple[Edit, ...]:
    site, edit, model = call.site, editor(call.site), call.arguments.get(0, "model")
    if model is None:
        return ()
    entered = next((item for item in items if item.context_expr is site.node), None)
    target = (
        entered.optional_vars
        if entered
        else next(iter(getattr(site.statement, "targets", ())), None)
    )
    edits: list[Edit] = []
    changes: dict[ast.expr, str] = {}
    if strategy is not None:
        name = dotted_name(model.node) or dotted_name(target)
        if name is None:
            return ()
        if dotted_name(model.node) is None:  # the map is worked out from the same object
            edits.append(edit.insert_before(site.statement, f"{name} = {site.source(model.node)}"))
            changes[model.node] = name
        changes[strategy] = _inferred_map(site, name, call.result, edits)
    if entered is None:
        return (*edits, *(edit.replace(node, code) for node, code in changes.items()))
    code = _call_with(site, changes)
    code = f"{site.source(target)} = {code}" if target else code
    if len(items) == 1:
        return (*edits, edit.replace_statement(site.statement, code))
    # The other context managers stay; one that does nothing takes this one's place.
    bound = site.source(target) if target else ""
    return (
        *edits,
        edit.insert_before(site.statement, code),
        edit.replace(site.node, f"nullcontext({bound})"),
        edit.ensure_import(site.node, "from contextlib import nullcontext"),
    )


def _call_with(site: Site, changes: dict[ast.expr, str]) -> str:
    def code(node: ast.expr) -> str:
        return changes.get(node) or site.source(node)

    call = site.call
    keywords = [
        f"{k.arg}={code(k.value)}" if k.arg else f"**{code(k.value)}" for k in call.keywords
    ]
    return f"{site.source(call.func)}({', '.join([*map(code, call.args), *keywords])})"


def _inferred_map(site: Site, model: str, value: object, edits: list[Edit]) -> str:
    package = (dotted_name(site.call.func) or "").partition(".")
    function = f"{package[0]}.infer_auto_device_map" if package[1] else "infer_auto_device_map"
    if not package[1]:
        edits.append(editor(site).ensure_import(site.node, f"from accelerate import {function}"))
    if isinstance(value, Instance) and value.kind == "pretrained":
        # It is a set in transformers 5, which accelerate up to 1.13 takes for one name.
        return f"{function}({model}, no_split_module_classes=list({model}._no_split_modules or []))"
    if isinstance(value, Instance) and (blocks := block_classes(value)):
        names = ", ".join(f'"{name}"' for name in blocks)
        return f"{function}({model}, no_split_module_classes=[{names}])"
    whole = f'list(getattr({model}, "_no_split_modules", None) or [])'
    return f"{function}({model}, no_split_module_classes={whole})"


RULE = Rule("dispatch-call", __doc__, check)
