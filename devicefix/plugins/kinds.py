"""What a plug-in can offer."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..model.rules import Rule


class Transform(NamedTuple):
    """A step that turns a file's text into new text, with no findings to vouch for it."""

    name: str
    doc: str
    run: Callable[[str, str], str]  # (path, text) -> text; raises FileError

    @property
    def summary(self) -> str:
        return self.doc.strip().partition("\n")[0]


class Plugins(NamedTuple):
    rules: tuple[Rule, ...] = ()
    transforms: tuple[Transform, ...] = ()
    files: tuple[str, ...] = ()  # the source files of the plug-ins' modules
