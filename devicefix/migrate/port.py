"""The outcome of reading a project for one target."""

from __future__ import annotations

from typing import NamedTuple

from ..model.findings import Finding


class Item(NamedTuple):
    """One line of the checklist, or the reason for a refusal."""

    path: str
    line: int
    text: str


class Port(NamedTuple):
    findings: list[Finding]
    checklist: list[Item]
    refusals: list[Item]
