"""Repairs for two operands that come from different shards."""

from __future__ import annotations

import ast

from devicefix.facts.queries import DeviceConflict, Operand, Site, Tensor, device_at, device_beside
from devicefix.model.edits import span_of
from devicefix.model.findings import Fix
from devicefix.syntax import contains, last_name, receiver_of

from .cpu_tensor import move_items
from .name_operand import hoist
from .reporting import editor


def variable_in(node: ast.expr | None) -> ast.Name | None:
    """The `labels` of `labels.view(-1)`."""
    while (receiver := receiver_of(node or ast.Pass())) is not None:
        node = receiver
    return node if isinstance(node, ast.Name) else None


def move_operand(conflict: DeviceConflict) -> Fix | None:
    """Move the earlier operand to the later one or, if that cannot be written, the other way."""
    fix = _move(conflict, conflict.first, conflict.second) or move_to_named(conflict)
    if fix is None and conflict.operation != "index":
        return _move(conflict, conflict.second, conflict.first)
    return fix


def move_to_named(conflict: DeviceConflict) -> Fix | None:
    """Give the later operand a name, and move the earlier one to its device."""
    moved = conflict.first
    if moved.node is None or moved.written or moved.tensor.maybe_not_tensor:
        return None
    named = hoist(conflict.site, conflict.second)
    if named is None:
        return None
    move = editor(conflict.site).append(moved.node, f".to({named.code})")
    return Fix(f"Move it to `{named.code}`", (*named.edits, move))


def _move(conflict: DeviceConflict, moved: Operand, staying: Operand) -> Fix | None:
    site = conflict.site
    device = device_beside(site, conflict, staying)
    if device and moved.container and (edit := move_items(site, moved.container, device)):
        return Fix(f"Move each to `{device}`", (edit,))
    if moved.node is None or moved.written or device is None:
        return None
    if moved.tensor.maybe_not_tensor:  # an int on some paths
        return _move_where_made(conflict, moved.node, staying)
    return Fix(f"Move it to `{device}`", (editor(site).append(moved.node, f".to({device})"),))


def _move_where_made(conflict: DeviceConflict, node: ast.expr, staying: Operand) -> Fix | None:
    place, frame = staying.tensor.place, conflict.site.frame
    if not isinstance(node, ast.Name) or place is None:
        return None
    edits = []
    for site, value in frame.assignments.get(node.id, ()):
        if (
            isinstance(value, Tensor)
            and value.place
            and not value.maybe_not_tensor
            and site.clock < conflict.site.clock
        ):
            if (device := device_at(site, place, [staying.node] if staying.node else [])) is None:
                return None
            edits = [editor(site).append(site.node, f".to({device})")]
    return Fix("Move it where it is computed", tuple(edits)) if edits else None


def move_once(conflicts: list[DeviceConflict]) -> Fix | None:
    """One statement ahead of the branches of a loss, in place of a move in each."""
    first, variable = conflicts[0], variable_in(conflicts[0].first.node)
    frame, place = first.site.frame, first.second.tensor.place
    around = [
        site
        for statement, site in frame.entered.items()
        if all(contains(statement, conflict.site.node) for conflict in conflicts)
    ]
    if not around or variable is None or place is None or frame.function is None:
        return None
    site = _not_an_elif(around)
    value, device = site.value_of(variable.id), device_at(site, place)
    if device is None or not (isinstance(value, Tensor) and value.has_device):
        return None
    later = (node for node in ast.walk(frame.function.node) if last_name(node) == variable.id)
    uses = [n for n in later if isinstance(n, ast.Name) and span_of(n) >= span_of(site.statement)]
    if not all(any(contains(m.site.node, use) for m in conflicts) for use in uses):
        return None
    code = f"{variable.id} = {variable.id}.to({device})"
    return Fix(f"Move it to `{device}`", (editor(site).insert_before(site.statement, code),))


def _not_an_elif(nested: list[Site]) -> Site:
    while len(nested) > 1 and getattr(nested[-2].statement, "orelse", None) == [
        nested[-1].statement
    ]:
        nested.pop()
    return nested[-1]
