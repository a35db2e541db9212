"""Cuts the parts that matter out of a log, and takes off what terminals and loggers add."""

from __future__ import annotations

import re
from collections.abc import Iterator

_WHOLE = 1_000_000  # bytes; a longer log is only read around its errors
_BEFORE, _AFTER = 300_000, 4_000
_MOST_PLACES = 12
_ABOUT_DEVICES = re.compile(
    rb"device|CUDA|cuda|GPU|MPS|meta |Input type|offloaded|quantiz|-bit|`accelerate`|lengths"
)
_ESCAPES = re.compile(
    r"(?:\x1b|\\u001b|\\x1b|\\033|\^\[|\u241b|\ufffd)\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
)
_STREAM = re.compile(
    r"\[(?:rank|Rank|default)[ :_]?(\d+)\]|\[\d+,(\d+)\]<std|\bpid=(\d+)|^\s*(\d+): "
)


def lines_of(data: bytes) -> Iterator[str]:
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):  # PowerShell redirects in UTF-16
        data = data.decode("utf-16", errors="replace").encode()
    for start, end in _parts(data):
        text = _ESCAPES.sub("", data[start:end].decode("utf-8", errors="replace"))
        for line in text.replace("\xa0", " ").splitlines():
            if '\\n  File \\"' in line or '\\n  File "' in line:  # inside a JSON record or a repr
                yield from line.replace('\\"', '"').replace("\\'", "'").split("\\n")
            else:
                yield line[:4000].rstrip()


def stream_of(line: str) -> str:
    """The process that wrote a line, where several share a log."""
    found = _STREAM.search(line, 0, 120)
    return next(filter(None, found.groups()), "") if found else ""


def without_prefix(line: str, prefix: str) -> str:
    """Take off a prefix like one that a frame had. Its times and counters may differ."""
    if prefix.strip() and (found := re.match(re.sub(r"\d+", r"\\d+", re.escape(prefix)), line)):
        return line[found.end() :]
    return line


def _parts(data: bytes) -> list[tuple[int, int]]:
    if len(data) <= _WHOLE:
        return [(0, len(data))]
    places: dict[bytes, int] = {}
    position = 0
    while (position := data.find(b"Error", position)) >= 0:
        end = data.find(b"\n", position, position + 400)
        end = end if end >= 0 else position + 400
        if _ABOUT_DEVICES.search(data, position, end):
            places[re.sub(rb"\d+", b"", data[position:end])] = position
        position = end
    parts: list[tuple[int, int]] = []
    for position in [*sorted(places.values())[-_MOST_PLACES:], len(data)]:
        start, end = max(position - _BEFORE, 0), position + _AFTER
        if parts and start <= parts[-1][1]:
            start = parts.pop()[0]
        parts.append((start, end))
    return parts
