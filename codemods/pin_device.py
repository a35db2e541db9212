"""`device_map="auto"` is replaced by one device, on request.

## Cause
`"auto"` keeps a reserve, and so may split or offload a model that would fit on one GPU. If you
know that it fits, `--pin-device cuda:0` puts it there. Without that flag this rule finds nothing.

## Before
```python
model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
```

## After
```python
model = AutoModelForCausalLM.from_pretrained(name, device_map="cuda:0")
```

## Safety
Applied whenever it is asked for. devicefix cannot tell whether the model fits.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import STRATEGIES, Conditional, Constant, FileFacts, LibraryCall
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.obligations import propose
from .repairs.reporting import editor, report


def check(facts: FileFacts) -> Iterator[Finding]:
    device = facts.analysis.options.pin_device
    for call in facts.events(LibraryCall) if device else ():
        value = call.arguments.value(None, "device_map")
        value = value.value if isinstance(value, Conditional) else value
        if (
            not isinstance(value, Constant)
            or value.value not in STRATEGIES
            or call.name == "dispatch_model"
        ):
            continue
        if value.site is None:
            continue
        # accelerate's own loader takes no device name.
        code = f'{{"": "{device}"}}' if call.name.startswith("load_") else f'"{device}"'
        site = value.site
        asked_for = propose(
            f"Put the model on `{device}`", [editor(site).replace(site.node, code)], ()
        )
        yield from report(
            RULE.name, site, f'`"{value.value}"` may split or offload this model', [asked_for]
        )


RULE = Rule("pin-device", __doc__, check)
