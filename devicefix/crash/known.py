"""Picks, from the findings of the rules, those that explain a crash."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from ..model.edits import Span, span_of
from ..model.findings import Finding
from .errors import DeviceError, Kind
from .matching import Spot
from .operations import parts_of
from .program import Program
from .sources import Ref

_ONLY: dict[Kind, tuple[str, ...]] = {
    "numpy": ("numpy-on-gpu",),
    "lengths": ("needs-cpu",),
    "pin": ("needs-cpu",),
    "fork": ("needs-cpu",),
    "shared-gpu": ("distributed-device",),
    "load": ("restored-state",),
    "refused-move": ("dispatched-move", "placement-conflict"),
    "meta": ("meta-input", "dispatched-move", "module-cache", "placement-conflict"),
    "no-gpu": ("hardcoded-input", "hardcoded-device", "legacy-cuda-type", "dispatched-move"),
    "float64": (),
}
_NEVER = ("numpy-on-gpu", "needs-cpu", "pin-device", "unused-ignore", "meta-input", "dispatch-call")
_BETWEEN_GPUS = ("cross-shard", "distributed-device")
_WITH_THE_CPU = ("tensor-factory", "unmoved-input", "loss-weight")
_NEAR = 3  # lines between two statements of a script that belong together


def could_raise(finding: Finding, error: DeviceError) -> bool:
    if error.kind in _ONLY:
        return finding.rule in _ONLY[error.kind]
    if error.kind == "generator":
        return "generator" in finding.message.lower()
    return finding.rule not in (
        *_NEVER,
        *(_BETWEEN_GPUS if "cpu" in error.devices else ()),
        *(() if error.has_cpu else _WITH_THE_CPU),
    )


def at_spot(findings: Iterable[Finding], spot: Spot) -> list[Finding]:
    """Those that lie in a frame's statement, or cite it."""
    ends = (node.end_lineno or 0 for node in parts_of(spot.statement) if isinstance(node, ast.expr))
    lines = range(spot.statement.lineno, max(ends, default=spot.line) + 1)
    return [
        finding
        for finding in findings
        if (finding.path == spot.file.path and finding.span.line in lines)
        or any(note.path == spot.file.path and note.line in lines for note in finding.evidence)
    ]


def on_the_way(findings: Iterable[Finding], refs: Iterable[Ref]) -> list[Finding]:
    """Those that are about some of this code, or whose fix changes it."""
    spans: dict[str, set[Span]] = {}
    for ref in refs:
        spans.setdefault(ref.file.path, set()).add(span_of(ref.node))

    def touches(path: str, span: Span) -> bool:
        is_block = span.end_line - span.line > 8
        return any(
            _within(span, each) or (_within(each, span) and not is_block)
            for each in spans.get(path, ())
        )

    return [
        each
        for each in findings
        if touches(each.path, each.span)
        or any(
            edit.kind != "insert_before" and touches(edit.path, edit.span)
            for edit in (each.fix.edits if each.fix else ())
        )
    ]


def with_twins(
    causes: Sequence[Finding], findings: Sequence[Finding], program: Program
) -> list[Finding]:
    """Add the like findings beside each cause, and those that its fix is bound to."""
    twins = [other for cause in causes for other in findings if _is_twin(other, cause, program)]
    return with_partners([*causes, *twins], findings)


def with_partners(chosen: Iterable[Finding], findings: Sequence[Finding]) -> list[Finding]:
    """Add the findings that the chosen fixes need, and those that need them."""
    group = list(dict.fromkeys(chosen))
    for member in group:  # grows as it is walked
        group += [
            other
            for other in findings
            if other not in group and (_needs(member, other) or _needs(other, member))
        ]
    return group


def _needs(finding: Finding, other: Finding) -> bool:
    return finding.fix is not None and not set(finding.fix.needs).isdisjoint(other.provides)


def _is_twin(other: Finding, cause: Finding, program: Program) -> bool:
    if other[:2] != cause[:2] or other.fix is None or not (file := program.file(cause.path)):
        return False
    first, second = (file.statement_at(each.span.line) for each in (cause, other))
    if first is None or second is None or file.scope(first) is not file.scope(second):
        return False
    is_near = abs(other.span.line - cause.span.line) <= _NEAR
    if not other.fix.safe:
        return is_near and cause.fix is not None and cause.fix.summary == other.fix.summary
    return is_near or not isinstance(file.scope(first), ast.Module)


def _within(inner: Span, outer: Span) -> bool:
    return outer[:2] <= inner[:2] and inner[2:] <= outer[2:]
