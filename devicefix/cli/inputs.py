"""Opens what the command line names: paths, or a file's text on stdin."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from ..engine.workspace import Workspace, open_workspace
from ..model.findings import UsageError
from .console import say

_STDIN_NAME = "<stdin>.py"


def reads_stdin(paths: Sequence[str], stdin_filename: str | None) -> bool:
    return stdin_filename is not None or "-" in paths


def require_one_crash_source(traceback: str | None, trace: object, reads_stdin: bool) -> None:
    if traceback is not None and trace is not None:
        raise UsageError("--traceback and --trace cannot be combined.")
    if traceback == "-" and reads_stdin:
        raise UsageError(
            "--traceback - takes stdin, so the code and the answers cannot come from it."
        )


def open_inputs(
    paths: Sequence[str], stdin_filename: str | None, no_baseline: bool, overrides: dict[str, Any]
) -> tuple[Workspace, bytes | None]:
    """The workspace, and what was read from stdin if anything was."""
    if no_baseline:
        if overrides.get("baseline"):
            raise UsageError("--baseline and --no-baseline cannot be combined.")
        overrides = {**overrides, "baseline": ""}
    if reads_stdin(paths, stdin_filename):
        if set(paths) - {"-"}:
            raise UsageError("Name either paths or stdin, not both.")
        contents = sys.stdin.buffer.read()
        name = stdin_filename or _STDIN_NAME
        return open_workspace([name], contents=contents, **overrides), contents
    workspace = open_workspace(paths, **overrides)
    if not workspace.targets and not workspace.problems:
        say("No Python files or notebooks were found, or all are excluded.")
    return workspace, None
