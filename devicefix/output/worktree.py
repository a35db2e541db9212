"""Writes changes in place, so that no failure leaves half a file or half a fix."""

from __future__ import annotations

import os
import signal
import stat
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..files.discovery import JOURNAL_SUFFIX, SCRATCH_PREFIX
from ..model.changes import Change
from ..model.findings import FileError, Problem
from .groups import left_out, linked_groups
from .journal import COPY_SUFFIX, Swap, digest, encode, writing_in

_STOP_SIGNALS = [getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP")]


def write_changes(root: Path, changes: Iterable[Change]) -> list[Problem]:
    """Write each group of linked files, and return a problem for every file left unwritten."""
    by_path = {change.path: change for change in changes if change.before != change.after}
    root = Path(os.path.realpath(root))
    problems = []
    for group in linked_groups(by_path.values()):
        with _stop_signals_deferred():
            problems += left_out(group, _write_group(root, [by_path[path] for path in group]))
    return problems


def _write_group(root: Path, changes: list[Change]) -> dict[str, str]:
    """Write all the files or none. Returns the cause of a failure, by path."""
    swaps: dict[Change, Swap] = {}
    done: list[Change] = []
    with writing_in((root / change.path).parent for change in changes), ExitStack() as cleanup:
        try:
            # All that needs disk space comes first, the way back included. Then only renames.
            for change in changes:
                target = root / change.path
                _check(target, change)
                new = _stage(target, change.after, cleanup)
                old = None if change is changes[-1] else _stage(target, change.before, cleanup)
                swaps[change] = Swap(target, new, old, digest(change.before), digest(change.after))
            if len(changes) > 1:
                journal = encode(list(swaps.values()))
                _stage(root / changes[0].path, journal, cleanup, JOURNAL_SUFFIX)
            for change, swap in swaps.items():
                _check(swap.target, change)
                os.replace(swap.new, swap.target)
                done.append(change)
        except (FileError, OSError) as error:
            cause = f"cannot be written: {error.strerror}" if isinstance(error, OSError) else error
            return {change.path: str(cause), **_undo({each.path: swaps[each] for each in done})}
    return {}


def _undo(done: dict[str, Swap]) -> dict[str, str]:
    stuck = {}
    for path, swap in done.items():
        try:
            if swap.old:
                os.replace(swap.old, swap.target)
        except OSError as error:
            stuck[path] = f"holds half a fix that cannot be undone: {error.strerror}"
    return stuck


def _check(target: Path, change: Change) -> None:
    if os.path.realpath(target) != str(target):
        raise FileError("is reached through a symbolic link, so it was not written")
    mode = target.stat().st_mode
    if not stat.S_ISREG(mode) or target.read_bytes() != change.before:
        raise FileError("changed while devicefix was running; run it again")
    # A rename would replace a read-only file, and root may write any file.
    if not mode & 0o222 or not os.access(target, os.W_OK):
        raise FileError("is read-only")


def _stage(target: Path, data: bytes, cleanup: ExitStack, suffix: str = COPY_SUFFIX) -> Path:
    """Put the data on disk beside the target, with the target's owner, mode and attributes."""
    descriptor, name = tempfile.mkstemp(prefix=SCRATCH_PREFIX, suffix=suffix, dir=target.parent)
    cleanup.callback(_discard, name)
    with open(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(descriptor)
    status = target.stat()
    if hasattr(os, "chown"):
        for owner in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(name, *owner)
    if hasattr(os, "listxattr"):
        with suppress(OSError):
            for attribute in os.listxattr(target):
                os.setxattr(name, attribute, os.getxattr(target, attribute))
    if os.stat(name).st_mode != status.st_mode:
        os.chmod(name, stat.S_IMODE(status.st_mode))
    return Path(name)


def _discard(name: str) -> None:
    with suppress(OSError):
        os.unlink(name)


@contextmanager
def _stop_signals_deferred() -> Iterator[None]:
    """Let Ctrl-C and a request to end take effect only after the block."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in _STOP_SIGNALS
        if number and signal.getsignal(number) is not None
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for pending in received:
            signal.raise_signal(pending)
