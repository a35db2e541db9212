"""Keeps the scan of each open project up to date. All of it runs on one thread."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..config.settings import Settings
from ..engine.scan import Progress, Scan, scan
from ..engine.workspace import open_workspace
from ..files.project import Project
from ..files.root import PACKAGE_STORES, find_root
from ..files.source import SourceFile
from ..model.findings import FileError, UsageError
from .buffers import Buffer
from .view import View

_FEW_FILES = 8  # are checked in less time than a second answer would take


class Snapshot(NamedTuple):
    """The editor at one moment."""

    buffers: Sequence[Buffer]
    folders: Sequence[Path]
    position_encoding: str
    is_outdated: Callable[[], bool]
    is_wanted_elsewhere: Callable[[], bool] = lambda: False  # a request waits for the thread


class Sessions:
    """`scratch` is an empty folder, the project of the buffers that have no place on disk."""

    def __init__(self, overrides: Mapping[str, Any], scratch: Path, progress: Progress) -> None:
        self._overrides, self._progress = overrides, progress
        self._scratch = Path(os.path.realpath(scratch))
        self._sessions: dict[Path, _Session] = {}

    def views(self, snapshot: Snapshot, *, quick: bool) -> Iterator[View | UsageError]:
        """One for each project. With `quick`, many closed files may be left for the next call."""
        projects = self._projects(snapshot)
        # The last project stays after its last file is closed, as the next one often follows.
        for root in self._sessions.keys() - projects.keys() if projects else ():
            del self._sessions[root]
        for root, buffers in projects.items():
            try:
                yield self._session(root).view(buffers, snapshot, quick)
            except UsageError as error:
                yield error

    def view_of(self, uri: str, snapshot: Snapshot, *, quick: bool) -> View | None:
        """The view of the project that holds an open document."""
        for root, buffers in self._projects(snapshot).items():
            if any(each.uri == uri for buffer in buffers.values() for each in buffer.documents):
                try:
                    return self._session(root).view(buffers, snapshot, quick)
                except UsageError:  # shown with the diagnostics
                    break
        return None

    def _session(self, root: Path) -> _Session:
        if root not in self._sessions:
            overrides = dict(self._overrides)
            if root == self._scratch:
                overrides["use_cache"] = False
            self._sessions[root] = _Session(root, overrides, self._progress)
        return self._sessions[root]

    def _projects(self, snapshot: Snapshot) -> dict[Path, dict[Path, Buffer]]:
        projects: dict[Path, dict[Path, Buffer]] = defaultdict(dict)
        for number, buffer in enumerate(snapshot.buffers, 1):
            file = buffer.file
            if file is None or not file.parent.is_dir():
                projects[self._scratch][self._scratch / f"untitled-{number}{buffer.suffix}"] = (
                    buffer
                )
                continue
            holders = [folder for folder in snapshot.folders if file.is_relative_to(folder)]
            folder = max(holders, default=None)
            # Going to a definition opens installed packages, which are not the user's to mend.
            if PACKAGE_STORES.isdisjoint((file.relative_to(folder) if folder else file).parts):
                projects[find_root([file], folder or file.parent)][file] = buffer
        return projects


class _Session:
    def __init__(self, root: Path, overrides: Mapping[str, Any], progress: Progress) -> None:
        self._root, self._overrides, self._progress = root, overrides, progress
        self._settings: Settings | None = None
        self._found: Scan | None = None
        self._last_parsed: dict[str, bytes] = {}

    def view(self, files: Mapping[Path, Buffer], snapshot: Snapshot, quick: bool) -> View:
        """Reads the configuration and the list of files anew, so it needs no file watcher."""
        on_disk, settings, _, _ = open_workspace(
            [next(iter(files))], cwd=self._root, **self._overrides
        )
        if settings != self._settings:
            # The saved files first, since only their results go into the cache.
            self._found = scan(on_disk, settings, (), progress=self._progress)
            self._settings = settings
        buffers = {file.relative_to(on_disk.root).as_posix(): each for file, each in files.items()}
        broken = self._read(buffers, on_disk)
        project = on_disk.with_overlay(self._last_parsed)
        targets, _ = project.select(files)
        enough = False

        def count(done: int, total: int) -> None:
            nonlocal enough
            hurried = quick or snapshot.is_wanted_elsewhere()
            enough = hurried and len(buffers) <= done < total - _FEW_FILES

        settings = settings._replace(jobs=1)  # Workers would have to parse everything again.
        self._found = scan(
            project,
            settings,
            targets,
            earlier=self._found,
            progress=count,
            until=lambda: enough or snapshot.is_outdated(),
        )
        broken = {path: cause for path, cause in broken.items() if path in targets}
        return View(project, settings, self._found, buffers, broken, snapshot.position_encoding)

    def _read(self, buffers: Mapping[str, Buffer], on_disk: Project) -> dict[str, str]:
        """Half-typed text is left out, or each keystroke would upset the files that import it."""
        before, self._last_parsed, broken = self._last_parsed, {}, {}
        for path, buffer in buffers.items():
            data = buffer.data()
            try:
                if data != before.get(path):
                    SourceFile(path, data).check_syntax()
            except FileError as error:
                broken[path] = str(error)
                data = before.get(path) or _saved(on_disk, path)
            self._last_parsed[path] = data
        return broken


def _saved(project: Project, path: str) -> bytes:
    """The file on disk if that parses, and else an empty one."""
    try:
        project.check_syntax(path)
        return project.read(path)
    except FileError:
        return b""
