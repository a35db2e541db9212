"""Says in words what a simulated run found."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..files.source import SourceFile
from ..model.findings import FileError
from .records import Mismatch, Operand, Site


def describe(
    mismatch: Mismatch, root: Path, remedy: str | None = None, *, text_root: Path | None = None
) -> str:
    """`text_root` is where the code that ran can be read, if that was a copy."""

    def quote(head: str, site: Site) -> list[str]:
        code = code_at(site, text_root or root)
        return [f"{head} {show(site, root)}", *([f"      {code}"] if code else [])]

    lines = [mismatch.error]
    if mismatch.stack:
        lines += quote("  at", mismatch.stack[0])
    if mismatch.dependency:
        lines.append(f"  raised in a dependency, {show(mismatch.dependency, root)}")
    for operand in mismatch.operands:
        head, stack = _history(operand, root), operand.origin.stack if operand.origin else ()
        lines += quote(f"{head} at", stack[0]) if stack else [head]
    if mismatch.layout:
        lines += ["  the model's layers landed on", *(f"      {each}" for each in mismatch.layout)]
    if remedy:
        lines.append(f"  {remedy}")
    return "\n".join(lines)


def show(site: Site, root: Path) -> str:
    """The user's files relative to the current folder, and a package's from its name on."""
    if os.path.isabs(site.path):
        return f"{re.split(r'(?:site|dist)-packages.', site.path)[-1]}:{site.line}"
    path = Path(os.path.relpath(root / site.path)).as_posix()
    if path.endswith(".ipynb") and (source := _source(root / site.path)):
        line, _, cell = source.locate(site.line)
        return f"{path}:cell {cell}:{line}"
    return f"{path}:{site.line}"


def code_at(site: Site, root: Path) -> str:
    source = _source(root / site.path)
    return source.shown_line(site.line).strip() if source else ""


def _source(path: Path) -> SourceFile | None:
    try:
        return SourceFile(str(path), path.read_bytes())
    except (OSError, FileError):
        return None


def _history(operand: Operand, root: Path) -> str:
    head, origin = f"  {operand.device} {operand.description}", operand.origin
    if origin is None:
        return f"{head}, of unknown origin"
    if origin.dependency is None:
        return f"{head}, {origin.action}"
    called = ", called" if origin.stack else ""
    return f"{head}, {origin.action} in a dependency, {show(origin.dependency, root)}{called}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith(("ch", "x")) else "s")
