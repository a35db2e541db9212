"""The part of a commit that the analysis reads, as plain files in a private folder."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..config.settings import Settings
from ..engine.workspace import workspace_of
from ..files.discovery import SUFFIXES
from ..files.project import Project
from ..files.root import DEFAULT_BASELINE
from ..model.findings import Problem
from .clone import Blob, Clone
from .errors import BotError

# Besides source and TOML: the baseline, and the signs by which discovery knows a tool's folder.
_LANDMARKS = (DEFAULT_BASELINE, "setup.cfg", "pyvenv.cfg", "CACHEDIR.TAG")


class Snapshot(NamedTuple):
    commit: str
    files: Mapping[str, Blob]
    project: Project
    settings: Settings
    targets: list[str]
    problems: list[Problem]


def take_snapshot(clone: Clone, commit: str, overrides: Mapping[str, Any]) -> Snapshot:
    """No link, cache or plug-in of the repository comes along."""
    files, root = clone.files(commit), clone.export_folder
    # This ends the search for ignore files, which would go on above the folder.
    (root / ".git").mkdir(parents=True)
    (root / ".git" / "HEAD").touch()
    wanted = {
        path: blob
        for path, blob in files.items()
        if path.endswith((*SUFFIXES, ".toml")) or posixpath.basename(path) in _LANDMARKS
    }
    unwritten = _export(clone, wanted, root)
    private = {**overrides, "use_cache": False, "plugins": ()}
    # Rules are not validated, as the settings may name those of a plug-in that is not here.
    project, settings, targets, problems = workspace_of(Project(root), [root], private)
    baselines = {posixpath.normpath(each.name): each.name for each in settings.baselines}
    for path, name in baselines.items():
        if path not in files or not _stays_inside(path):
            raise BotError(
                f"The baseline {name} is not a regular file in the repository. "
                "Commit it, or take it out of the configuration."
            )
    unwritten += _export(clone, {path: files[path] for path in baselines.keys() - wanted}, root)
    settings = settings._replace(
        baseline=settings.baseline and posixpath.normpath(settings.baseline),
        other_baselines=tuple(
            each._replace(name=posixpath.normpath(each.name)) for each in settings.other_baselines
        ),
    )
    return Snapshot(commit, files, project, settings, targets, [*unwritten, *problems])


def _export(clone: Clone, files: Mapping[str, Blob], root: Path) -> list[Problem]:
    problems = []
    for path, data in zip(files, clone.read(files.values()), strict=True):
        if not _stays_inside(path):
            problems.append(Problem(path, "has a name that git refuses to check out"))
            continue
        try:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            with open(root / path, "xb") as file:  # "x", as two names may differ only in case
                file.write(data)
        except OSError as error:
            problems.append(Problem(path, f"cannot be checked out: {error.strerror}"))
    return problems


def _stays_inside(path: str) -> bool:
    if os.name == "nt" and ("\\" in path or ":" in path):
        return False
    return all(part.lower().rstrip(". ") not in ("", ".git") for part in path.split("/"))
