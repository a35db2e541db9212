"""Lays out the changed statements of a formatted file as its formatter would."""

from __future__ import annotations

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ..model.findings import FileError
from ..model.splices import Splice
from .draft import Draft
from .format_settings import Format, FormatSettings
from .lexing import logical_lines
from .region import parse_part
from .ruff_runner import run_ruff

# Another version of the formatter lays out a few lines otherwise, and the file is still formatted.
_ODD_SHARE_OF_FILE = 0.02
_ODD_SHARE_OF_PART = 0.2
_SWITCHED_OFF_AT_TOP = re.compile(r"\n# ?fmt: ?off")
_HUGGED = re.compile(r"\(\n[^\n#]*[^\s,#](?=\n[ \t]*\))")


class _Piece(NamedTuple):
    start: int
    old: str
    new: str


class _Job:
    """One draft, and the format that has fitted its old text best so far."""

    def __init__(self, draft: Draft, formats: list[Format]) -> None:
        self.draft, self.untried = draft, formats
        if _SWITCHED_OFF_AT_TOP.search("\n" + draft.original):
            draft.cover_all()
        self.pieces = [
            _Piece(start, old, draft.text[start:end])
            for (start, end), old in zip(
                draft.extents, draft.original_of(draft.extents), strict=True
            )
        ]
        self._tolerance = min(
            _ODD_SHARE_OF_FILE * draft.original.count("\n"),
            _ODD_SHARE_OF_PART * sum(piece.old.count("\n") for piece in self.pieces),
        )
        self.best: Format | None = None
        self.splices: list[Splice] = []

    def judge(self, style: Format, formatted: Mapping[str, str]) -> None:
        if not all(piece.old in formatted and piece.new in formatted for piece in self.pieces):
            return
        notebook = not self.draft.source.is_plain
        odd = sum(_odd_lines(piece.old, formatted[piece.old]) for piece in self.pieces)
        if odd > self._tolerance:
            return
        self.best, self._tolerance = style, odd - 1
        self.splices = [
            splice for piece in self.pieces for splice in _layout(piece, formatted, notebook)
        ]
        if odd == 0:
            self.untried = []


def format_drafts(drafts: Iterable[Draft], settings: FormatSettings) -> None:
    jobs = [
        _Job(draft, settings.candidates(draft.source.path, draft.original))
        for draft in drafts
        if draft.text != draft.original
    ]
    _run(jobs)
    pinned = []
    for job in jobs:
        if job.splices and job.best and settings.is_in_doubt(job.draft.source.path, job.best.width):
            job.draft.change(splice._replace(text=_pinned(splice.text)) for splice in job.splices)
            pinned.append(_Job(job.draft, [job.best]))
        else:
            job.draft.change(job.splices)
    _run(pinned)
    for job in pinned:
        job.draft.change(job.splices)


def _run(jobs: list[_Job]) -> None:
    while batches := _next_batches(jobs):
        for style, batch in batches.items():
            pieces = (piece for job in batch for piece in job.pieces)
            formatted = run_ruff((text for p in pieces for text in (p.old, p.new)), style)
            for job in batch:
                job.judge(style, formatted)


def _pinned(statement: str) -> str:
    """With a trailing comma, a wrapped call stays wrapped at any greater width."""
    for match in reversed(list(_HUGGED.finditer(statement))):
        with_comma = f"{statement[: match.end()]},{statement[match.end() :]}"
        with suppress(FileError):
            if ast.dump(parse_part(with_comma)[0]) == ast.dump(parse_part(statement)[0]):
                return with_comma
    return statement


def _next_batches(jobs: list[_Job]) -> dict[Format, list[_Job]]:
    batches = defaultdict(list)
    for job in jobs:
        if job.untried:
            batches[job.untried.pop(0)].append(job)
    return batches


def _odd_lines(text: str, formatted: str) -> int:
    """The number of lines, other than blank ones, that the formatter changes."""
    if text == formatted:
        return 0
    changed = Counter(text.split("\n")) - Counter(formatted.split("\n"))
    return sum(count for line, count in changed.items() if line)


class _Line(NamedTuple):
    start: int
    gap: str  # the blank lines above it
    code: str


@lru_cache(maxsize=8)  # The previews of one file share its old text.
def _lines(text: str) -> list[_Line]:
    lines, start = [], 0
    for low, high in logical_lines(text):
        if text[low:high].strip():
            lines.append(_Line(start, text[start:low], text[low:high]))
            start = high
    return lines


def _layout(piece: _Piece, formatted: Mapping[str, str], notebook: bool) -> Iterator[Splice]:
    """Take over what the formatter does to the new text and would not have done to the old."""
    if piece.new == formatted[piece.new]:
        return
    was_formatted = piece.old == formatted[piece.old] and not notebook
    new, tidy = _lines(piece.new), _lines(formatted[piece.new])
    if len(new) != len(tidy):
        if was_formatted:
            yield Splice(piece.start, piece.start + len(piece.new), formatted[piece.new])
        return
    settled = set() if was_formatted else {line.code for line in _lines(piece.old)}
    replaced = settled - {line.code for line in new}
    if replaced and not replaced <= {line.code for line in _lines(formatted[piece.old])}:
        return  # The author's own layout of the changed code stands.
    for line, better in zip(new, tidy, strict=True):
        written = line.gap + line.code
        wanted = (better.gap if was_formatted else line.gap) + better.code
        if written != wanted and line.code not in settled:
            start = piece.start + line.start
            yield Splice(start, start + len(written), wanted)
