"""Walks back from a recorded mismatch, so that its origin is repaired and not each use."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from pathlib import Path

from ...crash.conflicts import Conflict
from ...crash.dependencies import Patch, patch_for
from ...crash.diagnosis import Diagnosis, diagnose
from ...crash.errors import read_error
from ...crash.matching import Spot
from ...crash.operations import Operand, Operation, entered, operations_in
from ...crash.program import Program
from ...crash.repairs import at_origin, for_all_uses
from ...crash.sources import Ref, Source
from ...crash.tracebacks import Frame
from ...crash.walk import Walk
from ...model.findings import Finding, Fix
from ..nodes import find
from ..records import Mismatch, Site

_OF_A_MODULE = re.compile(r"next\((.*)\.parameters\(\)\)|(.*)\.weight")


def origin_fix(mismatch: Mismatch, walk: Walk) -> Fix | None:
    """The walk's repair, where the walk ends at the line that the run saw make the tensor."""
    conflict = _conflict(mismatch, walk)
    if conflict is None:
        return None
    stray, *others_seen = mismatch.operands
    # An update in place blames the GPU's operand, though its target is what was left behind.
    written = next((each for each in conflict.operation.operands if each.is_written), None)
    is_swapped = (
        written is not None
        and written is not conflict.stray
        and [each.device for each in others_seen] == ["cpu"]
    )
    if written and is_swapped:
        stray, sources = others_seen[0], walk.sources(written.ref)
        conflict = Conflict(
            conflict.operation, written, sources, conflict.stray, conflict.causes, 1.0
        )
    sites = set(stray.origin.stack[:2] if stray.origin else ())
    seen = [each for each in conflict.causes if each.is_sure and _is_at(each, sites)]
    seen = [each for each in seen if each.on_cpu == (stray.device == "cpu")]
    # The run saw one branch; a like origin in another would fail in the same way.
    others = [
        each
        for each in conflict.causes
        if each.kind == "factory" and each.is_sure and each not in seen
    ]
    repairs = [at_origin(walk, conflict._replace(causes=seen), each) for each in seen]
    if repairs and all(repairs):
        repairs += [at_origin(walk, conflict._replace(causes=others), each) for each in others]
    else:
        repairs = [] if is_swapped else [for_all_uses(walk, conflict)]
    made = [each for each in repairs if each]
    edits = dict.fromkeys(edit for each in made for edit in each.edits)
    return Fix(made[0].summary, tuple(edits)) if made else None


def diagnosis_of(
    mismatch: Mismatch, program: Program, static: Sequence[Finding] = ()
) -> Diagnosis | None:
    """For a mismatch that the run found no repair for, as if its traceback had been pasted."""
    error, spots = read_error(mismatch.error), _spots(mismatch, program)
    return diagnose(error, spots, program, static) if error and spots else None


def dependency_patch(mismatch: Mismatch, root: Path) -> Patch | None:
    error = read_error(mismatch.error)
    origin = mismatch.operands[0].origin if mismatch.operands else None
    if (
        error is None
        or mismatch.dependency is None
        or (origin and not origin.dependency and origin.action == "made")
    ):
        return None
    return patch_for(error, [_frame(mismatch.dependency)], root)


def _frame(site: Site) -> Frame:
    try:
        code = Path(site.path).read_text("utf-8", "replace").split("\n")[site.line - 1]
    except (OSError, IndexError):
        code = ""
    return Frame(site.path.replace("\\", "/"), site.line, code=code.strip())


def _spots(mismatch: Mismatch, program: Program) -> list[Spot]:
    spots = []
    for path, line in reversed(mismatch.stack):
        file = program.file(path)
        if file and (statement := file.statement_at(line)):
            spots.append(Spot(file, line, statement))
    if spots and mismatch.dependency:
        spots[-1] = spots[-1]._replace(inside=(_frame(mismatch.dependency),))
    return spots


def _conflict(mismatch: Mismatch, walk: Walk) -> Conflict | None:
    repair = mismatch.repair
    if repair is None or repair.kind in ("to-cpu", "move-attribute", "convert"):
        return None
    file = walk.program.file(repair.target.path)
    node = find(file.tree, repair.target) if file else None
    if file is None or node is None:
        return None
    spots, statement = _spots(mismatch, walk.program), file.statement(node)
    places = [
        p for s, p in zip(spots, entered(walk, spots), strict=True) if s.statement is statement
    ]
    if not places:
        return None
    module = _OF_A_MODULE.fullmatch(repair.anchor)
    anchor_ref = places[-1].at(
        file.beside((module[1] or module[2]) if module else repair.anchor, node)
    )
    grounds = [each for each in walk.sources(anchor_ref) if not each.on_cpu]
    for operation in operations_in(places[-1], statement):
        for stray in (each for each in operation.operands if each.ref.node is node):
            anchor = Operand(
                anchor_ref, is_module=bool(module) or _is_callee(operation, anchor_ref)
            )
            return Conflict(
                operation, stray, walk.sources(stray.ref, stray.parts), anchor, grounds, 1.0
            )
    return None


def _is_callee(operation: Operation, ref: Ref) -> bool:
    first = operation.operands[0]
    return first.is_module and ast.unparse(first.ref.node) == ast.unparse(ref.node)


def _is_at(source: Source, sites: set[Site]) -> bool:
    file, node = source.ref.file, source.ref.node
    lines = range(node.lineno, (node.end_lineno or 0) + 1)
    is_loaded = source.kind == "data"  # a batch is made wherever its dataset is
    return is_loaded or any(Site(file.path, line) in sites for line in lines)
