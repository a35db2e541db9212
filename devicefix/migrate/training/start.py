"""Finds where the processes must have joined: once, and before all that depends on it."""

from __future__ import annotations

import ast

from ...syntax import is_main_guard
from ..execution.program import Program
from ..execution.record import Trace, Visit
from ..execution.things import Frame


def outermost(trace: Trace, visit: Visit) -> Visit:
    """A nested function runs no sooner than it is defined, and sees the names around it."""
    frame = visit.frame
    outer = frame.outer
    if outer and (isinstance(frame.scope, ast.Lambda) or outer.outer):
        return outermost(trace, trace.visits[frame.scope, outer])
    return visit


def find_start(program: Program, trace: Trace, needs: list[Visit], step: Visit) -> Visit:
    """The statement of the script itself before which the processes join."""
    entry = trace.entry
    needs = [outermost(trace, need) for need in needs if not need.uncalled]
    on_import = {need.frame.chain()[0].path for need in needs} - {entry.path}
    needs = [need for need in needs if need.frame.chain()[0] is entry]
    if first_import := _first_import(program, trace, on_import):
        return first_import
    if not any(need.within[0].frame is entry for need in needs):
        # Each command of a command-line library is a program of its own.
        needs = [need for need in needs if need.within[0].frame is step.within[0].frame]
    home = entry
    is_notebook = entry.path.endswith(".ipynb")  # whose launcher takes whole statements of cells
    for frames in zip(*(need.frame.chain()[1:] for need in needs), strict=False):
        if is_notebook or len(set(frames)) > 1 or not _runs_once(trace, frames[0]):
            break
        home = frames[0]
    ways = [
        [each.statement for each in need.within if each.frame is home]
        for need in sorted(needs, key=lambda need: need.time)
    ]
    ways = [way for way in ways if way] or [[e.statement for e in step.within]]
    first = ways[0]
    descend = (
        not is_notebook and is_main_guard(first[0]) and all(way[:1] == first[:1] for way in ways)
    )
    return trace.visits[first[descend and len(first) > 1], home if any(ways) else entry]


def _runs_once(trace: Trace, frame: Frame) -> bool:
    call = trace.frames[frame]
    is_only = sum(other.scope is frame.scope for other in trace.frames) == 1
    return frame.path == trace.entry.path and is_only and not (call and call.loops)


def _first_import(program: Program, trace: Trace, paths: set[str]) -> Visit | None:
    """The first import of the script that runs one of these files."""
    script = trace.entry.path
    for statement in getattr(trace.entry.scope, "body", []) if paths else ():
        loaded = (program.reach(path) for path in program.imported_by(statement, script))
        if any(not paths.isdisjoint(files) for files in loaded):
            return trace.visits[statement, trace.entry]
    return None
