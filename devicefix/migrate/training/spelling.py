"""Writes a draft out for its target: starts the processes, and names all that the edits use."""

from __future__ import annotations

import ast
import re

from ...model.edits import Edit
from ...syntax import is_main_guard
from ..execution.record import Visit
from .draft import ACCELERATOR, Draft, NotWrappableError, helper
from .handle import Handles
from .helpers import Helpers
from .start import find_start

_PLACEHOLDER = re.compile(rf"{ACCELERATOR}\.(\w+)|\0(\w+)\0")
# What stands in for the accelerator where there is none.
_STAND_INS = {
    "device": "own_device()",
    "is_main_process": "is_main_process()",
    "num_processes": "num_processes()",
    "prepare_data_loader": "shard_loader",
    "unwrap_model": "unwrap_model",
    "wait_for_everyone": "wait_for_everyone",
}
# Without an accelerator, the script's own call does the same.
_OPTIONAL = re.compile(rf"{ACCELERATOR}\.(backward|clip_grad)")
_WORK_BEFORE_THE_START = ("own_gpu", "own_device_ids", "os")
_BORROWED = {"accelerate": {"gather_object": "accelerate.utils"}, "ddp": {}}


def finish(draft: Draft, step: Visit) -> tuple[list[Edit], Visit]:
    """The edits, and the statement before which the processes join."""
    drafted = _without_overwritten(draft.edits)
    draft.edits = []
    needs = [visit for visit, edit in drafted if _needs_the_start(edit)]
    start = find_start(draft.program, draft.trace, [step, *needs, *draft.must_follow], step)
    handles = Handles(draft, start) if draft.target == "accelerate" else None
    helpers = Helpers(draft.program, _BORROWED[draft.target])

    def spelt(visit: Visit, edit: Edit) -> list[Edit]:
        uses_accelerator = ACCELERATOR in edit.text + edit.suffix
        handle = handles.name_at(visit) if handles and uses_accelerator else None
        if handle is None and _OPTIONAL.search(edit.text):
            draft.options["mixed_precision"] = '"no"'  # it would need `accelerator.backward`
            return []

        def spell(match: re.Match[str]) -> str:
            attribute, name = match.groups()
            if attribute and handle:
                return f"{handle}.{attribute.removesuffix('_data_loader')}"
            if attribute and attribute not in _STAND_INS:
                raise NotWrappableError
            name, call, _ = (name or _STAND_INS[attribute]).partition("()")
            return helpers.name(edit.path, edit.span.line, name) + call

        text, suffix = (_PLACEHOLDER.sub(spell, part) for part in (edit.text, edit.suffix))
        return [edit._replace(text=text, suffix=suffix)]

    named = [each for visit, edit in drafted for each in spelt(visit, edit)]
    provided, draft.edits = draft.edits, []
    code = handles.creation() if handles else _join_code(draft, start)
    if draft.shares_random_state:
        code += f"\n{helper('share_random_state')}()"
    _insert_start(draft, start, code, drafted)
    started = [each for visit, edit in draft.edits for each in spelt(visit, edit)]
    with_numpy = draft.target == "accelerate" or any(
        re.search(r"\b(numpy|pandas|sklearn)\b", draft.program.text(frame.path))
        for frame in draft.trace.frames
        if frame.caller is None
    )
    edits = [*helpers.edits(with_numpy), *started, *(edit for _, edit in provided), *named]
    return list(dict.fromkeys(edits)), start


def _needs_the_start(edit: Edit) -> bool:
    found = _PLACEHOLDER.findall(edit.text + edit.suffix)
    return any(attribute or name not in _WORK_BEFORE_THE_START for attribute, name in found)


def _join_code(draft: Draft, start: Visit) -> str:
    code = f"{helper('init_distributed')}()"
    body = getattr(draft.trace.entry.scope, "body", [])
    if start.statement in body and any(map(is_main_guard, body)):
        # A loader's spawned workers import the script, and must not join as well.
        return f'if __name__ == "__main__":\n    {code}'
    return code


def _insert_start(draft: Draft, start: Visit, code: str, drafted: list[tuple[Visit, Edit]]) -> None:
    """Above all else that is inserted here, and so above what is appended to the line before."""
    block: list[ast.stmt] = draft.program.block(start.statement)
    for previous in block[: block.index(start.statement)][-1:]:
        edit = draft.editor(start).insert_after(previous, code)
        if any(other[:3] == edit[:3] and _needs_the_start(other) for _, other in drafted):
            return draft.add(start, edit)
    draft.insert_before(start, start.statement, code)


def _without_overwritten(edits: list[tuple[Visit, Edit]]) -> list[tuple[Visit, Edit]]:
    """Leave out the edits inside code that another edit replaces or removes."""
    gone = [e for _, e in edits if e.kind in ("replace", "replace_statement", "remove_statement")]

    def is_overwritten(edit: Edit) -> bool:
        return edit.kind != "ensure_import" and any(
            other.path == edit.path
            and other.span != edit.span
            and other.span[:2] <= edit.span[:2]
            and edit.span[2:] <= other.span[2:]
            for other in gone
        )

    return [(visit, edit) for visit, edit in edits if not is_overwritten(edit)]
