"""Tells the user's frames from those of dependencies, of torch and of the simulator."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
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
        self, frames: Iterable[tuple[FrameType, int]]
    ) -> tuple[tuple[Site, ...], Site | None]:
        """The user's lines, and the line of a dependency if one is further in than all of them."""
        stack: list[Site] = []
        dependency = None
        called: list[str] = []  # the dependency's functions, innermost first
        moves = False
        for frame, line in frames:
            owner, path = self.classify(frame)
            if owner == "user":
                stack.append(Site(path, line or 0))
            elif owner == "dependency" and not stack:
                dependency = dependency or Site(path, line or 0)
                called.append(frame.f_code.co_name)
            elif owner == "torch" and not stack and not called:
                moves = moves or frame.f_code.co_name in _MOVES
        # `model.to(...)` is the user's move, though a library and its decorator carry it out.
        is_own_move = bool(stack) and (
            (moves and called == ["wrapper"]) or not _MOVES.isdisjoint(called[-2:])
        )
        return tuple(stack), None if is_own_move else dependency

    def here(self) -> tuple[tuple[Site, ...], Site | None]:
        return self.locate((frame, frame.f_lineno) for frame in frames_from(sys._getframe(1)))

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
