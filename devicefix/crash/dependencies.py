"""A patch for a fault in an installed package or in downloaded model code. Nothing is edited."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from ..config.settings import Settings
from ..engine.scan import scan
from ..files.project import Project
from ..model.findings import Finding
from ..output.diff import unified_diff
from .diagnosis import diagnose
from .errors import DeviceError
from .matching import Unmatched, installed_part, match_frames
from .program import Program
from .settled import plan_settled
from .tracebacks import Frame

_DOWNLOADED = "transformers_modules"


class Patch(NamedTuple):
    package: str  # with its version
    folder: Path  # where `patch -p1` takes it
    finding: Finding
    diff: str
    is_sure: bool
    attribute: str | None  # of the object that the user called, if the stray tensor is in one

    @property
    def file_name(self) -> str:
        name = self.package.removeprefix("the model code")
        return re.sub(r"[^\w.]+", "-", f"devicefix {name}").strip("-") + ".patch"

    def describe(self, saved: str | None = None) -> str:
        place = f"{self.finding.path}:{self.finding.span.line}"
        verb = "is" if self.is_sure else "may be"
        lines = [f"The fault {verb} in {self.package}, at {place}: {self.finding.message}"]
        if _DOWNLOADED in self.folder.parts:
            lines.append("That file is transformers' copy; patch the checkpoint's own file too.")
        command = f"patch -p1 -d {shlex.quote(str(self.folder))} < {saved or 'FILE'}"
        lines.append(f"devicefix never edits a dependency. Apply this with `{command}`,")
        return "\n".join([*lines, "or send it upstream:", "", self.diff])


def patch_for(error: DeviceError, frames: Sequence[Frame], root: Path) -> Patch | None:
    """For the innermost library but torch among a crash's frames, if this machine has its code."""
    found = [(frame, home) for frame in frames if (home := _home(frame.path, root))]
    if not found:
        return None
    folder = found[-1][1][0]
    top = found[-1][1][1].partition("/")[0]
    own = {
        frame: path
        for frame, (there, path) in found
        if there == folder and (path.partition("/")[0] == top or "/" not in path)
    }
    project = Project(folder, extra=own.values()).narrowed(own.values())
    program, settings = Program(project), Settings(use_cache=False, baseline=None, jobs=1)
    renamed = [
        frame._replace(path=own[frame])
        if frame in own
        else frame._replace(path=f"/site-packages/_/{frame.path}")
        for frame in frames
    ]
    try:
        spots = match_frames(renamed, program)
    except Unmatched:
        return None
    static = scan(project, settings, project.paths).findings
    diagnosis = diagnose(error, spots, program, static)
    if not diagnosis.is_sure and error.has_cpu:
        return None
    plan = plan_settled(diagnosis.findings, project, settings, project.paths)
    if not plan.changes:
        return None
    diff = unified_diff(plan.changes).decode(errors="replace")
    return Patch(
        _package(folder, top),
        folder,
        diagnosis.findings[0],
        diff,
        diagnosis.is_sure,
        diagnosis.attribute,
    )


def _home(path: str, root: Path) -> tuple[Path, str] | None:
    """The folder on this machine that holds an installed file, and the file's path in it."""
    inner = installed_part(path)
    if not path.endswith(".py") or (inner or "").startswith(("torch/", "accelerate/")):
        return None
    if inner is None or f"{_DOWNLOADED}/" in path:
        cache = Path(os.environ.get("HF_HOME") or "~/.cache/huggingface").expanduser()
        files = [Path(path), *([cache / "modules" / _DOWNLOADED / inner] if inner else [])]
        file = next((each for each in files if each.is_absolute() and os.path.isfile(each)), None)
        is_foreign = (
            file
            and not file.is_relative_to(root)
            and not re.search(r"/lib/python|/devicefix/", path)
        )
        return (file.parent, file.name) if file and (inner or is_foreign) else None
    folders = (
        each for each in _stores(path.removesuffix(inner), root) if os.path.isfile(each / inner)
    )
    return next(((Path(os.path.realpath(folder)), inner) for folder in folders), None)


def _stores(named: str, root: Path) -> Iterator[Path]:
    yield root / "site-packages"
    yield root / named
    yield from sorted(root.glob("*/lib/python*/site-packages"))
    yield from (Path(each) for each in sys.path if each.endswith("-packages"))


def _package(folder: Path, top: str) -> str:
    if _DOWNLOADED in folder.parts:
        name = "/".join(folder.parts[folder.parts.index(_DOWNLOADED) + 1 :])
        return f"the model code {name}".strip()
    for found in metadata.distributions(path=[str(folder)]):
        listed = found.read_text("RECORD") or ""
        name = found.metadata["Name"] or ""
        if (
            re.search(rf"^{re.escape(top)}[/,]", listed, re.MULTILINE)
            or name.replace("-", "_").lower() == top.lower()
        ):
            return f"{name} {found.version}"
    return top.removesuffix(".py")
