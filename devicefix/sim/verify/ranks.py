"""Keeps the output of a distributed run in the order of its ranks, so that two runs compare."""

from __future__ import annotations

import os
import stat
import sys
from glob import escape, glob

from ..machine import Session

_VARIABLE = "DEVICEFIX_STDOUT"


def begin(session: Session) -> None:
    """Called as each process starts. The first one notes which file the trial reads."""
    os.environ.setdefault(_VARIABLE, _identity() or "none")
    if os.environ.get("RANK", "").isdigit():
        separate_output(session, int(os.environ["RANK"]))


def separate_output(session: Session, rank: int) -> None:
    """Send this rank's output to a file of its own, unless the program has redirected it."""
    if session.original is None or _identity() != os.environ.get(_VARIABLE, "none"):
        return
    sys.stdout.flush()
    file = os.open(f"{session.journal}.{rank:05}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    os.dup2(file, 1)
    os.close(file)


def read_output(session: Session) -> str:
    texts = []
    for path in sorted(glob(f"{escape(session.journal)}.[0-9]*")):
        with open(path, errors="replace") as file:
            texts.append(file.read())
    return "".join(texts)


def _identity() -> str | None:
    """Of stdout, if it is a temporary file without a name, as a trial's is."""
    try:
        status = os.fstat(1)
    except OSError:
        return None
    is_nameless = stat.S_ISREG(status.st_mode) and not status.st_nlink
    return f"{status.st_dev}:{status.st_ino}" if is_nameless else None
