"""SARIF 2.1.0, which code-scanning services read."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .. import __version__
from ..model.findings import Problem
from .items import Item, Note, Skipped
from .manual import summary_of
from .replacements import Replacement

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_BASE = "SRCROOT"

Json = dict[str, Any]


def sarif_report(
    items: Sequence[Item],
    problems: Sequence[Problem],
    docs: Mapping[str, str],
    top: Path,
    skipped: Sequence[Skipped] = (),
) -> str:
    """All paths start at `top`."""
    names = sorted({item.rule for item in items})
    rules = [_rule(name, docs.get(name) or name) for name in names]
    notifications = [
        {"level": "error", "message": {"text": cause}, "locations": [_location(path)]}
        for path, cause in problems
    ]
    notifications += map(_notification, skipped)
    run = {
        "tool": {"driver": {"name": "devicefix", "version": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not problems, "toolExecutionNotifications": notifications}
        ],
        "originalUriBaseIds": {_BASE: {"uri": top.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": [_result(item, names.index(item.rule)) for item in items],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(name: str, doc: str) -> Json:
    return {
        "id": name,
        "shortDescription": {"text": summary_of(doc)},
        "fullDescription": {"text": summary_of(doc)},
        "help": {"text": doc, "markdown": doc},
        "defaultConfiguration": {"level": "error"},
    }


def _result(item: Item, rule_index: int) -> Json:
    result: Json = {
        "ruleId": item.rule,
        "ruleIndex": rule_index,
        "level": "error",
        "message": {"text": _in_cell(item)},
        "locations": [_location(item.path, _region(item) if item.cell is None else None)],
        "relatedLocations": [_related(note, index) for index, note in enumerate(item.evidence)],
        "properties": {"fix": item.fix},
    }
    if item.edits:
        changes = [
            {"artifactLocation": _artifact(path), "replacements": list(map(_replacement, edits))}
            for path, edits in groupby(item.edits, key=lambda edit: edit.path)
        ]
        summary = item.fix_summary if item.fix == "safe" else f"Unsafe: {item.fix_summary}"
        result["fixes"] = [{"description": {"text": summary}, "artifactChanges": changes}]
    return result


def _notification(skipped: Skipped) -> Json:
    path, line, cell, cause = skipped
    return {
        "level": "warning",
        "message": {"text": f"{f'Cell {cell} was not' if cell else 'Not'} looked at: {cause}"},
        "locations": [_location(path, {"startLine": line} if line and not cell else None)],
    }


def _in_cell(place: Item | Note) -> str:
    """SARIF has no cells, so a place in a notebook goes into the message."""
    prefix = "" if place.cell is None else f"Cell {place.cell}, line {place.line}: "
    return prefix + place.message


def _related(note: Note, index: int) -> Json:
    region = {"startLine": note.line} if note.cell is None else None
    return {"id": index, "message": {"text": _in_cell(note)}, **_location(note.path, region)}


def _location(path: str, region: Json | None = None) -> Json:
    # GitHub drops a result that has no region.
    physical = {"artifactLocation": _artifact(path), "region": region or {"startLine": 1}}
    return {"physicalLocation": physical}


def _artifact(path: str) -> Json:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": _BASE}


def _region(place: Item | Replacement) -> Json:
    return {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }


def _replacement(edit: Replacement) -> Json:
    return {"deletedRegion": _region(edit), "insertedContent": {"text": edit.new_text}}
