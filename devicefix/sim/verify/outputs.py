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

    @property
    def is_count(self) -> bool:
        """Whether just a lone whole number differs, as in `shards: 2`."""
        old, new = (re.split(r"\d+", line or "") for line in (self.original, self.patched))
        return old == new and len(old) == 2

    def __str__(self) -> str:
        return f"line {self.line} of the output was {self.original!r} and is now {self.patched!r}"


def differences(original: str, patched: str, again: Callable[[], str]) -> list[Difference]:
    """`again` reruns the original: a line that varies by itself says nothing of the patch."""
    lines = enumerate(zip_longest(original.splitlines(), patched.splitlines()), start=1)
    found = [Difference(number, *pair) for number, pair in lines if not _agree(*pair)]
    repeated = dict(enumerate(again().splitlines(), start=1)) if found else {}
    return [each for each in found if _agree(each.original, repeated.get(each.line))]


def _agree(first: str | None, second: str | None) -> bool:
    if first is None or second is None:
        return first == second
    left, right = (_NUMBER.split(_INCIDENTAL.sub("", line)) for line in (first, second))
    return left[::2] == right[::2] and all(
        math.isclose(float(a), float(b), rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2)
        for a, b in zip(left[1::2], right[1::2], strict=True)
    )
