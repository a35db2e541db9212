"""The part of `check` and `apply` that starts from a traceback."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..crash.pasted import Explanation, explain_log
from ..model.findings import UsageError
from ..report.styles import style
from ..report.text import plain
from .console import say

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..crash.dependencies import Patch
    from ..files.project import Project


def explain_traceback(source: str, project: Project, settings: Settings) -> Explanation:
    if source == "-":
        if sys.stdin.isatty():
            say("Paste the traceback, then press Ctrl-D on an empty line.")
        return explain_log(sys.stdin.buffer.read(), "stdin", project, settings)
    try:
        data = Path(source).read_bytes()
    except OSError as error:
        raise UsageError(f"{source}: cannot be read: {error.strerror}") from None
    return explain_log(data, source, project, settings)


def tell_doubts(explanation: Explanation) -> None:
    for warning in explanation.warnings:
        say(f"{style('warning:', 'yellow', 'bold')} {plain(warning)}")


def offer_patches(patches: Iterable[Patch], *, save: bool) -> None:
    """Print each patch. A command that writes files also saves it in the current folder."""
    for patch in patches:
        saved = patch.file_name if save else None
        try:
            if saved:
                Path(saved).write_bytes(patch.diff.encode())
        except OSError as error:
            say(f"{saved} cannot be written: {error.strerror}")
            saved = None
        say(f"\n{patch.describe(saved)}")
