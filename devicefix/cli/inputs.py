"""Opens what the command line names: paths, or a file's text on stdin."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import click

from ..engine.workspace import Workspace, open_workspace
from ..model.findings import UsageError
from .console import say

_STDIN_NAME = "<stdin>.py"

stdin_option = click.option(
    "--stdin-filename",
    metavar="FILE",
    help="Read this file's text from stdin, as an editor has it. The PATH - reads stdin too.",
)
baseline_option = click.option(
    "--baseline",
    metavar="FILE",
    type=click.Path(dir_okay=False, resolve_path=True),
    help="Pass over the findings in this file. Default: devicefix-baseline.json, if it exists.",
)
no_baseline_option = click.option(
    "--no-baseline", is_flag=True, help="Include the findings that are in the baseline."
)


def reads_stdin(paths: Sequence[str], stdin_filename: str | None) -> bool:
    return stdin_filename is not None or "-" in paths


def open_inputs(
    paths: Sequence[str], stdin_filename: str | None, no_baseline: bool, overrides: dict[str, Any]
) -> tuple[Workspace, bytes | None]:
    """The workspace, and what was read from stdin if anything was."""
    if no_baseline:
        if overrides["baseline"]:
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
