"""Changes as a diff that `git apply` takes."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..files.matching import LineMatcher
from ..files.root import repository_top
from ..model.changes import Change

_ESCAPES = {ord('"'): b'\\"', ord("\\"): b"\\\\", ord("\t"): b"\\t", ord("\n"): b"\\n"}


def unified_diff(
    changes: Sequence[Change], root: Path | None = None, cwd: Path | None = None
) -> bytes:
    """The diff in each file's own bytes. Without `root`, paths stand as they are in the changes."""
    base = root and diff_base(changes, root, cwd or Path.cwd())
    lines: list[bytes] = []
    for change in sorted(changes):
        path = (root / change.path).relative_to(base).as_posix() if root and base else change.path
        lines += _file_diff(path, change.before, change.after)
    return b"".join(lines)


def apply_folder(changes: Sequence[Change], root: Path, cwd: Path) -> Path:
    """Where to run `git apply`: `cwd` if it holds every file, since git passes over the others."""
    real_cwd = Path(os.path.realpath(cwd))
    if all((root / change.path).is_relative_to(real_cwd) for change in changes):
        return cwd
    return root


def diff_base(changes: Sequence[Change], root: Path, cwd: Path) -> Path:
    """What paths are relative to. In any folder of a repository, git reads them from its top."""
    folder = Path(os.path.realpath(apply_folder(changes, root, cwd)))
    return repository_top(folder) or folder


def _file_diff(path: str, before: bytes, after: bytes) -> Iterator[bytes]:
    if before == after:
        return
    old_name, new_name = _quote(f"a/{path}"), _quote(f"b/{path}")
    name_end = b"\t" if " " in path else b""
    yield b"diff --git %s %s\n" % (old_name, new_name)
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()  # as git: only at \n
    yield b"--- %s%s\n+++ %s%s\n" % (old_name, name_end, new_name, name_end)
    for line in _hunks(old, new):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    for group in LineMatcher(old, new).get_grouped_opcodes():
        first, last = group[0], group[-1]
        yield b"@@ -%s +%s @@\n" % (_extent(first[1], last[2]), _extent(first[3], last[4]))
        for tag, old_start, old_end, new_start, new_end in group:
            sign = b" " if tag == "equal" else b"-"
            yield from (sign + line for line in old[old_start:old_end])
            if tag != "equal":
                yield from (b"+" + line for line in new[new_start:new_end])


def _extent(start: int, end: int) -> bytes:
    if end - start == 1:
        return b"%d" % end
    return b"%d,%d" % (start + 1 if end > start else start, end - start)


def _quote(path: str) -> bytes:
    """Quote a name as git does with `core.quotePath` off, so that accents stay readable."""
    name = os.fsencode(path)
    if path.isprintable() and _ESCAPES.keys().isdisjoint(name):
        return name
    escaped = (
        _ESCAPES.get(byte, b"%c" % byte if 32 <= byte < 127 else b"\\%03o" % byte) for byte in name
    )
    return b'"%s"' % b"".join(escaped)
