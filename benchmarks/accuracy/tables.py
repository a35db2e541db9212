"""Reads and writes the tables of labelled lines, and the lists of sources."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .checker import Span
from .errors import BenchmarkError

TABLES = Path(__file__).with_name("tables")
# What a row may want, and the word for the rows that get it.
WANTS = {"find": "found", "leave": "left", "silence": "silent"}
LINES = re.compile(r"\d+(-\d+)?(,\d+(-\d+)?)*")


@dataclass(frozen=True)
class Row:
    source: str
    spans: tuple[Span, ...]
    want: str
    cells: Mapping[str, str]

    @property
    def path(self) -> str:
        return self.cells["path"]


def read_table(name: str) -> list[Row]:
    """The rows of a file, or of the table of that name in `tables/`."""
    file = _locate(name, ".tsv")
    reader = csv.DictReader(_lines_of(file), delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
    return [_parse_row(cells, f"{file}:{reader.line_num}") for cells in reader]


def write_table(file: Path, columns: Sequence[str], rows: Sequence[Mapping[str, str]]) -> None:
    lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    file.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")


def read_sources(names: Sequence[str]) -> list[str]:
    """Each name is a source, a file with one on each line, or such a list in `tables/`."""
    sources: list[str] = []
    for name in names:
        is_source = ("==" in name or "@" in name) and not Path(name).is_file()
        sources += [name] if is_source else map(str.strip, _lines_of(_locate(name, ".txt")))
    return list(dict.fromkeys(filter(None, sources)))


def _locate(name: str, suffix: str) -> Path:
    for file in Path(name), TABLES / f"{name}{suffix}":
        if file.is_file():
            return file
    known = ", ".join(sorted(file.stem for file in TABLES.glob(f"*{suffix}")))
    raise BenchmarkError(f"{name} is no file, and none of: {known}")


def _lines_of(file: Path) -> list[str]:
    try:
        return file.read_text(encoding="utf-8").splitlines()
    except UnicodeDecodeError as error:
        raise BenchmarkError(f"{file}: not UTF-8") from error


def _parse_row(cells: Mapping[Any, str], place: str) -> Row:
    if None in cells:  # Where `DictReader` puts the rest of a long row.
        raise BenchmarkError(f"{place}: more cells than columns")
    for column in "source", "path", "lines", "want":
        if not cells.get(column):
            raise BenchmarkError(f"{place}: no {column}")
    if cells["want"] not in WANTS:
        raise BenchmarkError(f"{place}: want is {cells['want']!r}, not one of {', '.join(WANTS)}")
    if not LINES.fullmatch(cells["lines"]):
        raise BenchmarkError(f"{place}: lines is {cells['lines']!r}, not of the form 3,10-12")
    ranges = (part.split("-") for part in cells["lines"].split(","))
    spans = tuple(Span(cells["path"], int(ends[0]), int(ends[-1])) for ends in ranges)
    return Row(cells["source"], spans, cells["want"], cells)
