"""Lets a later run finish a fix across files whose writing was killed between two renames.

A journal lies beside the fix's first file from before the first rename until after the last.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..files.discovery import JOURNAL_SUFFIX, SCRATCH_PREFIX

VERSION = 1
COPY_SUFFIX = ".tmp"


class Swap(NamedTuple):
    """A file, the complete copies beside it that can take its place, and their digests."""

    target: Path
    new: Path
    old: Path | None
    before: str
    after: str


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def encode(swaps: Sequence[Swap]) -> bytes:
    """Paths are relative, as the next run may have another root, or find the tree elsewhere."""
    folder = swaps[0].target.parent
    rows = [
        [os.path.relpath(target, folder), new.name, old and old.name, before, after]
        for target, new, old, before, after in swaps
    ]
    return json.dumps({"version": VERSION, "swaps": rows}).encode()


@contextmanager
def writing_in(folders: Iterable[Path], *, alone: bool = False) -> Iterator[None]:
    """Keeps a recovery away from the files of a run that is still alive. A kill frees the lock."""
    with ExitStack() as locks:
        for folder in sorted(set(folders)):
            with suppress(ImportError, OSError):  # Windows and some network disks have none.
                import fcntl

                descriptor = os.open(folder, os.O_RDONLY)
                locks.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


def recover(root: Path, scratch: Iterable[str]) -> list[str]:
    """Settle what killed runs left among these files, and remove them. Tells what was done."""
    files = [root / path for path in scratch]
    messages = []
    in_use: set[Path | None] = set()
    with writing_in((file.parent for file in files), alone=True):
        for journal in (file for file in files if file.suffix == JOURNAL_SUFFIX):
            swaps = _read(journal, root)
            outcome = _settle(swaps)
            if outcome is None:
                in_use.update([journal], *((swap.new, swap.old) for swap in swaps))
                continue
            if outcome:
                names = ", ".join(os.path.relpath(swap.target) for swap in swaps)
                messages.append(f"{outcome} a fix that an earlier run left half made in {names}.")
            files += [copy for swap in swaps for copy in (swap.new, swap.old) if copy]
        for file in files:
            if file not in in_use and file.suffix in (JOURNAL_SUFFIX, COPY_SUFFIX):
                with suppress(OSError):
                    file.unlink()
    return messages


def _read(journal: Path, root: Path) -> list[Swap]:
    """Nothing for a journal that was cut short, as no rename follows before it is whole."""
    try:
        document = json.loads(journal.read_bytes() if journal.is_file() else b"")
        swaps = []
        for path, new, old, before, after in document["swaps"]:
            target = Path(os.path.normpath(journal.parent / path))
            copies = target.with_name(new), target.with_name(old) if old else None
            swaps.append(Swap(target, *copies, before, after))
        # A journal can come with a stranger's repository.
        return (
            swaps
            if document["version"] == VERSION and all(_stays_inside(swap, root) for swap in swaps)
            else []
        )
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        return []


def _stays_inside(swap: Swap, root: Path) -> bool:
    copies = [copy for copy in (swap.new, swap.old) if copy]
    return (
        swap.target.is_relative_to(root)
        and ".git" not in swap.target.relative_to(root).parts
        and all(os.path.realpath(file) == str(file) for file in (swap.target, *copies))
        and all(copy.name.startswith(SCRATCH_PREFIX) for copy in copies)
    )


def _settle(swaps: Sequence[Swap]) -> str | None:
    """What was done, if anything had to be. None if the user's edits since leave no way."""
    done = [s for s in swaps if not s.new.exists() and not _holds(s.target, s.before)]
    rest = [swap for swap in swaps if swap not in done]
    if not done or not rest:
        return ""
    with suppress(OSError):
        if all(_holds(swap.target, swap.before) and _holds(swap.new, swap.after) for swap in rest):
            for swap in rest:
                os.replace(swap.new, swap.target)
            return "Completed"
        if all(_holds(swap.target, swap.after) and _holds(swap.old, swap.before) for swap in done):
            for swap in done:
                os.replace(swap.old or swap.target, swap.target)
            return "Undid"
    return None


def _holds(file: Path | None, expected: str) -> bool:
    try:
        return file is not None and file.is_file() and digest(file.read_bytes()) == expected
    except OSError:
        return False
