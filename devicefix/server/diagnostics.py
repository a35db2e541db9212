"""Findings as the editor underlines them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from lsprotocol import types

from ..config.suppressions import UNUSED_IGNORE
from ..model.findings import FileError, Finding
from .view import View

SOURCE = "devicefix"
_PLACE_IN_CAUSE = re.compile(r"\b(?:cell (\d+), )?line (\d+)")


def diagnostics(view: View) -> dict[str, list[types.Diagnostic]]:
    """By the URI of each open document."""
    found: dict[str, list[types.Diagnostic]] = {
        document.uri: [] for buffer in view.buffers.values() for document in buffer.documents
    }
    for path, buffer in view.buffers.items():
        for uri, each in _in_file(view, path) if buffer.documents else ():
            found[uri].append(each)
    return found


def _in_file(view: View, path: str) -> Iterator[tuple[str, types.Diagnostic]]:
    if path in view.broken:
        yield _not_checked(view, path, view.broken[path])
        return
    for finding in view.findings_in(path):
        yield diagnostic(view, finding)
    for problem in view.found.problems:
        if problem.path == path:
            yield _not_checked(view, path, problem.cause)
    for cut in view.found.cuts:
        if cut.path == path:
            yield _hint(view.line_location(path, cut.line), f"Not checked in full: {cut.cause}.")


def diagnostic(view: View, finding: Finding) -> tuple[str, types.Diagnostic]:
    location = view.location(finding.path, finding.span)
    related = []
    for evidence in finding.evidence:
        with suppress(FileError):  # A plug-in may point outside the project.
            place = view.line_location(evidence.path, evidence.line)
            related.append(types.DiagnosticRelatedInformation(place, evidence.note))
    return location.uri, types.Diagnostic(
        range=location.range,
        message=finding.message,
        severity=types.DiagnosticSeverity.Warning,
        code=finding.rule,
        source=SOURCE,
        tags=[types.DiagnosticTag.Unnecessary] if finding.rule == UNUSED_IGNORE else None,
        related_information=related or None,
    )


def _not_checked(view: View, path: str, cause: str) -> tuple[str, types.Diagnostic]:
    place = _PLACE_IN_CAUSE.search(cause)
    cell, line = (int(place[1] or 1), int(place[2])) if place else (1, 1)
    documents = view.buffers[path].documents
    document = documents[min(cell, len(documents)) - 1]
    location = types.Location(document.uri, view.text(document).range_of_code(max(line - 1, 0)))
    return _hint(location, f"This file is not checked: {cause}")


def _hint(location: types.Location, message: str) -> tuple[str, types.Diagnostic]:
    """Only a hint: the editor has other tools to shout about syntax."""
    severity = types.DiagnosticSeverity.Hint
    return location.uri, types.Diagnostic(location.range, message, severity, source=SOURCE)
