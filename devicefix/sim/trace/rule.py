"""The rule that turns recorded mismatches into findings."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from ...model.edits import Edit, Editor, span_of
from ...model.findings import Evidence, Finding, Fix
from ...model.rules import Rule
from ..nodes import find
from ..records import Mismatch, Repair

if TYPE_CHECKING:
    from ...facts.queries.file_facts import FileFacts

NAME = "runtime-mismatch"
_DOC = """Move a tensor that a run on simulated GPUs saw on the wrong device.

## Cause
The run recorded two operands on different devices, and no other rule repairs the site.

## Before
```python
scores = logits + tables[name]
```

## After
```python
scores = logits + tables[name].to(logits.device)
```

## Safety
Safe: the operation failed as written, and the move does nothing where the devices agree.
"""


def trace_rule(mismatches: Iterable[Mismatch]) -> Rule:
    return Rule(NAME, _DOC, partial(_check, tuple(mismatches)))


def _check(mismatches: Iterable[Mismatch], facts: FileFacts) -> Iterator[Finding]:
    for mismatch in _independent(mismatches):
        repair = mismatch.repair
        if repair and repair.target.path == facts.path:
            operand = find(facts.tree, repair.target)
            if operand is not None:
                yield _finding(facts, mismatch, repair, operand)


def _independent(mismatches: Iterable[Mismatch]) -> Iterator[Mismatch]:
    """One repair for each operation and anchor: two that chase each other would swap devices."""
    anchors: dict[object, str] = {}
    for mismatch in mismatches:
        if repair := mismatch.repair:
            operation = repair.target._replace(operand=0)
            if anchors.setdefault(operation, repair.anchor) == repair.anchor:
                yield mismatch


def _finding(facts: FileFacts, mismatch: Mismatch, repair: Repair, operand: ast.expr) -> Finding:
    devices = [each.device for each in mismatch.operands]
    need = f"met a tensor on {devices[1]}" if devices[1:] else "was needed on the CPU"
    message = f"On simulated GPUs, `{ast.unparse(operand)}` was on {devices[0]} and {need}."
    evidence = tuple(
        Evidence(*each.origin.stack[0], f"the {each.device} tensor is {each.origin.action} here")
        for each in mismatch.operands
        if each.origin and each.origin.stack
    )
    fix = Fix(summary(repair), (_edit(facts.edit, repair, operand),))
    return Finding(NAME, facts.path, span_of(operand), message, evidence, fix)


def summary(repair: Repair) -> str:
    if repair.kind == "to-cpu":
        return "Copy it to the CPU"
    return f"{'Make it on' if repair.kind == 'create' else 'Move it to'} `{repair.anchor}.device`"


def _edit(edit: Editor, repair: Repair, operand: ast.expr) -> Edit:
    device = f"{repair.anchor}.device"
    if repair.kind == "to-cpu":
        return edit.append(operand, ".cpu()")
    if repair.kind == "create" and isinstance(operand, ast.Call):
        return edit.add_keyword(operand, "device", device)
    if repair.kind == "move-optional":
        return edit.wrap(operand, f"None if {ast.unparse(operand)} is None else ", f".to({device})")
    key, item = _unused("key", device), _unused("tensor", device)
    is_primary = isinstance(operand, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    left, right = ("", "") if is_primary or isinstance(operand, ast.ListComp) else ("(", ")")
    if repair.kind == "move-items":
        return edit.wrap(operand, f"[{item}.to({device}) for {item} in {left}", f"{right}]")
    if repair.kind == "move-values":
        head = f"{{{key}: {item}.to({device}) for {key}, {item} in {left}"
        return edit.wrap(operand, head, f"{right}.items()}}")
    return edit.append(operand, f".to({device})")


def _unused(name: str, code: str) -> str:
    return _unused(f"{name}_", code) if name in re.findall(r"\w+", code) else name
