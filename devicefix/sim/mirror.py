"""A throw-away copy of a project, in which checkpoints and data are only links."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from ..model.changes import Change
from .isolation import detach

_LARGEST_COPY, _LARGEST_DATA_COPY = 2**17, 2**12
_MOST_ENTRIES = 1000  # a folder with more, and no code, is taken for a data set
_CODE_SUFFIXES = (".py", ".pyi", ".ipynb")
_LEFT_OUT = frozenset({"__pycache__", ".pytest_cache", ".devicefix_cache"})


def mirror(root: Path, copy: Path, sources: Iterable[str]) -> None:
    """`sources` are the project's code files, which are always copied."""
    code_folders = {root / folder for path in sources for folder in Path(path).parents}

    def fill(folder: Path, twin: Path) -> None:
        twin.mkdir()
        for entry in _entries(folder):
            path, target = Path(entry.path), twin / entry.name
            if entry.name in _LEFT_OUT or path == copy.parent:
                continue
            if entry.is_symlink():
                real = Path(os.path.realpath(path))
                target.symlink_to(
                    copy / real.relative_to(root) if real.is_relative_to(root) else real
                )
            elif entry.name == ".git":
                continue  # git, which is not guarded, would write to the real index
            elif entry.is_dir() and (path in code_folders or not _is_bulky(path)):
                fill(path, target)
            elif _is_worth_copying(entry, beside_code=folder in code_folders):
                shutil.copy2(path, target)
                target.chmod(entry.stat().st_mode | stat.S_IWUSR)
            else:
                target.symlink_to(path)

    fill(root, copy)


def write_into(copy: Path, changes: Iterable[Change]) -> None:
    for change in changes:
        target = copy / change.path
        detach(str(target), str(copy), keep_contents=False)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(change.after)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except PermissionError:  # the command could not read it either
        return []


def _is_bulky(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))
    return is_environment or folder.name == "node_modules" or len(_entries(folder)) > _MOST_ENTRIES


def _is_worth_copying(entry: os.DirEntry[str], beside_code: bool) -> bool:
    if not entry.is_file() or not os.access(entry, os.R_OK):
        return False
    limit = _LARGEST_COPY if beside_code else _LARGEST_DATA_COPY
    return entry.name.endswith(_CODE_SUFFIXES) or entry.stat().st_size <= limit
