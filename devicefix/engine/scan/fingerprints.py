"""Tells whether a file has changed, where possible without reading it."""

from __future__ import annotations

import os
import time
from hashlib import sha256
from typing import TYPE_CHECKING

from ...config.suppressions import MARKER
from ...facts.project.frameworks import may_use_torch
from ...model.findings import FileError
from .records import Fingerprint

if TYPE_CHECKING:
    from ...files.project import Project

_SECOND = 10**9


def fingerprint(project: Project, path: str, known: Fingerprint | None = None) -> Fingerprint:
    stamp, settled = "", False
    if path not in project.overlay:
        now = time.time_ns()
        try:
            status = os.stat(f"{project.root}/{path}")
        except OSError:
            pass  # Reading it gives the reason.
        else:
            stamp = stamp_of(status)
            if known and known.settled and known.stamp == stamp:
                return known
            settled = _is_settled(status, now)
    try:
        data = project.read(path)
    except FileError as error:
        return Fingerprint(str(error))
    by_name = b"import_module(" in data or b"__import__(" in data
    signs = MARKER.encode() in data, may_use_torch(data), by_name
    return Fingerprint(digest_of(data), len(data), *signs, stamp, settled)


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def _is_settled(status: os.stat_result, now: int) -> bool:
    """Two edits within one tick of the file system's clock leave the same times."""
    latest = max(status.st_mtime_ns, status.st_ctime_ns)
    keeps_fractions = status.st_ctime_ns % (_SECOND // 100) != 0
    return now - latest > (_SECOND // 10 if keeps_fractions else 3 * _SECOND)
