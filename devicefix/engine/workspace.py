"""From the paths that a user names to the project, its settings and the files to work on."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..config.settings import Settings
from ..config.tree import configure
from ..files.patterns import Base
from ..files.project import Project
from ..files.root import find_root, nearest_project
from ..model.findings import Problem, UsageError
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
    cwd = cwd or Path.cwd()
    root, home = find_root(named, cwd), nearest_project(named, cwd)
    overlay = {}
    if contents is not None:
        (buffer,) = named
        overlay[Path(os.path.relpath(os.path.realpath(buffer), root)).as_posix()] = contents
    prefix = "".join(f"{part}/" for part in home.relative_to(root).parts)
    return workspace_of(
        Project(root, overlay=overlay), named, overrides, prefix, require_known_rules
    )


def workspace_of(
    project: Project,
    named: Sequence[Path],
    overrides: Mapping[str, Any],
    home: str = "",
    validate: Callable[[Settings], None] = lambda _: None,
) -> Workspace:
    files, problems = project.select(named)  # first, as naming a path can bring in more settings
    settings, faults = configure(project, home, overrides, validate)
    targets = [path for path in files if not project.is_excluded(path)]
    unlisted = set(project.problems)
    problems = [p for p in problems if p not in unlisted or not project.is_excluded(f"{p.path}/_")]
    for fault in faults:  # Without their settings, files could be changed against their will.
        folder = fault.path[: fault.path.rindex("/") + 1]
        others = [path for path in targets if not path.startswith(folder)]
        if targets and not others:
            raise UsageError(f"{project.root / fault.path}: {fault.cause}")
        if others != targets:
            problems.append(fault._replace(cause=f"{fault.cause} Its folder was left out."))
        project.exclude(Base(folder), ("*",))
        targets = others
    return Workspace(project, settings, targets, problems)
