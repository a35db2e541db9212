"""Applies every fix to a copy of a project, and checks what must hold whatever the fixes are."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

from devicefix.files.source import SourceFile
from devicefix.model.findings import FileError

from .process import DEVICEFIX, Run, run

_APPLY = (*DEVICEFIX, "apply", "--unsafe-fixes", "--jobs=1")
_CRASH = re.compile(
    r"^Traceback.*|^error: .*(?:crashed|analysis failed|out of memory|cannot be rewritten"
    r"|too deeply to analyse).*",
    re.MULTILINE,
)


class Verdict(NamedTuple):
    files: int
    changed: int
    fixes: int
    unreadable: int
    seconds: float  # of CPU, for the first run
    faults: list[str]


def sweep(tree: Path) -> Verdict:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(tree, Path(scratch, "project")))
        run(copy, "git", "init", "--quiet")
        originals = _sources(copy)
        preview = run(copy, *_APPLY, "--dry-run")
        faults = _crashes(preview)
        if preview.stdout:
            faults += _refusal(copy, preview.stdout, "the diff does not apply")
            faults += _crashes(run(copy, *_APPLY))
            faults += _refusal(copy, preview.stdout, "apply differs from its diff", "--reverse")
            second = run(copy, *_APPLY, "--dry-run")
            faults += _crashes(second)
            if second.stdout:
                faults.append(f"a second run changes {second.stdout.split()[2].decode()[2:]}")
        changed = {name: data for name, data in _sources(copy).items() if data != originals[name]}
    for name, data in changed.items():
        if _complaints(name, data) > _complaints(name, originals[name]):
            faults.append(f"{name} no longer compiles")
    fixes = re.search(r"^Would fix (\d+)", preview.stderr, re.MULTILINE)
    unreadable = len(re.findall("^error: ", preview.stderr, re.MULTILINE))
    return Verdict(
        len(originals),
        len(changed),
        int(fixes[1]) if fixes else 0,
        unreadable,
        preview.seconds,
        list(dict.fromkeys(faults)),
    )


def _sources(root: Path) -> dict[str, bytes]:
    files = (file for file in root.rglob("*") if file.suffix in (".py", ".ipynb"))
    return {str(file.relative_to(root)): file.read_bytes() for file in files if file.is_file()}


def _crashes(done: Run) -> list[str]:
    has_summary = re.search(r"^(Would|Fixed|Changed|Nothing) ", done.stderr, re.MULTILINE)
    ending = [] if has_summary else [f"status {done.status}: {done.stderr[-300:]}"]
    return [*_CRASH.findall(done.stderr), *ending]


def _refusal(root: Path, diff: bytes, fault: str, *flags: str) -> list[str]:
    done = run(root, "git", "apply", "--check", *flags, stdin=diff)
    return [f"{fault}: {done.stderr.strip()[-200:]}"] if done.status else []


def _complaints(name: str, data: bytes) -> int:
    """Python's own compiler judges where it can. IPython's syntax needs devicefix's reader."""
    pieces: list[str | bytes] = [data]
    if name.endswith(".ipynb"):
        cells = json.loads(data)["cells"]
        pieces = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    count = 0
    for piece in pieces:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                compile(piece, name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            count += 1
    try:
        source = SourceFile(name, data)
        source.parse()
    except FileError:
        return count + 1
    return count + len(source.skipped_cells)
