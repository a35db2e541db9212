"""Names the cause of a crash: by the rules where they know it, and else by walking back."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model.edits import Edit, span_of
from ..model.findings import Evidence, Finding, Fix
from . import known
from .anchors import device_at
from .bindings import path_of
from .calls import receiver_of
from .conflicts import LIKELY, SURE, Conflict
from .errors import DeviceError
from .matching import Spot
from .operations import Operand, entered, likeliest, operations_in, parts_of
from .program import Program, called_name, class_of
from .refusals import explain
from .rule import NAME
from .scene import ADVICE, Scene
from .settled import with_safe_fix
from .sources import Ref, Source
from .strays import finding_of, how_to_tell, ranked_conflicts, rivals_of, twins_of
from .walk import Walk

_OF_THE_WHOLE_PROGRAM = ("pin", "fork", "shared-gpu")


class Diagnosis(NamedTuple):
    findings: list[Finding]
    warning: str | None = None  # set if the cause is not certain
    attribute: str | None = None  # of the outermost frame's `self`, if the stray tensor is in one

    @property
    def is_sure(self) -> bool:
        return self.warning is None and any(each.fix for each in self.findings)


def diagnose(
    error: DeviceError, spots: Sequence[Spot], program: Program, static: Sequence[Finding]
) -> Diagnosis:
    """`static` are the rules' findings. Those that explain the crash come back with safe fixes."""
    walk = Walk(program)
    scenes = [
        Scene(walk, spot, where, error)
        for spot, where in zip(spots, entered(walk, spots), strict=True)
    ]
    possible = [each for each in static if known.could_raise(each, error)]
    fixable = [each for each in possible if each.fix]

    def proven(causes: Sequence[Finding]) -> list[Finding]:
        return list(map(with_safe_fix, known.with_twins(causes, static, program)))

    if error.kind in ("mismatch", "index"):
        causes, own = _of_mismatch(scenes, fixable)
    else:
        causes, own = _of_refusal(scenes, fixable)
    if causes or own.findings:
        return Diagnosis([*proven(causes), *own.findings], own.warning, _attribute(scenes))
    return Diagnosis(known.at_spot(possible, spots[-1]) or [_unexplained(scenes[-1])])


def _of_refusal(
    scenes: Sequence[Scene], static: Sequence[Finding]
) -> tuple[list[Finding], Diagnosis]:
    last = scenes[-1]
    causes = known.at_spot(static, last.spot)
    if not causes and last.error.kind in ("meta", "collective", *_OF_THE_WHOLE_PROGRAM):
        causes = known.on_the_way(static, last.involved())
    if not causes and last.error.kind in _OF_THE_WHOLE_PROGRAM:
        causes = [each for each in static if "pack" not in each.message]
    for scene in () if causes else reversed(scenes):
        if findings := explain(scene):
            return [], Diagnosis([_with_crash(each, last.spot) for each in findings])
        if last.error.kind not in ("generator", "meta", *_OF_THE_WHOLE_PROGRAM):
            break
    return causes, Diagnosis([])


def _of_mismatch(
    scenes: Sequence[Scene], static: Sequence[Finding]
) -> tuple[list[Finding], Diagnosis]:
    last = scenes[-1]
    conflicts = ranked_conflicts(last)
    best = conflicts[0] if conflicts else None
    cited = known.at_spot(static, last.spot)
    if best and best.strength >= LIKELY:
        if causes := known.on_the_way(static, _ways(best.causes)):
            return [each for each in causes if each in cited] or causes, Diagnosis([])
    if best and best.strength >= SURE and not (cited and not last.error.has_cpu):
        if (own := _walked(last, conflicts)).is_sure or not cited:
            return [], own
    operands = [o for each in operations_in(last.where, last.spot.statement) for o in each.operands]
    ways = _ways(s for each in operands for s in last.walk.sources(each.ref, each.parts))
    further_out = (known.at_spot(static, scene.spot) for scene in reversed(scenes))
    in_optimizer = any("/optim/" in frame.path for frame in last.spot.inside)
    restored = [each for each in static if each.rule == "restored-state" and in_optimizer]
    causes = (
        cited or known.on_the_way(static, ways) or restored or next(filter(None, further_out), [])
    )
    return causes, Diagnosis([]) if causes or not best else _walked(last, conflicts)


def _walked(scene: Scene, conflicts: Sequence[Conflict]) -> Diagnosis:
    walk, error, best = scene.walk, scene.error, conflicts[0]
    if best.strength <= -LIKELY:
        return Diagnosis([])
    first = finding_of(walk, best, error)
    if best.strength >= SURE:
        twins = (finding_of(walk, each, error) for each in twins_of(walk, best, error))
        return Diagnosis(_merged([first, *(each for each in twins if each.fix)]))
    rivals = [finding_of(walk, each, error) for each in rivals_of(conflicts)]
    rivals = [each for each in rivals if each[1:3] != first[1:3]]  # two operands of one origin
    if rivals:
        # Both fixes at once could swap the two devices, so only the first is offered.
        both = [_unsafe(first), *(each._replace(fix=None) for each in rivals)]
        return Diagnosis(both, f"Two causes are possible. {how_to_tell(best)}")
    if best.strength < LIKELY:
        first = _unsafe(first)
    return Diagnosis([first], f"This cause is likely, but not certain. {how_to_tell(best)}")


def _attribute(scenes: Sequence[Scene]) -> str | None:
    first, last = (
        class_of(s.spot.file, s.spot.file.function(s.spot.statement))
        for s in (scenes[0], scenes[-1])
    )
    if first is None or first != last or scenes[-1].error.kind not in ("mismatch", "index"):
        return None
    for conflict in ranked_conflicts(scenes[-1])[:1]:
        cause = conflict.causes[0]
        codes = (step.ref.code for step in cause.route if isinstance(step.ref.node, ast.Attribute))
        own = next((code for code in codes if code.startswith("self.")), None)
        if own and cause.is_kept and cause.kind == "factory" and conflict.strength >= SURE:
            return own.removeprefix("self.")
    return None


def in_callers_code(
    spots: Sequence[Spot], error: DeviceError, program: Program, attribute: str
) -> Finding | None:
    """Move a tensor that a library's object keeps, ahead of the user's call of that object."""
    walk = Walk(program)
    scene = Scene(walk, spots[-1], entered(walk, spots)[-1], error)
    spot, file = scene.spot, scene.spot.file
    for operation in likeliest(operations_in(scene.where, spot.statement), spot, error)[:1]:
        call = operation.ref.node
        if not isinstance(call, ast.Call) or operation.form != "call":
            continue
        is_method = called_name(call) == spot.inside[0].function
        owner = operation.ref.at(receiver_of(call) if is_method else call.func)
        for given in operation.operands[1:] if path_of(owner.node) else ():
            grounds = walk.sources(given.ref)
            conflict = Conflict(operation, Operand(owner), [], given, grounds, 1.0)
            is_placed = grounds and not any(each.on_cpu for each in grounds)
            if is_placed and (device := device_at(walk, conflict, owner)):
                code = f"{owner.code}.{attribute}"
                edit = file.edit.insert_before(spot.statement, f"{code} = {code}.to({device})")
                message = f"`{code}` is made on the CPU by a library, and stays there."
                return Finding(
                    NAME,
                    file.path,
                    span_of(owner.node),
                    message,
                    fix=Fix(f"Move it to `{device}`", (edit,)),
                )
    return None


def _ways(sources: Iterable[Source]) -> list[Ref]:
    refs = (ref for s in sources for ref in (s.ref, s.dropped, *(step.ref for step in s.route)))
    return [ref for ref in refs if ref]


def _merged(findings: Sequence[Finding]) -> list[Finding]:
    """One finding for each origin, and no edit twice."""
    merged: dict[object, Finding] = {}
    made: set[object] = set()
    for finding in findings:
        edits = [e for e in (finding.fix.edits if finding.fix else ()) if _effect(e) not in made]
        made.update(map(_effect, edits))
        key = finding.path, finding.span
        if key not in merged:
            if edits or not merged:
                merged[key] = finding._replace(
                    fix=finding.fix and finding.fix._replace(edits=tuple(edits))
                )
        elif edits and (fix := merged[key].fix):
            merged[key] = merged[key]._replace(fix=fix._replace(edits=(*fix.edits, *edits)))
    return list(merged.values())


def _effect(edit: Edit) -> object:
    return (
        edit.path,
        edit.span,
        edit.text.partition(".to(")[0] if edit.kind == "insert_before" else "",
    )


def _unsafe(finding: Finding) -> Finding:
    return finding._replace(fix=finding.fix and Fix(*finding.fix[:2], safe=False))


def _with_crash(finding: Finding, spot: Spot) -> Finding:
    if (finding.path, finding.span.line) == (spot.file.path, spot.line):
        return finding
    return finding._replace(evidence=(Evidence(spot.file.path, spot.line, "it fails here"),))


def _unexplained(scene: Scene) -> Finding:
    message = ADVICE.get(scene.error.kind) or (
        "The crash is here, but the code shows no operand that is left behind. If it is not "
        "repaired already, `devicefix run` shows where each tensor came from."
    )
    return at_statement(scene.spot, message)


def at_statement(spot: Spot, message: str) -> Finding:
    nodes = [
        n for n in parts_of(spot.statement) if isinstance(n, ast.expr) and n.lineno == spot.line
    ]
    return Finding(NAME, spot.file.path, span_of(nodes[-1] if nodes else spot.statement), message)
