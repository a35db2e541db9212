"""What every job of one run is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from .clone import Clone, temporary_clone
from .forge import Forge, Repository
from .log import Log


class Action(Enum):
    OPENED = "opened"
    UPDATED = "updated"
    CLOSED = "closed"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"

    @property
    def writes(self) -> bool:
        return self not in (Action.UNCHANGED, Action.SKIPPED)


class Outcome(NamedTuple):
    action: Action  # in a dry run, what would be done
    message: str


class Session(NamedTuple):
    forge: Forge
    log: Log
    branch: str
    base: str | None  # None is each repository's default branch
    dry_run: bool
    checkout: Path | None
    overrides: Mapping[str, Any]  # of the repository's settings
    trace: Path | None = None
    fork: bool = False  # keep the bot's branch in a fork

    @contextmanager
    def clone(self, repository: Repository) -> Iterator[Clone]:
        with temporary_clone(repository.clone_url, self.forge.credentials, self.log) as clone:
            if self.checkout:
                clone.borrow(self.checkout)
            yield clone
