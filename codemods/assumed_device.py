"""An input goes to a device that is only assumed to be its model's.

## Cause
A `device_map` decides where the model takes its inputs, and a `device` argument knows nothing of
it. The two agree on one machine, and differ where the model lands on another GPU or on the CPU.
Likewise, a library's function that calls `.cuda()` on the inputs of its caller's model works only
for a model on the current GPU.

## Before
```python
def answer(name, ids, device):
    model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
    return model.generate(ids.to(device))
```

## After
```python
def answer(name, ids, device):
    model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
    return model.generate(ids.to(model.get_input_embeddings().weight.device))
```

## Safety
Unsafe: other tensors on that device may meet the outputs, and the callers may already pass the
model's own device. A device whose default is a GPU is for `hardcoded-input`.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import (
    MODEL_CALL,
    FileFacts,
    LibraryCall,
    ModelCall,
    Origin,
    chooses_by_device,
    excludes_dispatch,
    lacks,
    model_device,
    model_named,
    tensors_in,
    traits,
)
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule
from devicefix.syntax import last_name

from .repairs.fixed_device import retarget
from .repairs.obligations import suggest
from .repairs.reporting import note, report


def check(facts: FileFacts) -> Iterator[Finding]:
    yield from _beside_device_map(facts)
    yield from _beside_given_model(facts)


def _beside_given_model(facts: FileFacts) -> Iterator[Finding]:
    for site, name, arguments, model in facts.events(LibraryCall):
        frame, callee = site.frame, last_name(site.node)
        if name != "given model" or frame.function is None or frame.owner or frame.caller:
            continue
        if frame.bound.get(callee) is not model or frame.name.startswith("_"):
            continue
        uncalled = lacks(traits.calls_of(frame.function.subject), traits.CALLED, traits.ESCAPES)
        when = [(traits.has(site.path, traits.PUBLIC), uncalled)]
        for pin in (
            pin for _, value in arguments.all() for t in tensors_in(value) for pin in t.pins
        ):
            if not (pin.device and pin.device.source == "literal" and pin.site.frame is frame):
                continue
            if chooses_by_device(pin.site) or not MODEL_CALL.search(callee):
                continue
            device = f"next({callee}.parameters()).device"
            edits = None if pin.partners else retarget(pin, device)
            repair = edits and suggest(f"Send it to `{device}`", edits, f"`{callee}` is a module")
            message = f"This tensor goes to a fixed GPU, wherever the caller's `{callee}` is"
            evidence = [note(site, "reaches the model here")]
            yield from report(RULE.name, pin.site, message, [repair or None], evidence, when)


def _beside_device_map(facts: FileFacts) -> Iterator[Finding]:
    for call in facts.events(ModelCall):
        dispatch = call.dispatch
        if dispatch.single or dispatch.always_hooked or not dispatch.evident or call.part:
            continue
        inputs = [tensor for _, value in call.arguments.all() for tensor in tensors_in(value)]
        for pin in dict.fromkeys(pin for tensor in inputs for pin in tensor.pins):
            if not _is_argument(pin) or excludes_dispatch(pin.site, dispatch):
                continue
            found = model_named(pin.site, call)
            device = found and model_device(pin.site, *found, call.arguments)
            edits = retarget(pin, device) if device and not pin.partners else None
            repair = (
                suggest(f"Send it to `{device}`", tuple(edits), "the caller's device is not meant")
                if edits
                else None
            )
            message = (
                "This tensor goes to a device that was passed in, but its model has a `device_map`"
            )
            evidence = [
                note(call.site, "reaches the model here"),
                note(dispatch.site, "placed here"),
            ]
            when = [(lacks(dispatch.subject, traits.MOVED),)]  # else it is for `hardcoded-input`
            yield from report(RULE.name, pin.site, message, [repair], evidence, when)


def _is_argument(pin: Origin) -> bool:
    device = pin.device
    if device is None or device.place is None or device.source != "given" or pin.attribute:
        return False
    return device.place.parameter is not None or device.stored


RULE = Rule("assumed-device", __doc__, check)
