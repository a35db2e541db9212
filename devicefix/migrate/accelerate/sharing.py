"""Tells whether a function or class has users that the script does not reach."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..trace.program import Program
from ..trace.record import Trace
from ..trace.things import Definition, Frame


def is_shared(program: Program, trace: Trace, frame: Frame) -> bool:
    """Whether other code may run this frame's function, or make instances of its class."""
    if isinstance(frame.scope, ast.Module):
        return frame is not trace.entry
    parent = program.parent(frame.scope)
    definition = parent if isinstance(parent, ast.ClassDef) else frame.scope
    if not isinstance(definition, Definition | ast.ClassDef):
        return False
    mentions = references(program, frame.path, definition)
    return any(node not in trace.by_node for node in mentions)


def references(
    program: Program, path: str, definition: Definition | ast.ClassDef
) -> Iterator[ast.AST]:
    """The places in the project that may name a definition."""
    name = definition.name
    for other in program.sources.paths:
        if name not in program.text(other) or path not in program.reach(other):
            continue
        tree = program.tree(other)
        aliases = [node for node in ast.walk(tree) if isinstance(node, ast.alias)]
        imported = {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
        yield from (alias for alias in aliases if alias.name == name and alias.asname)
        by_name = other == path or not imported.isdisjoint({name, "*"})
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id == name and by_name:
                if not _is_incidental(program, node):
                    yield node
            elif (
                isinstance(node, ast.Attribute)
                and node.attr == name
                and ast.unparse(node.value).partition(".")[0] in imported
            ):
                yield node


def _is_incidental(program: Program, node: ast.Name) -> bool:
    """Whether a name is only bound here, or stands in an annotation."""
    parent = program.parent(node)
    annotations = (getattr(parent, field, None) for field in ("annotation", "returns"))
    return not isinstance(node.ctx, ast.Load) or node in annotations
