"""Tells whether a function or class has users that the script does not reach."""

from __future__ import annotations

import ast

from ..execution.program import Program
from ..execution.record import Trace
from ..execution.things import Definition, Frame


def is_shared(program: Program, trace: Trace, frame: Frame) -> bool:
    """Whether other code may run this frame's function, or make instances of its class."""
    return any(_has_other_users(program, trace, each) for each in frame.chain())


def _has_other_users(program: Program, trace: Trace, frame: Frame) -> bool:
    if isinstance(frame.scope, ast.Module):
        return frame is not trace.entry
    parent = program.parent(frame.scope)
    definition = parent if isinstance(parent, ast.ClassDef) else frame.scope
    if not isinstance(definition, Definition | ast.ClassDef):
        return False
    mentions = program.mentions(frame.path, definition)
    return any(node not in trace.by_node for node in mentions)
