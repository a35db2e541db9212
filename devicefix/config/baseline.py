"""The findings that a project has accepted, known by their code so that lines may move."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..model.findings import FileError, Finding, UsageError
from .settings import BaselineFile, Settings

VERSION = 1
UNREADABLE = "unreadable-file"  # stands for the rule in the entry of a file that is not Python
_LONGEST_CODE = 200
_WRITE = "`devicefix check --write-baseline`"


class Entry(NamedTuple):
    path: str
    rule: str
    code: str


class Baseline(NamedTuple):
    counts: Counter[Entry]

    def split(
        self, findings: Iterable[Finding], text_of: Callable[[str], str]
    ) -> tuple[list[Finding], list[Finding]]:
        """The new findings and the accepted ones. `text_of` gives the text of a path."""
        findings = list(findings)
        unmatched = self.counts.copy()
        new, accepted = [], []
        for finding, entry in zip(findings, entries_of(findings, text_of), strict=True):
            if unmatched[entry] > 0:
                accepted.append(finding)
                unmatched[entry] -= 1
            # One entry may stand for what is now several findings, so these use up no count.
            elif any(self.counts[other] for other in other_entries(finding, text_of)):
                accepted.append(finding)
            else:
                new.append(finding)
        return new, accepted

    def dump(self) -> str:
        rows = [{**entry._asdict(), "count": n} for entry, n in sorted(self.counts.items())]
        return json.dumps({"version": VERSION, "findings": rows}, indent=2) + "\n"


def entries_of(findings: Iterable[Finding], text_of: Callable[[str], str]) -> list[Entry]:
    lines_of = lru_cache(maxsize=1)(lambda path: text_of(path).encode().split(b"\n"))
    entries = []
    for finding in findings:
        line, column, end_line, end_column = finding.span
        lines = lines_of(finding.path)[line - 1 : end_line] or [b""]
        lines[-1] = lines[-1][:end_column]
        code = b"\n".join(lines)[column:].decode(errors="replace")
        entries.append(Entry(finding.path, finding.rule, _without_layout(code)))
    return entries


def other_entries(finding: Finding, text_of: Callable[[str], str]) -> list[Entry]:
    """The entries of the other places at which the same fault may have been reported."""
    entries = []
    for other in finding.at_other_places():
        with suppress(FileError):
            entries += entries_of([other], text_of)
    return entries


def _without_layout(code: str) -> str:
    """Drop what a formatter or a new comment may change."""
    code = re.sub(r"""("[^"\n]*"|'[^'\n]*')|#.*""", r"\1", code)
    code = re.sub(r"\\\n|\s", "", code).replace('"', "'")
    return re.sub(r",(?=[)\]}])", "", code)[:_LONGEST_CODE]


def load_baseline(path: Path) -> Baseline:
    """Raises `UsageError` for a file that is missing or is no baseline."""
    try:
        document = json.loads(path.read_bytes())
        if document["version"] != VERSION:
            raise UsageError(
                f"{path}: the baseline has version {document['version']!r}, and this devicefix"
                f" reads version {VERSION}. Upgrade devicefix."
            )
        counts: Counter[Entry] = Counter()
        for row in document["findings"]:
            counts[Entry(str(row["path"]), str(row["rule"]), str(row["code"]))] += row["count"]
    except OSError as error:
        cause = f"the baseline cannot be read: {error.strerror}"
        raise UsageError(f"{path}: {cause}. {_WRITE} makes one.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        remedy = f"If it is a damaged one, delete it and run {_WRITE}"
        raise UsageError(f"{path}: is not a devicefix baseline. {remedy}.") from None
    return Baseline(counts)


def accepted_in(root: Path, settings: Settings) -> Baseline:
    """All the baselines of a run as one, with paths from the root."""
    counts: Counter[Entry] = Counter()
    for file in settings.baselines:
        entries = load_entries(root, file, settings.home).items()
        placed = ((entry, file.base.to_root(entry.path), n) for entry, n in entries)
        counts |= Counter({entry._replace(path=path): n for entry, path, n in placed if path})
    return Baseline(counts)


def load_entries(root: Path, file: BaselineFile, home: str) -> Counter[Entry]:
    """A file given with `--baseline` may count its paths from the project that was named."""
    counts = load_baseline(root / file.name).counts
    if home and Path(file.name).is_absolute() and not file.base.prefix:
        paths = {entry.path for entry in counts}
        if _existing(root / home, paths) > _existing(root, paths):
            return Counter({e._replace(path=home + e.path): n for e, n in counts.items()})
    return counts


def _existing(folder: Path, paths: Iterable[str]) -> int:
    return sum(os.path.exists(folder / path) for path in paths)
