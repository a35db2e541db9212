"""The stored form of a run's mismatches."""

from __future__ import annotations

import ast
import hashlib
import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...model.findings import FileError, UsageError
from ..machine import Machine
from ..records import Mismatch, from_json, to_json

if TYPE_CHECKING:
    from ...files.project import Project

FORMAT, VERSION = "devicefix-trace", 1
_LOOK_UPS = (ast.Name, ast.Attribute, ast.Subscript, ast.Constant, ast.UnaryOp, ast.USub, ast.Load)


def write_trace(file: Path, mismatches: Sequence[Mismatch], machine: Machine, root: Path) -> None:
    digests = {}
    for path in sorted(_paths(mismatches)):
        with suppress(OSError):  # code that the program wrote, and removed again
            digests[path] = _digest((root / path).read_bytes())
    document = {
        "format": FORMAT,
        "version": VERSION,
        "gpus": machine.gpus,
        "gpu_memory": machine.memory,
        "files": digests,
        "mismatches": to_json(mismatches),
    }
    try:
        file.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{file}: cannot be written: {error.strerror}") from None


def read_trace(file: Path, project: Project) -> list[Mismatch]:
    """Raise `UsageError` for a file that is no trace, or that speaks of other code than today's."""
    try:
        digests, mismatches = _decode(_from_root(json.loads(file.read_bytes()), project))
    except OSError as error:
        raise UsageError(f"{file}: cannot be read: {error.strerror}") from None
    except (ValueError, SyntaxError, RecursionError) as error:
        raise UsageError(f"{file}: not a usable trace: {error}") from None
    stale = [path for path, digest in digests.items() if _current(project, path) != digest]
    if stale:
        raise UsageError(
            f"{file}: the trace is stale: {', '.join(stale)} changed since it was recorded, or is "
            f"not in {project.root}. Record it again with `devicefix run --trace`."
        )
    return [each for each in mismatches if not each.repair or each.repair.target.path in digests]


def _from_root(document: Any, project: Project) -> Any:
    """A trace may count its paths from a project inside this one: the one that has its files."""
    digests = document.get("files") if isinstance(document, dict) else None
    if not isinstance(digests, dict):
        return document
    for folder in sorted({"", *project.landmarks}):
        if all(_current(project, folder + path) == digest for path, digest in digests.items()):
            files = {folder + path: digest for path, digest in digests.items()}
            return {**_moved(document, folder, digests), "files": files}
    return document


def _moved(node: Any, folder: str, paths: Collection[str]) -> Any:
    if isinstance(node, list):
        return [_moved(item, folder, paths) for item in node]
    if not isinstance(node, dict):
        return node
    moved = {key: _moved(value, folder, paths) for key, value in node.items()}
    path = node.get("path")
    return {**moved, "path": folder + path} if isinstance(path, str) and path in paths else moved


def _decode(document: Any) -> tuple[dict[str, str], tuple[Mismatch, ...]]:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("`devicefix run --trace` did not write it")
    if document.get("version") != VERSION:
        raise ValueError(
            f"it has version {document.get('version')}, and this devicefix reads version {VERSION}"
        )
    if not isinstance(document.get("files"), dict):
        raise ValueError("it lists no files")
    mismatches = from_json(tuple[Mismatch, ...], document.get("mismatches"))
    for mismatch in mismatches:
        if mismatch.repair and not mismatch.operands:
            raise ValueError("a repair has no operands")
        if mismatch.repair and mismatch.repair.kind != "to-cpu":
            _check_anchor(mismatch.repair.anchor)
        if mismatch.repair and mismatch.repair.kind == "move-attribute":
            _check_anchor(f"target{mismatch.repair.attribute}")
    return document["files"], mismatches


def _check_anchor(code: str) -> None:
    """An anchor is pasted into the user's source, so it may only look a value up."""
    bare = re.sub(r"^next\((.*)\.parameters\(\)\)$", r"\1", code)
    tree = ast.parse(bare, mode="eval").body
    is_whole = tree.col_offset == 0 and tree.end_col_offset == len(bare.encode())
    if not is_whole or not all(isinstance(node, _LOOK_UPS) for node in ast.walk(tree)):
        raise ValueError(f"{code!r} is not a plain reference to a tensor")


def _paths(mismatches: Sequence[Mismatch]) -> set[str]:
    return {site.path for mismatch in mismatches for site in mismatch.sites}


def _current(project: Project, path: str) -> str | None:
    try:
        return _digest(project.read(path))
    except (FileError, ValueError):
        return None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
