"""The one place that calls a built-in fix safe."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .findings import Condition, Fix, Obligation, Repair


def choose_fix(repairs: Sequence[Repair], holds: Callable[[Condition], bool]) -> tuple[Repair, Fix]:
    """The first repair whose obligations all hold, or else the one with the fewest left open."""

    def open_claims(repair: Repair) -> list[str]:
        return list(dict.fromkeys(o.claim for o in repair.obligations if not _is_met(o, holds)))

    def rank(repair: Repair) -> tuple[int, bool]:
        count = len(open_claims(repair))
        return count, count > 0 and repair.at is not None  # a guess should stay close to the use

    repair = min(repairs, key=rank)
    claims = open_claims(repair)
    summary = f"{repair.summary} (not shown: {'; '.join(claims)})" if claims else repair.summary
    return repair, Fix(summary, repair.edits, safe=not claims, needs=repair.needs)


def _is_met(obligation: Obligation, holds: Callable[[Condition], bool]) -> bool:
    return any(all(map(holds, conditions)) for conditions in obligation.holds_if)
