"""Weighs which operand of an operation strayed, and which one is where it should be."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from . import vocabulary as words
from .errors import DeviceError
from .operations import Operand, Operation
from .program import called_name
from .sources import Source
from .walk import Walk

SURE, LIKELY = 0.6, 0.1  # strengths; below the second, either operand may be the stray one


class Conflict(NamedTuple):
    operation: Operation
    stray: Operand
    causes: list[Source]  # of the stray operand
    anchor: Operand
    grounds: list[Source]  # of the anchor
    strength: float


def conflicts_of(
    walk: Walk, operation: Operation, error: DeviceError, seen: Mapping[str, str] | None = None
) -> Iterator[Conflict]:
    """Each way in which the operation could have failed. `seen` has devices that are known."""
    found = [(each, walk.sources(each.ref, each.parts)) for each in operation.operands]
    tensors = [(operand, sources) for operand, sources in found if sources]
    told = _told(operation, error, tensors, seen or {})
    for stray, sources in tensors:
        if operation.form == "elementwise" and not stray.is_written:
            sources = [each for each in sources if not each.is_scalar]
        on_cpu = [each for each in sources if each.on_cpu]
        others = [each for each in sources if not each.on_cpu]
        if stray.parts and on_cpu and others:  # the items of one list disagree
            yield Conflict(operation, stray, on_cpu, stray, others, SURE)
        elif stray.parts and others and operation.name in words.TAKES_A_LIST:
            if not (error.has_cpu and _is_settled(others)):
                yield Conflict(operation, stray, others, stray, [], 2 * LIKELY)
        for anchor, grounds in tensors if sources else ():
            if anchor is stray:
                continue
            if error.has_cpu:
                if operation.form == "index" and stray is not operation.operands[0]:
                    continue  # indices may be on the CPU
                strength = told.get(stray.ref, _cpu_odds(sources)) - told.get(
                    anchor.ref, _cpu_odds(grounds)
                )
                if _is_settled(sources) and stray.ref not in told:
                    continue
                causes = on_cpu or sources
            else:
                causes = [each for each in sources if each.kind == "moved-again"] or sources
                strength = _odds_between_gpus(operation, stray, causes)
                here, there = _gpus(sources), _gpus(grounds)
                if here and there:
                    strength += 0.4 * (strength > 0) if here != there else -1.0
            strength += _custom(operation, stray, anchor)
            yield Conflict(operation, stray, causes, anchor, grounds, strength)


def _is_settled(sources: list[Source]) -> bool:
    return all(each.on_gpu and each.is_sure for each in sources)


def _cpu_odds(sources: list[Source]) -> float:
    """How likely it is that a value is on the CPU."""
    on_cpu = [each for each in sources if each.on_cpu]
    if on_cpu:
        odds = 1.0 if len(on_cpu) == len(sources) else 0.85
        odds -= 0.1 * all(each.kind == "module" and not each.is_kept for each in on_cpu)
        return odds if any(each.is_sure for each in on_cpu) else odds - 0.35
    if all(each.on_gpu for each in sources):
        return 0.0 if _is_settled(sources) else 0.1
    return 0.35 if any(each.kind == "unknown" for each in sources) else 0.2


def _odds_between_gpus(operation: Operation, stray: Operand, causes: list[Source]) -> float:
    """Either operand could move, so the one that names a GPU nearest to the operation does."""
    if causes[0].kind == "moved-again":
        return 1.0
    if stray.is_module or stray.is_written:
        is_made_here = stray.is_written and _is_fixed_here(stray, causes)
        return 0.5 if is_made_here else -0.5
    if _is_fixed_here(stray, causes):
        return 0.5
    first = next((each for each in operation.operands if not each.is_module), stray)
    return 0.0 if stray is first else 0.25


def _gpus(sources: list[Source]) -> set[str]:
    """The GPUs that a value is sent to, if the code spells out each."""
    codes = [each.device.code.strip("'\"") if each.device else "0" for each in sources]
    found = [re.fullmatch(r"cuda|(?:cuda:)?(\d+)", code) for code in codes]
    is_spelt = all(found) and all(
        each.kind == "moved" and not words.PLACERS.fullmatch(called_name(each.ref.node))
        for each in sources
    )
    return {each[1] or "0" for each in found if each and is_spelt}


def _is_fixed_here(stray: Operand, causes: list[Source]) -> bool:
    scope = stray.ref.file.scope(stray.ref.node)
    return all(
        each.kind == "moved"
        and each.ref.file is stray.ref.file
        and each.ref.file.scope(each.ref.node) is scope
        and not isinstance(scope, ast.Module)
        for each in causes
    )


def _custom(operation: Operation, stray: Operand, anchor: Operand) -> float:
    """By custom an input goes to its model, and labels and masks go to the scores."""
    if operation.form == "index":
        return 0.3
    if stray.is_module != anchor.is_module:
        return -0.12 if stray.is_module else 0.12
    is_target = [
        bool(words.TARGET_NAME.search(each.name or each.ref.code)) for each in (stray, anchor)
    ]
    return 0.12 * (is_target[0] - is_target[1])


def _told(
    operation: Operation,
    error: DeviceError,
    tensors: list[tuple[Operand, list[Source]]],
    seen: Mapping[str, str],
) -> dict[object, float]:
    """The odds of being on the CPU, for the operands of which the error or a live frame tells."""
    odds: dict[object, float] = {}
    named = _named_by_role(operation, error)
    if named and error.has_cpu and any(operand is named for operand, _ in tensors):
        is_on_cpu = error.role_device == "cpu"
        for operand, sources in tensors:
            own = _cpu_odds(sources)
            if operand is named or len(tensors) == 2 or named.is_module or operand.is_module:
                # A library may have made the tensor that the error names, so what is sure stands.
                if not _is_settled(sources) and (operand is named) == is_on_cpu:
                    odds[operand.ref] = own + 0.5
                elif (operand is named) != is_on_cpu:
                    odds[operand.ref] = own * 0.3
    for operand, _ in tensors:
        if device := seen.get(operand.ref.code):
            odds[operand.ref] = 1.5 * (device == "cpu")
    return odds


def _named_by_role(operation: Operation, error: DeviceError) -> Operand | None:
    module = next((each for each in operation.operands if each.is_module), None)
    given = [each for each in operation.operands if not each.is_module]
    by_keyword = [each for each in given if error.role and each.name.endswith(error.role)]
    if by_keyword or not given:
        return by_keyword[0] if by_keyword else module
    if error.role == "weight":
        return module or (given[1] if len(given) > 1 and "loss" not in error.operator else None)
    if error.role in ("input", "first") or (error.role == "index" and operation.form == "call"):
        return given[0] if error.role != "first" or operation.form != "call" else None
    if error.role == "index" and operation.name == "embedding":
        return given[0]
    if (
        error.role in ("target", "mask", "index") and operation.form != "call"
    ) or words.LOSS_NAME.search(operation.name):
        rest = [
            each for each in given[1:] if not isinstance(each.ref.node, ast.Constant | ast.UnaryOp)
        ]
        return rest[0] if rest and error.role else None
    return None
