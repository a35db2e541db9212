"""Reads and expands the grammars in `grammar/`. The README beside this file has their format."""

from __future__ import annotations

import random
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("grammar")
_HEADER = re.compile(r"== (?:(once|def) )?(\w+)")
_BULLET = re.compile(r"(\d*)-(?: (.*))?")
_INLINE_CHOICE = re.compile(r"\{\{((?:(?!\{\{).)*?)\}\}")
_REFERENCE = re.compile(r"\$(\w+)")


class Rule(NamedTuple):
    kind: str | None  # "once", "def", or None for a new choice at each reference
    texts: list[str]
    weights: list[int]


@cache
def read_rules(name: str) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    rule = Rule(None, [], [])
    for number, line in enumerate((FOLDER / f"{name}.txt").read_text().splitlines(), 1):
        if header := _HEADER.fullmatch(line):
            rule = rules[header[2]] = Rule(header[1], [], [])
        elif bullet := _BULLET.fullmatch(line):
            rule.texts.append(bullet[2] or "")
            rule.weights.append(int(bullet[1] or 1))
        elif line.startswith("  "):
            rule.texts[-1] += "\n" + line[2:]
        elif line and not line.startswith("#"):
            raise ValueError(f"{name}.txt:{number}: neither a header nor an alternative")
    return rules


class Expander:
    """The choices of one program."""

    def __init__(self, family: str, rng: random.Random) -> None:
        self.rules = read_rules("common") | read_rules(family)
        self._rng = rng
        self._chosen: dict[str, str] = {}

    def expand(self, name: str) -> str:
        if name in self._chosen:
            return self._chosen[name]
        rule = self.rules[name]
        [text] = self._rng.choices(rule.texts, rule.weights)
        while choice := _INLINE_CHOICE.search(text):
            text = text[: choice.start()] + self._pick(choice[1]) + text[choice.end() :]
        lines = [self._expand_line(line) for line in text.split("\n")]
        text = "\n".join(line for line in lines if line.strip())
        if rule.kind:
            self._chosen[name] = text
        return text

    def _pick(self, alternatives: str) -> str:
        return self._rng.choice(alternatives.split("|"))

    def _expand_line(self, line: str) -> str:
        new_line = "\n" + " " * (len(line) - len(line.lstrip()))
        return _REFERENCE.sub(lambda found: self.expand(found[1]).replace("\n", new_line), line)
