"""Finds the nodes that edits are about."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ..model.edits import Edit
from ..model.findings import FileError
from .document import Document
from .region import Node, Region

STATEMENT_KINDS = frozenset(
    {"remove_statement", "replace_statement", "insert_before", "insert_after", "guard"}
)
_CALL_KINDS = frozenset({"add_keyword", "remove_argument", "drop_call"})
_EITHER_KINDS = frozenset({"rewrap", "ensure_import"})
BOOKKEEPING_KINDS = frozenset({"ensure_import", "drop_unused"})


class Refusal(FileError):
    """One edit cannot be made at its place, though the rest of the file can be rewritten."""

    def __init__(self, edit: Edit, reason: str) -> None:
        super().__init__(f"line {edit.span.line}: {reason}")
        self.edit, self.reason = edit, reason


class Target(NamedTuple):
    edit: Edit
    region: Region
    node: Node
    inner: Node | None


def locate(document: Document, edits: Iterable[Edit]) -> dict[Edit, Target]:
    """Parse as little as it takes to find the node of each edit."""
    edits = list(dict.fromkeys(edits))
    extents = document.guess_functions(edit.span for edit in edits)
    if extents is not None:
        with suppress(FileError):
            return _locate_in([Region(document, extent) for extent in extents], edits)
    return _locate_in([Region(document, (0, len(document.text)))], edits)


def _locate_in(regions: list[Region], edits: list[Edit]) -> dict[Edit, Target]:
    targets = {}
    for edit in edits:
        start, end = regions[0].document.extent(edit.span)
        region = regions[bisect_right(regions, start, key=lambda each: each.extent[0]) - 1]
        node = _find(region, edit.kind, start, end)
        inner = region.find_part(*region.document.extent(edit.inner)) if edit.inner else None
        if node is None or (edit.inner and inner is None):
            raise FileError(f"line {edit.span.line}: the code there does not suit `{edit.kind}`")
        targets[edit] = Target(edit, region, node, inner)
    return targets


def _find(region: Region, kind: str, start: int, end: int) -> Node | None:
    if kind in STATEMENT_KINDS or kind == "add_parameter":
        return region.find_statement(start, end)
    node = region.find_part(start, end)
    if node is None and kind in _EITHER_KINDS:
        return region.find_statement(start, end)
    if kind in _CALL_KINDS and not isinstance(node, ast.Call):
        return None
    return node


def enclosing_strings(region: Region, node: ast.AST) -> list[ast.expr]:
    """The f-strings and t-strings that hold the node, from the inside out."""
    return [
        each
        for each in region.ancestors(node)
        if isinstance(each, ast.expr) and type(each).__name__ in ("JoinedStr", "TemplateStr")
    ]


def obstacle(target: Target) -> str | None:
    """Why the edit cannot be made here, if it cannot."""
    edit, region, node, _ = target
    if edit.kind in BOOKKEEPING_KINDS:
        return None
    if isinstance(node, ast.stmt):
        if region.is_elif(node):
            return "an `elif` is no statement of its own"
    elif enclosing_strings(region, node):
        if not _is_placed_right(region, node):
            return "this Python cannot tell where the code lies in its f-string"
        if _is_echoed(region, node):
            return "the f-string prints this code as it is written"
    return None


def _is_placed_right(region: Region, node: Node) -> bool:
    """Before Python 3.12, positions in f-strings that span lines can be wrong."""
    try:
        written = ast.parse(f"({region.source(node)})", mode="eval").body
    except (SyntaxError, ValueError):
        return False
    return ast.dump(written) == ast.dump(node)


def _is_echoed(region: Region, node: Node) -> bool:
    """Whether the node lies in a field such as `{x=}`."""
    return any(
        region.text[region.end(field.value) :].lstrip(" )").startswith("=")
        for field in region.ancestors(node)
        if isinstance(field, ast.FormattedValue)
    )
