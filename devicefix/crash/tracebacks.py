"""Reads tracebacks as Python, IPython, pytest and rich print them."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from .errors import DeviceError, read_error
from .logs import lines_of, stream_of, without_prefix

CELL = "<cell>"  # the path of a notebook's cell, which has no file


class Frame(NamedTuple):
    path: str
    line: int
    function: str = ""
    code: str = ""  # stripped; a narrow terminal may have cut it short
    marked: tuple[int, int] | None = None  # the part of `code` that carets point at
    context: tuple[str, ...] = ()  # lines that were shown around it


class Crash(NamedTuple):
    error: DeviceError
    frames: tuple[Frame, ...]  # the outermost first


class Log(NamedTuple):
    crashes: list[Crash]
    other_error: str | None  # the last one that is not about devices


_PLAIN = re.compile(r'File ["“](?P<path>[^"”]+)["”], line (?P<line>\d+)(?:, in (?P<name>\S+))?')
_HEADS = [
    re.compile(pattern)
    for pattern in (
        r"^\W*File (?P<path>\S.*?):(?P<line>\d+)(?:, in (?P<name>[^\s(]+).*)?$",
        r"^\W*(?:Cell|Input) In ?\[\d*\](?:, line (?P<line>\d+))?(?:, in (?P<name>[^(]+))?",
        r"^\[?(?P<path><ipython-input[^>]*>|\S.*?\.py|\S.*?\.ipynb)(?:\]\(\S*\)| Cell \d+)?"
        r" in (?P<name><[^>]+>|[\w.]+(?=\())",
        r"^(?P<path>\S.*?\.py):(?P<line>\d+):? in (?P<name>\S+)$",
    )
]
_IS_CELL = re.compile(r"ipython-input|ipykernel_\d+|\.ipynb|^<command-|^<timed ")
_NUMBERED = re.compile(r"^\s*(?P<arrow>-*>|❱)?\s*(?P<line>\d+)(?: (?P<code>.*))?$")
_PYTEST_PLACE = re.compile(r"^(?P<path>\S.*?\.py):(?P<line>\d+):(?: (?P<error>\w+))?$")
_ERROR = re.compile(r"(?:[\w.]*(?:Error|Exception)|KeyboardInterrupt)(?:: ?.*|$)")
_START = re.compile(r"Traceback \(most recent call last\)|^_{3,} .* _{3,}$")
_CHAIN = re.compile(r"was the direct cause of the|During handling of the above")
_PASSED_ON = re.compile(r"Caught \w+ in (replica|DataLoader|pin memory)")
_CARETS = re.compile(r"\s*[~^]+")
_WRAPPED_LINES = 4


def read_log(data: bytes) -> Log:
    streams: dict[str, list[str]] = defaultdict(list)
    for line in lines_of(data):
        streams[stream_of(line)].append(line)
    readers = [_Reader(lines) for lines in streams.values()]
    crashes = [crash for reader in readers for crash in reader.crashes]
    distinct = {(c.error.kind, tuple(f[:2] for f in c.frames)): c for c in reversed(crashes)}
    crashes = list(reversed(distinct.values()))
    others = [reader.other_error for reader in readers if reader.other_error]
    return Log([c for c in crashes if c.frames] or crashes[:1], others[-1] if others else None)


class _Reader:
    """Reads the lines of one process."""

    def __init__(self, lines: list[str]) -> None:
        self.crashes: list[Crash] = []
        self.other_error: str | None = None
        self._frames: list[Frame] = []
        self._prefix = ""
        self._code_column: int | None = None
        self._wants_code = self._is_listing = self._is_chained = self._follows_crash = False
        self._failing = ""  # pytest marks the line first, and names its place after
        self._lines = _unboxed(lines)
        for index, line in enumerate(self._lines):
            self._read(line, index)

    def _read(self, line: str, index: int) -> None:
        column, self._code_column = self._code_column, None
        if found := _PLAIN.search(line):
            self._prefix = line[: found.start()].removesuffix("  ")
            self._begin(found, is_listing=False)
            return
        line = without_prefix(line, self._prefix)
        if _START.search(line):
            if "Original Traceback" not in line:
                self._frames = []
            self._wants_code = self._is_listing = False
        elif _CHAIN.search(line):
            self._is_chained = self._follows_crash
        elif column is not None and _CARETS.fullmatch(line):
            start = len(line) - len(line.lstrip()) - column
            self._amend(marked=(start, start + len(line.strip())))
        elif found := _PYTEST_PLACE.match(line):
            self._pytest_place(found)
        elif found := next(filter(None, (head.match(line) for head in _HEADS)), None):
            self._begin(found, is_listing=True)
        elif (found := _NUMBERED.match(line)) and (self._is_listing or _is_headless(found)):
            if not self._is_listing:  # the paste starts below the frame's head
                self._frames.append(Frame(CELL, 0))
                self._is_listing = True
            self._listed(found)
        elif self._error(line, index):
            self._wants_code = self._is_listing = False
        elif self._wants_code and line.strip():
            self._code_column = len(line) - len(line.lstrip())
            self._amend(code=line.strip())
            self._wants_code = False
        elif line.startswith("> "):
            self._failing = line[1:].strip()
        elif self._frames and line.startswith(" ") and not self._is_listing:
            self._amend(context=(*self._frames[-1].context[-8:], line.strip()))

    def _begin(self, found: re.Match[str], is_listing: bool) -> None:
        parts = found.groupdict()
        path = parts.get("path") or CELL
        name = (parts["name"] or "").rpartition(".")[2].strip()
        name = "<module>" if name.startswith("<cell line") else name
        path = CELL if _IS_CELL.search(path) else path.replace("\\\\", "/").replace("\\", "/")
        self._frames.append(Frame(path, int((parts.get("line") or "0")[:9]), name))
        self._wants_code, self._is_listing = True, is_listing

    def _amend(self, **fields: object) -> None:
        if self._frames:
            self._frames[-1] = self._frames[-1]._replace(**fields)  # type: ignore[arg-type]

    def _listed(self, found: re.Match[str]) -> None:
        code = (found["code"] or "").strip()
        self._wants_code = False
        if found["arrow"]:
            self._amend(line=int(found["line"][:9]), code=code)
        elif code and self._frames:
            self._amend(context=(*self._frames[-1].context, code))

    def _pytest_place(self, found: re.Match[str]) -> None:
        frame = Frame(found["path"].replace("\\", "/"), int(found["line"][:9]), "", self._failing)
        self._failing, self._wants_code = "", False
        if not found["error"]:
            self._frames.append(frame)
        elif self._follows_crash:
            crash = self.crashes[-1]
            self.crashes[-1] = crash._replace(frames=(*crash.frames, frame))

    def _error(self, line: str, index: int) -> bool:
        found = _ERROR.search(line)
        is_code = line.startswith(("    ", ">   ")) or re.search(r"\b(raise|except) ", line)
        if is_code or (not found and (self._wants_code or not self._frames)):
            return False
        text = found[0] if found else line.strip()
        if _PASSED_ON.search(text):
            return True
        error = self._with_wrapped_lines(text, index) if found else read_error(text)
        if not found and not error:
            return False
        frames, self._frames = tuple(self._frames), []
        self._follows_crash = error is not None
        if error is None:
            self.other_error = text if frames or not self.other_error else self.other_error
        elif self._is_chained and self.crashes[-1].error.kind == error.kind:
            self.crashes[-1] = Crash(self.crashes[-1].error, (*frames, *self.crashes[-1].frames))
        else:
            self.crashes.append(Crash(error, frames))
        self._is_chained = False
        return True

    def _with_wrapped_lines(self, text: str, index: int) -> DeviceError | None:
        """A terminal may have wrapped the message; what follows a whole one is not part of it."""
        for line in self._lines[index + 1 : index + 1 + _WRAPPED_LINES]:
            line = without_prefix(line, self._prefix).strip()
            ends = text.endswith((")", ".", "!", "`")) and not line.startswith("(when")
            if not line or _ERROR.search(line) or _START.search(line) or _PLAIN.search(line):
                break
            if line.startswith("```") or (ends and read_error(text)):
                break
            text = f"{text} {line}"
        return read_error(text)


def _is_headless(found: re.Match[str]) -> bool:
    return (found["arrow"] or "").startswith(("❱", "->", "--"))


def _unboxed(lines: list[str]) -> list[str]:
    """Take off rich's frame and indent guides, and join the paths that it has wrapped."""
    result: list[str] = []
    head = ""
    for line in lines:
        found = re.search(r"│ (.*?)\s*│$", line)
        if found is None:
            result.append(line)
            continue
        text = found[1].replace("│", " ")
        if text[:1] in ("", " ", "❱", "╭", "╰") or found[1].startswith("│"):
            head = ""
            result.append(text if _NUMBERED.match(text) else "")
            continue
        head += f" {text}" if re.search(r"(:\d+| in)$", head) and not text[0].isdigit() else text
        if re.search(r":\d+ in \S+$", head):
            result.append(head)
            head = ""
    return result
