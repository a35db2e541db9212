"""How long to wait before another try, and when to give up."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime

from .errors import BotError, FatalError
from .log import Log

_PAUSES_AFTER_FAULTS = (1, 4, 15, 45)
_MAX_RATE_LIMITS = 5
_LONGEST_WAIT = 3700  # the primary limit resets every hour


class RetryPolicy:
    """The tries that are left to one request."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._faults = self._rate_limits = 0

    def wait_after_fault(self, fault: str) -> None:
        if self._faults == len(_PAUSES_AFTER_FAULTS):
            raise BotError(
                f"{fault}; gave up after {self._faults + 1} tries. Check --api-url and the "
                "server's status, then run again: the next run completes this one."
            )
        self._wait(_PAUSES_AFTER_FAULTS[self._faults], fault)
        self._faults += 1

    def wait_for_rate_limit(self, headers: Mapping[str, str]) -> None:
        seconds = _requested_wait(headers) or 60 * 2**self._rate_limits
        if self._rate_limits == _MAX_RATE_LIMITS or seconds > _LONGEST_WAIT:
            raise FatalError(
                "GitHub's rate limit does not lift. Run again later, or use a token that "
                "other jobs do not share."
            )
        self._wait(seconds, "GitHub's rate limit is reached")
        self._rate_limits += 1

    def _wait(self, seconds: float, reason: str) -> None:
        self._log.say(f"{reason}; trying again in {seconds:.0f} s")
        time.sleep(seconds)


def _requested_wait(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after" in headers:
            return max(int(headers["retry-after"]), 1)
        if headers.get("x-ratelimit-remaining") == "0":
            # The reset is on the server's clock, and ours may differ.
            date = headers.get("date")
            now = parsedate_to_datetime(date).timestamp() if date else time.time()
            return max(int(headers["x-ratelimit-reset"]) - now, 0) + 1
    except (KeyError, ValueError):
        pass
    return None


def poll(seconds: float) -> Iterator[None]:
    """Yield at once, and then after ever longer waits that add up to about this time."""
    wait = 1.0
    yield
    while seconds > 0:
        time.sleep(wait)
        seconds, wait = seconds - wait, min(2 * wait, 30)
        yield
