"""Reports for other programs: JSON, and annotations for GitHub Actions."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from ..model.findings import Problem
from .items import Item


def json_report(items: Iterable[Item]) -> str:
    return json.dumps([_json_row(item) for item in items], indent=2)


def _json_row(item: Item) -> dict[str, Any]:
    row = item._asdict()
    row["evidence"] = [note._asdict() for note in item.evidence]
    if item.edits is None:
        del row["edits"]
    else:
        row["edits"] = [edit._asdict() for edit in item.edits]
    return row


def github_report(items: Iterable[Item], problems: Iterable[Problem]) -> str:
    lines = [_annotation(item) for item in items]
    lines += [_command({"title": "devicefix", "file": path}, cause) for path, cause in problems]
    return "\n".join(lines)


def _annotation(item: Item) -> str:
    properties: dict[str, object] = {"title": f"devicefix ({item.rule})", "file": item.path}
    place = f"{item.path}:{item.line}:{item.column}"
    if item.cell is not None:  # GitHub would count the lines of the notebook's JSON.
        place = f"{item.path}:cell {item.cell}:{item.line}:{item.column}"
    elif item.line == item.end_line:  # It takes columns only on a single line.
        properties |= {"line": item.line, "col": item.column, "endColumn": item.end_column}
    else:
        properties |= {"line": item.line, "endLine": item.end_line}
    lines = [f"{place}: {item.message}"]
    lines += [f"{note.path}:{note.line}: {note.message}" for note in item.evidence]
    if item.fix:
        lines.append(f"Fix ({item.fix}): {item.fix_summary}")
    return _command(properties, "\n".join(lines))


def _command(properties: dict[str, object], message: str) -> str:
    pairs = (
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::error {','.join(pairs)}::{_escape(message)}"


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
