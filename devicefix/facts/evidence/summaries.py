"""What a call of one of the project's functions is sure to need and to give."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import NamedTuple

from .levels import ANYTHING, OWN_MODULE, PRESENT, Fact, Known, Level
from .tokens import Tokens, compact


class Summary(NamedTuple):
    subject: str
    names: tuple[str, ...]  # of the positional parameters
    is_method: bool
    is_class_method: bool
    needs: Mapping[str, Known]  # what every run shows of each parameter
    result: Known

    def result_for(
        self, given: Mapping[str, Known], receiver: Known | None, call: ast.Call
    ) -> Known:
        by_subject: dict[object, Known] = {
            f"{self.subject}({name})": value for name, value in given.items()
        }
        if receiver:
            by_subject[OWN_MODULE] = receiver
        return _in_callers_terms(self.result, by_subject, call, 3)


class Outcome(NamedTuple):
    """All that other functions need of a finished walk. Files share it."""

    summary: Summary
    stored: Mapping[str, list[Known]]  # in attributes of the receiver
    lists_handed_out: frozenset[str]  # the attributes that held them


def _in_callers_terms(
    result: Known, given: Mapping[object, Known], call: ast.Call, depth: int
) -> Known:
    def translated(tokens: Tokens, field: str) -> Tokens:
        theirs = (getattr(given[token], field) for token in tokens if token in given)
        return compact(reduce(or_, theirs, frozenset({call})))

    def part(value: Known) -> Known:
        return _in_callers_terms(value, given, call, depth - 1) if depth else ANYTHING

    arguments = [given.get(subject, ANYTHING) for subject in result.parameters]
    level, facts = result.level, result.facts | Fact.BOUND
    if arguments and not result.is_tensor:
        level = min(each.level for each in arguments) if level else Level.SUGGESTED
        facts |= Fact.MOVABLE | Fact.SHAPED if level >= Level.USED_ON_PATH else PRESENT & facts
    return Known(
        level,
        facts,
        frozenset().union(*(each.parameters for each in arguments)),
        result.attributes.union(*(each.attributes for each in arguments)),
        translated(result.follows, "follows"),
        translated(result.sources, "sources"),
        result.precision,
        result.items and tuple(map(part, result.items)),
        result.each and part(result.each),
        result.referent,
    )
