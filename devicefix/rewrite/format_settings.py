"""Finds out how a project formats its code, by its ruff or black settings or by its looks."""

from __future__ import annotations

import json
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..files.project import Project
from ..model.findings import FileError
from .line_width import COMMON_WIDTHS, DEFAULT_WIDTH, evident_width, line_lengths, overruns

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_RUFF_KEYS = ("line-length", "indent-width", "preview", "target-version")
_FORMAT_KEYS = ("quote-style", "indent-style", "skip-magic-trailing-comma", "preview")
_MOST_EXTENDS = 8
_SAMPLED_FILES = 16
_TOLERATED_OVERRUNS = 2

Table = dict[str, Any]


class Format(NamedTuple):
    width: int
    options: tuple[str, ...] = ()  # further settings of ruff, as TOML


class FormatSettings:
    def __init__(self, project: Project | None) -> None:
        self._project = project
        self._configured: dict[Path, Format | None] = {}
        self._tree_widths: dict[str, int | None] = {}

    def candidates(self, path: str, text: str) -> list[Format]:
        """The formats that the file may be in, the likeliest first."""
        configured = self._configuration(Path(path).parent)
        first = configured or Format(DEFAULT_WIDTH)
        lengths = line_lengths(text)
        expected = configured.width if configured else self._tree_width(path)
        guesses = self._tree_width(path), evident_width(lengths), *COMMON_WIDTHS
        widths = dict.fromkeys([first.width, *filter(None, guesses)])
        return [
            first._replace(width=width)
            for width in widths
            if width == expected or overruns(lengths, width) <= _TOLERATED_OVERRUNS
        ]

    def is_in_doubt(self, path: str, width: int) -> bool:
        """Whether a file that suits this width may be kept at the greater one of its tree."""
        return not self._configuration(Path(path).parent) and (self._tree_width(path) or 0) > width

    def _tree_width(self, path: str) -> int | None:
        """The width of the files under the same top folder, or else of the whole project."""
        return self._width_under(path[: path.find("/") + 1]) or self._width_under("")

    def _width_under(self, folder: str) -> int | None:
        if self._project is None:
            return None
        if folder not in self._tree_widths:
            paths = [p for p in self._project.paths if p.startswith(folder) and p.endswith(".py")]
            lengths: Counter[int] = Counter()
            for sample in paths[:: len(paths) // _SAMPLED_FILES or 1]:
                with suppress(FileError):
                    lengths += line_lengths(self._project.text(sample))
            self._tree_widths[folder] = evident_width(lengths)
        return self._tree_widths[folder]

    def _configuration(self, folder: Path) -> Format | None:
        if self._project is None:
            return None
        if folder not in self._configured:
            found = _read_folder(self._project.root / folder)
            if found is None and folder != folder.parent:
                found = self._configuration(folder.parent)
            self._configured[folder] = found
        return self._configured[folder]


def _read_folder(folder: Path) -> Format | None:
    files = (folder / name for name in (".ruff.toml", "ruff.toml", "pyproject.toml"))
    ruff = next((table for table in map(_ruff_settings, files) if table is not None), None)
    black = _black_settings(folder / "pyproject.toml")
    if ruff is None and black is None:
        return None
    # Beside black, ruff is often only the linter, with a looser limit.
    lints_only = not any(key.startswith("format.") for key in ruff or ())
    settings = (
        {**(ruff or {}), **(black or {})} if lints_only else {**(black or {}), **(ruff or {})}
    )
    width = settings.pop("line-length", None)
    options = (f"{key} = {json.dumps(value, default=str)}" for key, value in settings.items())
    return Format(width if isinstance(width, int) else DEFAULT_WIDTH, tuple(sorted(options)))


def _ruff_settings(file: Path, extends_left: int = _MOST_EXTENDS) -> Table | None:
    table = _table(file, "tool", "ruff") if file.name == "pyproject.toml" else _table(file)
    if table is None:
        return None
    settings: Table = {}
    if isinstance(base := table.get("extend"), str) and extends_left:
        settings.update(_ruff_settings(file.parent / base, extends_left - 1) or {})
    settings.update((key, table[key]) for key in _RUFF_KEYS if key in table)
    if isinstance(section := table.get("format"), dict):
        settings.update((f"format.{key}", section[key]) for key in _FORMAT_KEYS if key in section)
    return settings


def _black_settings(file: Path) -> Table | None:
    table = _table(file, "tool", "black")
    if table is None:
        return None
    table = {key.replace("_", "-"): value for key, value in table.items()}
    settings = {"line-length": table.get("line-length", DEFAULT_WIDTH)}
    if table.get("skip-string-normalization"):
        settings["format.quote-style"] = "preserve"
    if table.get("skip-magic-trailing-comma"):
        settings["format.skip-magic-trailing-comma"] = True
    return settings


def _table(file: Path, *keys: str) -> Table | None:
    """Another tool's settings are not ours to complain about, so a broken file counts as none."""
    try:
        table: Any = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else None
    except (OSError, ValueError):
        return None
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None
