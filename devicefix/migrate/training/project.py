"""Finds the training scripts among the targets, and ports each."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...facts.project.modules import Sources
from ...model.edits import Edit, span_of
from ...model.findings import Finding, Fix, Problem
from ...syntax import is_main_guard, last_name
from ..execution.program import Program
from ..execution.record import Trace
from ..execution.tracer import TooLargeError, follow
from ..port import Item
from .draft import RefusalError
from .obstacles import uses_accelerate
from .script import port_script
from .training import Backward, find_backwards

RULE_NAME = "migrate-accelerate"
SUMMARY = "Train on several GPUs with Accelerate"


class ScriptPort(NamedTuple):
    finding: Finding
    checklist: list[Item]


def port_to_accelerate(
    sources: Sources, targets: Collection[str]
) -> tuple[list[ScriptPort], list[Item], list[Problem]]:
    """The scripts that can be ported, the reasons why others cannot, and the unreadable files."""
    program = Program(sources)
    ported: list[ScriptPort] = []
    refusals: list[Item] = []
    crashes = []
    trains = False
    for path in _scripts(program, targets):
        try:
            trace = follow(program, path)
            backwards = find_backwards(trace)
            trains = trains or bool(backwards)
            if backwards and not uses_accelerate(trace):
                ported += _port(program, trace, backwards, ported)
        except RefusalError as refusal:
            script = "This script" if refusal.item.path == path else path
            reason = f"{script} was not ported: {refusal.item.text}"
            refusals.append(refusal.item._replace(text=reason))
        except TooLargeError:
            refusals.append(Item(path, 1, "This script has too many paths to be followed."))
        except Exception as error:  # one script's crash must not end the others
            crashes.append(Problem(path, f"the port crashed: {type(error).__name__}: {error}"))
    if not trains and not refusals:
        refusals += _unreached_loops(program, targets)
    problems = [Problem(*entry) for entry in program.unreadable.items() if entry[0] in targets]
    return ported, refusals, problems + crashes


def _port(
    program: Program, trace: Trace, backwards: list[Backward], others: list[ScriptPort]
) -> list[ScriptPort]:
    path = trace.entry.path
    way = [entry.statement for entry in backwards[0].visit.within if entry.frame.path == path]
    if not way:
        raise RefusalError(backwards[0].visit, "it trains while another file is being imported.")
    try:
        _check_files(program, path, {frame.path for frame in trace.frames})
        edits, checklist = port_script(program, trace, backwards)
    except RefusalError:
        if all(backward.visit.dead for backward in backwards):
            return []  # It only evaluates, through a function that can also train.
        raise
    _check_no_clash(
        edits, [e for other in others if other.finding.fix for e in other.finding.fix.edits]
    )
    span = span_of(way[0])
    fix = Fix(SUMMARY, tuple(edits))
    return [
        ScriptPort(Finding(RULE_NAME, path, span, "It trains on one device.", fix=fix), checklist)
    ]


def _scripts(program: Program, targets: Collection[str]) -> Iterator[str]:
    """The targets that can be run and may reach a backward pass."""
    trainers = {path for path in program.sources.paths if ".backward(" in program.text(path)}
    if not trainers:
        return
    for path in targets:
        if trainers.isdisjoint(program.reach(path)) or _is_test(path):
            continue
        body = getattr(program.tree(path), "body", [])
        is_imported = any(path in program.imports(other) for other in targets if other != path)
        if any(map(is_main_guard, body)) or not is_imported or not _only_defines(body):
            yield path


def _only_defines(body: list[ast.stmt]) -> bool:
    return not any(isinstance(statement, ast.For | ast.While | ast.With) for statement in body)


def _is_test(path: str) -> bool:
    *folders, name = path.split("/")
    return name == "conftest.py" or (name.startswith("test_") and "tests" in folders)


def _check_files(program: Program, script: str, paths: set[str]) -> None:
    if script.endswith(".ipynb"):
        reason = "a notebook cannot be launched as several processes. Export it as a script."
        raise RefusalError((script, 1), reason)
    for path in sorted(paths & program.unreadable.keys()):
        raise RefusalError((path, 1), f"it needs this file: {program.unreadable[path]}")


def _check_no_clash(edits: list[Edit], taken: list[Edit]) -> None:
    """Scripts that share code must agree on how it is prepared."""
    for edit in edits:
        for other in taken:
            same_place = (edit.path, edit.span, edit.kind) == (other.path, other.span, other.kind)
            if same_place and edit not in taken and edit.kind != "ensure_import":
                reason = (
                    "it shares this code with another script, which needs it changed otherwise."
                )
                raise RefusalError((edit.path, edit.span.line), reason)


def _unreached_loops(program: Program, targets: Collection[str]) -> Iterator[Item]:
    for path in targets:
        if ".backward(" not in program.text(path) or _is_test(path):
            continue
        for node in ast.walk(program.tree(path)):
            if isinstance(node, ast.Call) and last_name(node.func) == "backward":
                yield Item(
                    path,
                    node.lineno,
                    "No script that runs this training step was found. Name the script that you "
                    "launch; calls through a registry or `importlib` cannot be followed.",
                )
                break
