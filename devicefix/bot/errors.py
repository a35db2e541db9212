"""The ways in which a run can fail. Every message names a remedy."""

from __future__ import annotations


class BotError(Exception):
    """One repository could not be served."""


class FatalError(BotError):
    """No other repository can be served either."""


class RefusedError(BotError):
    """GitHub refused a request, and would refuse it again."""

    def __init__(self, message: str, status: int, reason: str) -> None:
        super().__init__(message)
        self.status, self.reason = status, reason
