"""Turns a state into JSON and back. Named tuples are written as lists."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from ....model.edits import Edit, Span
from ....model.findings import (
    Condition,
    ConditionSet,
    Cut,
    Dependency,
    Evidence,
    FileResult,
    Finding,
    Fix,
    Location,
    Obligation,
    Problem,
    PutOff,
    Repair,
)
from ..records import Fingerprint, KeptChecker, Record, ScanResult, ScanState, Scope

VERSION = 3


def encode(state: ScanState) -> bytes:
    """Two lines, of which a run that finds no file changed needs only the first."""
    parts = [VERSION, state.scope, state.fingerprints, state.result], dict(state.records)
    return "\n".join(json.dumps(part, separators=(",", ":")) for part in parts).encode()


def decode(content: bytes) -> ScanState:
    """Raises `ValueError` or `TypeError` for anything that `encode` did not write."""
    first, _, second = content.partition(b"\n")
    version, scope, fingerprints, result = json.loads(first)
    if version != VERSION:
        raise ValueError(f"version {version}")
    may_use_torch, installable_folders = scope
    return ScanState(
        Scope(may_use_torch, tuple(installable_folders)),
        {path: Fingerprint._make(row) for path, row in fingerprints.items()},
        _Records(second),
        KeptChecker(),
        result and _outcome(*result),
    )


class _Records(Mapping[str, Record]):
    def __init__(self, line: bytes) -> None:
        self._line = line

    @cached_property
    def _decoded(self) -> dict[str, Record]:
        rows = json.loads(self._line).items()
        return {path: Record(_result(result), *flags) for path, (result, *flags) in rows}

    def __getitem__(self, path: str) -> Record:
        return self._decoded[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._decoded)

    def __len__(self) -> int:
        return len(self._decoded)


def _outcome(findings: Any, problems: Any, unparsed: list[str], cuts: Any) -> ScanResult:
    return ScanResult(
        list(map(_finding, findings)),
        list(map(Problem._make, problems)),
        unparsed,
        list(map(Cut._make, cuts)),
    )


def _result(row: Any) -> FileResult:
    findings, traits, links, depends_on, problems, cuts, put_off, *names = row
    return FileResult(
        tuple(map(_finding, findings)),
        tuple(map(tuple, traits)),
        tuple(map(tuple, links)),
        tuple(map(Dependency._make, depends_on)),
        tuple(map(Problem._make, problems)),
        tuple(map(Cut._make, cuts)),
        put_off and PutOff(tuple(map(_conditions, put_off[0])), tuple(put_off[1]), put_off[2]),
        *names,
    )


def _finding(row: Any) -> Finding:
    rule, path, span, message, evidence, fix, provides, conditions, repairs, also_at = row
    return Finding(
        rule,
        path,
        Span._make(span),
        message,
        tuple(map(Evidence._make, evidence)),
        fix and _fix(*fix),
        tuple(provides),
        _conditions(conditions),
        tuple(_repair(*repair) for repair in repairs),
        tuple(map(_location, also_at)),
    )


def _conditions(rows: Any) -> ConditionSet:
    return tuple(Condition(test, subject, tuple(traits)) for test, subject, traits in rows)


def _location(row: Any) -> Location:
    return row[0], Span._make(row[1])


def _repair(summary: str, edits: Any, obligations: Any, needs: Any, at: Any) -> Repair:
    owed = tuple(Obligation(claim, tuple(map(_conditions, sets))) for claim, sets in obligations)
    return Repair(summary, tuple(map(_edit, edits)), owed, tuple(needs), at and _location(at))


def _fix(summary: str, edits: Any, safe: bool, needs: Any) -> Fix:
    return Fix(summary, tuple(map(_edit, edits)), safe, tuple(needs))


def _edit(row: Any) -> Edit:
    kind, path, span, text, suffix, inner = row
    return Edit(kind, path, Span._make(span), text, suffix, inner and Span._make(inner))
