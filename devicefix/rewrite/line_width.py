"""Guesses the width at which code was formatted, from where its lines stop."""

from __future__ import annotations

import re
from collections import Counter

from .lexing import STRING_OR_COMMENT

DEFAULT_WIDTH = 88
COMMON_WIDTHS = (DEFAULT_WIDTH, 100, 119, 120)
_KNOWN_WIDTHS = (*COMMON_WIDTHS, 79, 80, 90, 96, 99, 110, 115, 125, 127, 128, 130, 140, 150, 160)
_MARGIN = 6  # columns before the edge in which a formatter leaves many line ends
_OVERRUN_WEIGHT = 6
_ENOUGH_EVIDENCE = 3
_LONG_LINE = re.compile(r"\n([^\n]{72,})")
_EXEMPT = re.compile(r"# ?fmt: ?off[\s\S]*?(?:# ?fmt: ?on|\Z)|^.*# ?fmt: ?skip.*", re.MULTILINE)
_OPENING = re.compile(r"[(\[]")


def line_lengths(text: str) -> Counter[int]:
    """The lengths of the long lines that a formatter could have split."""
    code = STRING_OR_COMMENT.sub(_filler, _EXEMPT.sub("", text) if "fmt:" in text else text)
    lines = _LONG_LINE.findall(code)
    return Counter(len(line.rstrip()) for line in lines if _can_be_split(line))


def _can_be_split(line: str) -> bool:
    opening = _OPENING.search(line)
    return opening is not None and ", " in line[opening.end() : max(*map(line.rfind, ")]"), 0)]


def _filler(token: re.Match[str]) -> str:
    if token[0][0] == "#":
        return ""
    return "\n" if "\n" in token[0] else "_" * len(token[0])


def overruns(lengths: Counter[int], width: int) -> int:
    return sum(count for length, count in lengths.items() if length > width)


def evident_width(lengths: Counter[int]) -> int | None:
    """The width that many lines come up to and hardly any pass."""

    def evidence(width: int) -> int:
        near = sum(lengths[width - short] for short in range(_MARGIN))
        return near and near - _OVERRUN_WEIGHT * overruns(lengths, width)

    fitting = [width for width in _KNOWN_WIDTHS if evidence(width) >= _ENOUGH_EVIDENCE]
    # A few columns too many are as telling as a few too few, so the tightest fit wins.
    return min(
        fitting, key=lambda w: (overruns(lengths, w), w not in COMMON_WIDTHS, w), default=None
    )
