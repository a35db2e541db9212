"""Messages, colour, the progress bar and the exit statuses. A plain `check` needs no Click."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from time import monotonic
from typing import TextIO

from ..model.findings import UsageError
from ..report.styles import style, unstyle

CLEAN, FINDINGS, FAILED, INTERRUPTED = 0, 1, 2, 130

_QUIET_SECONDS = 0.5  # A shorter run shows no progress bar.
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 30


def exit_status(findings: Sized, problems: Sized) -> int:
    return FAILED if len(problems) else FINDINGS if len(findings) else CLEAN


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or _is_terminal(stream)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def show(text: str) -> None:
    """Print a result, on stdout. Styles are dropped where colour is not wanted."""
    _print(text, sys.stdout)


def say(text: str) -> None:
    """Print a message, on stderr."""
    _print(text, sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    if text:
        print(text if wants_colour(stream) else unstyle(text), file=stream, flush=True)


def error(text: str) -> None:
    say(f"{style('error:', 'red', 'bold')} {text}")


@contextmanager
def errors_as_status(*passed_on: type[Exception]) -> Iterator[None]:
    """Run a command, so that whatever goes wrong ends in a message and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except passed_on:
        raise
    except BrokenPipeError:
        # The reader has had enough. Python would complain again as it flushes at exit.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise SystemExit(FINDINGS) from None
    except KeyboardInterrupt:
        error("interrupted")
        raise SystemExit(INTERRUPTED) from None
    except (UsageError, OSError) as cause:
        error(str(cause))
        raise SystemExit(FAILED) from None
    except Exception:
        # Python's own status for a crash is 1, which a script would read as "findings".
        sys.excepthook(*sys.exc_info())
        error("devicefix crashed. This is a bug; please report it with the text above.")
        raise SystemExit(FAILED) from None


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Give a callback for (files done, files in all), or None if stderr is no terminal."""
    if not _is_terminal(sys.stderr):
        yield None
        return
    due = monotonic() + _QUIET_SECONDS
    width = 0

    def draw(line: str) -> None:
        nonlocal width
        if line or width:
            print(f"\r{line.ljust(width)}", end="\r", file=sys.stderr, flush=True)
        width = len(line)

    def update(done: int, total: int) -> None:
        nonlocal due
        if done >= total:
            draw("")
        elif monotonic() >= due:
            due = monotonic() + _REDRAW_SECONDS
            bar = "#" * (_BAR_WIDTH * done // total)
            draw(f"[{bar:<{_BAR_WIDTH}}] {done}/{total} files")

    try:
        yield update
    finally:
        draw("")
