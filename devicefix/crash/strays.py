"""The cause of a crash between two operands, and its twins, as findings."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from ..model.edits import span_of
from ..model.findings import Evidence, Finding
from .conflicts import LIKELY, SURE, Conflict, conflicts_of
from .errors import DeviceError
from .operations import likeliest, operations_in
from .program import Function, class_of, own_nodes
from .repairs import fix_of
from .rule import NAME
from .scene import Scene
from .sources import Kind, Ref, Source
from .vocabulary import LOSS_NAME
from .walk import Walk

_HISTORY: dict[Kind, str] = {
    "factory": "is made on the CPU",
    "data": "is loaded on the CPU and never moved",
    "array": "comes from a numpy array",
    "host": "is sent to the CPU",
    "module": "has weights that were never moved",
    "cached": "is left from an earlier call",
    "moved": "is sent to a device of its own",
    "dispatched": "is placed by its loader",
    "moved-again": "was placed by its loader and is then moved",
    "given": "is handed in from outside",
    "unknown": "comes from code that cannot be followed",
}
_NEAR = 3  # lines between two statements of a script that belong together
_LONGEST_CODE = 50


def ranked_conflicts(scene: Scene) -> list[Conflict]:
    """The likeliest first; of equals, the one that runs first."""
    operations = operations_in(scene.where, scene.spot.statement)
    found = [
        conflict
        for operation in likeliest(operations, scene.spot, scene.error)
        for conflict in conflicts_of(scene.walk, operation, scene.error, scene.spot.devices)
    ]
    if any(frame.path.endswith("accelerate/hooks.py") for frame in scene.spot.inside[:4]):
        # The hooks have brought the inputs to the model, wherever they were.
        found = [each for each in found if not each.anchor.is_module]
    return sorted(found, key=lambda each: -round(each.strength, 2))


def rivals_of(conflicts: Sequence[Conflict]) -> list[Conflict]:
    """The conflicts of other operands that fit the crash about as well as the first."""
    best = conflicts[0]
    if best.strength >= SURE:
        return []
    limit = best.strength - LIKELY if best.strength >= LIKELY else -LIKELY
    others = {each.stray.ref.node: each for each in reversed(conflicts) if each.strength > limit}
    return [
        each for each in reversed(others.values()) if each.stray.ref.node is not best.stray.ref.node
    ][:1]


def finding_of(walk: Walk, conflict: Conflict, error: DeviceError) -> Finding:
    cause, stray, fix = conflict.causes[0], conflict.stray.ref, fix_of(walk, conflict)
    is_known = cause.kind not in ("given", "unknown", "moved", "dispatched", "data")
    path, span = (
        (cause.ref.file.path, span_of(cause.ref.node))
        if is_known
        else (stray.file.path, span_of(stray.node))
    )
    if fix and cause.kind in ("data", "moved"):
        path, span = fix.edits[0].path, fix.edits[0].span
    gpu = next((each for each in error.devices if each != "cpu"), "a GPU")
    where = f"on {gpu}" if error.has_cpu else "on another GPU"
    history = _HISTORY[cause.kind]
    if cause.on_cpu and cause.device:
        history = "is given the CPU as its device"
    elif cause.is_kept and cause.kind != "module":
        history += " and kept in an attribute that no move reaches"
    other = "others" if conflict.anchor is conflict.stray else f"`{_short(conflict.anchor.ref)}`"
    message = f"`{_short(stray)}` {history}, and meets {other} {where}."
    if cause.kind == "moved-again":
        message = f"The model {history}, so its layers and its hooks disagree."
    notes = [_note(conflict.operation.ref, "the two meet here")]
    notes += [
        _note(each.ref, "it gets its device here")
        for each in conflict.causes[:2]
        if each.kind != "unknown"
    ]
    notes += [
        _note(each.ref, "the other gets its device here")
        for each in conflict.grounds[:1]
        if each.on_gpu
    ]
    notes = [each for each in notes if each[:2] != (path, span.line) or each is notes[0]]
    return Finding(NAME, path, span, message, tuple(dict.fromkeys(notes)), fix)


def how_to_tell(conflict: Conflict) -> str:
    def probe(ref: Ref, is_module: bool) -> str:
        code = (
            ref.code
            if isinstance(ref.node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
            else f"({ref.code})"
        )
        return f"next({code}.parameters()).device" if is_module else f"{code}.device"

    probes = (
        probe(each.ref, each.is_module)
        for each in (conflict.stray, conflict.anchor)
        if not each.parts
    )
    place = f"{conflict.operation.ref.file.path}:{conflict.operation.ref.node.lineno}"
    shown = ", ".join(dict.fromkeys(probes)) or conflict.stray.ref.code
    return f"To tell, put `print({shown})` before {place}, or run it with `devicefix run`."


def twins_of(walk: Walk, conflict: Conflict, error: DeviceError) -> Iterator[Conflict]:
    """The operations nearby that are sure to fail next, for the same reason."""
    cause = conflict.causes[0]
    if not cause.on_cpu or not error.has_cpu:
        return
    plain = DeviceError("mismatch", "")
    for scope, where in _scopes(conflict).items():
        for statement in (each for each in own_nodes(scope) if isinstance(each, ast.stmt)):
            for operation in operations_in(where, statement):
                if operation.form == "index" and error.kind != "index":
                    continue
                found = sorted(
                    conflicts_of(walk, operation, plain), key=lambda each: -each.strength
                )
                strays: dict[ast.AST, Conflict] = {}
                for other in found:
                    if other.strength >= SURE and _is_twin(other, conflict):
                        strays.setdefault(other.stray.ref.node, other)
                yield from (
                    each for node, each in strays.items() if node is not conflict.stray.ref.node
                )


def _scopes(conflict: Conflict) -> dict[ast.AST, Ref]:
    cause = conflict.causes[0]
    refs = [step.ref for step in cause.route if not step.parts or cause.kind == "data"]
    scopes: dict[ast.AST, Ref] = {
        ref.file.scope(ref.node): ref for ref in reversed([conflict.stray.ref, *refs])
    }
    use = conflict.stray.ref
    if cause.is_kept and (cls := class_of(use.file, use.file.function(use.node))):
        for method in cls.node.body:
            if isinstance(method, Function) and method.name != "__init__":
                scopes.setdefault(method, use)
    return scopes


def _is_twin(other: Conflict, first: Conflict) -> bool:
    is_anchored = all(each.on_gpu and each.is_sure for each in other.grounds)
    is_anchored |= {s.ref.node for s in other.grounds} <= {s.ref.node for s in first.grounds}
    is_anchored |= other.anchor.ref.code == first.anchor.ref.code
    if other.operation.form == "call" and not (
        other.anchor.is_module or LOSS_NAME.search(other.operation.name)
    ):
        return False  # a function may take tensors from anywhere
    return (
        is_anchored
        and other.operation.name != "index_put"
        and all(_is_like(each, first.causes[0]) for each in other.causes)
    )


def _is_like(other: Source, cause: Source) -> bool:
    file = cause.ref.file
    if other.kind != cause.kind or other.ref.file is not file or other.is_kept != cause.is_kept:
        return False
    if other.ref.node is cause.ref.node:
        return True
    scope = file.scope(cause.ref.node)
    is_near = (
        not isinstance(scope, ast.Module)
        or abs(other.ref.node.lineno - cause.ref.node.lineno) <= _NEAR
    )
    return file.scope(other.ref.node) is scope and is_near and other.is_sure


def _short(ref: Ref) -> str:
    return ref.code if len(ref.code) <= _LONGEST_CODE else f"{ref.code[: _LONGEST_CODE - 3]}..."


def _note(ref: Ref, text: str) -> Evidence:
    return Evidence(ref.file.path, ref.node.lineno, text)
