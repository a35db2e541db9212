"""Room on Python's stack for the analysis, which recurses deeply."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_STACK_FRAMES = 4000
_Result = TypeVar("_Result")


@contextmanager
def stack_of_fixed_depth() -> Iterator[None]:
    """Give a file the same room to recurse in a worker as under any caller."""
    depth, frame = 0, sys._getframe()
    while frame.f_back is not None:
        depth, frame = depth + 1, frame.f_back
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(depth + _STACK_FRAMES)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def in_one_chunk(work: Callable[[], _Result]) -> _Result:
    """Python 3.11 and later map 16 KB of stack when a call needs it, and unmap it at the return.

    That is a thirtieth of a run. A frame of just over 512 KB gets a chunk of 1 MB, whose other
    half then holds all the calls below it.
    """
    return work()


in_one_chunk.__code__ = in_one_chunk.__code__.replace(co_stacksize=66_000)
