"""Brings a tensor to the CPU for a use that works only there."""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts import traits
from devicefix.facts.events import HostUse
from devicefix.facts.guards import chooses_by_device, runs_at_construction
from devicefix.facts.traits import Variant
from devicefix.model.findings import Finding, Fix

from ._findings import editor, quote, report


def report_host_use(rule: str, use: HostUse, reason: str) -> Iterator[Finding]:
    site, node, tensor = use.site, use.operand.node, use.operand.tensor
    place = tensor.place
    if node is None or place is None or not tensor.proven or chooses_by_device(site):
        return
    mixed = tensor.proof is not None and tensor.proof.mixed
    if mixed and use.need != "index":
        return
    if place.portable and runs_at_construction(site.frame):
        return
    when: list[Variant] = [()]
    if place.kind == "input" and place.parameter:
        # Code that converts an argument as it is expects it on the CPU, unless a caller says no.
        expected = (place.assumed and use.need != "index") or "len" in place.parameter.name
        passed = (traits.has(place.parameter.subject, *traits.ON_GPU),)
        when = [passed] if expected else traits.reaches_gpu(place.parameter)
    fix = None if mixed else Fix("Copy it to the CPU first", (editor(site).append(node, ".cpu()"),))
    message = f"{reason}, but {quote(site, node)} may be on a GPU"
    yield from report(rule, site._replace(node=node), message, fix, when=when)
