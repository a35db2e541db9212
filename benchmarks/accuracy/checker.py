"""Runs `devicefix check` through its command line, so that any build can be scored."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import BenchmarkError


@dataclass(frozen=True, order=True)
class Span:
    path: str
    first: int
    last: int

    def overlaps(self, other: Span) -> bool:
        return self.path == other.path and self.first <= other.last and other.first <= self.last

    @property
    def lines(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"


@dataclass(frozen=True)
class Finding:
    span: Span
    rule: str
    message: str
    fix: str | None
    cell: int | None
    source: str
    evidence: tuple[Span, ...]
    edits: tuple[tuple[str, str], ...]  # The old and the new text of each.

    @classmethod
    def from_json(cls, item: dict[str, Any]) -> Finding:
        return cls(
            span=_span_of(item),
            rule=item["rule"],
            message=item["message"],
            fix=item["fix"],
            cell=item.get("cell"),
            source=item.get("source") or "",
            evidence=tuple(map(_span_of, item.get("evidence", []))),
            edits=tuple((edit["old_text"], edit["new_text"]) for edit in item.get("edits") or []),
        )


def _span_of(item: dict[str, Any]) -> Span:
    return Span(Path(item["path"]).as_posix(), item["line"], item.get("end_line", item["line"]))


class Checker:
    def __init__(self, tool: str, jobs: int | None) -> None:
        executable = shutil.which(tool)
        if executable is None:
            raise BenchmarkError(f"no such tool: {tool}")
        self._command = [str(Path(executable).absolute()), "check", "--no-cache"]
        self._command += ["--format", "json", *(["--jobs", str(jobs)] if jobs else [])]

    def check(self, tree: Path, *arguments: str) -> list[Finding]:
        done = subprocess.run(
            [*self._command, *arguments], cwd=tree, capture_output=True, encoding="utf-8"
        )
        try:
            findings = [Finding.from_json(item) for item in json.loads(done.stdout)]
        except (ValueError, KeyError, TypeError) as error:
            problem = f"the tool gave no list of findings (status {done.returncode})"
            raise BenchmarkError(f"{tree.name}: {problem}\n{done.stderr[-2000:]}") from error
        if done.returncode not in (0, 1):
            # Old projects hold files that no longer parse, but this may also be a crash in one.
            print(f"{tree.name}: {done.stderr[-500:].strip()}", file=sys.stderr)
        return findings
