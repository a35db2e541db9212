"""Runs a command and measures it together with the processes that it starts."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.1
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """A command failed or gave the wrong output, so its time would mean nothing."""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: bytes


def measure(command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> Cost:
    """Exit status 1 passes unless there is a traceback: checkers use it for findings."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env={**os.environ, **environment}, stdout=stdout, stderr=stderr
        )
        finished = threading.Event()
        samples: list[int] = []
        sampler = threading.Thread(target=_sample_memory, args=(process.pid, finished, samples))
        sampler.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
        finally:
            finished.set()
            sampler.join()
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        complaint = stderr.read().decode(errors="replace")
        if process.returncode not in (0, 1) or "Traceback (most recent" in complaint:
            raise BenchmarkError(f"`{' '.join(command)}` failed in {folder}:\n{complaint[-2000:]}")
        peak = max([usage.ru_maxrss * _BYTES_PER_RSS_UNIT, *samples])
        return Cost(wall, usage.ru_utime + usage.ru_stime, peak / 10**6, stdout.read())


def best(costs: Iterable[Cost]) -> Cost:
    """The least time, since noise only adds to it, and the most memory."""
    walls, cpus, megabytes, outputs = zip(*costs, strict=True)
    return Cost(min(walls), min(cpus), max(megabytes), outputs[0])


def _sample_memory(pid: int, finished: threading.Event, samples: list[int]) -> None:
    while not finished.wait(_SECONDS_BETWEEN_SAMPLES):
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            family = [parent, *parent.children(recursive=True)]
            samples.append(sum(process.memory_info().rss for process in family))
