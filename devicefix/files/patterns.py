"""Path patterns in the syntax of .gitignore.

pathspec does this job too, but importing it takes longer than a whole warm run.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import NamedTuple

_PIECE = re.compile(
    r"(?P<folders>(?<![^/])(?:\*{2,}/)+)|(?P<rest>(?<![^/])\*{2,}$)|(?P<name>\*+)|(?P<one>\?)"
    r"|\[(?P<set>[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*)\]|\\?(?P<literal>.)"
)
_WILDCARDS = {"folders": "(?:[^/]+/)*", "rest": ".+", "name": "[^/]*", "one": "[^/]"}
_CLASSES = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:space:]": r"\s",
    "[:upper:]": "A-Z",
}


class Base(NamedTuple):
    """The folder from which a settings file counts its paths. One of the two prefixes is empty."""

    below: str = ""  # the way down to it from the root
    above: str = ""  # the way down from it to the root

    def from_root(self, path: str) -> str | None:
        """A path from the root as this folder would write it, or None if it lies elsewhere."""
        return self.above + path[len(self.below) :] if path.startswith(self.below) else None

    def to_root(self, path: str) -> str | None:
        return self.below + path[len(self.above) :] if path.startswith(self.above) else None

    @property
    def prefix(self) -> str:
        return self.below + "../" * self.above.count("/")

    def covers(self, globs: tuple[str, ...], path: str) -> bool:
        """Whether patterns that start here match a path from the root."""
        own = self.from_root(path) if globs else None
        return own is not None and _configured(globs).covers(own)


@cache
def _configured(globs: tuple[str, ...]) -> Patterns:
    """People write `./vendor` for what .gitignore spells `/vendor`."""
    return Patterns(glob[1:] if glob.startswith("./") else glob for glob in globs)


class Patterns:
    """A list of patterns, in which a later one overrides an earlier one."""

    def __init__(self, lines: Iterable[str]) -> None:
        trimmed = (re.sub(r"(?<!\\) +$", "", line) for line in lines)
        rules = [_Rule(line) for line in trimmed if line.strip("!/") and not line.startswith("#")]
        self._runs = [_Run(list(run)) for _, run in groupby(rules, lambda rule: rule.negated)]
        self._runs.reverse()

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True if the path itself is matched, False if by a `!` pattern, None if by neither."""
        name = path.rpartition("/")[2]
        for run in self._runs:
            if run.matches(path, name, is_folder):
                return not run.negated
        return None

    def covers(self, path: str) -> bool:
        """Whether a file, or a folder above it, is matched."""
        if not self._runs:
            return False
        folders = (path[: slash.start()] for slash in re.finditer("/", path))
        return any(self.verdict(folder, True) for folder in folders) or bool(
            self.verdict(path, False)
        )


class _Rule:
    def __init__(self, line: str) -> None:
        self.negated = line.startswith("!")
        self.folders_only = line.endswith("/")
        body = line.removeprefix("!").removesuffix("/")
        self.anchored = "/" in body
        self.glob = body.removeprefix("/")


class _Run:
    """Neighbouring rules of one sign. Most need no regular expression, which is slow to compile."""

    def __init__(self, rules: list[_Rule]) -> None:
        self.negated = rules[0].negated
        self._folders = _Globs(rules)
        self._files = _Globs([rule for rule in rules if not rule.folders_only])

    def matches(self, path: str, name: str, is_folder: bool) -> bool:
        return (self._folders if is_folder else self._files).match(path, name)


class _Globs:
    def __init__(self, rules: list[_Rule]) -> None:
        self._names: set[str] = set()
        self._paths: set[str] = set()
        self._endings: tuple[str, ...] = ()
        name_globs: list[str] = []
        path_globs: list[str] = []
        for rule in rules:
            if _is_literal(rule.glob):
                (self._paths if rule.anchored else self._names).add(rule.glob)
            elif not rule.anchored and rule.glob[0] == "*" and _is_literal(rule.glob[1:]):
                self._endings += (rule.glob[1:],)
            else:
                (path_globs if rule.anchored else name_globs).append(rule.glob)
        self._name_regex, self._path_regex = _compile(name_globs), _compile(path_globs)

    def match(self, path: str, name: str) -> bool:
        return bool(
            name in self._names
            or path in self._paths
            or name.endswith(self._endings)
            or (self._name_regex and self._name_regex.fullmatch(name))
            or (self._path_regex and self._path_regex.fullmatch(path))
        )


def _is_literal(glob: str) -> bool:
    return set(glob).isdisjoint("*?[\\")


def _compile(globs: list[str]) -> re.Pattern[str] | None:
    if not globs:
        return None
    return re.compile("|".join(_PIECE.sub(_translate, glob) for glob in globs), re.DOTALL)


def _translate(piece: re.Match[str]) -> str:
    if piece["literal"]:
        return re.escape(piece["literal"])
    if piece["set"] is None:
        return _WILDCARDS[piece.lastgroup or ""]
    negated = piece["set"].startswith(("!", "^"))
    members = ""
    for named, low, high in re.findall(r"(\[:\w+:\])|\\?(.)(?:-\\?(.))?", piece["set"][negated:]):
        if named:
            members += _CLASSES.get(named, "")
        else:
            members += f"{re.escape(low)}-{re.escape(max(low, high))}"
    return f"(?!/)[{'^' * negated}{members}]" if members else "(?!)"
