"""Ends a child and all that it started if this process dies first, even by `kill -9`.

The guard is a second process that runs this file, and waits for a pipe from us to close.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import glob


@contextmanager
def guarding(child: subprocess.Popen[bytes], scratch: str) -> Iterator[None]:
    """`scratch` is a folder that we would have removed."""
    if os.name != "posix":
        yield
        return
    guard = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, str(child.pid), scratch],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of Ctrl-C
    )
    with guard:
        try:
            yield
        finally:
            guard.kill()


def _parents() -> dict[int, int]:
    parents = {}
    for file in glob("/proc/[0-9]*/stat"):
        with suppress(OSError, IndexError), open(file, "rb") as stat:
            parents[int(file.split("/")[2])] = int(stat.read().rpartition(b")")[2].split()[1])
    if parents:
        return parents
    listing = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True)
    numbers = list(map(int, listing.stdout.split()))
    return dict(zip(numbers[::2], numbers[1::2], strict=True))


def end_family(child: int) -> None:
    """Launchers put ranks in sessions of their own, so a process group would miss them."""
    family, new = set(), {child}
    while new:
        for pid in new:  # Once stopped, it can neither start another process nor orphan one.
            with suppress(OSError):
                os.kill(pid, signal.SIGSTOP)
        family |= new
        new = set()
        with suppress(OSError):
            new = {pid for pid, parent in _parents().items() if parent in family} - family
    with suppress(OSError):
        if os.getpgid(child) == child:
            os.killpg(child, signal.SIGKILL)
    for pid in family:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    end_family(int(sys.argv[1]))
    shutil.rmtree(sys.argv[2], ignore_errors=True)
