"""Serves every repository of an account, or one shard of them."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from .errors import BotError, FatalError
from .forge import Repository
from .session import Action, Outcome, Session
from .upkeep import keep_up


class Shard(NamedTuple):
    number: int = 1
    total: int = 1

    def holds(self, repository: Repository) -> bool:
        """Decided by id, so that runners agree even if a repository is added or renamed."""
        return repository.id % self.total == self.number - 1


class Tally(NamedTuple):
    actions: Counter[Action]
    failures: list[str]


def keep_up_all(session: Session, account: str, shard: Shard, max_new: int) -> Tally:
    tally, log = Tally(Counter(), []), session.log
    for repository in filter(shard.holds, session.forge.repositories(account)):
        try:
            outcome = _serve(session, repository, may_open=tally.actions[Action.OPENED] < max_new)
        except (FatalError, BrokenPipeError):
            raise
        except Exception as error:
            if not isinstance(error, BotError | OSError):
                log.say_traceback()
            log.say(f"{repository.name}: error: {error}")
            tally.failures.append(repository.name)
        else:
            log.say(f"{repository.name}: {outcome.message}")
            tally.actions[outcome.action] += 1
    counts = ", ".join(f"{tally.actions[action]} {action.value}" for action in Action)
    note = " (dry run)" if session.dry_run else ""
    log.say(f"{account}{note}: {counts}, {len(tally.failures)} failed")
    return tally


def _serve(session: Session, repository: Repository, may_open: bool) -> Outcome:
    if repository.fork:
        return Outcome(Action.SKIPPED, "is a fork")
    return keep_up(session, repository, may_open=may_open)
