"""The files of one project, as the analysis and the rewriter see them."""

from __future__ import annotations

import os
from collections.abc import Iterable, KeysView, Mapping, Set
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.changes import Change
from ..model.findings import FileError, Problem
from .discovery import JOURNAL_SUFFIX, Discovery
from .limits import check_file_size
from .packaging import installable_folders
from .patterns import Base
from .source import SourceFile

if TYPE_CHECKING:
    import ast

_KEPT_SOURCES = 8


class Project:
    """Paths are POSIX-style and relative to `root`.

    `overlay` stands in for files on disk, and `extra` adds files that discovery leaves out. Files
    that match `exclude` are never selected. They stay in `paths`, since a fix elsewhere may be
    safe only if they change too.
    """

    def __init__(
        self,
        root: Path,
        exclude: Iterable[str] = (),
        overlay: Mapping[str, bytes] | None = None,
        extra: Iterable[str] = (),
    ) -> None:
        self.root = Path(os.path.realpath(root))
        self.overlay = dict(overlay or {})
        self._exclusions = [(Base(), tuple(exclude))]
        self._installable: tuple[str, ...] | None = None
        self._discovery = Discovery(self.root)
        self._paths: dict[str, None] | None = None
        self._sources: dict[str, SourceFile] = {}
        for path in extra:
            self._discovery.admit_file(path)

    def exclude(self, base: Base, patterns: tuple[str, ...]) -> None:
        self._exclusions.append((base, patterns))

    def is_excluded(self, path: str) -> bool:
        return any(base.covers(patterns, path) for base, patterns in self._exclusions if patterns)

    @property
    def landmarks(self) -> Mapping[str, Set[str]]:
        """The names of the settings and packaging files, by the prefix of their folder."""
        return self._discovery.landmarks

    @property
    def scratch(self) -> list[str]:
        """The temporary files that discovery saw of a run that was writing, or was killed."""
        return sorted(self._discovery.scratch)

    @property
    def half_made(self) -> list[Problem]:
        """A problem for each fix across files that a killed run left unfinished."""
        cause = (
            "lists the files of a fix that a killed run left half made. `devicefix apply` settles"
            " it, unless they were all edited since; then check them, and delete this file"
        )
        journals = (path for path in self.scratch if path.endswith(JOURNAL_SUFFIX))
        return [Problem(path, cause) for path in journals if (self.root / path).exists()]

    @property
    def installable_folders(self) -> tuple[str, ...]:
        if self._installable is None:
            self._installable = installable_folders(self.root, self.landmarks)
        return self._installable

    def is_installable(self, path: str) -> bool:
        """Whether the file lies under a folder that builds a distribution, or is installed."""
        return path.startswith(self.installable_folders)

    @property
    def paths(self) -> KeysView[str]:
        """Every file that the analysis may read, in sorted order."""
        if self._paths is None:
            self._paths = dict.fromkeys(sorted(self._discovery.files | self.overlay.keys()))
        return self._paths.keys()

    @property
    def problems(self) -> list[Problem]:
        """The folders that could not be listed. `select` returns those that concern its paths."""
        return sorted(set(self._discovery.problems))

    def read(self, path: str) -> bytes:
        return self._read(path, limited=True)

    def read_whole(self, path: str) -> bytes:
        """The bytes also of a file that is too large to analyse."""
        return self._read(path, limited=False)

    def _read(self, path: str, limited: bool) -> bytes:
        if path in self.overlay:
            return self.overlay[path]
        try:
            with open(os.path.join(self.root, path), "rb", buffering=0) as file:
                if limited:
                    check_file_size(path, os.fstat(file.fileno()).st_size)
                return file.readall()
        except OSError as error:
            raise FileError(f"cannot be read: {error.strerror}") from None

    def source(self, path: str) -> SourceFile:
        source = self._sources.pop(path, None) or SourceFile(path, self.read(path))
        self._sources[path] = source
        if len(self._sources) > _KEPT_SOURCES:
            del self._sources[next(iter(self._sources))]
        return source

    def text(self, path: str) -> str:
        return self.source(path).text

    def parse(self, path: str) -> ast.Module:
        return self.source(path).parse()

    def check_syntax(self, path: str) -> None:
        self.source(path).check_syntax()

    def select(
        self, user_paths: Iterable[str | os.PathLike[str]]
    ) -> tuple[list[str], list[Problem]]:
        """The files under paths that are absolute or relative to the current folder.

        Naming a file or folder adds it to the project, even if discovery left it out.
        """
        files: set[str] = set()
        folders: set[str] = set()
        problems = []
        for named in user_paths:
            try:
                path = self._admit(named)
            except FileError as error:
                problems.append(Problem(self._relative(os.path.abspath(named)), str(error)))
            else:
                (folders if path.endswith("/") or not path else files).add(path)
        self._paths = self._installable = None
        prefixes = tuple(folders)
        files.update(path for path in self.paths if path.startswith(prefixes))
        problems += [
            problem
            for problem in self.problems
            if f"{problem.path}/".startswith(prefixes) and not self.is_excluded(f"{problem.path}/_")
        ]
        return sorted(path for path in files if not self.is_excluded(path)), problems

    def with_overlay(self, changes: Mapping[str, bytes] | Iterable[Change]) -> Project:
        """The same project with other contents for some files."""
        if not isinstance(changes, Mapping):
            changes = {change.path: change.after for change in changes}
        twin = object.__new__(Project)
        vars(twin).update(vars(self))
        twin.overlay = {**self.overlay, **changes}
        twin._sources = {}
        if not changes.keys() <= self.paths:
            twin._paths = None
        return twin

    def narrowed(self, paths: Iterable[str]) -> Project:
        """The same project with only these files, for work that reads no others."""
        twin = self.with_overlay({})
        twin._paths = dict.fromkeys(sorted(paths))
        return twin

    def _admit(self, named: str | os.PathLike[str]) -> str:
        """Add a named path, and return it as a file's path or a folder's prefix."""
        real = os.path.realpath(named)
        path = self._relative(real)
        if path in self.overlay:
            self._discovery.admit_file(path)
            return path
        try:
            os.stat(named)
        except OSError as error:
            raise FileError(f"cannot be read: {error.strerror}") from None
        if not Path(real).is_relative_to(self.root):
            if os.path.islink(named):
                raise FileError(f"is a link to {real}, outside the project; name that path instead")
            raise FileError(f"is outside the project in {self.root}")
        if os.path.isdir(real):
            prefix = "" if path == "." else f"{path}/"
            self._discovery.admit(prefix)
            return prefix
        if not os.path.isfile(real):
            raise FileError("is not a regular file")
        self._discovery.admit_file(path)
        return path

    def _relative(self, full_path: str) -> str:
        try:
            return os.path.relpath(full_path, self.root).replace(os.sep, "/")
        except ValueError:  # another drive
            return full_path
