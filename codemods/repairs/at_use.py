"""Repairs for a tensor that cannot be made on the right device: move it where it is used."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from devicefix.facts.queries import (
    Attribute,
    Fact,
    Fault,
    Known,
    Operand,
    Origin,
    Site,
    Tensor,
    item_of,
    prover_of,
    root_on_same_device,
    use_of,
)
from devicefix.model.edits import Edit, span_of
from devicefix.model.findings import Obligation, Repair
from devicefix.syntax import (
    assigned_names,
    contains,
    dotted_name,
    receiver_of,
    statements_in,
    targets_of,
    words_in,
)

from .devices import DeviceExpression, devices_for, move
from .name_operand import is_unconditional, named_device
from .obligations import (
    can_hold,
    can_move,
    changed_in_place_after,
    guess,
    has_no_other_use,
    is_no_array,
    known,
    later_casts,
    propose,
    shown,
)
from .reporting import editor, owing

_FEWEST_READS_TO_STORE_BACK = 3
_MOST_MOVES_OF_AN_ATTRIBUTE = 2


def at_uses(origin: Origin, faults: list[Fault]) -> Iterator[Repair]:
    yield from _where_assigned(origin, faults)
    options = [_at_use(origin, fault) for fault in faults]
    for choice in range(max(map(len, options))):
        moves = [each[min(choice, len(each) - 1)] for each in options]
        done = {move.edits[-1].span: move for move in reversed(moves) if move}
        if not all(moves):
            return
        edits = sorted(edit for move in done.values() for edit in move.edits)
        owed = [each for move in done.values() for each in move.obligations]
        owed += [guess("it is a tensor, as its name says")] * origin.guessed
        owed.append(_is_plain_to_read(origin, faults, len(done)))
        yield propose(next(iter(done.values())).summary, edits, owed)


def _is_plain_to_read(origin: Origin, faults: list[Fault], moves: int) -> Obligation:
    """Several moves, or that of a computed value, only hide the line that is wrong."""
    claim, made = "the line that makes it cannot be corrected", origin.site
    if origin.kind in ("loader", "part", "loaded") or origin.needed_in_place:
        return shown(claim, True)
    if origin.attribute:
        return shown(claim, moves <= _MOST_MOVES_OF_AN_ATTRIBUTE)
    site, node = use_of(origin, faults[0])
    if node is None or site.frame is not made.frame or contains(node, made.node):
        return shown(claim, moves == 1)
    root = root_on_same_device(node)
    return shown(
        claim, moves == 1 and dotted_name(root) in map(dotted_name, targets_of(made.statement))
    )


def _is_exact(origin: Origin, tensor: Tensor) -> bool:
    """Whether the tensor may be on a GPU today, which a wrong device would take it from."""
    return bool(tensor.place or tensor.pins or (origin.attribute and origin.attribute.lazy))


def _at_use(origin: Origin, fault: Fault) -> list[Repair | None]:
    """One for each way to write the device, best first."""
    conflict, tensor = fault.conflict, fault.stray.tensor
    site, node = use_of(origin, fault)
    if node is None and origin.attribute and not origin.contained:
        site, node = origin.site, origin.site.node
    elif node is not None and origin.attribute and not (origin.partners or origin.contained):
        node = _outside_formula(site, node, origin.site.node)
    if node is not None and _meets_others_first(site, node):
        return [None]
    is_here, exact = site is conflict.site, _is_exact(origin, tensor)
    if is_here and not exact and _is_looked_up_on_host(fault):
        return [_bring_to_cpu(site, fault.other)]
    devices = devices_for(site, conflict, fault.other, exact=exact)
    if is_here and not any(can_hold(each.obligations) for each in devices):
        named = named_device(conflict, fault.other, exact)
        devices = [named] if named and (can_hold(named.obligations) or not devices) else devices
    choices: Sequence[DeviceExpression | None] = devices or [None]
    return [_move_at(origin, fault, site, node, device) for device in choices]


def _move_at(
    origin: Origin, fault: Fault, site: Site, node: ast.expr | None, device: DeviceExpression | None
) -> Repair | None:
    tensor = fault.stray.tensor
    is_here, exact = site is fault.conflict.site, _is_exact(origin, tensor)
    if node is not None and fault.stray.written and is_here:
        return _before_writing(origin, fault, node, device)
    if device is None:
        return None
    if node is not None and not exact and _is_computed_from(site, node, origin, device):
        return None
    summary = f"Move it to `{device.code}` where it is used"
    if node is not None:
        edits = (*device.edits, move(site, node, device.code))
        return propose(summary, edits, (*device.obligations, is_movable(site, node, tensor)))
    container = fault.stray.container
    if container and is_here and (edit := move_items(site, container, device.code)):
        each = can_move(item_of(known(site, container)), f"each of {site.source(container)}")
        return propose(summary, (*device.edits, edit), (*device.obligations, each))
    return None


def _is_computed_from(site: Site, node: ast.expr, origin: Origin, device: DeviceExpression) -> bool:
    """A value that the other tensor went into has failed earlier, or is there already."""
    is_made_there = not words_in(node).isdisjoint(assigned_names(origin.site.statement))
    return not is_made_there and bool(device.value.follows & known(site, node).sources)


def _outside_formula(site: Site, operand: ast.expr, read: ast.expr) -> ast.expr:
    """The `self.table[:n]` of `0.5 * self.table[:n]`, unless it meets other tensors on the way."""
    node = operand
    while isinstance(node, ast.BinOp) and contains(node, read):
        inner, other = (
            (node.left, node.right) if contains(node.left, read) else (node.right, node.left)
        )
        if known(site, other).is_tensor:
            return operand
        node = inner
    return node


def _meets_others_first(site: Site, node: ast.expr) -> bool:
    """In `(x @ table).to(device)` the product may fail before the move is reached."""
    if not isinstance(node, ast.BinOp):
        return False
    sides = (node.left, node.right)
    values = [known(site, side) for side in sides]
    is_unproven = any(value.has(Fact.SHAPED) and not value.is_tensor for value in values)
    return is_unproven or any(_meets_others_first(site, side) for side in sides)


def is_movable(site: Site, node: ast.expr, tensor: Tensor) -> Obligation:
    value = known(site, node)
    from_loader = bool(tensor.strays) and all(origin.kind == "loader" for origin in tensor.strays)
    if from_loader and tensor.usage is None and not (tensor.optional or tensor.place):
        value = value.used_as_tensor()  # the dataset was seen to give a tensor, or a number
    return can_move(value, site.source(node))


def _is_looked_up_on_host(fault: Fault) -> bool:
    """`table[index].to(device)` keeps a table on the CPU on purpose, and moves only some rows."""
    site = fault.conflict.site
    moves = prover_of(site.frame.analysis).walk(site.frame).moved
    is_moved = any(receiver_of(each.node) is site.node for each in moves)
    return fault.conflict.operation == "index" and is_moved and fault.other.node is not None


def _bring_to_cpu(site: Site, operand: Operand) -> Repair | None:
    if operand.node is None:
        return None
    node = operand.node
    owed = (
        is_movable(site, node, operand.tensor),
        is_no_array(site, known(site, node), site.source(node)),
    )
    edit = editor(site).append(node, ".cpu()")
    return propose("Bring the other operand to the CPU", (edit,), owed)


def move_items(site: Site, container: ast.expr, device: str) -> Edit | None:
    """Move every tensor of a list or tuple that has no expression for each."""
    item = next(name for name in ("t", "item", "tensor_") if not device.startswith(f"{name}."))
    is_state = isinstance(site.node, ast.Call) and site.node.args[:1] != [container]
    opening, closing = ("tuple(", ")") if is_state else ("[", "]")
    if isinstance(container, (ast.IfExp, ast.Lambda, ast.GeneratorExp)):
        return None
    return editor(site).wrap(container, f"{opening}{item}.to({device}) for {item} in ", closing)


def _before_writing(
    origin: Origin, fault: Fault, node: ast.expr, device: DeviceExpression | None
) -> Repair | None:
    """A tensor that is changed in place must move for good, or else its operand must come to it."""
    site, name = fault.conflict.site, dotted_name(node)
    is_free = not (origin.needed_in_place or origin.partners) and site.frame is origin.site.frame
    if name and device and is_free and not device.edits:
        if not name.endswith(".data") and is_unconditional(site.statement):
            edit = editor(site).insert_before(site.statement, f"{name} = {name}.to({device.code})")
            owed = (*device.obligations, is_movable(site, node, fault.stray.tensor))
            return propose(f"Move it to `{device.code}` where it is used", (edit,), owed)
    on_cpu = None if _is_exact(origin, fault.stray.tensor) else _bring_to_cpu(site, fault.other)
    is_kept = origin.attribute and not _class_moves_it(origin.attribute)
    is_meant = shown("it is meant to stay on the CPU", origin.needed_in_place or is_kept)
    return next(iter(owing([on_cpu], is_meant)), None)


def _class_moves_it(attribute: Attribute) -> bool:
    """Some method both names the attribute and sends something to a device."""
    methods = (method for base in attribute.owner.lineage for method in base.methods.values())
    words = map(words_in, methods)
    return any(attribute.name in each and ("to" in each or "cuda" in each) for each in words)


def _where_assigned(origin: Origin, faults: list[Fault]) -> Iterator[Repair]:
    """One move of a variable, in place of one at each of its uses or deep inside a formula."""
    frame, first = origin.site.frame, faults[0]
    nodes = [fault.stray.node for fault in faults]
    name = dotted_name(nodes[0]) if isinstance(nodes[0], ast.Name) else None
    if not name or nodes[0] is None or origin.needed_in_place or origin.guessed:
        return
    if any(f.conflict.site.frame is not frame or dotted_name(f.stray.node) != name for f in faults):
        return
    walk, used = prover_of(frame.analysis).walk(frame), first.conflict.site
    if len({walk.seen[node][0].symbol if node in walk.seen else None for node in nodes}) > 1:
        return
    value, scope = known(used, nodes[0]), (frame.function.node if frame.function else None)
    assignments = [
        statement
        for statement in statements_in((scope or frame.module.tree).body)
        if name in map(dotted_name, targets_of(statement))
    ]
    made = origin.site
    if assignments == [made.statement] and isinstance(made.statement, ast.Assign):
        if dotted_name(made.statement.targets[0]) == name and origin.attribute:
            site = made._replace(node=made.statement.value)
            is_read = shown(
                "no write is lost on the copy", name not in changed_in_place_after(site)
            )
            yield from owing(_once(origin, faults, site, value, None), is_read)
            return
    if len(set(nodes)) > 1 and is_unconditional(used.statement):
        if all(set(used.branches) <= set(fault.conflict.site.branches) for fault in faults):
            yield from _once(origin, faults, used, value, name)


def _once(
    origin: Origin, faults: list[Fault], site: Site, value: Known, name: str | None
) -> Iterator[Repair]:
    """At the end of the site's expression or, for a `name`, in a statement ahead of the site's."""
    first, conflicts = faults[0], [fault.conflict for fault in faults]
    exact = _is_exact(origin, first.stray.tensor)
    ahead = site._replace(node=ast.copy_location(ast.Name(name), site.node)) if name else site
    for device in devices_for(ahead, first.conflict, first.other, exact=exact):
        edit = move(site, site.node, device.code)
        if name:
            edit = editor(site).insert_before(site.statement, f"{name} = {name}.to({device.code})")
        casts = [c for c in later_casts(site, value, device.value) if isinstance(c, ast.expr)]
        owed = (
            *device.obligations,
            is_movable(first.conflict.site, first.stray.node or site.node, first.stray.tensor),
            has_no_other_use(site, value, device.value, conflicts),
            shown("it is no float64 there", all(contains(site.node, cast) for cast in casts)),
            shown("all its uses are on one device", _share_device(faults)),
        )
        if can_hold(owed):
            yield propose(f"Move it to `{device.code}`", (edit,), owed)


def _share_device(faults: list[Fault]) -> bool:
    places = [fault.other.tensor.place for fault in faults]
    return len({(p.portable or p[:2], p.shards) if p else None for p in places}) == 1


def stored_back(
    reads: dict[Origin, list[Fault]], owed: list[Obligation], is_lazy: bool
) -> Iterator[Repair]:
    """Move a cache once and keep the copy, if it is lazy or one method reads it often."""
    origin = min(reads, key=lambda read: span_of(read.site.node))
    site, fault = origin.site, reads[origin][0]
    if (len(reads) < _FEWEST_READS_TO_STORE_BACK and not is_lazy) or not is_unconditional(
        site.statement
    ):
        return
    if origin.contained or not all(set(site.branches) <= set(r.site.branches) for r in reads):
        return
    name, faults = site.source(), [each for found in reads.values() for each in found]
    ahead = site._replace(node=ast.copy_location(ast.Name(name), site.node))
    for device in devices_for(
        ahead, fault.conflict, fault.other, exact=_is_exact(origin, fault.stray.tensor)
    ):
        edit = editor(site).insert_before(site.statement, f"{name} = {name}.to({device.code})")
        alike = shown("all its uses are on one device", _share_device(faults))
        everything = (*owed, *device.obligations, can_move(known(site), name), alike)
        if can_hold(everything):
            yield propose(f"Move it to `{device.code}` and keep it there", (edit,), everything)
