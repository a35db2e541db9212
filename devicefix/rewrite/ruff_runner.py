"""Formats many pieces of code with one run of ruff."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .format_settings import Format
from .lexing import indentation, skip_trivia


def run_ruff(pieces: Iterable[str], style: Format) -> dict[str, str]:
    """Each piece as ruff formats it. A piece is whole statements at any indentation.

    The layout is a courtesy: what ruff cannot format is left out, and the fix goes ahead.
    """
    scaffolds = {piece: _scaffold(piece, style) for piece in pieces}
    try:
        with tempfile.TemporaryDirectory(prefix="devicefix-") as folder:
            files = {piece: Path(folder, f"{n}.py") for n, piece in enumerate(scaffolds)}
            for piece, file in files.items():
                file.write_bytes((scaffolds[piece] + piece).encode())
            subprocess.run(
                _command(style), cwd=folder, capture_output=True, stdin=subprocess.DEVNULL
            )
            results = {piece: file.read_bytes().decode() for piece, file in files.items()}
    except (OSError, ImportError, UnicodeError):
        return {}
    return {piece: text.removeprefix(scaffolds[piece]) for piece, text in results.items()}


def _command(style: Format) -> list[str]:
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped,unused-ignore]

    settings = (f"line-length = {style.width}", 'format.line-ending = "lf"', *style.options)
    flags = ("--isolated", "--no-cache", "--no-respect-gitignore", "--quiet")
    return [str(find_ruff_bin()), "format", *flags, *(f"--config={each}" for each in settings), "."]


def _scaffold(piece: str, style: Format) -> str:
    """Lines that put a piece at its depth, so that it has the same room as in its file."""
    indent = indentation(piece, piece.rfind("\n", 0, skip_trivia(piece, 0)) + 1)
    step = "\t" if "\t" in indent else " " * _indent_width(style)
    return "".join(f"{step * level}class _:\n" for level in range(len(indent) // len(step)))


def _indent_width(style: Format) -> int:
    values = (option.removeprefix("indent-width = ") for option in style.options)
    return next((int(value) or 4 for value in values if value.isdigit()), 4)
