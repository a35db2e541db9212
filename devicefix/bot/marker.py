"""The bot's memory: a hidden comment at the top of each pull request and review that it writes."""

from __future__ import annotations

import re
from typing import NamedTuple

from .errors import BotError

VERSION = 1
# At 12 characters each, these leave more than half of a body for its text.
MAX_FINGERPRINTS = 2000

_MARKER = re.compile(r"^<!-- devicefix:(\d+) (.*?) ?-->", re.M)


class Marker(NamedTuple):
    findings: frozenset[str] = frozenset()  # fingerprints of what was offered or commented on
    head: str = ""  # the commit that the text describes
    rest: str = ""  # a digest of what else the text lists
    withdrawn: bool = False  # closed by the bot, so not declined
    traced: bool = False  # it holds fixes that only a run with a trace would make again

    def __str__(self) -> str:
        fields = {
            "head": self.head,
            "rest": self.rest,
            "withdrawn": "yes" if self.withdrawn else "",
            "traced": "yes" if self.traced else "",
            "findings": ",".join(sorted(self.findings)),
        }
        text = " ".join(f"{name}={value}" for name, value in fields.items() if value)
        return f"<!-- devicefix:{VERSION} {text} -->"


def read_marker(body: str) -> Marker | None:
    match = _MARKER.search(body)
    if match is None:
        return None
    if match[1] != str(VERSION):
        raise BotError("A newer devicefix has written to this repository. Upgrade devicefix.")
    fields = dict(re.findall(r"(\w+)=(\S+)", match[2]))
    return Marker(
        findings=frozenset(re.findall(r"\w+", fields.get("findings", ""))),
        head=fields.get("head", ""),
        rest=fields.get("rest", ""),
        withdrawn="withdrawn" in fields,
        traced="traced" in fields,
    )


def with_marker(body: str, marker: Marker) -> str:
    return f"{marker}\n\n{_MARKER.sub('', body, count=1).strip()}"
