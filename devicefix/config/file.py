"""Reads and validates `devicefix.toml`, or `[tool.devicefix]` in `pyproject.toml`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..files.root import OWN_FILE, SHARED_FILE
from ..model.findings import UsageError
from ..model.libraries import Library, read_library
from .spelling import suggestion


def configuration_path(root: Path) -> Path:
    return root / (OWN_FILE if (root / OWN_FILE).exists() else SHARED_FILE)


def read_configuration(root: Path) -> dict[str, Any] | None:
    """The configured values by their names in `Settings`, or None if the folder has no settings."""
    path = configuration_path(root)
    table = _read_table(path)
    if table is None:
        return None
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key == "standalone" and path.name != OWN_FILE:
            raise UsageError(f"{path}: 'standalone' belongs in {OWN_FILE}.")
        if key == "plugins":
            raise UsageError(
                f"{path}: a project cannot name plug-ins, as they are code that would run unasked."
                " Install them as packages, or pass --plugin FILE."
            )
        if key not in KEYS:
            raise UsageError(f"{path}: unknown key '{key}'. {suggestion(key, KEYS)}")
        try:
            values[key.replace("-", "_")] = KEYS[key](value)
        except ValueError as expected:
            raise UsageError(f"{path}: '{key}' must be {expected}, not {value!r}.") from None
    values.pop("standalone", None)  # It has acted already, in the search for the root.
    if "libraries" in values:
        values["libraries"] = tuple(_read_library(path, name) for name in values["libraries"])
    return values


def _read_library(configuration: Path, name: str) -> Library:
    path = configuration.parent / name
    if path.suffix != ".toml" or not path.resolve().is_relative_to(configuration.parent.resolve()):
        raise UsageError(f"{configuration}: library '{name}' must be a .toml file in the project.")
    try:
        return read_library(_parse(path, path.read_bytes()))
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}.") from None


def _read_table(path: Path) -> dict[str, Any] | None:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}.") from None
    if path.name == SHARED_FILE and b"devicefix" not in data:
        return None  # Spares most runs the import of the parser.
    document = _parse(path, data)
    if path.name == OWN_FILE and set(document) != {"tool"}:
        return document
    tools = document.get("tool", {})
    if isinstance(tools, dict) and "devicefix" not in tools:
        return {} if path.name == OWN_FILE else None
    table = tools["devicefix"] if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        raise UsageError(f"{path}: [tool.devicefix] must be a table.")
    return table


def _parse(path: Path, data: bytes) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"{path}: is not UTF-8, which TOML requires.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path}: is not valid TOML: {error}.") from None


def _strings(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError("a list of strings")
    return tuple(value)


def _selection(value: object) -> tuple[str, ...]:
    if value == []:
        raise ValueError("a list of at least one rule (leave it out to select all)")
    return _strings(value)


def _dotted_names(value: object) -> tuple[str, ...]:
    names = _strings(value)
    if not all(part.isidentifier() for name in names for part in name.split(".")):
        raise ValueError('a list of dotted names, such as ["app.models.load_model"]')
    return names


def _rules_by_pattern(value: object) -> tuple[tuple[str, tuple[str, ...]], ...]:
    if not isinstance(value, dict) or not all(isinstance(item, list) for item in value.values()):
        raise ValueError('a table of lists, such as { "tests/" = ["tensor-factory"] }')
    return tuple((pattern, _strings(rules)) for pattern, rules in value.items())


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _file_name(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError("the path of a file")
    return value


KEYS: dict[str, Callable[[object], object]] = {
    "select": _selection,
    "ignore": _strings,
    "exclude": _strings,
    "per-file-ignores": _rules_by_pattern,
    "unsafe-fixes": _flag,
    "loaders": _dotted_names,
    "libraries": _strings,
    "baseline": _file_name,
    "standalone": _flag,
}
