"""Repairs for a CPU tensor that meets a GPU: make it there, or else move it where it is used."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from devicefix.facts.queries import (
    RANDOM_FILLS,
    Fault,
    FileFacts,
    Origin,
    Site,
    callers_of,
    condition_sets,
    device_beside,
    move_group,
    same_place,
    stray_faults,
    tensors_in,
    traits,
    use_of,
)
from devicefix.model.edits import Edit
from devicefix.model.findings import Finding, Fix
from devicefix.syntax import (
    assigned_names,
    contains,
    dotted_name,
    keyword_of,
    last_name,
    receiver_of,
)

from .fixed_device import retarget
from .name_operand import hoist, is_unconditional
from .reporting import also, editor, meets, report

_RULE_BY_KIND = {
    "loss": "loss-weight",
    "layer": "hidden-layers",
    "loaded": "restored-state",
    "batch": "unmoved-input",
    "loader": "unmoved-input",
}
_TORCH = re.compile(r"(torch|F)\.")
_MOVABLE = ("factory", "constructor", "result", "batch", "loss")


def faults_of(facts: FileFacts, rule: str) -> Iterator[tuple[Origin, list[Fault]]]:
    for origin, faults in facts.ask(stray_faults).items():
        if _rule_for(origin, faults[0]) == rule:
            yield origin, faults


def _rule_for(origin: Origin, fault: Fault) -> str:
    if origin.attribute:
        return "object-cache" if origin.attribute.owner.kind == "object" else "module-cache"
    if origin.kind in _RULE_BY_KIND:
        return _RULE_BY_KIND[origin.kind]
    place, frame = fault.other.tensor.place, fault.conflict.site.frame
    into_model = fault.conflict.module or (
        frame.name == "forward" and frame is not origin.site.frame
    )
    return "unmoved-input" if into_model and place and not place.portable else "tensor-factory"


def report_stray(
    facts: FileFacts, rule: str, origin: Origin, faults: list[Fault], message: str
) -> Iterator[Finding]:
    evidence = [meets(fault.conflict, fault.other) for fault in faults]
    inner = _inside_own_helper(facts, origin, faults[0])
    site = inner.site if inner else origin.site
    if origin.kind in ("loader", "part") and not inner:
        site, node = use_of(origin, faults[0])
        site = site._replace(node=node or site.node)
    when = condition_sets(origin.site, faults)
    group = [inner] if inner else move_group(origin)
    fallback = move_at_uses(origin, faults)
    if not inner and not _can_all_move(group, faults):
        yield from report(rule, site, message, fallback, evidence, when)
        return
    fix = _move_at_origins(group, faults[0], keep_stream=False) or fallback
    if any(member.random for member in group):
        # A GPU draws other numbers from the same seed.
        seeded = _move_at_origins(group, faults[0], keep_stream=True) or fallback
        with_seed = also(when, (traits.has(traits.PROJECT, traits.SEEDED),))
        yield from report(rule, site, message, seeded, evidence, with_seed)
        when = also(when, (traits.lacks(traits.PROJECT, traits.SEEDED),))
    yield from report(rule, site, message, fix, evidence, when)


def _inside_own_helper(facts: FileFacts, origin: Origin, fault: Fault) -> Origin | None:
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
    device = device_for(inner, fault)
    has_tensor = device is not None and not device.startswith("next(")
    return inner if has_tensor or (device and origin.kind == "part") else None


def _can_all_move(group: list[Origin], faults: list[Fault]) -> bool:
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
        and not _may_leave_on_cpu(member, faults)
        for member in group
    )


def _may_leave_on_cpu(origin: Origin, faults: list[Fault]) -> bool:
    """Some path passes no meeting, and so works today, and has another use for the tensor."""
    frame, uses = origin.site.frame, [use_of(origin, fault)[0] for fault in faults]
    if not all(any(test not in origin.site.branches for test in use.branches) for use in uses):
        return False
    kept = [frame.returned, *(store.value for stores in frame.stores.values() for store in stores)]
    is_kept = any(origin in tensor.strays for value in kept for tensor in tensors_in(value))
    return is_kept or _is_handed_on(origin.site, uses)


def _is_handed_on(made: Site, uses: list[Site]) -> bool:
    """Whether the variable is an argument of a call that is not torch's, away from `uses`."""
    names, function = assigned_names(made.statement), made.frame.function
    for node in ast.walk(function.node) if function and names else ():
        if isinstance(node, ast.Call) and not any(contains(u.statement, node) for u in uses):
            given = (*node.args, *(keyword.value for keyword in node.keywords))
            is_torch = last_name(node) == "len" or _TORCH.match(dotted_name(node.func) or "")
            if not is_torch and any(dotted_name(argument) in names for argument in given):
                return True
    return False


def device_for(origin: Origin, fault: Fault) -> str | None:
    site = origin.site
    if site.frame not in callers_of(fault.conflict.site.frame):  # in a helper that has returned
        own = fault.other.tensor.copy()
        own.place = own.place and own.place._replace(kind="own", key=None, shards=frozenset())
        return device_beside(site, fault.conflict, fault.other._replace(node=None, tensor=own))
    return device_beside(site, fault.conflict, fault.other)


def _move_at_origins(group: list[Origin], fault: Fault, keep_stream: bool) -> Fix | None:
    edits, device = [], None
    for member in group:
        device, site = device_for(member, fault), member.site
        if device is None:
            return None
        takes_device = member.kind == "factory" and not (member.random and keep_stream)
        if takes_device:
            edits.append(editor(site).add_keyword(site.call, "device", device))
        else:
            if last_name(site.node).endswith("Tensor") and (
                refused := keyword_of(site.call, "device")
            ):
                edits.append(editor(site).remove_argument(site.call, refused))
            finished = _after_casts_and_draws(site)
            if (
                member.random
                and not last_name(finished).startswith(("rand", *RANDOM_FILLS))
                and not last_name(site.node).startswith(("rand", "normal"))
            ):
                return None  # the draw comes in a later statement
            edits.append(editor(site).append(finished, f".to({device})"))
    made_there = all(edit.kind == "add_keyword" for edit in edits)
    return Fix(f"{'Make it on' if made_there else 'Move it to'} `{device}`", tuple(sorted(edits)))


def _after_casts_and_draws(site: Site) -> ast.expr:
    """The end of `from_numpy(a).float()` or `empty(n).normal_()`, which belong on the CPU."""
    outer = {
        receiver_of(node): node for node in ast.walk(site.statement) if isinstance(node, ast.Call)
    }
    node = site.node
    while node in outer and last_name(outer[node]) in ("float", "half", "long", *RANDOM_FILLS):
        node = outer[node]
    return node


def move_at_uses(origin: Origin, faults: list[Fault]) -> Fix | None:
    edits: list[Edit] = []
    device = None
    for fault in faults:
        tensor = fault.stray.tensor
        if (
            tensor.maybe_not_tensor or not tensor.seems_tensor
        ) and fault.conflict.operation != "call":
            return None  # it may be a number
        site, node = use_of(origin, fault)
        if node is None and origin.attribute and not origin.contained:
            site, node = origin.site, origin.site.node
        device = device_beside(site, fault.conflict, fault.other, loosely=True)
        if device is None and site is fault.conflict.site and (named := hoist(site, fault.other)):
            device = named.code
            edits += named.edits
        if device and node is origin.site.node and (aimed := retarget(origin, device)):
            edits += aimed
            continue
        if node is not None and fault.stray.written and site is fault.conflict.site:
            edit = _before_writing(origin, fault, node, device)
        elif node is not None and device is not None:
            edit = editor(site).append(node, f".to({device})")
        elif fault.stray.container and device is not None and site is fault.conflict.site:
            edit = move_items(site, fault.stray.container, device)
        else:
            edit = None
        if edit is None:
            return None
        if all(edit.span != known.span for known in edits):
            edits.append(edit)
    summary = f"Move it to `{device}` where it is used"
    if all(edit.text == ".cpu()" for edit in edits):
        summary = "Bring the other operand to the CPU"
    return Fix(summary, tuple(dict.fromkeys(edits)), safe=not origin.guessed)


def move_items(site: Site, container: ast.expr, device: str) -> Edit | None:
    """Move every tensor of a list or tuple that has no expression for each."""
    item = next(name for name in ("t", "item", "tensor_") if not device.startswith(f"{name}."))
    is_state = isinstance(site.node, ast.Call) and site.node.args[:1] != [container]
    opening, closing = ("tuple(", ")") if is_state else ("[", "]")
    if isinstance(container, (ast.IfExp, ast.Lambda, ast.GeneratorExp)):
        return None
    return editor(site).wrap(container, f"{opening}{item}.to({device}) for {item} in ", closing)


def _before_writing(
    origin: Origin, fault: Fault, node: ast.expr, device: str | None
) -> Edit | None:
    """A tensor that is changed in place must move for good, or else its operand must come to it."""
    site, name = fault.conflict.site, dotted_name(node)
    if (
        name
        and device
        and not origin.needed_in_place
        and not origin.partners
        and site.frame is origin.site.frame
    ):
        if not name.endswith(".data") and is_unconditional(site.statement):
            return editor(site).insert_before(site.statement, f"{name} = {name}.to({device})")
    if fault.other.node is None or fault.other.tensor.maybe_not_tensor:
        return None
    return editor(site).append(fault.other.node, ".cpu()")
