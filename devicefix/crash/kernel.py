"""`%load_ext devicefix`: after a cell's device error, print its cause and the corrected cell."""

from __future__ import annotations

import ast
import inspect
import json
import linecache
import re
import sys
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

from ..config.settings import Settings
from ..engine.scan import scan
from ..files.project import Project
from ..files.source import SourceFile
from ..model.findings import FileError
from ..output.diff import unified_diff
from ..report.items import describe
from ..report.styles import unstyle
from ..report.text import full_report
from .errors import read_error
from .layout import layout_in
from .matching import Spot, Unmatched, installed_part, match_frames
from .operations import parts_of
from .pasted import explain_crashes
from .program import Program
from .settled import plan_settled
from .tracebacks import CELL, Crash, Frame

_NOTEBOOK = "session.ipynb"


class Watcher:
    """Keeps the cells that have run, as the program to walk back through."""

    def __init__(self, shell: Any) -> None:
        history = list(shell.history_manager.input_hist_raw) if shell.history_manager else []
        self._cells: dict[object, tuple[int, str]] = {
            text: (n, text) for n, text in enumerate(history)
        }

    def after_cell(self, result: Any) -> None:
        text = getattr(result.info, "raw_cell", None)
        if not text or result.error_before_exec:
            return
        # A cell that is run again takes the place of its earlier self, and comes last.
        key = getattr(result.info, "cell_id", None) or text
        self._cells.pop(key, None)
        self._cells.pop(text, None)
        self._cells[key] = (result.execution_count or 0, text)
        if result.error_in_exec is not None:
            try:
                report = explain(result.error_in_exec, list(self._cells.values()))
            except Exception as error:  # the user's own error must stay the last word
                report = f"devicefix could not explain this: {type(error).__name__}: {error}"
            if report:
                print(report)


def explain(exception: BaseException, cells: list[tuple[int, str]]) -> str | None:
    """`cells` are execution counts and sources, in the order in which they ran."""
    error = read_error(f"{type(exception).__name__}: {exception}")
    if error is None:
        return None
    cells = [each for each in cells if _parses(each[1])]
    root, entries = Path.cwd().resolve(), list(_entries(exception.__traceback__))
    frames = [_frame(entry) for entry in entries]
    own = [Path(f.path) for f in frames if f.path != CELL and installed_part(f.path) is None]
    files = [each.relative_to(root).as_posix() for each in own if each.is_relative_to(root)]
    overlay = {_NOTEBOOK: _notebook([text for _, text in cells])}
    project = Project(root, overlay=overlay).narrowed([_NOTEBOOK, *files])
    program, settings = Program(project), Settings(use_cache=False, baseline=None, jobs=1)
    try:
        spots = match_frames(frames, program)
    except Unmatched:
        return None
    live = next(
        e.tb_frame
        for e, f in zip(entries[::-1], frames[::-1], strict=True)
        if f.code == spots[-1].file.lines[spots[-1].line - 1].strip() or e is entries[0]
    )
    spots[-1] = spots[-1]._replace(devices=_devices(spots[-1], live))
    static = scan(project, settings, project.paths).findings
    found = explain_crashes([(Crash(error, tuple(frames)), spots)], program, static)
    plan = plan_settled(found.findings, project, settings, project.paths)
    cause = unstyle(full_report(describe(project, each) for each in found.findings))
    lines = ["devicefix: the cause", _with_counts(cause, cells), *found.warnings]
    if layout := layout_in(entry.tb_frame for entry in entries):
        lines += ["The model's layers landed on:", *(f"  {each}" for each in layout), ""]
    for change in plan.changes:
        if change.path != _NOTEBOOK:
            lines += [
                f"The fix for {change.path}:",
                unified_diff([change]).decode(errors="replace"),
            ]
            continue
        for (count, before), cell in zip(cells, json.loads(change.after)["cells"], strict=True):
            if (after := "".join(cell["source"])) != before:
                lines += [
                    f"Cell In[{count}], corrected. Run it, and the cells that build on it:",
                    "",
                    after,
                    "",
                ]
    return "\n".join([*lines, *(patch.describe() for patch in found.patches)]).rstrip()


def _entries(entry: TracebackType | None) -> Iterator[TracebackType]:
    while entry is not None:
        yield entry
        entry = entry.tb_next


def _frame(entry: TracebackType) -> Frame:
    code = entry.tb_frame.f_code
    text = linecache.getline(code.co_filename, entry.tb_lineno)
    is_cell = (
        entry.tb_frame.f_globals.get("__name__") == "__main__"
        and "get_ipython" in entry.tb_frame.f_globals
    )
    marked = None
    if hasattr(code, "co_positions") and entry.tb_lasti >= 0 and text.isascii():
        line, last, start, end = next(islice(code.co_positions(), entry.tb_lasti // 2, None))
        indent = len(text) - len(text.lstrip())
        if start is not None and end is not None and line == last:
            marked = start - indent, end - indent
    path = CELL if is_cell else code.co_filename.replace("\\", "/")
    around = (
        linecache.getline(code.co_filename, entry.tb_lineno + step) for step in (-2, -1, 1, 2)
    )
    return Frame(
        path,
        entry.tb_lineno,
        code.co_name,
        text.strip(),
        marked,
        tuple(filter(None, map(str.strip, around))),
    )


def _devices(spot: Spot, frame: FrameType) -> Mapping[str, str]:
    """The devices of the tensors and modules that the statement names. No user code runs."""
    torch = sys.modules.get("torch")
    devices = {}
    for node in parts_of(spot.statement) if torch else ():
        if torch and isinstance(node, ast.Name | ast.Attribute):
            value = _look_up(node, {**frame.f_globals, **frame.f_locals})
            tensors = (
                [*value.parameters(), *value.buffers()]
                if isinstance(value, torch.nn.Module)
                else [value]
            )
            places = {
                str(each.device)
                for each in tensors
                if isinstance(each, torch.Tensor) and each.dim()
            }
            if places:
                devices[spot.file.code(node)] = "cpu" if "cpu" in places else min(places)
    return devices


def _look_up(node: ast.expr, names: Mapping[str, object]) -> Any:
    if not isinstance(node, ast.Attribute):
        return names.get(node.id) if isinstance(node, ast.Name) else None
    owner = _look_up(node.value, names)
    for registry in ("_modules", "_parameters", "_buffers"):
        members = inspect.getattr_static(owner, registry, None)
        if isinstance(members, dict) and node.attr in members:
            return members[node.attr]
    return inspect.getattr_static(owner, node.attr, None)


def _notebook(sources: list[str]) -> bytes:
    cells = [{"cell_type": "code", "source": each} for each in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}).encode()


def _parses(source: str) -> bool:
    try:
        SourceFile(_NOTEBOOK, _notebook([source])).check_syntax()
    except FileError:
        return False
    return True


def _with_counts(report: str, cells: list[tuple[int, str]]) -> str:
    """Name cells by their execution counts, as the user sees them."""
    place = re.escape(_NOTEBOOK) + r"\W+cell[ _](\d+)"
    return re.sub(place, lambda found: f"In[{cells[int(found[1]) - 1][0]}]", report)


def watch(shell: Any) -> None:
    shell.devicefix_watcher = Watcher(shell)
    shell.events.register("post_run_cell", shell.devicefix_watcher.after_cell)


def unwatch(shell: Any) -> None:
    shell.events.unregister("post_run_cell", shell.devicefix_watcher.after_cell)
