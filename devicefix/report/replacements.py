"""A change to a file as replacements of whole lines, which editors and SARIF can apply."""

from __future__ import annotations

from typing import NamedTuple


class Replacement(NamedTuple):
    """Positions are in the file as stored (for a notebook, its JSON), from 1, the end excluded."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    old_text: str
    new_text: str


def replacements(path: str, before: bytes, after: bytes, encoding: str) -> list[Replacement]:
    from difflib import SequenceMatcher

    old, new = _lines(before, encoding), _lines(after, encoding)
    # Most of a file is the same, and SequenceMatcher is slow on long input.
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    found = []
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            removed, added = "".join(old[start:stop]), "".join(new[new_start:new_stop])
            end = (head + stop + 1, 1)
            if removed and not removed.endswith(("\n", "\r")):
                end = (head + stop, len(old[stop - 1]) + 1)
            found.append(Replacement(path, head + start + 1, 1, *end, removed, added))
    return found


def _lines(data: bytes, encoding: str) -> list[str]:
    lines = data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    return [line.decode(encoding, errors="replace") for line in lines]


def _common_length(first: list[str], second: list[str]) -> int:
    differing = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
