"""What this file's calls pass for the parameters that a fix may take a device from."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..domain import traits
from ..domain.events import ProjectCall, SkippedCall
from ..domain.frames import Argument, Site
from ..domain.values import NONE, UNKNOWN, Function, Tensor, tensors_in
from ..evidence.levels import ANYTHING, Fact, Known, Level, item_of
from ..evidence.parameters import is_optional
from ..evidence.prover import prover_of
from ..file_analysis import FileAnalysis
from ..summaries.functions import by_parameter
from ..summaries.signatures import parameters_of

Pairs = list[tuple[str, str]]


class Passed(NamedTuple):
    """An argument that may be a tensor."""

    subject: str  # the type of its parameter
    site: Site
    argument: Argument


def tell_of_calls(analysis: FileAnalysis) -> list[Passed]:
    """Record what needs no proof, and give the arguments that are worth one."""
    recorder, to_prove = analysis.recorder, []
    told, links = recorder.traits, recorder.links
    for call in recorder.events.get(ProjectCall, ()):
        assert isinstance(call, ProjectCall)
        site, function = call.site, call.function
        told[traits.calls_of(function.subject), traits.CALLED] = None
        caller, reach = site.frame.function, traits.reach_of(function.subject)
        if site.frame.owner and site.frame.owner.kind != "object":
            links[site.frame.owner.subject, reach] = None
        elif caller and not caller.owner:
            links[traits.reach_of(caller.subject), reach] = None
        else:
            told[reach, traits.OPEN] = None
        settled, unsettled = _sort_arguments(analysis, function, call.given, call.is_spread)
        told.update(dict.fromkeys(settled))
        for subject, argument in unsettled:
            if call.types_matter:
                to_prove.append(Passed(subject, site, argument))
            else:
                told.update(dict.fromkeys(_type_traits(analysis, subject, ANYTHING)))
    return to_prove


def tell_of_skipped_calls(analysis: FileAnalysis, calls: Iterable[SkippedCall]) -> Pairs:
    """Nothing is proven of their arguments."""
    told: Pairs = []
    for function, arguments in calls:
        given = by_parameter(function, arguments)
        settled, unsettled = _sort_arguments(analysis, function, given, bool(arguments.spread))
        told += settled
        for subject, _ in unsettled:
            told += _type_traits(analysis, subject, ANYTHING)
    return told


def _sort_arguments(
    analysis: FileAnalysis, function: Function, given: dict[str, Argument], is_spread: bool
) -> tuple[Pairs, list[tuple[str, Argument]]]:
    """The traits that need no proof, and the arguments that may be tensors, by subject."""
    settled, unsettled = [], []
    for parameter, default in parameters_of(function.node):
        subject = traits.type_of(f"{function.subject}({parameter.arg})")
        if (argument := given.get(parameter.arg)) is None:
            if is_spread and not analysis.is_test:
                settled.append((subject, traits.GIVEN_UNPROVEN))
        elif argument.value is NONE and is_optional(function.node, parameter, default):
            continue
        elif argument.value is not UNKNOWN and not tensors_in(argument.value):
            settled.append((subject, traits.GIVEN_OTHER))
        else:
            unsettled.append((subject, argument))
    return settled, unsettled


def prove_arguments(analysis: FileAnalysis, arguments: list[Passed]) -> tuple[Pairs, Pairs]:
    """The traits and the links of their subjects. It takes a walk of each function that calls."""
    told: Pairs = []
    links: Pairs = []
    for subject, site, (node, value) in arguments:
        known = prover_of(analysis).expression(site, node)
        if not isinstance(value, Tensor) and (known.items or known.each):
            told.append((subject, traits.GIVEN_SEQUENCE))
            known = item_of(known)
        if isinstance(node, ast.Starred):
            known = ANYTHING
        for source in sorted(known.parameters):
            links.append((traits.type_of(source), subject))
            links.append((traits.calls_of(source.rpartition("(")[0]), subject))
        told += _type_traits(analysis, subject, known)
    return told, links


def _type_traits(analysis: FileAnalysis, subject: str, known: Known) -> Iterator[tuple[str, str]]:
    if known.level >= Level.ANNOTATED:
        yield subject, traits.GIVEN_TENSOR
    elif known.level == Level.SUGGESTED and not analysis.is_test:  # a test's fixtures
        yield subject, traits.GIVEN_UNPROVEN
    if not known.has(Fact.DIMENSIONS) and known.level != Level.PASSED:
        yield subject, traits.GIVEN_SCALAR
