"""Messages, colour, the progress bar and the exit statuses."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from time import monotonic
from typing import TextIO

import click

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
    if text:
        click.echo(text, color=wants_colour(sys.stdout))


def say(text: str) -> None:
    """Print a message, on stderr."""
    if text:
        click.echo(text, err=True, color=wants_colour(sys.stderr))


def error(text: str) -> None:
    say(f"{click.style('error:', fg='red', bold=True)} {text}")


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
            click.echo(f"\r{line.ljust(width)}\r", err=True, nl=False)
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
