"""Turns a survey into JSON and back. Named tuples are written as lists."""

from __future__ import annotations

import json
from typing import Any

from ...model.edits import Edit, Span
from ...model.findings import Condition, Evidence, FileResult, Finding, Fix, Problem
from ..records import Fingerprint, Record, Survey

VERSION = 1


def encode(survey: Survey) -> bytes:
    return json.dumps([VERSION, *survey], separators=(",", ":"), check_circular=False).encode()


def decode(content: bytes) -> Survey:
    """Raises `ValueError` or `TypeError` for anything that `encode` did not write."""
    version, fingerprints, records = json.loads(content)
    if version != VERSION:
        raise ValueError(f"version {version}")
    return Survey(
        {path: Fingerprint._make(row) for path, row in fingerprints.items()},
        {path: Record(_result(*result), *flags) for path, (result, *flags) in records.items()},
    )


def _result(findings: Any, traits: Any, links: Any, depends_on: Any, problems: Any) -> FileResult:
    return FileResult(
        tuple(map(_finding, findings)),
        tuple(map(tuple, traits)),
        tuple(map(tuple, links)),
        tuple(depends_on),
        tuple(map(Problem._make, problems)),
    )


def _finding(row: Any) -> Finding:
    rule, path, span, message, evidence, fix, provides, conditions = row
    return Finding(
        rule,
        path,
        Span._make(span),
        message,
        tuple(map(Evidence._make, evidence)),
        fix and _fix(*fix),
        tuple(provides),
        tuple(Condition(test, subject, tuple(traits)) for test, subject, traits in conditions),
    )


def _fix(summary: str, edits: Any, safe: bool, needs: Any) -> Fix:
    return Fix(summary, tuple(map(_edit, edits)), safe, tuple(needs))


def _edit(row: Any) -> Edit:
    kind, path, span, text, suffix, inner = row
    return Edit(kind, path, Span._make(span), text, suffix, inner and Span._make(inner))
