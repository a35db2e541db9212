"""The work that a scan hands to its processes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..files.project import Project
    from ..model.rules import Rule


class Assignment(NamedTuple):
    project: Project
    settings: Settings
    targets: frozenset[str]
    rules: Sequence[Rule] | None  # None lets each process load the built-in rules and plug-ins
