"""Compares what two runs printed."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from itertools import zip_longest
from typing import NamedTuple

# What a right patch, or the passing of time, may change.
_INCIDENTAL = re.compile(
    r"device\(type='\w+'(, index=\d+)?\)|, device='cuda:\d+'|\bcuda(:\d+)?\b|\bcpu\b"
    r"|\b\d+(\.\d+)? ?(ms|s|secs?|seconds?|it/s|s/it)\b|\b\d+:\d\d(:\d\d)?([.,]\d+)?\b"
    r"|\b0x[0-9a-f]{6,}\b|\btmp\w{8}\b|={3,}"
)
_NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")
_TOLERANCE = 1e-4


class Difference(NamedTuple):
    line: int
    original: str | None  # None if that output had ended
    patched: str | None


def first_difference(original: str, patched: str, again: Callable[[], str]) -> Difference | None:
    """`again` reruns the original: a line that varies by itself says nothing of the patch."""
    lines = list(zip_longest(original.splitlines(), patched.splitlines()))
    differing = [index for index, pair in enumerate(lines) if not _agree(*pair)]
    if not differing:
        return None
    repeated = dict(enumerate(again().splitlines()))
    for index in differing:
        if _agree(lines[index][0], repeated.get(index)):
            return Difference(index + 1, *lines[index])
    return None


def _agree(first: str | None, second: str | None) -> bool:
    if first is None or second is None:
        return first == second
    left, right = (_NUMBER.split(_INCIDENTAL.sub("", line)) for line in (first, second))
    return left[::2] == right[::2] and all(
        math.isclose(float(a), float(b), rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2)
        for a, b in zip(left[1::2], right[1::2], strict=True)
    )
