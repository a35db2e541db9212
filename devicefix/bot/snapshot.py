"""The part of a commit that the analysis reads, as plain files in a private folder."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..config.file import OWN_FILE, SHARED_FILE
from ..config.settings import DEFAULT_BASELINE, Settings, load_settings
from ..files.discovery import SUFFIXES
from ..files.project import Project
from ..model.findings import Problem
from .clone import Blob, Clone
from .errors import BotError

# Besides source: the settings, and the signs by which discovery knows a tool's folder.
_LANDMARKS = (OWN_FILE, SHARED_FILE, DEFAULT_BASELINE, "pyvenv.cfg", "CACHEDIR.TAG")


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
        if path.endswith(SUFFIXES) or posixpath.basename(path) in _LANDMARKS
    }
    unwritten = _export(clone, wanted, root)
    settings = load_settings(root, **overrides)._replace(use_cache=False, plugins=())
    if settings.baseline is not None:
        baseline = posixpath.normpath(settings.baseline)
        if baseline not in files or not _stays_inside(baseline):
            raise BotError(
                f"The baseline {settings.baseline} is not a regular file in the repository. "
                "Commit it, or take it out of the configuration."
            )
        if baseline not in wanted:
            unwritten += _export(clone, {baseline: files[baseline]}, root)
        settings = settings._replace(baseline=baseline)
    project = Project(root, settings.exclude)
    targets, problems = project.select([root])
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
