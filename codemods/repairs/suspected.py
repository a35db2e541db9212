"""The repair of a CPU tensor that is only suspected: it goes where the code around it works."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from devicefix.facts.queries import Origin, Suspicion
from devicefix.model.findings import ConditionSet, Finding, Repair

from .need import runs_on_gpu
from .obligations import suggest
from .reporting import also, editor, note, report


def place_at_origin(origin: Origin, device: str | None) -> Repair | None:
    site = origin.site
    if device is None or origin.contained:
        return None
    takes_device = any(getattr(inner.argument, "id", "") == "device" for inner in origin.inner)
    if takes_device or (origin.kind == "factory" and not origin.random):
        edit, summary = editor(site).add_keyword(site.call, "device", device), "Make it on"
    else:  # A GPU would draw other random numbers.
        edit, summary = editor(site).append(site.node, f".to({device})"), "Move it to"
    return suggest(f"{summary} `{device}`", (edit,), "the tensor is needed on that device")


def report_suspicion(
    rule: str, suspicion: Suspicion, message: str, use: str, when: Sequence[ConditionSet]
) -> Iterator[Finding]:
    origin = suspicion.origin
    evidence = [note(suspicion.site, use)]
    if origin.attribute:
        evidence.append(note(origin.attribute.stores[0].site, "stored here"))
    evidence += [note(inner.site, "made here") for inner in origin.inner]
    repair = place_at_origin(origin, suspicion.device)
    if suspicion.place.portable:
        when = also(when, *runs_on_gpu(origin.site).holds_if)
    yield from report(rule, origin.site, message, [repair], evidence, when)
