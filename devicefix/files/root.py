"""Decides which folder is the project."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

PACKAGE_STORES = frozenset({"site-packages", "dist-packages"})
_MARKERS = (".git", "pyproject.toml", "devicefix.toml")
_TEMPORARY = ("/tmp", "/var/tmp")


def find_root(paths: Sequence[Path], cwd: Path) -> Path:
    """The nearest project folder that holds all the paths, with its links resolved."""
    cwd = Path(os.path.realpath(cwd))
    start = _common_folder(paths, cwd)
    for folder in (start, *start.parents):
        if is_shared(folder):
            return _above_packages(start)
        if _is_marked(folder):
            return folder
        if folder == cwd and not _is_package(folder) and not _marked_above(folder):
            return cwd
    return _above_packages(start)


def is_shared(folder: Path) -> bool:
    """Whether unrelated projects live side by side here, as in a home or temporary folder."""
    if folder.name in PACKAGE_STORES or folder == folder.parent:
        return True
    home = Path(os.path.realpath(os.path.expanduser("~")))
    if home.is_relative_to(folder):
        # Containers often set HOME to the checkout. A repository of dotfiles has no pyproject.
        return not any(os.path.exists(folder / name) for name in ("pyproject.toml", "setup.py"))
    temporary = filter(None, (*_TEMPORARY, os.environ.get("TMPDIR"), os.environ.get("TEMP")))
    return str(folder) in map(os.path.realpath, temporary)


def repository_top(folder: Path) -> Path | None:
    """The top of the git work tree that holds the folder."""
    for candidate in (folder, *folder.parents):
        entry = candidate / ".git"
        if os.path.isfile(entry) or os.path.exists(entry / "HEAD"):
            return candidate
    return None


def _common_folder(paths: Sequence[Path], cwd: Path) -> Path:
    folders = []
    for path in (cwd / path for path in paths):
        folder = path if os.path.isdir(path) else path.parent
        if os.path.isdir(folder):
            folders.append(os.path.realpath(folder))
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:  # no folders, or folders on several drives
        return Path(folders[0]) if folders else cwd


def _is_marked(folder: Path) -> bool:
    if any(os.path.exists(folder / name) for name in _MARKERS):
        return True
    # Inside a package, setup.py builds an extension or is an ordinary module.
    return os.path.exists(folder / "setup.py") and not _is_package(folder)


def _marked_above(folder: Path) -> bool:
    for parent in folder.parents:
        if is_shared(parent):
            break
        if _is_marked(parent):
            return True
    return False


def _is_package(folder: Path) -> bool:
    return folder.name.isidentifier() and os.path.exists(folder / "__init__.py")


def _above_packages(folder: Path) -> Path:
    while _is_package(folder):
        folder = folder.parent
    return folder
