"""Tells the user's frames from those of dependencies, of torch and of the simulator."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import FrameType
from typing import Literal

from .records import Site

Owner = Literal["user", "dependency", "torch", "hidden"]

OWN_FOLDER = os.path.dirname(os.path.realpath(__file__))
_INSTALLED = frozenset({"site-packages", "dist-packages", "transformers_modules"})
_MOVES = frozenset({"to", "cuda", "cpu"})
_STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


class SiteFinder:
    def __init__(self, root: str) -> None:
        self._root = root
        self._files: dict[str, tuple[Owner, str]] = {}

    def classify(self, frame: FrameType) -> tuple[Owner, str]:
        """Whose code a frame runs, and the path to show for it."""
        name = frame.f_code.co_filename
        known = self._files.get(name)
        if known is None:
            known = self._files[name] = self._classify(name, frame.f_globals.get("__name__"))
        return known

    def locate(
        self, frames: Iterable[FrameType], lines: Mapping[FrameType, int] | None = None
    ) -> tuple[tuple[Site, ...], Site | None]:
        """The user's lines, and the line of a dependency if one is further in than all of them.

        `frames` come innermost first, and `lines` has the lines of those that have ended.
        """
        stack: list[Site] = []
        dependency = None
        called: list[str] = []  # the functions between here and the user's code
        for frame in frames:
            owner, path = self._files.get(frame.f_code.co_filename) or self.classify(frame)
            if owner == "hidden" or (stack and owner != "user"):
                continue
            if owner == "user":
                stack.append(Site(path, (lines[frame] if lines else frame.f_lineno) or 0))
                continue
            called.append(frame.f_code.co_name)
            if owner == "dependency" and dependency is None:
                dependency = Site(path, (lines[frame] if lines else frame.f_lineno) or 0)
        # `model.to(...)` is the user's move, though a library and its wrappers carry it out.
        entry = next((name for name in reversed(called) if name != "wrapper"), None)
        return tuple(stack), None if stack and entry in _MOVES else dependency

    def here(self) -> tuple[tuple[Site, ...], Site | None]:
        return self.locate(frames_from(sys._getframe(1)))

    def _classify(self, name: str, module: object) -> tuple[Owner, str]:
        path = os.path.realpath(name)
        if name.startswith("<") or is_within(path, OWN_FOLDER):
            return "hidden", name
        if str(module).partition(".")[0] == "torch":
            return "torch", path
        inside = is_within(path, self._root)
        relative = os.path.relpath(path, self._root) if inside else path
        if not _INSTALLED.isdisjoint(relative.split(os.sep)):
            return "dependency", path
        if is_within(path, _STANDARD_LIBRARY):
            return "hidden", path
        if inside and not self._is_launcher(path):
            return "user", relative.replace(os.sep, "/")
        return "dependency", path

    def _is_launcher(self, path: str) -> bool:
        """Whether this is a script such as `.venv/bin/pytest` of an environment in the project."""
        prefix = os.path.realpath(sys.prefix)
        return prefix != self._root and is_within(prefix, self._root) and is_within(path, prefix)
