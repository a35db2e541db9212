"""Tensors that a module or a loss sends to a fixed device, and that then meet its operands."""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts import traits
from devicefix.facts.anchors import device_at
from devicefix.facts.events import FixedDevice, Meeting
from devicefix.facts.faults import Fault, callers_of, company, is_credible
from devicefix.facts.file_facts import FileFacts
from devicefix.facts.guards import chooses_by_device, pins_by_device, runs_at_construction
from devicefix.facts.places import AT_CONSTRUCTION, FIRST_GPU, OWN
from devicefix.facts.traits import ANY_GPU_IS_FIRST, Variant, has, lacks
from devicefix.facts.values import Device, Origin
from devicefix.model.edits import Edit
from devicefix.model.findings import Finding, Fix

from ._buffers import report_attribute
from ._findings import describe, meets, report
from ._pins import re_aim
from ._strays import device_for, move_at_uses


def pinned_faults(facts: FileFacts) -> dict[Origin, list[Fault]]:
    found: dict[Origin, list[Fault]] = {}
    for meeting in facts.events(Meeting):
        pinned, other = meeting.first, meeting.second
        if pinned.tensor.strays or other.tensor.pins or not pinned.tensor.pins:
            continue
        if other.tensor.place and other.tensor.place.portable and is_credible(meeting, other):
            for pin in pinned.tensor.pins:
                if not pins_by_device(pin.site) and (pinned.tensor.proven or not pin.attribute):
                    found.setdefault(pin, []).append(Fault(meeting, pinned, other))
    return found


def report_pins(facts: FileFacts, rule: str, legacy: bool) -> Iterator[Finding]:
    for pin, faults in facts.ask(pinned_faults).items():
        if (pin.kind == "legacy") != legacy or pin.device is None:
            continue
        group = company(pin)
        when = _when_wrong(pin, pin.device, faults[0], all(member.fresh for member in group))
        other = describe(faults[0].meeting, faults[0].other)
        message = f"This tensor goes to a fixed device, but meets {other}, which may be elsewhere"
        if pin.device.stored:
            message = f"This tensor goes to a device that was stored earlier, but meets {other}"
        if pin.attribute:
            message = f"`{pin.attribute.name}` is kept on a fixed device, whatever the module's is"
            yield from report_attribute(rule, pin, faults, message, when)
        elif when:
            fix = _re_aim_all(group, faults[0]) or move_at_uses(pin, faults)
            evidence = [meets(fault.meeting, fault.other) for fault in faults]
            yield from report(rule, pin.site, message, fix, evidence, when)


def report_lone_pins(facts: FileFacts, rule: str) -> Iterator[Finding]:
    """A literal in a module's method is wrong elsewhere, even if its use is out of sight."""
    explained = {member for pin in facts.ask(pinned_faults) for member in company(pin)}
    for (pin,) in facts.events(FixedDevice):
        site, owner = pin.site, pin.site.frame.owner
        frame = site.frame
        if pin in explained or pin.held or frame.caller or owner is None or owner.kind == "object":
            continue
        if pin.device is None or pin.device.place != FIRST_GPU or frame.stores or pin.resent:
            continue
        if chooses_by_device(site) or runs_at_construction(frame):
            continue
        device = device_at(site, OWN, loosely=True)
        edits = re_aim(pin, device) if device else None
        fix = Fix(f"Use `{device}`", tuple(edits), safe=False) if edits else None
        message = "This tensor goes to a fixed GPU, wherever its module is"
        when = _in_module(owner.subject, pin.device, fresh=True, kept=False)
        yield from report(rule, site, message, fix, when=when)


def _re_aim_all(group: list[Origin], fault: Fault) -> Fix | None:
    edits: list[Edit] = []
    device = None
    for pin in group:
        frame, used_in = pin.site.frame, fault.meeting.site.frame
        in_own_helper = frame.owner is used_in.owner and fault.meeting.module and pin.fresh
        if pin.held or not (in_own_helper or frame in callers_of(used_in)):
            return None
        device = device_for(pin, fault)
        if device and device.startswith("next(self."):
            return None  # a replica of DataParallel, where the pin works, has no `parameters()`
        if device is None or (changed := re_aim(pin, device)) is None:
            return None
        edits += changed
    return Fix(f"Use `{device}`", tuple(sorted(set(edits))))


def _when_wrong(pin: Origin, device: Device, fault: Fault, fresh: bool) -> list[Variant]:
    """A fixed device is no fault in a project that puts everything else there too."""
    frame, place = pin.site.frame, fault.other.tensor.place
    if device.place is None or (device.place.kind == "fixed" and device.place != FIRST_GPU):
        return []  # a second GPU is named on purpose
    parameter = device.place.parameter
    if parameter and not device.stored and not pin.attribute:
        if device.source != "default" or not fresh:
            return []
        return [
            (has(parameter.subject, traits.OMITTED),),
            (lacks(parameter.subject, traits.PASSED),),
        ]
    if frame.owner and frame.owner.kind != "object":
        return _in_module(frame.owner.subject, device, fresh, bool(pin.attribute))
    if place and place.parameter and fresh and device.source in ("literal", "detected"):
        elsewhere = (has(place.parameter.subject, traits.ON_OTHER_GPU, traits.ANYWHERE),)
        if device.source == "detected" or device.stored:
            return [(has(place.parameter.subject, traits.ON_OTHER_GPU),)]
        return [elsewhere, (lacks(place.parameter.subject, traits.ON_FIRST_GPU), ANY_GPU_IS_FIRST)]
    return []


def _in_module(subject: str, device: Device, fresh: bool, kept: bool) -> list[Variant]:
    if not (device.hardcoded or device.stored or kept):
        return []
    if device.place == AT_CONSTRUCTION:
        return [()]
    when: list[Variant] = [(has(subject, traits.SPREAD, traits.ON_OTHER_GPU),)]
    if not fresh:
        return when  # the module moves its own inputs
    parameter = device.place and device.place.parameter
    if device.hardcoded or parameter:  # an option most likely places the module as well
        when.append((lacks(subject, *traits.ON_GPU),))
    if parameter:
        if parameter.defaults_to_cpu:
            when.append((has(parameter.subject, traits.OMITTED), has(subject, *traits.ON_GPU)))
    elif device.source == "literal":
        when.append((has(subject, traits.ON_VARIABLE, traits.ON_DETECTED), ANY_GPU_IS_FIRST))
    elif device.source == "detected":
        alike = lacks(subject, traits.ON_DETECTED, traits.ON_FIRST_GPU)
        when.append((has(subject, traits.ON_VARIABLE), alike, ANY_GPU_IS_FIRST))
    return when
