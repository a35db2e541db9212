"""The fork that holds the bot's branch for a repository that the token cannot push to."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from .clone import Clone
from .errors import BotError, FatalError
from .forge import Forge, PullRequest, Repository
from .retries import poll

_READY_SECONDS = 300  # as long as GitHub says that a fork may take


def existing_fork(
    forge: Forge, repository: Repository, user: str, pulls: Sequence[PullRequest]
) -> Repository | None:
    names = [pull.source for pull in reversed(pulls) if pull.source]
    names.append(f"{user}/{repository.name.partition('/')[2]}")
    found = (forge.find_fork(repository, name) for name in dict.fromkeys(names))
    return next(filter(None, found), None)


def make_fork(forge: Forge, repository: Repository, clone: Clone) -> Repository:
    """GitHub answers before it has copied anything, so this waits for the first branch."""
    fork = forge.make_fork(repository)
    for _ in poll(_READY_SECONDS):
        with suppress(BotError):
            if clone.remote_tips(fork.default_branch, url=fork.clone_url):
                return fork
    raise FatalError(f"The fork {fork.name} is still not ready. Run again later.")
