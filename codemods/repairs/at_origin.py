"""Repairs for a CPU tensor at the line that makes it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.queries import (
    OWN,
    RANDOM_FILLS,
    DeviceConflict,
    Fact,
    Fault,
    FileFacts,
    Level,
    Origin,
    Site,
    callers_of,
    lacks,
    same_place,
    stray_faults,
    traits,
)
from devicefix.model.edits import Edit, span_of
from devicefix.model.findings import Obligation, Repair
from devicefix.syntax import (
    assigned_names,
    contains,
    dotted_name,
    keyword_of,
    last_name,
    nodes_in,
    receiver_of,
)

from .devices import DeviceExpression, devices_for, move
from .obligations import (
    always_meets,
    can_move,
    changed_in_place_after,
    has_no_other_use,
    known,
    later_casts,
    propose,
    provided,
    shown,
    surely_fails,
)
from .reporting import editor

_MOVABLE = ("factory", "constructor", "result", "batch", "loss")
_DRAWS = ("rand", "normal", "bernoulli", "multinomial", "poisson", *RANDOM_FILLS)


def devices_at_origin(origin: Origin, fault: Fault, exact: bool = False) -> list[DeviceExpression]:
    site, other = origin.site, fault.other
    if site.frame not in callers_of(fault.conflict.site.frame):  # in a helper that has returned
        own = other.tensor.copy()
        own.place = OWN
        other = other._replace(tensor=own)
    return devices_for(site, fault.conflict, other, exact=exact)


def inside_own_helper(facts: FileFacts, origin: Origin, fault: Fault) -> Origin | None:
    """The factory in a module's own helper method, if every call here needs it on the GPU."""
    place = fault.other.tensor.place
    if origin.kind not in ("result", "part") or len(origin.inner) != 1 or not place:
        return None
    inner, caller = origin.inner[0], origin.site.frame
    helper = inner.site.frame
    if not (place.portable and helper.function and helper.receiver and helper.receiver.is_module):
        return None
    if helper.caller or helper.owner is not caller.owner or inner.kind != "factory":
        return None
    if inner.needed_in_place or inner.partners or origin.needed_in_place or origin.partners:
        return None
    faulty = {o.site.frame for o in facts.ask(stray_faults) if inner in o.inner}
    if any(frame not in faulty for frame in facts.analysis.callers_of(helper.function.node)):
        return None
    devices = [device.code for device in devices_at_origin(inner, fault)]
    is_short = bool(devices) and not devices[0].startswith("next(")
    return inner if is_short or (devices and origin.kind == "part") else None


def can_all_move(group: list[Origin], faults: list[Fault]) -> bool:
    place = faults[0].other.tensor.place
    if len(group) > 2 * len(faults) + 2:
        return False
    for fault in faults[1:]:
        there = fault.other.tensor.place
        alike = (
            place and there and place.portable and there.portable and place.shards == there.shards
        )
        if not (alike or same_place(place, there)):
            return False
    frames = callers_of(faults[0].conflict.site.frame)
    return all(
        member.kind in _MOVABLE
        and not (member.needed_in_place or member.guessed)
        and member.site.frame in frames
        for member in group
    )


def at_origins(group: list[Origin], faults: list[Fault], caller: Origin) -> Iterator[Repair]:
    """`caller` is the origin as the faulty function sees it; a helper's factory differs from it."""
    options = [devices_at_origin(member, faults[0]) for member in group]
    if not all(options):
        return
    for choice in range(max(map(len, options))):
        devices = [each[min(choice, len(each) - 1)] for each in options]
        for draws_there in (True, False) if any(m.random or m.inner for m in group) else (True,):
            edits: list[Edit] = []
            owed: list[Obligation] = []
            for member, device in zip(group, devices, strict=True):
                edits += _edits(member, device, draws_there)
                owed += _obligations(member, device, faults, edits[-1], caller)
            made_there = all(edit.kind == "add_keyword" for edit in edits)
            summary = f"{'Make it on' if made_there else 'Move it to'} `{devices[-1].code}`"
            yield propose(summary, sorted(edits), owed)


def _edits(origin: Origin, device: DeviceExpression, draws_there: bool) -> list[Edit]:
    site, edit = origin.site, editor(origin.site)
    finished = _after_casts_and_draws(site, device)
    is_cast = bool(later_casts(site, known(site), device.value))
    keyword = "device" if origin.kind == "factory" else _device_parameter(origin)
    if keyword and not is_cast and (draws_there or not (origin.random or origin.inner)):
        return [edit.add_keyword(site.call, keyword, device.code)]
    refused = keyword_of(site.call, "device") if last_name(site.node).endswith("Tensor") else None
    removal = [edit.remove_argument(site.call, refused)] if refused else []
    return [*removal, move(site, finished, device.code)]


def _device_parameter(origin: Origin) -> str | None:
    """A helper that takes a device is best told it."""
    names = {getattr(made.argument, "id", None) for made in origin.inner}
    name = names.pop() if len(names) == 1 else None
    if name is None or keyword_of(origin.site.call, name):
        return None
    frames = (made.site.frame for made in origin.inner)
    return name if all(name in f.bound and name not in f.arguments for f in frames) else None


def _obligations(
    origin: Origin, device: DeviceExpression, faults: list[Fault], edit: Edit, caller: Origin
) -> Iterator[Obligation]:
    site, value = origin.site, known(origin.site)
    conflicts = [fault.conflict for fault in faults]
    yield from device.obligations
    is_helper = site.frame not in callers_of(conflicts[0].site.frame)
    outer = caller.site if is_helper else site
    yield has_no_other_use(outer, known(outer), device.value, conflicts)
    if last_name(site.node) == "from_numpy" and not device.value.is_tensor:
        converted = (known(site, data).sources for data in site.call.args)
        is_apart = all(not device.value.follows & sources for sources in converted)
        is_tensor = device.value.has(Fact.MODULE) or device.value.level >= Level.ANNOTATED
        yield shown(
            "the device is not read from an array",
            is_apart or is_tensor or not device.code.endswith(".device"),
        )
    if origin.kind == "loss":
        yield from _loss_can_move(site, conflicts)
    casts = [c for c in later_casts(site, value, device.value) if isinstance(c, ast.expr)]
    yield shown("it is no float64 there", all(span_of(c)[2:] <= edit.span[2:] for c in casts))
    finished = _after_casts_and_draws(site, device)
    is_moved = edit.span == span_of(finished) and (
        edit.kind != "add_keyword" or finished is not site.node
    )
    if is_moved or origin.kind != "factory":
        yield can_move(known(site, finished), site.source(finished))
    if origin.inner and edit.kind == "add_keyword":  # the helper may draw there, or use float64
        yield shown("no run that works changes", any(surely_fails(outer, c) for c in conflicts))
    if origin.random and not (is_moved and _is_drawn_by(finished)):
        # A GPU has its own stream of random numbers, and a draw there leaves the CPU's as it was.
        claim = "no run that works draws other numbers"
        yield shown(claim, any(always_meets(outer, conflict) for conflict in conflicts))
        yield provided(claim, lacks(traits.PROJECT, traits.SEEDED))


def _loss_can_move(site: Site, conflicts: list[DeviceConflict]) -> Iterator[Obligation]:
    """A moved loss holds a copy of its weights, and takes no more inputs on the CPU."""
    weights = {dotted_name(node) for node in nodes_in(site.node)} - {None}
    yield shown(
        "its weights are not changed later", weights.isdisjoint(changed_in_place_after(site))
    )
    names, faulty = assigned_names(site.statement), {conflict.site.node for conflict in conflicts}
    every = (n for n in nodes_in(site.frame.scope) if isinstance(n, ast.Call))
    calls = {n for n in every if n.lineno > site.node.lineno and dotted_name(n.func) in names}
    is_sure = any(surely_fails(site, conflict) for conflict in conflicts)
    yield shown("no other call needs it on the CPU", is_sure or calls <= faulty)


def _is_drawn_by(chain: ast.expr | None) -> bool:
    while chain is not None and not last_name(chain).startswith(_DRAWS):
        chain = receiver_of(chain)
    return chain is not None


def _after_casts_and_draws(site: Site, device: DeviceExpression) -> ast.expr:
    """The end of `from_numpy(a).float()` or `empty(n).normal_()`, which belong on the CPU."""
    node = site.node
    for cast in later_casts(site, known(site), device.value):
        node = cast if isinstance(cast, ast.expr) and contains(cast, node) else node
    outer = {receiver_of(n): n for n in nodes_in(site.statement) if isinstance(n, ast.Call)}
    while node in outer and last_name(outer[node]) in ("float", "half", "long", *RANDOM_FILLS):
        node = outer[node]
    return node
