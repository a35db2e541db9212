"""Tensors that a module or a loss sends to a fixed device, and that then meet its operands."""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import (
    ANY_GPU_IS_FIRST,
    AT_CONSTRUCTION,
    FIRST_GPU,
    OWN,
    ConditionSet,
    Device,
    DeviceConflict,
    Fault,
    FileFacts,
    FixedDevice,
    Origin,
    callers_of,
    chooses_by_device,
    device_at,
    has,
    is_credible,
    lacks,
    move_group,
    pins_by_device,
    runs_at_construction,
    traits,
)
from devicefix.model.edits import Edit
from devicefix.model.findings import Finding, Fix

from .buffer import report_attribute
from .cpu_tensor import device_for, move_at_uses
from .fixed_device import retarget
from .reporting import describe, meets, report


def pinned_faults(facts: FileFacts) -> dict[Origin, list[Fault]]:
    found: dict[Origin, list[Fault]] = {}
    for conflict in facts.events(DeviceConflict):
        pinned, other = conflict.first, conflict.second
        if pinned.tensor.strays or other.tensor.pins or not pinned.tensor.pins:
            continue
        if other.tensor.place and other.tensor.place.portable and is_credible(conflict, other):
            for pin in pinned.tensor.pins:
                if not pins_by_device(pin.site) and (
                    pinned.tensor.seems_tensor or not pin.attribute
                ):
                    found.setdefault(pin, []).append(Fault(conflict, pinned, other))
    return found


def report_pins(facts: FileFacts, rule: str, legacy: bool) -> Iterator[Finding]:
    for pin, faults in facts.ask(pinned_faults).items():
        if (pin.kind == "legacy") != legacy or pin.device is None:
            continue
        group = move_group(pin)
        when = _when_wrong(pin, pin.device, faults[0], all(member.created_here for member in group))
        other = describe(faults[0].conflict, faults[0].other)
        message = f"This tensor goes to a fixed device, but meets {other}, which may be elsewhere"
        if pin.device.stored:
            message = f"This tensor goes to a device that was stored earlier, but meets {other}"
        if pin.attribute:
            message = f"`{pin.attribute.name}` is kept on a fixed device, whatever the module's is"
            yield from report_attribute(rule, pin, faults, message, when)
        elif when:
            fix = _retarget_all(group, faults[0]) or move_at_uses(pin, faults)
            evidence = [meets(fault.conflict, fault.other) for fault in faults]
            yield from report(rule, pin.site, message, fix, evidence, when)


def report_lone_pins(facts: FileFacts, rule: str) -> Iterator[Finding]:
    """A literal in a module's method is wrong elsewhere, even if its use is out of sight."""
    explained = {member for pin in facts.ask(pinned_faults) for member in move_group(pin)}
    for (pin,) in facts.events(FixedDevice):
        site, owner = pin.site, pin.site.frame.owner
        frame = site.frame
        if (
            pin in explained
            or pin.needed_in_place
            or frame.caller
            or owner is None
            or owner.kind == "object"
        ):
            continue
        if pin.device is None or pin.device.place != FIRST_GPU or frame.stores or pin.moved_again:
            continue
        if chooses_by_device(site) or runs_at_construction(frame):
            continue
        device = device_at(site, OWN, loosely=True)
        edits = retarget(pin, device) if device else None
        fix = Fix(f"Use `{device}`", tuple(edits), safe=False) if edits else None
        message = "This tensor goes to a fixed GPU, wherever its module is"
        when = _in_module(owner.subject, pin.device, fresh=True, kept=False)
        yield from report(rule, site, message, fix, when=when)


def _retarget_all(group: list[Origin], fault: Fault) -> Fix | None:
    edits: list[Edit] = []
    device = None
    for pin in group:
        frame, used_in = pin.site.frame, fault.conflict.site.frame
        in_own_helper = frame.owner is used_in.owner and fault.conflict.module and pin.created_here
        if pin.needed_in_place or not (in_own_helper or frame in callers_of(used_in)):
            return None
        device = device_for(pin, fault)
        if device and device.startswith("next(self."):
            return None  # a replica of DataParallel, where the pin works, has no `parameters()`
        if device is None or (changed := retarget(pin, device)) is None:
            return None
        edits += changed
    return Fix(f"Use `{device}`", tuple(sorted(set(edits))))


def _when_wrong(pin: Origin, device: Device, fault: Fault, fresh: bool) -> list[ConditionSet]:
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


def _in_module(subject: str, device: Device, fresh: bool, kept: bool) -> list[ConditionSet]:
    if not (device.hardcoded or device.stored or kept):
        return []
    if device.place == AT_CONSTRUCTION:
        return [()]
    when: list[ConditionSet] = [(has(subject, traits.SPREAD, traits.ON_OTHER_GPU),)]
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
