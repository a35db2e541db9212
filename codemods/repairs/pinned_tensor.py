"""Tensors that a module or a loss sends to a fixed device, and that then meet its operands."""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import (
    ANY_GPU_IS_FIRST,
    AT_CONSTRUCTION,
    FIRST_GPU,
    OWN,
    Class,
    Device,
    DeviceConflict,
    Fault,
    FileFacts,
    FixedDevice,
    Instance,
    Origin,
    anchors_at,
    callers_of,
    chooses_by_device,
    has,
    is_credible,
    lacks,
    move_group,
    pins_by_device,
    prover_of,
    runs_at_construction,
    traits,
)
from devicefix.model.edits import Edit
from devicefix.model.findings import ConditionSet, Finding, Obligation, Repair
from devicefix.syntax import last_name, receiver_of

from .at_origin import devices_at_origin
from .buffer import report_attribute
from .devices import DeviceExpression, device_of
from .fixed_device import keeps_its_meaning, retarget, unused_names
from .need import (
    is_moved_later,
    is_placed_otherwise,
    is_reached,
    leaves_current_gpu,
    may_be_reached,
    overrules_own_option,
    reaches_second_gpu,
)
from .obligations import guess, has_no_other_use, known, propose, shown
from .reporting import also, describe, editor, meets, only_if, owing, report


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
            yield from report_attribute(facts, rule, pin, faults, message, when)
        elif when:
            conflicts = [fault.conflict for fault in faults]
            repairs = owing(_retarget_all(group, faults), is_reached(conflicts))
            when = only_if(when, may_be_reached(conflicts), *_needs(pin, pin.device, faults[0]))
            evidence = [meets(fault.conflict, fault.other) for fault in faults]
            yield from report(rule, pin.site, message, repairs, evidence, when)


def _needs(pin: Origin, device: Device, fault: Fault) -> Iterator[Obligation]:
    """What the project must do, or allow, for the device to be the wrong one."""
    setting = device.place and device.place.parameter
    if device.hardcoded:
        yield leaves_current_gpu(pin, fault.other.tensor.place)
    if device.source == "detected" or chooses_by_device(pin.site):
        yield reaches_second_gpu(pin.site)
    if device.place == AT_CONSTRUCTION:
        yield is_moved_later(pin.site)
    elif device.stored and setting and _places_itself(pin.site.frame.owner):
        yield overrules_own_option(pin.site)
    elif device.stored and not device.hardcoded and setting:
        yield is_placed_otherwise(pin.site, setting.subject)


def _places_itself(cls: Class | None) -> bool:
    """Its constructor sends the module, or one of its layers, to a device."""
    constructor = cls.method("__init__") if cls else None
    frame = cls.analysis.summary(constructor) if cls and constructor else None
    if frame is None or frame.receiver is None:
        return False
    layers = (store.value for stores in frame.stores.values() for store in stores)
    return any(isinstance(each, Instance) and each.history for each in (frame.receiver, *layers))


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
        owed = [guess("the tensor is used on its module's device")]
        repairs = [
            propose(f"Use `{anchor.code}`", edits, [*owed, *device_of(site, anchor).obligations])
            for anchor in anchors_at(site, OWN)[:2]
            if (edits := retarget(pin, anchor.code))
        ]
        message = "This tensor goes to a fixed GPU, wherever its module is"
        when = _in_module(owner.subject, pin.device, fresh=True, kept=False)
        yield from report(rule, site, message, repairs, when=only_if(when, leaves_current_gpu(pin)))


def _retarget_all(group: list[Origin], faults: list[Fault]) -> Iterator[Repair]:
    """The line that is wrong is corrected. A second move after it would hide the fault."""
    pins = _with_earlier_moves(group)
    firsts = [pin for pin in pins if not any(earlier in pins for earlier in pin.earlier)]
    options = [devices_at_origin(pin, faults[0], exact=True) for pin in firsts]
    if not all(options):  # nothing in scope tells the device there, so correct the last moves
        pins = firsts = group
        options = [devices_at_origin(pin, faults[0], exact=True) for pin in firsts]
    for choice in range(max(map(len, options)) if all(options) else 0):
        devices = {
            p: each[min(choice, len(each) - 1)] for p, each in zip(firsts, options, strict=True)
        }
        changes = [_corrected(pin, devices.get(pin), devices[firsts[0]].code) for pin in pins]
        if all(changes):
            owed = [o for pin, device in devices.items() for o in _obligations(pin, device, faults)]
            edits = sorted({edit for changed in changes for edit in changed or ()})
            yield propose(f"Use `{devices[firsts[-1]].code}`", edits, owed)


def _with_earlier_moves(group: list[Origin]) -> list[Origin]:
    """Also the moves to the same device that the tensors have been through in this function."""
    pins = list(group)
    for pin in pins:
        for earlier in pin.earlier:
            is_same = earlier.device and pin.device and earlier.device.place == pin.device.place
            if is_same and earlier.site.frame is pin.site.frame and not earlier.attribute:
                pins += [member for member in move_group(earlier) if member not in pins]
    return pins


def _corrected(pin: Origin, device: DeviceExpression | None, fallback: str) -> list[Edit] | None:
    """A move of what is already there would do nothing, and goes."""
    site, receiver = pin.site, receiver_of(pin.site.node)
    if receiver and last_name(site.node) in ("to", "cuda") and pin.kind == "move":
        walk, value = prover_of(site.frame.analysis).walk(site.frame), known(site, receiver)
        is_there = device is None or bool(value.follows & device.value.follows)
        is_there = is_there and not pin.created_here and site.node in walk.seen
        if is_there and len(site.call.args) + len(site.call.keywords) <= 1:
            return [editor(site).drop_call(site.call), *unused_names(site, pin.argument)]
    return retarget(pin, device.code if device else fallback)


def _obligations(
    pin: Origin, device: DeviceExpression, faults: list[Fault]
) -> Iterator[Obligation]:
    site, conflicts = pin.site, [fault.conflict for fault in faults]
    used_in = conflicts[0].site.frame
    yield from device.obligations
    yield keeps_its_meaning(pin)
    yield shown("nothing else needs the tensor where it is", not pin.needed_in_place)
    if site.frame in callers_of(used_in):
        yield has_no_other_use(site, known(site), device.value, conflicts)
    else:
        owners = {frame.owner for frame in callers_of(used_in)}
        is_own_helper = site.frame.owner is not None and site.frame.owner in owners
        yield shown("its other callers need it there too", is_own_helper and pin.created_here)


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
        when = _in_module(frame.owner.subject, device, fresh, bool(pin.attribute))
        if place and place.parameter and device.place == FIRST_GPU:
            return also(when, *_may_be_off_first_gpu(place.parameter.subject))
        return when
    if place and place.parameter and fresh and device.source in ("literal", "detected"):
        elsewhere = (has(place.parameter.subject, traits.ON_OTHER_GPU, traits.ANYWHERE),)
        if device.source == "detected" or device.stored:
            return [(has(place.parameter.subject, traits.ON_OTHER_GPU),)]
        return [elsewhere, (lacks(place.parameter.subject, traits.ON_FIRST_GPU), ANY_GPU_IS_FIRST)]
    return []


def _may_be_off_first_gpu(parameter: str) -> list[ConditionSet]:
    """Unless every caller in sight sends the argument to that same GPU."""
    elsewhere = [trait for trait in traits.ON_GPU if trait != traits.ON_FIRST_GPU]
    return [(lacks(parameter, traits.ON_FIRST_GPU),), (has(parameter, *elsewhere, traits.OPEN),)]


def _in_module(subject: str, device: Device, fresh: bool, kept: bool) -> list[ConditionSet]:
    if not (device.hardcoded or device.stored or kept):
        return []
    if device.place == AT_CONSTRUCTION:
        return [()]
    when: list[ConditionSet] = [(has(subject, traits.SPREAD, traits.ON_OTHER_GPU),)]
    if not fresh:
        return when  # the module moves its own inputs
    parameter = device.place and device.place.parameter
    unplaced = lacks(subject, *traits.ON_GPU)
    if device.hardcoded:
        when.append((unplaced,))
    elif parameter:  # the option that an application passes most likely places the module as well
        path = subject.partition(":")[0]
        when += [
            (unplaced, lacks(parameter.subject, traits.PASSED)),
            (unplaced, has(path, traits.PUBLIC)),
        ]
    if parameter:
        if parameter.defaults_to_cpu:
            when.append((has(parameter.subject, traits.OMITTED), has(subject, *traits.ON_GPU)))
    elif device.source == "literal":
        when.append((has(subject, traits.ON_VARIABLE, traits.ON_DETECTED), ANY_GPU_IS_FIRST))
    elif device.source == "detected":
        alike = lacks(subject, traits.ON_DETECTED, traits.ON_FIRST_GPU)
        when.append((has(subject, traits.ON_VARIABLE), alike, ANY_GPU_IS_FIRST))
    return when
