"""Tells a package that others may install and call from code that only its own project runs."""

from __future__ import annotations

import re
from collections.abc import Mapping, Set
from pathlib import Path

from .discovery import WHEEL_METADATA
from .root import PACKAGE_STORES, SHARED_FILE, is_project, read_if_file

_SIGNS = {
    SHARED_FILE: re.compile(rb"^\s*\[(project|build-system|tool\.poetry)[\].]", re.MULTILINE),
    "setup.cfg": re.compile(rb"^\[metadata\]", re.MULTILINE),
}


def installable_folders(root: Path, landmarks: Mapping[str, Set[str]]) -> tuple[str, ...]:
    """The folders, as prefixes, from which a distribution is built or into which one was put."""
    if not PACKAGE_STORES.isdisjoint(root.parts):
        return ("",)
    return tuple(sorted(each for each, names in landmarks.items() if _builds(root / each, names)))


def _builds(folder: Path, names: Set[str]) -> bool:
    if WHEEL_METADATA in names or ("setup.py" in names and is_project(folder)):
        return True
    return any(_SIGNS[name].search(read_if_file(folder / name)) for name in names & _SIGNS.keys())
