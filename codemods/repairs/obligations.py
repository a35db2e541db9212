"""What must hold for an edit to do no harm. `model.obligations` decides whether it does."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence

from devicefix.facts.queries import (
    PRESENT,
    SHARED_TENSOR,
    DeviceConflict,
    Fact,
    Known,
    Level,
    Precision,
    Site,
    has,
    lacks,
    prover_of,
    traits,
)
from devicefix.model.edits import Edit, span_of
from devicefix.model.findings import Condition, ConditionSet, Location, Obligation, Repair
from devicefix.syntax import dotted_name, last_name, nodes_in, receiver_of

_ALWAYS: tuple[ConditionSet, ...] = ((),)


def propose(
    summary: str,
    edits: Iterable[Edit],
    obligations: Iterable[Obligation],
    needs: tuple[str, ...] = (),
    at: Location | None = None,
) -> Repair:
    """An empty list of obligations says that the code which is edited always raises."""
    owed = (each for each in obligations if () not in each.holds_if)
    return Repair(summary, tuple(dict.fromkeys(edits)), tuple(dict.fromkeys(owed)), needs, at)


def suggest(summary: str, edits: Iterable[Edit], claim: str) -> Repair:
    """A repair that rests on something which the code cannot show."""
    return propose(summary, edits, [guess(claim)])


def shown(claim: str, holds: object) -> Obligation:
    return Obligation(claim, _ALWAYS if holds else ())


def guess(claim: str) -> Obligation:
    """One that nothing in the code can show."""
    return shown(claim, False)


def provided(claim: str, *conditions: Condition) -> Obligation:
    return Obligation(claim, (conditions,))


def project_never(claim: str, *hazards: str) -> Obligation:
    return provided(claim, lacks(traits.PROJECT, *hazards))


def can_hold(obligations: Iterable[Obligation]) -> bool:
    return all(each.holds_if for each in obligations)


def always_hold(obligations: Iterable[Obligation]) -> bool:
    return all(() in each.holds_if for each in obligations)


def known(site: Site, node: ast.expr | None = None) -> Known:
    return prover_of(site.frame.analysis).expression(site, node or site.node)


# Types


def can_move(value: Known, code: str) -> Obligation:
    """It has `.to()` and `.cpu()`."""
    return _is_tensor(value, code, value.has(Fact.MOVABLE))


def is_no_array(site: Site, value: Known, code: str) -> Obligation:
    """For `.cpu()`: what the host reads may as well be an array, whatever its annotation says."""
    claim = f"`{code}` is no array"
    conditions = [lacks(traits.PROJECT, traits.DEFINES_NUMPY)]
    if not value.is_tensor and any(map(site.frame.module.mentions, ("np", "numpy"))):
        conditions += _callers_agree(value, needs_a_caller=True)
    return provided(claim, *conditions)


def has_device(value: Known, code: str) -> Obligation:
    if value.has(PRESENT | Fact.SHAPED) and not value.is_tensor:
        # An array has `.device` only from numpy 2 on.
        no_array = [lacks(traits.type_of(p), traits.GIVEN_OTHER) for p in sorted(value.parameters)]
        claim = f"`{code}` is a tensor"
        return guess(claim) if value.precision == Precision.FLOAT64 else provided(claim, *no_array)
    return _is_tensor(value, code, value.is_tensor)


def _is_tensor(value: Known, code: str, on_every_path: bool) -> Obligation:
    claim = f"`{code}` is a tensor"
    if not value.has(PRESENT) or not (on_every_path or value.level):
        return guess(claim)
    conditions = [
        lacks(traits.attribute_named(name), traits.ASSIGNED_OTHER)
        for name in sorted(value.attributes)
    ]
    if not on_every_path:
        conditions += _callers_agree(value, needs_a_caller=value.level == Level.PASSED)
    return provided(claim, *conditions)


def _callers_agree(value: Known, needs_a_caller: bool, *more: str) -> list[Condition]:
    conditions = []
    for parameter in sorted(value.parameters):
        subject = traits.type_of(parameter)
        against = (traits.GIVEN_OTHER, traits.GIVEN_UNPROVEN, traits.ESCAPES, *more)
        conditions.append(lacks(subject, *against, *[traits.GIVEN_SEQUENCE] * needs_a_caller))
        conditions.append(lacks(traits.calls_of(parameter.rpartition("(")[0]), traits.ESCAPES))
        conditions += [has(subject, traits.GIVEN_TENSOR)] * needs_a_caller
    return conditions


def no_cpu_scalar(value: Known, code: str) -> Obligation:
    """A 0-dim CPU tensor mixes with GPU tensors, so its device says nothing of theirs."""
    claim = f"`{code}` is no 0-dim CPU tensor"
    if value.has(Fact.DIMENSIONS) or not value.parameters:
        return shown(claim, value.has(Fact.DIMENSIONS))
    return provided(claim, *_callers_agree(value, True, traits.GIVEN_SCALAR))


# Other uses


def surely_fails(site: Site, conflict: DeviceConflict) -> bool:
    """Whether every run that passes the site raises, if the conflict's operands are apart."""
    used = conflict.site
    operand = conflict.first.node
    if isinstance(used.statement, ast.Assert):
        return False  # `python -O` leaves it out
    if operand is not None and not known(used, operand).has(Fact.DIMENSIONS):
        if conflict.operation != "call":
            return False
    while used.frame is not site.frame:
        if used.branches or used.frame.caller is None:
            return False
        used = used.frame.caller
    return all(branch in site.branches for branch in used.branches)


def has_no_other_use(
    site: Site, value: Known, device: Known, conflicts: Sequence[DeviceConflict]
) -> Obligation:
    """A program that works today does not need the value where it is."""
    claim = "nothing else needs the tensor where it is"
    walk, faulty = prover_of(site.frame.analysis).walk(site.frame), set[ast.AST]()
    if any(surely_fails(site, conflict) for conflict in conflicts):
        return shown(claim, not _meets_elsewhere(site, value, device, faulty, _is_shared))
    for conflict in conflicts:
        used: Site | None = conflict.site
        while used:
            faulty.update([used.node, *ast.iter_child_nodes(used.node)])
            used = used.frame.caller
    others = (
        leak
        for leak in walk.leaks
        if leak.node not in faulty and value.follows & leak.value.sources
    )
    if _meets_elsewhere(site, value, device, faulty, _may_be_on_cpu):
        return shown(claim, False)
    return shown(claim, all(leak.value.follows & device.follows for leak in others))


def _meets_elsewhere(
    site: Site, value: Known, device: Known, faulty: set[ast.AST], is_kind: Callable[[Known], bool]
) -> bool:
    """Whether the value meets an operand of this kind that is not known to be on the device."""
    for node, operands in prover_of(site.frame.analysis).walk(site.frame).meetings_with(is_kind):
        others = [each for each in operands if not value.follows & each.sources]
        if node not in faulty and len(others) < len(operands):
            is_there = any(each.follows & device.follows for each in operands)
            for other in filter(is_kind, others):
                if not other.follows & device.follows and (_is_shared(other) or not is_there):
                    return True
    return False


def _is_shared(operand: Known) -> bool:
    return SHARED_TENSOR in operand.sources


def _may_be_on_cpu(operand: Known) -> bool:
    """An argument, an array or a shared tensor. What is made in the function moves as a group."""
    is_array = operand.precision == Precision.FLOAT64 and not operand.level
    is_argument = Level.PASSED <= operand.level <= Level.ANNOTATED
    return is_array or is_argument or _is_shared(operand)


def always_meets(site: Site, conflict: DeviceConflict) -> bool:
    """As `surely_fails`, but not by way of a loop or a lambda, which may never run."""
    used = conflict.site
    while used.frame is not site.frame and used.frame.caller:
        used = used.frame.caller
    walk = prover_of(site.frame.analysis).walk(site.frame)
    is_here = used.statement is site.statement and used.node not in walk.seen
    return surely_fails(site, conflict) and (is_here or walk.surely_reaches(site.node, used.node))


def later_casts(site: Site, value: Known, device: Known) -> list[ast.AST]:
    """Where what may be float64 is narrowed before it meets the device. MPS has no float64."""
    return [
        cast.node
        for cast in prover_of(site.frame.analysis).walk(site.frame).cast
        if cast.value.precision
        and value.follows & cast.value.sources
        and not cast.value.sources & device.follows
    ]


def changed_in_place_after(site: Site) -> set[str | None]:
    """The variables that later lines of the function write into."""
    nodes, here = nodes_in(site.frame.scope), span_of(site.node)
    later = [n for n in nodes if isinstance(n, (ast.expr, ast.stmt)) and span_of(n) > here]
    changed = [
        receiver_of(n) for n in later if isinstance(n, ast.Call) and last_name(n)[-1:] == "_"
    ]
    changed += [n.target for n in later if isinstance(n, ast.AugAssign)]
    changed += [n.value for n in later if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Store]
    return set(map(dotted_name, changed))
