"""A throw-away copy of a project, in which checkpoints and data are only links."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from ...model.changes import Change
from .isolation import detach

_BLOCK, _SMALL_FILE, _ALL_SMALL_FILES = 2**12, 2**19, 2**25
_MOST_ENTRIES = 1000  # a folder with more, and no code, is taken for a data set
_CODE_SUFFIXES = (".py", ".pyi", ".ipynb")
# Through a link to .git, git would write to the real index.
_LEFT_OUT = frozenset({".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})


class Mirror:
    """`sources` are the project's code files, which are always copied."""

    def __init__(self, root: Path, copy: Path, sources: Iterable[str]) -> None:
        self._root, self._copy = root, copy
        self._code_folders = {root / folder for path in sources for folder in Path(path).parents}
        self._budget = _ALL_SMALL_FILES
        self._linked: dict[Path, int | None] = {}
        self._fill(root, copy)

    def write(self, changes: Iterable[Change]) -> None:
        for change in changes:
            target = self._copy / change.path
            detach(str(target), str(self._copy), keep_contents=False)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(change.after)

    def leaks(self) -> list[Path]:
        """The linked originals that have changed: code outside Python is not guarded."""
        return [path for path, then in self._linked.items() if _modified(path) != then]

    def _fill(self, folder: Path, twin: Path) -> None:
        twin.mkdir()
        for entry in _entries(folder):
            path, target = Path(entry.path), twin / entry.name
            if entry.name in _LEFT_OUT or path == self._copy.parent:
                continue
            if entry.is_symlink():
                real = Path(os.path.realpath(path))
                inside = real.is_relative_to(self._root)
                target.symlink_to(self._copy / real.relative_to(self._root) if inside else real)
            elif entry.is_dir() and (path in self._code_folders or not _is_bulky(path)):
                self._fill(path, target)
            elif self._affords_copy(entry):
                shutil.copy2(path, target)
                target.chmod(entry.stat().st_mode | stat.S_IWUSR)
            else:
                target.symlink_to(path)
                self._linked[path] = _modified(path)

    def _affords_copy(self, entry: os.DirEntry[str]) -> bool:
        if not entry.is_file() or not os.access(entry, os.R_OK):
            return False
        if entry.name.endswith(_CODE_SUFFIXES):
            return True
        size = max(entry.stat().st_size, _BLOCK)
        if size > min(_SMALL_FILE, self._budget):
            return False
        self._budget -= size
        return True


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except PermissionError:  # the command could not read it either
        return []


def _is_bulky(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))
    return is_environment or folder.name == "node_modules" or len(_entries(folder)) > _MOST_ENTRIES
