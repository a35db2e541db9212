"""Keeps a process that runs in a copy of the project away from the work tree.

Imports that would lead to the work tree lead to the copy, a linked file is replaced before it is
written, and any other write to the work tree is refused.
"""

from __future__ import annotations

import errno
import functools
import os
import shutil
import sys
from collections.abc import Callable
from filecmp import cmp
from glob import glob
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from typing import Any

from ..imports import Finder, after_import
from ..sites import is_within

_MEMBER_FOLDERS = ("*", "*/*", "*/*/*")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# For each audit event, the places of its paths and of the folder descriptors that they start from.
_ENTRY_EVENTS = {
    "os.mkdir": ((0, 2),),
    "os.remove": ((0, 1),),
    "os.rmdir": ((0, 1),),
    "os.rename": ((0, 2), (1, 3)),
    "os.link": ((1, 3),),
    "os.symlink": ((1, 2),),
}
_CONTENT_EVENTS = frozenset(
    {"os.truncate", "os.chmod", "os.utime", "sqlite3.connect", "shutil.rmtree"}
)


def isolate(copy: str, original: str, note: Callable[[str], None]) -> None:
    sys.dont_write_bytecode = True
    sys.meta_path.insert(0, _Redirect(copy, original, note))
    guard = _Guard(copy, original)
    sys.addaudithook(guard.audit)

    # These two write from compiled code, which raises no audit event.
    def guard_torch(torch: Any) -> None:
        torch.serialization._open_zipfile_writer = guard.around(
            torch.serialization._open_zipfile_writer, position=0
        )

    def guard_safetensors(module: Any) -> None:
        module.serialize_file = guard.around(module.serialize_file, position=1)

    after_import("torch", guard_torch)
    after_import("safetensors", guard_safetensors)


def detach(path: str, copy: str, keep_contents: bool) -> None:
    """Replace the links on the way to a path in the copy, so that a write to it stays there."""
    current = copy
    for name in os.path.relpath(path, copy).split(os.sep):
        current = os.path.join(current, name)
        if not os.path.islink(current):
            continue
        link = os.path.join(os.path.dirname(current), os.readlink(current))
        real = os.path.realpath(current)
        if is_within(link, copy) and os.path.exists(link):  # the project's own link
            detach(
                os.path.normpath(os.path.join(link, os.path.relpath(path, current))),
                copy,
                keep_contents,
            )
            return
        if os.path.isdir(real):
            os.unlink(current)
            os.mkdir(current)
            for entry in os.listdir(real):
                os.symlink(os.path.join(real, entry), os.path.join(current, entry))
        elif os.path.isfile(real):
            os.unlink(current)
            if keep_contents:
                shutil.copy2(real, current)


class _Guard:
    def __init__(self, copy: str, original: str) -> None:
        self._copy, self._original = copy, original

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and args[2] & _WRITING:
            self.before_write(args[0], keep_contents=not args[2] & os.O_TRUNC)
        elif event in _CONTENT_EVENTS:
            self.before_write(args[0], keep_contents=True)
        elif event in _ENTRY_EVENTS:
            for path, descriptor in _ENTRY_EVENTS[event]:
                if args[descriptor] in (None, -1) and _is_path(args[path]):
                    full = os.path.abspath(args[path])
                    if not (event == "os.mkdir" and os.path.isdir(full)):
                        self.before_write(os.path.dirname(full), keep_contents=True)

    def before_write(self, named: Any, keep_contents: bool) -> None:
        if not _is_path(named):
            return
        path = os.path.abspath(os.fsdecode(named))
        if is_within(path, self._copy):
            detach(path, self._copy, keep_contents)
        real = os.path.realpath(path)
        if is_within(real, self._original) and not is_within(real, self._copy):
            cause = "devicefix verify does not let the command write to the work tree"
            raise PermissionError(errno.EACCES, cause, path)

    def around(self, write: Callable[..., Any], position: int) -> Callable[..., Any]:
        @functools.wraps(write)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            target = args[position] if len(args) > position else kwargs.get("filename")
            self.before_write(target, keep_contents=False)
            return write(*args, **kwargs)

        return guarded


def _is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _source_folders(root: str) -> list[str]:
    """Where packages may be built from, in the project and in the members of a monorepo."""
    files = (
        f"{depth}/{name}" for depth in _MEMBER_FOLDERS for name in ("pyproject.toml", "setup.py")
    )
    members = {os.path.dirname(found) for file in files for found in glob(file, root_dir=root)}
    return [os.path.join(each, part) for each in ("", *sorted(members)) for part in ("", "src")]


class _Redirect(Finder):
    """Finds a module as the other finders do (those of editable installs too), then in the copy."""

    def __init__(self, copy: str, original: str, note: Callable[[str], None]) -> None:
        self._copy, self._original, self._note = copy, original, note
        self._source_folders = _source_folders(copy)

    def adjust(self, spec: ModuleSpec) -> ModuleSpec:
        if not spec.has_location or not spec.origin:
            return spec
        twin = self._twin(spec.origin) or self._patched_source(spec.origin)
        if twin is None:
            return spec
        folders = spec.submodule_search_locations
        moved = None if folders is None else [self._twin(folder) or folder for folder in folders]
        return spec_from_file_location(spec.name, twin, submodule_search_locations=moved) or spec

    def _patched_source(self, path: str) -> str | None:
        """For a module of the project that was installed by copying, its source if patched."""
        _, installed, name = path.rpartition(f"site-packages{os.sep}")
        for folder in self._source_folders if installed else ():
            original, twin = (
                os.path.join(top, folder, name) for top in (self._original, self._copy)
            )
            if os.path.isfile(original) and os.path.isfile(twin) and not cmp(original, twin, False):
                if cmp(original, path, False):
                    return twin
                self._note(f"{path} was imported in place of the patched {original}; reinstall it")
        return None

    def _twin(self, path: str) -> str | None:
        real = os.path.realpath(path)
        if not is_within(real, self._original) or is_within(real, self._copy):
            return None
        twin = os.path.join(self._copy, os.path.relpath(real, self._original))
        return twin if os.path.exists(twin) and os.path.realpath(twin) != real else None
