"""From the paths that a user names to the project, its settings and the files to work on."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..config.settings import Settings, load_settings
from ..files.project import Project
from ..files.root import find_root
from ..model.findings import Problem
from ..plugins.registry import require_known_rules


class Workspace(NamedTuple):
    project: Project
    settings: Settings
    targets: list[str]
    problems: list[Problem]  # with the named paths


def open_workspace(
    paths: Iterable[str | os.PathLike[str]],
    *,
    contents: bytes | None = None,
    cwd: Path | None = None,
    **overrides: Any,
) -> Workspace:
    """No paths mean the current folder. `contents` stands in for the one file that is named.

    `cwd` stands in for the current folder when the root of absolute paths is looked for.
    """
    named = [Path(path) for path in paths] or [Path()]
    root = find_root(named, cwd or Path.cwd())
    settings = load_settings(root, **overrides)
    require_known_rules(settings)
    overlay = {}
    if contents is not None:
        (buffer,) = named
        overlay[Path(os.path.relpath(os.path.realpath(buffer), root)).as_posix()] = contents
    project = Project(root, settings.exclude, overlay)
    targets, problems = project.select(named)
    return Workspace(project, settings, targets, problems)
