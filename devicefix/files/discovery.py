"""Lists the Python files and notebooks of a project."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..model.findings import Problem
from .patterns import Patterns
from .root import (
    DEFAULT_BASELINE,
    OWN_FILE,
    PACKAGE_STORES,
    SHARED_FILE,
    git_folder,
    is_project,
    is_shared,
    repository_top,
)

SUFFIXES = (".py", ".ipynb")
_NEVER_SOURCE = PACKAGE_STORES | {
    *(".git", ".hg", ".svn", ".eggs", ".nox", ".tox", ".ipynb_checkpoints", ".devicefix_cache"),
    *("__MACOSX", "__pycache__", "__pypackages__", "node_modules"),
}
_SIGNS_OF_TOOLS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_LANDMARKS = frozenset({OWN_FILE, SHARED_FILE, DEFAULT_BASELINE, "setup.py", "setup.cfg"})
WHEEL_METADATA = ".dist-info"
SCRATCH_PREFIX = ".devicefix-"  # of the files that exist only while a fix is being written
JOURNAL_SUFFIX = ".journal"

# The ignore files in force, innermost first, each with the length of its folder's path.
Ignores = tuple[tuple[int, Patterns], ...]


class Discovery:
    """Walks the project, and later any folder that the user names and the walk left out.

    Folders are written as prefixes of the paths in them: "" or "src/".
    """

    def __init__(self, root: Path) -> None:
        self.files: set[str] = set()
        self.problems: list[Problem] = []
        self.landmarks: dict[str, set[str]] = {}  # by folder, its settings and packaging files
        self.scratch: set[str] = set()
        self._root = root
        self._base = os.path.join(root, "")
        self._shared = is_shared(root)
        top = repository_top(root)
        self._top = None if top and top != root and is_shared(top) else top
        self._entered: set[str] = set()
        self._noted: set[str] = set()
        self._neighbours: set[str] = set()  # other projects, walked only when a name covers them
        self._ignored: list[str] = []
        self._walk("", named=False)

    def admit(self, folder: str) -> None:
        """Walk a folder that the user named."""
        self._enter_project_of(folder)
        found_any = any(path.startswith(folder) for path in self.files)
        if folder not in self._entered or not found_any:
            self._walk(folder, named=True)
        for neighbour in sorted(self._neighbours - self._entered):
            if neighbour.startswith(folder):
                self._walk(neighbour, named=True)

    def admit_file(self, path: str) -> None:
        """Add a file that the user named, with its package if that belongs to another project."""
        self.files.add(path)
        self._enter_project_of(path)
        package = path.partition("/")[0] + "/"
        if package in self._neighbours and os.path.exists(f"{self._base}{package}__init__.py"):
            self.admit(package)

    def note_folders_above(self, path: str) -> list[str]:
        """Look for landmarks in the folders above a path that no walk has entered."""
        missed = [folder for folder in folders_above(path) if folder not in self._entered]
        for folder in set(missed) - self._noted:
            with suppress(OSError):
                self._note(folder, os.listdir(self._base + folder))
        return missed

    def _enter_project_of(self, path: str) -> None:
        """A project in an ignored folder is analysed whole, whichever part of it is named."""
        for folder in self.note_folders_above(path):
            if folder in self.landmarks and is_project(self._root / folder):
                self._walk(folder, named=True)
                return

    def _note(self, folder: str, names: Collection[str]) -> None:
        self._noted.add(folder)
        found = set(_LANDMARKS.intersection(names))
        for name in names:
            if name.startswith(SCRATCH_PREFIX):
                self.scratch.add(folder + name)
            elif name.endswith(WHEEL_METADATA):
                found.add(WHEEL_METADATA)
        if found:
            self.landmarks[folder] = found

    def _walk(self, start: str, named: bool) -> None:
        pending = [(start, self._ignores_above(start))]
        while pending:
            folder, ignores = pending.pop()
            entries = self._list(folder)
            if folder != start:
                if any(sign in entries for sign in _SIGNS_OF_TOOLS):
                    continue
                if ".git" in entries and self._top and not self._shared:
                    continue
                if not named and self._is_neighbour(folder, entries):
                    self._neighbours.add(folder)
                    continue
            self._entered.add(folder)
            self._note(folder, entries)
            if ".git" in entries:
                ignores = self._read_excludes(self._root / folder)
            if ".gitignore" in entries:
                ignores = self._read_ignores(self._base + folder, ".gitignore", ignores)
            pending += [(inner, ignores) for inner in self._sort(folder, entries, ignores)]
        self._add_tracked()

    def _list(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(self._base + folder) as entries:
                return {entry.name: entry for entry in entries}
        except OSError as error:
            self.problems.append(Problem(folder[:-1] or ".", f"cannot be listed: {error.strerror}"))
            return {}

    def _sort(
        self, folder: str, entries: dict[str, os.DirEntry[str]], ignores: Ignores
    ) -> list[str]:
        """Note the folder's source files, and return the folders to enter. Links are neither."""
        folders = []
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder:
                if name in _NEVER_SOURCE or self._is_build_output(folder, name):
                    continue
            elif not _is_source(name) or not entry.is_file(follow_symlinks=False):
                continue
            if ignores and _is_ignored(self._base + folder + name, is_folder, ignores):
                self._ignored.append(folder + name)
            elif is_folder:
                folders.append(f"{folder}{name}/")
            else:
                self.files.add(folder + name)
        return folders

    def _is_neighbour(self, folder: str, names: Collection[str]) -> bool:
        if ".git" in names:
            return True
        if not self._shared or folder.count("/") > 1:
            return False
        return "__init__.py" not in names or self._root.name in PACKAGE_STORES

    def _is_build_output(self, parent: str, name: str) -> bool:
        """Whether this is the copy of a package that setuptools leaves in build/."""
        if not f"/{parent}".endswith("/build/") or name.partition(".")[0] not in ("lib", "bdist"):
            return False
        build = self._root / parent
        return not os.path.exists(build / "__init__.py") and any(
            os.path.exists(build.parent / file) for file in ("setup.py", "pyproject.toml")
        )

    def _ignores_above(self, start: str) -> Ignores:
        """The outer ignore files, but for those that would hide the folder that was asked for."""
        top, folder = self._top or self._root, self._root / start
        ignores = self._read_excludes(top)
        for part in folder.relative_to(top).parts:
            ignores = self._read_ignores(os.path.join(top, ""), ".gitignore", ignores)
            top /= part
            if _is_ignored(str(top), True, ignores):
                ignores = ()
        # A pattern such as `data/*` leaves the folder itself alone and hides all that is in it.
        return () if _is_ignored(os.path.join(folder, "\0"), True, ignores) else ignores

    def _read_excludes(self, top: Path) -> Ignores:
        return self._read_ignores(os.path.join(top, ""), str(git_folder(top) / "info/exclude"), ())

    @staticmethod
    def _read_ignores(folder: str, name: str, outer: Ignores) -> Ignores:
        if not os.path.isfile(path := os.path.join(folder, name)):
            return outer
        try:
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                return ((len(folder), Patterns(file.read().split("\n"))), *outer)
        except OSError:
            return outer

    def _add_tracked(self) -> None:
        """Git ignores no file that it tracks, and `models/` or `data/` often hides real source."""
        ignored, self._ignored = tuple(self._ignored), []
        if not ignored or not self._top:
            return
        for path in _tracked_files(self._root):
            if path.startswith(ignored) and path not in self.files and self._is_own_source(path):
                self.files.add(path)
                self.note_folders_above(path)

    def _is_own_source(self, path: str) -> bool:
        *folders, name = path.split("/")
        full = self._root / path
        return (
            _is_source(name)
            and _NEVER_SOURCE.isdisjoint(folders)
            and os.path.isfile(full)
            and os.path.realpath(full) == str(full)
            and not any(
                os.path.exists(parent / sign)
                for parent in full.parents[: len(folders)]
                for sign in _SIGNS_OF_TOOLS
            )
        )


def folders_above(path: str) -> list[str]:
    """The prefixes of a path, innermost first, down to the root's empty one."""
    parts = path.split("/")[:-1]
    return ["".join(f"{part}/" for part in parts[:depth]) for depth in range(len(parts), -1, -1)]


def _is_source(name: str) -> bool:
    is_metadata = name.startswith("._")  # as macOS writes it on foreign disks
    return name.lower().endswith(SUFFIXES) and not is_metadata


def _is_ignored(full_path: str, is_folder: bool, ignores: Ignores) -> bool:
    full_path = full_path.replace(os.sep, "/")
    for length, patterns in ignores:
        verdict = patterns.verdict(full_path[length:], is_folder)
        if verdict is not None:
            return verdict
    return False


def _tracked_files(root: Path) -> list[str]:
    from .. import git

    try:
        return os.fsdecode(git.attempt(["ls-files", "-z"], root).stdout).split("\0")
    except (git.GitError, OSError):
        return []
