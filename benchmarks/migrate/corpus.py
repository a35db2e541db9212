"""The scripts of `scripts.tsv`, and copies of their repositories."""

from __future__ import annotations

import csv
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from devicefix.engine.workspace import open_workspace
from devicefix.migrate.execution.program import Program
from devicefix.migrate.execution.tracer import follow


class Script(NamedTuple):
    half: str  # "tuned", or "unread" while the ports were built
    repository: str
    commit: str
    script: str
    kind: str

    @property
    def targets(self) -> tuple[str, ...]:
        return ("device-map",) if self.kind == "inference" else ("accelerate", "ddp")

    def __str__(self) -> str:
        return f"{self.repository}/{self.script}"


def scripts() -> list[Script]:
    with Path(__file__).with_name("scripts.tsv").open(encoding="utf-8") as table:
        return [Script(**row) for row in csv.DictReader(table, delimiter="\t")]


def copy_of(script: Script, downloads: Path, folder: Path) -> Path:
    """A fresh copy of the script's repository, which is fetched once."""
    checkout = downloads / script.repository.replace("/", "+")
    if not checkout.is_dir():
        staged = checkout.with_suffix(".part")
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir(parents=True)
        address = f"https://github.com/{script.repository}"
        for words in (["init"], ["fetch", "--depth=1", address, script.commit]):
            subprocess.run(["git", *words, "--quiet"], cwd=staged, check=True)
        subprocess.run(["git", "checkout", "--quiet", "FETCH_HEAD"], cwd=staged, check=True)
        staged.rename(checkout)
    copy = shutil.copytree(checkout, folder / "project", ignore=shutil.ignore_patterns(".git"))
    subprocess.run(["git", "init", "--quiet"], cwd=copy, check=True)  # marks the project's root
    return copy


def files_of(script: Script) -> list[str]:
    """The script and the files that it uses, in the current folder, and no other script."""
    program = Program(open_workspace(["."]).project)
    looked_up = {frame.path for frame in follow(program, script.script).frames}
    return sorted(program.reach(script.script) | looked_up)
