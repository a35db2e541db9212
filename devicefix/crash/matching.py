"""Finds a traceback's frames in the project, though paths differ and lines have shifted."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .program import File, Program
from .tracebacks import CELL, Frame

_INSTALLED = re.compile(r"^.*(?:site-packages|dist-packages|\.egg|transformers_modules)/")
_NOT_THE_USERS = re.compile(
    r"^<(?!cell>)|/[lL]ib/(python[\d.]*/)?|(^|/)torch/|/bin/[^/.]+$|/devicefix/sim/"
)
_SHORTEST_CUT = 20  # characters; a shorter start of a line could be any line's


class Spot(NamedTuple):
    """A frame in the project."""

    file: File
    line: int
    statement: ast.stmt
    marked: tuple[int, int] | None = None  # the failing code's columns on that line, in bytes
    inside: tuple[Frame, ...] = ()  # the libraries' frames from here to the next spot or the error
    devices: Mapping[str, str] = {}  # of the values that a live frame holds, by their code


class Unmatched(Exception):
    """Raised with the reason why a traceback is not one of the code at hand."""


def installed_part(path: str) -> str | None:
    """A path from its package's name on, if it is an installed file's."""
    found = _INSTALLED.match(path)
    return path[found.end() :] if found else None


def match_frames(frames: Sequence[Frame], program: Program) -> list[Spot]:
    """The project's frames, the outermost first. Raises `Unmatched`."""
    shown = {_squeezed(text) for frame in frames for text in (frame.code, *frame.context)}
    spots: list[Spot] = []
    folders: set[str] = set()  # where the project lay on the other machine
    lost: Frame | None = None
    for frame in frames:
        if spot := _match(frame, program, shown):
            if not spots or spots[-1][:2] != spot[:2] or spots[-1].inside:
                spots.append(spot)
            folders.add(frame.path.removesuffix(spot.file.path).removesuffix(CELL))
            lost = None
            continue
        if spots:
            spots[-1] = spots[-1]._replace(inside=(*spots[-1].inside, frame))
        if _should_match(frame, folders, program):
            lost = frame
    if lost and spots:
        raise Unmatched(
            f"its line {lost.line} of {lost.path} is not in this project, or has changed since"
            + (f": {lost.code}" if lost.code else "")
        )
    if not spots:
        names = dict.fromkeys(f.path for f in frames if not _is_library(f.path))
        where = f" ({', '.join(list(names)[-3:])})" if names else ""
        raise Unmatched(f"none of its lines{where} is in the project in {program.project.root}")
    return spots


def _is_library(path: str) -> bool:
    return installed_part(path) is not None or bool(_NOT_THE_USERS.search(path))


def _should_match(frame: Frame, folders: set[str], program: Program) -> bool:
    if _is_library(frame.path):
        return installed_part(frame.path) is not None and any(_candidates(frame, program))
    is_relative = not re.match(r"/|~|\w:", frame.path)
    return is_relative or any(folder and frame.path.startswith(folder) for folder in folders)


def _match(frame: Frame, program: Program, shown: set[str]) -> Spot | None:
    best: tuple[tuple[float, ...], File, int] | None = None
    for likeness, path in _candidates(frame, program):
        if file := program.file(path):
            for rank, line in _lines(frame, file, shown):
                rank = (likeness, *rank, -abs(_own_number(program, file, line) - frame.line))
                if best is None or rank >= best[0]:  # of two like cells, the later one ran
                    best = rank, file, line
    if best is None or (statement := best[1].statement_at(best[2])) is None:
        return None
    _, file, line = best
    text, marked = file.lines[line - 1], None
    if frame.marked and text.strip() == frame.code:
        indent = len(text) - len(text.lstrip())
        start, end = (len(text[: indent + column].encode()) for column in frame.marked)
        marked = start, end
    return Spot(file, line, statement, marked)


def _candidates(frame: Frame, program: Program) -> Iterator[tuple[int, str]]:
    """Paths that the frame may mean, each with the number of parts that agree at its end."""
    installed = installed_part(frame.path)
    parts = frame.path.split("/")[::-1]
    for path in program.project.paths:
        if frame.path == CELL:
            if path.endswith(".ipynb"):
                yield 1, path
        elif path.endswith(parts[0]) and installed_part(path) is None:
            own = path.split("/")[::-1]
            same = next((i for i, (a, b) in enumerate(zip(own, parts)) if a != b), None)  # noqa: B905
            same = min(len(own), len(parts)) if same is None else same
            is_remote_code = "transformers_modules/" in frame.path
            needed = installed.count("/") + 1 if installed and not is_remote_code else 1
            if same >= needed and (installed or same > 1 or "/torch/" not in frame.path):
                yield same, path
    if frame.path == CELL and len(frame.code) >= _SHORTEST_CUT:  # saved as a script since
        yield from ((0, file.path) for file in program.mentioning(frame.code))


def _lines(frame: Frame, file: File, shown: set[str]) -> Iterator[tuple[tuple[float, ...], int]]:
    lines = [_squeezed(line) for line in file.lines]
    code = _squeezed(frame.code)
    context = set(map(_squeezed, frame.context))
    for number, text in enumerate(lines, 1):
        if code and text == code:
            quality = 2
        elif code and text and _is_reworded(code, text, "".join(lines[number - 1 : number + 8])):
            quality = 1
        elif number == frame.line and text and (not code or text in shown):
            quality = 0  # no source was printed, or ranks wrote over each other
        else:
            continue
        statement = file.statement_at(number)
        function = file.function(statement) if statement else None
        name = function.name.strip("_") if function else "<module>"
        is_named = name == frame.function.strip("_*") or frame.function.endswith(
            ("comp>", "expr>", "lambda>")
        )
        if is_named or (quality and (not frame.function or len(code) >= _SHORTEST_CUT)):
            around = len(context.intersection(lines[max(number - 4, 0) : number + 3]))
            yield (bool(quality), is_named, quality, around), number


def _is_reworded(code: str, line: str, onwards: str) -> bool:
    """Whether a formatter has split the line or a terminal has cut it. An edit is neither."""
    if len(code) < _SHORTEST_CUT:
        return False
    is_open = sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))
    is_split = code.startswith(line) and onwards.replace(",)", ")").startswith(code)
    return is_split or (line.startswith(code) and (is_open or len(code) >= 55))


def _squeezed(code: str) -> str:
    return re.sub(r"\s+#[^'\"]*$|\s+|…$", "", code).replace("'", '"')


def _own_number(program: Program, file: File, line: int) -> int:
    """In a notebook, a traceback counts lines within the cell."""
    return program.project.source(file.path).locate(line).line
