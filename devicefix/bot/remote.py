"""Talks to a server from the bot's own bare repository, with the token only in memory."""

from __future__ import annotations

import os
import re
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from .. import git
from .errors import BotError, FatalError
from .log import Log
from .remedies import git_remedy
from .retries import RetryPolicy
from .transport import Credentials

_NETWORK_SETTINGS = (
    ("core.askPass", ""),
    ("credential.helper", ""),
    ("push.gpgSign", "false"),
    ("http.followRedirects", "false"),  # the token would follow too
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "120"),
)
# Proxies and certificates are the operator's to set. The rest could point git at another
# repository, change the commits or print the token.
_KEPT = re.compile(r"GIT_(SSL_|PROXY_SSL_|SSH|EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))")
_DROPPED = re.compile(r"GIT_|SSH_ASKPASS|GITHUB_TOKEN|GH_TOKEN|DEVICEFIX_APP_KEY")
_TRANSIENT = re.compile(
    r"error: (5\d\d|408)|HTTP 5\d\d|timed out|too slow|could not resolve|failed to connect|"
    r"connection re|empty reply|early EOF|unexpected disconnect|hung up|internal server error",
    re.I,
)
_RATE_LIMITED = re.compile(r"(error:|HTTP) 429")
_UNAUTHORISED = re.compile(r"authentication failed|could not read username", re.I)


class Git:
    def __init__(self, folder: Path, url: str, credentials: Credentials, log: Log) -> None:
        self.folder, self.url = folder, url
        self._credentials, self._log = credentials, log

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> bytes:
        done = self.attempt(*arguments, stdin=stdin, env=env)
        if done.returncode:
            raise _failure(arguments[0], git.complaint(done))
        return done.stdout

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).strip()

    def remote(self, *arguments: str) -> str:
        """Run a command that talks to the server. It must be safe to repeat."""
        retries, renewed = RetryPolicy(self._log), False
        while True:
            done = self.attempt(*arguments, env=_configuration(*self._authorisation()))
            if done.returncode == 0:
                return os.fsdecode(done.stdout)
            complaint = git.complaint(done)
            if _RATE_LIMITED.search(complaint):
                retries.wait_for_rate_limit({})
            elif _UNAUTHORISED.search(complaint) and not renewed and self._credentials.renew():
                renewed = True
            elif _TRANSIENT.search(complaint) and not re.search(r"HTTP 4\d\d", complaint):
                retries.wait_after_fault(f"git {arguments[0]} failed ({complaint})")
            else:
                raise _failure(arguments[0], complaint)

    def attempt(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}
    ) -> git.Result:
        try:
            return git.attempt(arguments, self.folder, stdin, {**self.environment(), **env})
        except git.GitMissingError:
            raise FatalError("git is not installed. Install git 2.31 or later.") from None

    def environment(self) -> dict[str, str]:
        inherited = os.environ.items()
        return {
            **{
                name: value
                for name, value in inherited
                if _KEPT.match(name) or not _DROPPED.match(name)
            },
            **_configuration(),
            "GIT_DIR": str(self.folder),
            "GIT_ALLOW_PROTOCOL": "https:http:ssh:file",
            "GIT_NO_LAZY_FETCH": "1",  # a partial checkout would run its own fetch
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",  # its messages are matched
        }

    def _authorisation(self) -> tuple[tuple[str, str], ...]:
        server = urlsplit(self.url)
        if server.scheme not in ("http", "https"):
            return ()
        basic = b64encode(f"x-access-token:{self._credentials.token()}".encode()).decode()
        self._log.hide(basic)
        key = f"http.{server.scheme}://{server.netloc}/.extraheader"
        # The empty value drops any header from the operator's own configuration.
        return (key, ""), (key, f"Authorization: Basic {basic}")


def _configuration(*extra: tuple[str, str]) -> dict[str, str]:
    """Settings as variables, since other users can read a process's arguments."""
    settings = (*_NETWORK_SETTINGS, *extra)
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, value) in enumerate(settings):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def _failure(command: str, complaint: str) -> BotError:
    return BotError(f"git {command} failed ({complaint}). {git_remedy(complaint)}")
