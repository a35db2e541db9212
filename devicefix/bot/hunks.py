"""Lines as git and GitHub count them: in the stored bytes, ended only by a line feed."""

from __future__ import annotations

import io
import re
from collections.abc import Collection
from typing import NamedTuple

from ..files.source import SourceFile
from ..model.changes import Change
from ..model.edits import Span
from ..model.findings import FileError
from ..model.splices import Splice

_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


class Suggestion(NamedTuple):
    lines: range
    text: str  # whole lines that replace them; empty to delete them


def added_lines(patch: str) -> set[int]:
    """The lines of the new file that a patch adds. Consecutive ones always share a hunk."""
    added, line = set(), 0
    for row in patch.split("\n"):
        if header := _HUNK.match(row):
            line = int(header[1])
        elif not row.startswith(("-", "\\")):
            if row.startswith("+"):
                added.add(line)
            line += 1
    return added


def stored_lines(source: SourceFile, span: Span) -> range:
    """Where a span lies in the stored file, which for a notebook is JSON."""
    if not source.is_notebook:
        rows = source.data.splitlines(keepends=True)  # as Python does, also at a lone CR
        first, last = (b"".join(rows[: n - 1]).count(b"\n") + 1 for n in (span.line, span.end_line))
        return range(first, last + 1)
    # Only the notebook's writer knows, so see which lines it changes for a space at each end.
    ends = {len("\n".join(source.lines[:line])) for line in (span.line, span.end_line)}
    try:
        marked = source.encode(Splice(end, end, " ") for end in sorted(ends))
    except FileError:
        return range(0)
    return _changed_range(Change(source.path, source.data, marked))


def _changed_range(change: Change) -> range:
    """From the first line that differs to the last. It is empty for a pure insertion."""
    old, new = _lines(change.before), _lines(change.after)
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    return range(head + 1, len(old) - tail + 1)


def suggest(change: Change, allowed: Collection[int]) -> Suggestion | None:
    """The whole change as one replacement of allowed lines, if it can be one."""
    old, new = _lines(change.before), _lines(change.after)
    lines = _changed_range(change)
    if not lines:  # An insertion has to replace one of its neighbours.
        anchor = lines.start - 1 if lines.start - 1 in allowed else lines.start
        lines = range(anchor, anchor + 1)
    if not all(line in allowed for line in lines):
        return None
    data = b"".join(new[lines.start - 1 : lines.stop - 1 + len(new) - len(old)])
    try:
        text = data.decode().replace("\r\n", "\n")
    except UnicodeDecodeError:
        return None
    if "\r" in text or "\ufeff" in text:  # Markdown would not keep these.
        return None
    return Suggestion(lines, text if text.endswith("\n") or not text else f"{text}\n")


def _lines(data: bytes) -> list[bytes]:
    return io.BytesIO(data).readlines()


def _common_length(one: list[bytes], other: list[bytes]) -> int:
    shared = min(len(one), len(other))
    return next((index for index in range(shared) if one[index] != other[index]), shared)
