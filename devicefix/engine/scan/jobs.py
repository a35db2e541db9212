"""Decides how many processes check the files, and which files go together."""

from __future__ import annotations

import os
from collections.abc import Generator, Mapping, Set
from contextlib import closing

from .records import Record, ScanRequest, ScanState

BYTES_PER_JOB = 400_000  # Less is checked before another process is ready.
_MOST_AUTOMATIC_JOBS = 3  # Each holds up to 150 MB of parsed modules and summaries.
_BATCHES_PER_JOB = 24


def check_all(
    request: ScanRequest, state: ScanState, sizes: Mapping[str, int], in_full: Set[str]
) -> Generator[tuple[str, Record]]:
    """Yield a record for each path of `sizes`, in that order if there is one process.

    Nothing is put off for the files `in_full`.
    """
    left = dict.fromkeys(sizes)
    jobs = request.settings.jobs or _automatic_jobs()
    jobs = min(jobs, len(sizes), sum(sizes.values()) // BYTES_PER_JOB)
    if jobs > 1:
        from .workers import check_in_workers

        batches = neighbours(sizes, jobs * _BATCHES_PER_JOB)
        with closing(check_in_workers(request, state.scope, batches, jobs, in_full)) as records:
            for path, record in records:
                del left[path]
                yield path, record
    if left:  # There is little to do, or workers cannot be had.
        checker = state.checker.get(request, state)
        for path in left:
            yield path, checker.check(path, may_put_off=path not in in_full)


def neighbours(sizes: Mapping[str, int], count: int) -> list[list[str]]:
    """Cut the sorted paths into about `count` runs of like size: neighbours share imports."""
    share = sum(sizes.values()) / count
    batches: list[list[str]] = []
    room = 0.0
    for path in sorted(sizes):
        if room <= 0:
            batches.append([])
            room = share
        batches[-1].append(path)
        room -= sizes[path]
    return batches


def _automatic_jobs() -> int:
    if hasattr(os, "sched_getaffinity"):
        return min(len(os.sched_getaffinity(0)), _MOST_AUTOMATIC_JOBS)
    return min(os.cpu_count() or 1, _MOST_AUTOMATIC_JOBS)
