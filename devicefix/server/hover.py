"""The hover that says where a tensor or module lives."""

from __future__ import annotations

from lsprotocol import types

from ..engine.scan.records import ScanRequest
from ..engine.scan.stack import stack_of_fixed_depth
from ..facts.whereabouts import whereabouts
from ..model.findings import Evidence, FileError
from .view import View


def hover(view: View, uri: str, position: types.Position) -> types.Hover | None:
    path, state = view.path_of(uri), view.found.state
    try:
        place = None if path in view.broken else view.position_in_source(uri, position)
        if place is None or state is None:
            return None
        with stack_of_fixed_depth():
            request = ScanRequest(view.project, view.settings, frozenset(), None)
            found = whereabouts(state.checker.get(request, state).analyser, path, *place)
    except (FileError, RecursionError):  # The diagnostics name the cause.
        return None
    if found is None:
        return None
    paragraphs = []
    for statement, reasons in found.cases:
        paragraphs.append(f"`{found.code}` is {statement}.")
        if reasons:
            paragraphs.append("\n".join(f"- {_reason(view, path, each)}" for each in reasons))
    content = types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(paragraphs))
    return types.Hover(content, view.location(path, found.span).range)


def _reason(view: View, here: str, reason: Evidence) -> str:
    line, _, cell = view.project.source(reason.path).locate(reason.line)
    parts = [reason.path if reason.path != here else "", f"cell {cell}" if cell else ""]
    return f"{reason.note} ({', '.join([*filter(None, parts), f'line {line}'])})"
