"""Rewritten files, ready to be shown, written or committed."""

from __future__ import annotations

from typing import NamedTuple


class Change(NamedTuple):
    """One file's bytes. `linked` names the other files that share a fix with this one."""

    path: str
    before: bytes
    after: bytes
    linked: tuple[str, ...] = ()


class Step(NamedTuple):
    """One commit of a series. Its changes start from the files that the earlier steps leave."""

    name: str
    message: str
    changes: tuple[Change, ...]
