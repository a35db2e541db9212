"""Finds installed plug-ins. Importing `importlib.metadata` would cost more than a small run."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

GROUP = "devicefix.plugins"


class EntryPoint(NamedTuple):
    name: str
    module: str
    attribute: str  # empty if the entry point names a whole module


def installed_entry_points() -> list[EntryPoint]:
    found = {point for text in _declarations() for point in _parse(text)}
    return sorted(found)


def _declarations() -> Iterator[str]:
    for folder in sys.path:
        # `python -m` puts the project on the path, and a project must not bring its own plug-ins.
        if os.path.abspath(folder) == os.getcwd():
            continue
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in names:
            if name.endswith((".dist-info", ".egg-info")):
                try:
                    with open(os.path.join(folder, name, "entry_points.txt"), "rb") as file:
                        data = file.read()
                except OSError:
                    continue
                if GROUP.encode() in data:
                    yield data.decode(errors="replace")


def _parse(text: str) -> Iterator[EntryPoint]:
    in_group = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            in_group = line == f"[{GROUP}]"
        elif in_group and "=" in line and not line.startswith(("#", ";")):
            name, _, target = line.partition("=")
            module, _, attribute = target.partition("[")[0].partition(":")
            yield EntryPoint(name.strip(), module.strip(), attribute.strip())
