"""Requests to the REST API that wait out rate limits and never repeat a write blindly.

PyGithub's own retries resend a POST whose reply was lost, so they are off, and its objects, which
fetch on attribute access, are not used.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import github

from .errors import BotError, FatalError, RefusedError
from .log import Log
from .remedies import api_remedy
from .retries import RetryPolicy

TIMEOUT_SECONDS = 30
_MAX_REDIRECTS = 5
_NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')
_UNTRUSTED_SERVER = (
    "The server's certificate is not trusted. Check --api-url, or point REQUESTS_CA_BUNDLE and "
    "GIT_SSL_CAINFO at its certificate authority."
)

Json = dict[str, Any]


class Credentials(Protocol):
    def token(self) -> str:
        """A token that is valid now."""

    def renew(self) -> bool:
        """Drop a token that was refused. Returns whether another can be had."""


class _Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    data: Any

    @property
    def reason(self) -> str:
        """GitHub's message with its details, which are objects or bare strings."""
        if not isinstance(self.data, dict):
            return "no reason given"
        details = [self.data.get("message"), *(self.data.get("errors") or ())]
        return ": ".join(_detail_text(detail) for detail in details if detail)

    @property
    def is_rate_limit(self) -> bool:
        return self.status == 429 or (
            self.status == 403
            and (
                "retry-after" in self.headers
                or self.headers.get("x-ratelimit-remaining") == "0"
                or re.search("rate limit|abuse detection", self.reason, re.I) is not None
            )
        )


def _detail_text(detail: object) -> str:
    if isinstance(detail, dict):
        return str(detail.get("message") or f"{detail.get('field')} {detail.get('code')}")
    return str(detail)


class _TransientError(Exception):
    """The request may or may not have been carried out."""


class Transport:
    def __init__(self, api_url: str, credentials: Credentials, log: Log) -> None:
        self.credentials, self._log = credentials, log
        self._requester = github.Github(
            base_url=api_url,
            user_agent="devicefix",
            timeout=TIMEOUT_SECONDS,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=1,
        ).requester

    def get(self, path: str) -> Json:
        return _as_object(self._request("GET", path).data)

    def pages(self, path: str, *, key: str | None = None, **query: str) -> Iterator[Json]:
        """The items of a list. `key` names the field that holds them, if the reply has one."""
        reply = self._request("GET", path, query={**query, "per_page": "100"})
        while True:
            yield from map(_as_object, _as_object(reply.data)[key] if key else reply.data)
            link = _NEXT_PAGE.search(reply.headers.get("link", ""))
            if link is None:
                return
            reply = self._request("GET", link[1])

    def write(
        self, verb: str, path: str, body: Json, find_result: Callable[[], Json | None] | None = None
    ) -> Json:
        """Send a write. Where a repeat would make a duplicate, `find_result` is asked first."""
        return _as_object(self._request(verb, path, body=body, find_result=find_result).data)

    def _request(
        self,
        verb: str,
        path: str,
        *,
        query: Json | None = None,
        body: Json | None = None,
        find_result: Callable[[], Json | None] | None = None,
    ) -> _Reply:
        retries, renewed = RetryPolicy(self._log), False
        while True:
            try:
                reply = self._send(verb, path, query, body)
            except _TransientError as fault:
                retries.wait_after_fault(f"{verb} {path} failed ({fault})")
                if find_result and (result := find_result()):
                    return _Reply(200, {}, result)
                continue
            if reply.status < 300:
                return reply
            if reply.is_rate_limit:
                retries.wait_for_rate_limit(reply.headers)
            elif reply.status == 401 and not renewed and self.credentials.renew():
                renewed = True
            else:
                raise _refusal(verb, path, reply)

    def _send(self, verb: str, path: str, query: Json | None, body: Json | None) -> _Reply:
        headers = {
            "Authorization": f"Bearer {self.credentials.token()}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        for _ in range(_MAX_REDIRECTS):
            try:
                # Of a full URL only the path is used, so the token goes to no other host.
                status, received, text = self._requester.requestJson(
                    verb, path, query, headers, body
                )
            except OSError as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise FatalError(_UNTRUSTED_SERVER) from None
                raise _TransientError(f"{type(error).__name__}: {error}") from None
            except RuntimeError as error:
                raise FatalError(
                    f"The API redirects elsewhere ({error}). Check --api-url."
                ) from None
            if status >= 500 or status == 408:
                raise _TransientError(f"status {status}")
            if status not in (302, 307, 308) or "location" not in received:
                return _Reply(status, received, _decode(text))
            path = received["location"]
        raise BotError(f"{verb} {path} is redirected again and again. Check --api-url.")


def _decode(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return [text]


def _as_object(data: object) -> Json:
    if not isinstance(data, dict):
        raise FatalError(
            "The server's reply is not GitHub's JSON. Check --api-url: on GitHub Enterprise "
            "Server it ends in /api/v3."
        )
    return data


def _refusal(verb: str, path: str, reply: _Reply) -> BotError:
    remedy = api_remedy(reply.status, reply.reason, path)
    message = f"GitHub answered {reply.status} to {verb} {path} ({reply.reason}). {remedy}"
    if reply.status == 401:
        return FatalError(message)
    return RefusedError(message, reply.status, reply.reason)
