"""Reads a patch that the user brings to `devicefix verify`."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from ... import git
from ...files.root import repository_top
from ...model.changes import Change
from ...model.findings import UsageError


def read_patch(patch: Path, root: Path) -> list[Change]:
    """What `git apply` would change. It is given copies of just the files that the patch names."""
    with tempfile.TemporaryDirectory(prefix="devicefix-") as folder:
        scratch = Path(folder)
        listing = _git_apply(patch, scratch, "--numstat", "-z")
        names = [os.fsdecode(entry.split(b"\t", 2)[-1]) for entry in listing.split(b"\0") if entry]
        bases = [base for base in (root, Path.cwd().resolve(), repository_top(root)) if base]
        base = max(bases, key=lambda base: sum((base / name).exists() for name in names))
        originals = {name: Path(os.path.realpath(base / name)) for name in names}
        for name, original in originals.items():
            if ".." in Path(name).parts or not original.is_relative_to(root):
                raise UsageError(f"{patch}: {name} is outside the project in {root}.")
            if original.is_file():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(original, scratch / name)
        _git_apply(patch, scratch)
        changes = []
        for name, original in originals.items():
            if not (scratch / name).is_file():
                raise UsageError(f"{patch}: it deletes {name}, and only edits can be verified.")
            before = original.read_bytes() if original.is_file() else b""
            path = original.relative_to(root).as_posix()
            changes.append(Change(path, before, (scratch / name).read_bytes()))
        return changes


def _git_apply(patch: Path, folder: Path, *flags: str) -> bytes:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    variables["GIT_CEILING_DIRECTORIES"] = str(folder.parent)
    done = git.attempt(["apply", *flags, str(patch.resolve())], folder, env=variables)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("error: ")
        raise UsageError(f"{patch} does not apply: {cause}")
    return done.stdout
