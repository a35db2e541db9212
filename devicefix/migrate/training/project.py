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
from .draft import RefusalError, Target
from .notebooks import check_notebook
from .obstacles import is_ported
from .script import port_script
from .updates import Backward, find_backwards, find_updates

SUMMARIES = {
    "accelerate": "Train on several GPUs with Accelerate",
    "ddp": "Train on several GPUs with DistributedDataParallel",
}


class ScriptPort(NamedTuple):
    finding: Finding
    checklist: list[Item]
    files: set[str]  # all that the script runs


def port_training(
    sources: Sources, targets: Collection[str], target: Target
) -> tuple[list[ScriptPort], list[Item], list[Problem]]:
    """The scripts that can be ported, the reasons why others cannot, and the unreadable files."""
    program = Program(sources)
    ported: list[ScriptPort] = []
    refusals: list[Item] = []
    crashes = []
    reached: set[ast.AST] = set()
    for path in _scripts(program, targets):
        try:
            trace = follow(program, path)
            backwards = find_backwards(trace)
            reached.update(backward.call for backward in backwards)
            if backwards and not is_ported(trace, target):
                ported += _port(program, trace, backwards, ported, target)
        except RefusalError as refusal:
            script = "This script" if refusal.item.path == path else path
            reason = f"{script} was not ported: {refusal.item.text}"
            refusals.append(refusal.item._replace(text=reason))
        except TooLargeError:
            text = (
                "This script has too many paths to be followed. To lift this, port a shorter "
                "script that builds one model and calls the training function."
            )
            refusals.append(Item(path, 1, text))
        except Exception as error:  # one script's crash must not end the others
            crashes.append(Problem(path, f"the port crashed: {type(error).__name__}: {error}"))
    if not (ported or refusals or crashes):
        refusals += _frameworks(program, targets) if not reached else ()
        refusals += _unreached_loops(program, targets, reached)
    problems = [Problem(*entry) for entry in program.unreadable.items() if entry[0] in targets]
    return ported, refusals, problems + crashes


def _port(
    program: Program,
    trace: Trace,
    backwards: list[Backward],
    others: list[ScriptPort],
    target: Target,
) -> list[ScriptPort]:
    path = trace.entry.path
    way = [entry.statement for entry in backwards[0].visit.within if entry.frame.path == path]
    if not way:
        raise RefusalError(
            backwards[0].visit,
            "it trains while another file is being imported.",
            "put that code in a function, and call it from the script.",
        )
    is_dead = all(backward.visit.dead for backward in backwards)
    try:
        if is_dead and not any(update.optimizers for update in find_updates(trace, backwards)):
            return []
        _check_files(program, path, {frame.path for frame in trace.frames}, target)
        edits, checklist, start = port_script(program, trace, target)
        if path.endswith(".ipynb"):
            check_notebook(program, path, start.statement.lineno)
    except RefusalError:
        if is_dead:
            return []  # It only evaluates, through a function that can also train.
        raise
    _check_no_clash(
        edits, [e for other in others if other.finding.fix for e in other.finding.fix.edits]
    )
    span = span_of(way[0])
    fix = Fix(SUMMARIES[target], tuple(edits))
    finding = Finding(f"migrate-{target}", path, span, "It trains on one device.", fix=fix)
    return [ScriptPort(finding, checklist, {frame.path for frame in trace.frames})]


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


def _check_files(program: Program, script: str, paths: set[str], target: Target) -> None:
    if script.endswith(".ipynb") and target == "ddp":
        raise RefusalError(
            (script, 1),
            "torchrun cannot launch a notebook.",
            "use `--to accelerate`, or export the notebook as a script.",
        )
    for path in sorted(paths & program.unreadable.keys()):
        reason = f"it needs this file, which {program.unreadable[path]}."
        raise RefusalError((path, 1), reason, "mend the file.")


def _check_no_clash(edits: list[Edit], taken: list[Edit]) -> None:
    """Scripts that share code must agree on how it is prepared."""
    for edit in edits:
        for other in taken:
            same_place = (edit.path, edit.span, edit.kind) == (other.path, other.span, other.kind)
            # Helpers and imports only add to a file.
            adds = edit.kind == "ensure_import" or edit.text.startswith(("def ", "class "))
            if same_place and edit not in taken and not adds:
                reason = (
                    "it shares this code with another script, which needs it changed otherwise."
                )
                raise RefusalError(
                    (edit.path, edit.span.line),
                    reason,
                    "give the script its own copy of the function.",
                )


def _frameworks(program: Program, targets: Collection[str]) -> Iterator[Item]:
    for path in targets:
        if "Trainer(" in program.text(path) and not _is_test(path):
            calls = (node for node in ast.walk(program.tree(path)) if isinstance(node, ast.Call))
            for call in [call for call in calls if last_name(call).endswith("Trainer")][:1]:
                yield Item(
                    path,
                    call.lineno,
                    "This script was not ported: a library's trainer runs its loop. Those of "
                    "transformers and Lightning need no port; start the script with `torchrun`.",
                )


def _unreached_loops(
    program: Program, targets: Collection[str], reached: set[ast.AST]
) -> Iterator[Item]:
    for path in targets:
        if ".backward(" not in program.text(path) or _is_test(path):
            continue
        nodes = list(ast.walk(program.tree(path)))
        if reached and not (reached.isdisjoint(nodes) and "step" in map(last_name, nodes)):
            continue
        for node in nodes:
            if isinstance(node, ast.Call) and last_name(node.func) == "backward":
                yield Item(
                    path,
                    node.lineno,
                    "No script that runs this training step was found. To lift this, name "
                    "the folder that holds the script too, and call the step by its name.",
                )
                break
