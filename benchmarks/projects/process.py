"""Runs a command under a cap on memory, and measures it."""

from __future__ import annotations

import resource
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

DEVICEFIX = (sys.executable, "-m", "devicefix")
MEMORY_CAP = 1_000_000_000  # bytes of address space
_CPU_CAP = 600  # seconds


class Run(NamedTuple):
    status: int
    stdout: bytes
    stderr: str
    seconds: float  # of CPU, with those of its own children


def run(folder: Path, *command: str, stdin: bytes = b"") -> Run:
    before = _cpu_seconds()
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, preexec_fn=_cap)
    stderr = done.stderr.decode(errors="replace")
    return Run(done.returncode, done.stdout, stderr, _cpu_seconds() - before)


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_CAP, _CPU_CAP))


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
