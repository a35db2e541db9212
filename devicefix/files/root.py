"""Decides which folder is the project."""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from pathlib import Path

PACKAGE_STORES = frozenset({"site-packages", "dist-packages"})
OWN_FILE, SHARED_FILE = "devicefix.toml", "pyproject.toml"
DEFAULT_BASELINE = "devicefix-baseline.json"
_MARKERS = (".git", SHARED_FILE, OWN_FILE, DEFAULT_BASELINE)
_TEMPORARY = ("/tmp", "/var/tmp")
_STANDALONE = re.compile(rb"""^\s*["']?standalone["']?\s*=\s*true\b""", re.MULTILINE)


def find_root(paths: Sequence[Path], cwd: Path) -> Path:
    """The outermost project folder around all the paths, with its links resolved.

    Members of a monorepo import each other, so the root must not depend on which one is named.
    """
    root = nearest_project(paths, cwd)
    for folder in enclosing_projects(root):
        if os.path.exists(root / ".git") or _says(root / OWN_FILE, _STANDALONE):
            break
        root = folder
    return root


def nearest_project(paths: Sequence[Path], cwd: Path) -> Path:
    """The innermost project folder that holds all the paths."""
    cwd = Path(os.path.realpath(cwd))
    start = _common_folder(paths, cwd)
    for folder in (start, *start.parents):
        if is_shared(folder):
            return _above_packages(start)
        if is_project(folder):
            return folder
        if folder == cwd and not _is_package(folder) and not _marked_above(folder):
            return cwd
    return _above_packages(start)


def enclosing_projects(folder: Path) -> Iterator[Path]:
    """The project folders above this one, innermost first, to the top of its superproject."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    for parent in folder.parents:
        is_top = os.path.exists(folder / ".git") and not _is_submodule(folder)
        if is_top or is_shared(folder) or is_shared(parent):
            return
        if parent == home and not os.path.exists(parent / ".git"):
            return  # A stray pyproject.toml must not join all that a user has.
        if is_project(parent):
            yield parent
        folder = parent


def git_folder(top: Path) -> Path:
    """The folder with a work tree's `info/`. Linked work trees and submodules point to theirs."""
    folder = top / ".git"
    if own := _first_line(folder).removeprefix("gitdir: "):
        folder = top / own
    return folder / _first_line(folder / "commondir")


def _is_submodule(top: Path) -> bool:
    return "/modules/" in _first_line(top / ".git")


def _first_line(file: Path) -> str:
    return os.fsdecode(read_if_file(file)).partition("\n")[0].strip()


def _says(file: Path, pattern: re.Pattern[bytes]) -> bool:
    return bool(pattern.search(read_if_file(file).removeprefix(BOM_UTF8)))


def read_if_file(file: Path) -> bytes:
    try:
        return file.read_bytes() if os.path.isfile(file) else b""
    except OSError:
        return b""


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


def is_project(folder: Path) -> bool:
    if any(os.path.exists(folder / name) for name in _MARKERS):
        return True
    # Inside a package, setup.py builds an extension or is an ordinary module.
    return os.path.exists(folder / "setup.py") and not _is_package(folder)


def _marked_above(folder: Path) -> bool:
    for parent in folder.parents:
        if is_shared(parent):
            break
        if is_project(parent):
            return True
    return False


def _is_package(folder: Path) -> bool:
    return folder.name.isidentifier() and os.path.exists(folder / "__init__.py")


def _above_packages(folder: Path) -> Path:
    while _is_package(folder):
        folder = folder.parent
    return folder
