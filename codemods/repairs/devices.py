"""Device expressions, each with what must hold for it to exist and to be the right one."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from devicefix.facts.queries import (
    INPUT_EMBEDDINGS,
    OWN_MODULE,
    PRESENT,
    SCALAR,
    TYPED_CONSTRUCTORS,
    Anchor,
    Class,
    DeviceConflict,
    Fact,
    Instance,
    Known,
    Operand,
    Site,
    always_has_state,
    anchors_beside,
    attribute_summary,
    attribute_token,
    is_open_to_any_module,
    is_torch_module,
    is_weighted,
    item_of,
    lacks,
    module_called,
    parts_of,
    prover_of,
    traits,
    weighted_parts,
)
from devicefix.model.edits import Edit
from devicefix.model.findings import Condition, Obligation
from devicefix.syntax import dotted_name, keyword_of, last_name, nodes_in, receiver_of

from .obligations import (
    always_hold,
    can_hold,
    has_device,
    known,
    no_cpu_scalar,
    project_never,
    provided,
    shown,
)
from .reporting import editor

_MOST_LAYERS = 3


class DeviceExpression(NamedTuple):
    code: str
    obligations: tuple[Obligation, ...]
    value: Known  # of what it is read from
    edits: tuple[Edit, ...] = ()  # that give it a name first


def devices_for(
    site: Site, conflict: DeviceConflict, other: Operand, *, exact: bool = False
) -> list[DeviceExpression]:
    """The best ways to write the device of `other` at the site.

    For a CPU tensor it is enough that a GPU found this way is the operand's. A tensor that is on a
    GPU today needs an `exact` one, which is not the CPU either unless the operand needs that.
    """
    return best_few(
        _beside(site, anchor, conflict, other, exact)
        for anchor in anchors_beside(site, conflict, other)
    )


def best_few(candidates: Iterable[DeviceExpression]) -> list[DeviceExpression]:
    """The first that can be proven, and two to fall back on if the project speaks against it."""
    found: list[DeviceExpression] = []
    for candidate in candidates:
        found.append(candidate)
        if always_hold(candidate.obligations):
            break
    distinct = {each.code: each for each in reversed(found) if can_hold(each.obligations)}
    possible = [each for each in found if distinct.get(each.code) is each]
    return list({each.code: each for each in possible[:2] + possible[-1:]}.values()) or found[:1]


def known_operand(conflict: DeviceConflict, operand: Operand) -> Known | None:
    site = conflict.site
    if operand.node is not None:
        return known(site, operand.node)
    if operand.container is not None:
        return item_of(known(site, operand.container))
    callee = module_called(conflict) if conflict.operation == "call" else None
    return known(site, callee) if callee else None


def _known_callee(site: Site) -> Known | None:
    callee = getattr(site.node, "func", None)
    if callee and last_name(callee) in ("forward", "generate") and receiver_of(site.node):
        callee = receiver_of(site.node)
    return known(site, callee) if callee else None


def _beside(
    site: Site, anchor: Anchor, conflict: DeviceConflict, other: Operand, exact: bool
) -> DeviceExpression:
    found, operand = device_of(site, anchor), known_operand(conflict, other)
    owed = [*found.obligations]
    if anchor.kind == "operand" and operand and site.statement is conflict.site.statement:
        found, owed = found._replace(value=operand), [has_device(operand, anchor.holder)]
    elif anchor.kind != "operand":
        is_same = _is_same_device(site, anchor, found.value, conflict, operand, exact)
        owed.append(shown(f"`{anchor.code}` is the other operand's device", is_same))
        if operand and (OWN_MODULE in found.value.follows or anchor.kind == "variable"):
            owed += _layers_are_as_built(conflict.site, operand)
    if exact:
        owed += exactly_beside(conflict, other)
        if anchor.kind == "tensor":
            owed.append(no_cpu_scalar(found.value, anchor.holder))
    return found._replace(obligations=tuple(owed))


def _layers_are_as_built(site: Site, operand: Known) -> Iterator[Obligation]:
    """A layer's input and output are on the module's device only while that layer has weights."""
    cls = site.frame.owner
    for name, part in parts_of(site.frame.receiver).items() if site.frame.receiver else ():
        if cls and attribute_token(name) in operand.follows:
            held = attribute_summary(cls, name)
            stored = [store.value for store in held.stores] if held else [part]
            is_weighted = all(
                isinstance(each, Instance) and always_has_state(each) for each in stored
            )
            claim = f"`{name}` is the layer that the class builds"
            yield shown(claim, is_weighted)
            yield provided(claim, *_is_kept(cls, name))


def _is_kept(cls: Class, layer: str) -> tuple[Condition, ...]:
    return (
        lacks(traits.PROJECT, traits.SWAPS_LAYERS),
        lacks(traits.attribute_named(layer), traits.REPLACED),
        *(lacks(f"{base.subject}.{layer}", traits.REPLACED) for base in cls.lineage),
    )


def exactly_beside(conflict: DeviceConflict, other: Operand) -> Iterator[Obligation]:
    """Where the code works, the two operands share a device."""
    is_index = conflict.operation == "index" and conflict.site.node is not other.node
    table = getattr(conflict.site.node, "value", None)
    yield shown("the index is on the table's device", not is_index or other.node is table)
    if other.node is not None and not is_index:
        yield shown("the other operand is no 0-dim CPU tensor", other.tensor.rank != SCALAR)
        yield no_cpu_scalar(known(conflict.site, other.node), conflict.site.source(other.node))


def _is_same_device(
    site: Site,
    anchor: Anchor,
    value: Known,
    conflict: DeviceConflict,
    operand: Known | None,
    exact: bool,
) -> bool:
    walk, used = prover_of(site.frame.analysis).walk(site.frame), conflict.site
    while used.frame is not site.frame and used.frame.caller:
        used = used.frame.caller
    if used.frame is not site.frame:  # in a helper that has returned
        return not anchor.is_guess or _is_given_layer_outputs(site, anchor, used)
    if used is not conflict.site:  # the operand is in a callee: the module, or another argument
        callee = _known_callee(used)
        is_callee = anchor.holder == dotted_name(getattr(used.node, "func", None))
        if callee and callee.has(Fact.MODULE) and (anchor.kind == "variable" or is_callee):
            return walk.share_device(value, callee)
        given = [known(used, each) for each in getattr(used.node, "args", ())]
        modules = [each for each in given if each.has(Fact.MODULE)]
        if modules and anchor.kind == "variable":
            return any(walk.share_device(value, module) for module in modules)
        return not anchor.is_guess
    if operand is None:
        return not anchor.is_guess
    if walk.share_device(value, operand):
        return True
    # An input that the module's layers take is not on a GPU while they are elsewhere.
    return not (exact or anchor.is_guess) and OWN_MODULE in operand.follows


def _is_given_layer_outputs(site: Site, anchor: Anchor, used: Site) -> bool:
    """Whether the caller passes only what its own layers gave for this parameter of a helper."""
    helper, caller = site.frame, used.frame.function
    if caller is None or anchor.holder not in helper.bound or helper.owner is not used.frame.owner:
        return False
    position = [*helper.bound].index(anchor.holder)
    calls = [n for n in nodes_in(caller.node) if isinstance(n, ast.Call)]
    given = [call.args[position : position + 1] for call in calls if last_name(call) == helper.name]
    return bool(given) and all(
        each and OWN_MODULE in known(used, each[0]).follows for each in given
    )


def device_of(site: Site, anchor: Anchor) -> DeviceExpression:
    """With what must hold for the expression to give a real device."""
    value = prover_of(site.frame.analysis).repeated(site, anchor.holder)
    owed: Iterable[Obligation]
    if anchor.kind in ("operand", "tensor"):
        owed = [has_device(value, anchor.holder)]
    elif anchor.kind == "variable":
        owed = [shown(f"`{anchor.holder}` is set", value.has(Fact.BOUND))]
    elif anchor.kind == "weight":
        value, owed = Known(facts=PRESENT).at(OWN_MODULE), _weight_exists(site, anchor)
    else:
        owed = _model_answers(site, anchor, value)
    return DeviceExpression(anchor.code, tuple(owed), value)


def _weight_exists(site: Site, anchor: Anchor) -> Iterator[Obligation]:
    claim, cls = f"nothing replaces `{anchor.holder}`", site.frame.owner
    conditions = [lacks(traits.PROJECT, traits.REPLACES_LAYERS, traits.QUANTISES)]
    for name in anchor.holder.split(".")[1:]:
        held = attribute_summary(cls, name) if cls else None
        kinds = {getattr(store.value, "name", "") for store in held.stores} if held else set()
        built = (
            [getattr(store.site.statement, "value", None) for store in held.stores] if held else []
        )
        is_choice = any(isinstance(each, (ast.IfExp, ast.BoolOp)) for each in built)
        yield shown(claim, len(kinds) == 1 and not is_choice)
        conditions.append(lacks(traits.attribute_named(name), traits.ASSIGNED))
        for base in cls.lineage if cls else ():
            conditions.append(lacks(f"{base.subject}.{name}", traits.OVERRIDDEN))
        cls = getattr(held and held.value, "cls", None)
    yield provided(claim, *conditions)
    yield _is_not_offloaded(site)


def _is_not_offloaded(site: Site) -> Obligation:
    """An offloaded layer's weights are on `meta`, and any user may offload a pretrained model."""
    owner = site.frame.owner
    pretrained = [lacks(owner.subject, traits.PRETRAINED)] if owner else []
    claim = "the module's weights are not offloaded"
    return provided(claim, lacks(traits.PROJECT, traits.OFFLOADS), *pretrained)


def _model_answers(site: Site, anchor: Anchor, value: Known) -> Iterator[Obligation]:
    model, frame, code = anchor.model, site.frame, anchor.holder
    assert model
    is_module = is_torch_module(model) and (
        value.has(Fact.MODULE) or not is_open_to_any_module(site, code)
    )
    yield shown(
        f"`{code}` is a module", is_module and (value.has(PRESENT) or not code.isidentifier())
    )
    in_module = frame.receiver is not None and frame.receiver.is_module
    if in_module and code.partition(".")[0] == frame.receiver_name and not model.dispatch:
        yield _is_not_offloaded(site)
    if ".get_input_embeddings()" in anchor.code:  # a soft prompt in its place has no `weight`
        subjects = map(traits.attribute_named, INPUT_EMBEDDINGS)
        yield provided(
            "nothing replaces the embedding", *(lacks(s, traits.REPLACED) for s in subjects)
        )
    if not anchor.code.startswith("next("):
        return
    inner = model.wrapped or model
    if inner.cls and inner.kind == "module" and not inner.dispatch:
        kept = tuple(_is_kept(inner.cls, layer) for layer in weighted_parts(inner.cls))
        yield Obligation(f"`{code}` has parameters", kept[:_MOST_LAYERS])
    elif inner.name.startswith("torch.nn.") and in_module:
        is_own = code.startswith(f"{frame.receiver_name}.")
        same = _is_kept(frame.owner, code.split(".")[1]) if frame.owner and is_own else ()
        yield Obligation(f"`{code}` has parameters", (same,) * is_weighted(inner))
    if in_module:
        hazards = (traits.SCRIPTS, traits.REPLICATES, traits.QUANTISES)
        yield project_never("the module is not scripted, replicated or quantised", *hazards)


def _is_of_torch(site: Site, node: ast.expr) -> bool:
    root, dot, _ = (dotted_name(node) or "").partition(".")
    return bool(dot) and site.frame.module.original_name(root) == "torch"


def move(site: Site, node: ast.expr, device: str) -> Edit:
    """Send a tensor to a device. A move or a cast that it ends in is corrected instead."""
    edit, receiver, name = editor(site), receiver_of(node), last_name(node)
    if receiver and isinstance(node, ast.Call):
        if name in ("cpu", "cuda") and not node.args and not node.keywords:
            return edit.rewrap(node, receiver, "", f".to({device})")
        typed = last_name(node.args[0]) if name == "type" and len(node.args) == 1 else ""
        if typed in TYPED_CONSTRUCTORS and _is_of_torch(site, node.args[0]):
            torch = site.source(node.args[0]).partition(".")[0]
            there = "" if device == f"{site.source(receiver)}.device" else f"{device}, "
            dtype = f"{torch}.{TYPED_CONSTRUCTORS[typed]}"
            return edit.rewrap(node, receiver, "", f".to({there}{dtype})")
        if name == "to" and not node.args and not keyword_of(node, "device", None):
            return edit.add_keyword(node, "device", device)
        if name == "to" and len(node.args) == 1 and not node.keywords:
            target = node.args[0]
            if last_name(target) == "dtype" or _is_of_torch(site, target):
                return edit.rewrap(node, receiver, "", f".to({device}, {site.source(target)})")
            if last_name(target) == "device" or isinstance(target, ast.Constant):
                return edit.replace(target, device)
    return edit.append(node, f".to({device})")
