"""The commands under test, each measured at most once for all the figures that use it."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from . import downloads
from .editor import Editor
from .programs import Files
from .timing import Cost, best, measure

_PARSE = """\
import ast, pathlib
for path in pathlib.Path().rglob("*.py"):
    ast.parse(path.read_bytes())
"""
RUFF = "ruff check --no-cache"
TORCHFIX = "torchfix --jobs 1"
PARSE = "ast.parse"
PARSE_WITHOUT_GC = "ast.parse, collector off"
CHECK = "devicefix check --jobs 1"
CHECK_TWO_JOBS = "devicefix check --jobs 2"
DRY_RUN = "devicefix apply --dry-run --jobs 1"


class Bench:
    def __init__(self, downloads_folder: Path, scratch: Path, runs: int) -> None:
        self.runs = runs
        self.cold_costs: dict[tuple[str, str], Cost] = {}
        self._downloads, self._scratch = downloads_folder, scratch
        programs = downloads.install_checkout(scratch)
        self._programs = {name: str(programs / name) for name in ("python", "devicefix")}

    def corpus(self, name: str) -> Path:
        """A copy that may be edited."""
        copy = self._scratch / name
        if not copy.exists():
            shutil.copytree(downloads.corpus(name, self._downloads), copy)
            (copy / "pyproject.toml").touch()
            time.sleep(0.2)  # Files this new are read twice, in case they are still being written.
        return copy

    def project(self, files: Files) -> Path:
        folder = self.new_folder()
        for name, text in {"pyproject.toml": "", **files}.items():
            (folder / name).write_text(text)
        return folder

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def cold(self, corpus: str, *labels: str) -> list[Cost]:
        """The commands take turns, so that a busy spell of the machine slows them alike."""
        folder = self.corpus(corpus)
        costs: dict[str, list[Cost]] = {
            label: [] for label in labels if (corpus, label) not in self.cold_costs
        }
        for turn in range(self.runs):
            for label in costs:
                if turn == 0 or label != TORCHFIX:  # It takes a minute.
                    costs[label].append(self.run(self._command(label), folder))
        self.cold_costs.update({(corpus, label): best(runs) for label, runs in costs.items()})
        return [self.cold_costs[corpus, label] for label in labels]

    def run(self, command: Sequence[str], folder: Path, cache: Path | None = None) -> Cost:
        """Without `cache`, devicefix starts with an empty one and pays for filling it."""
        name, *arguments = command
        program = self._programs.get(name) or downloads.tool(name, self._downloads)
        environment = {"DEVICEFIX_CACHE_DIR": str(cache or self.new_folder())}
        return measure([program, *arguments], folder, environment)

    def editor(self, corpus: str) -> closing[Editor]:
        return closing(Editor(self._programs["devicefix"], self.corpus(corpus), self.new_folder()))

    def _command(self, label: str) -> list[str]:
        if label in (PARSE, PARSE_WITHOUT_GC):
            prelude = "" if label == PARSE else "import gc; gc.disable()\n"
            return ["python", "-c", prelude + _PARSE]
        return [*label.split(), "."]
