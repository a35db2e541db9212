"""Sizes past which a file is refused. Both lie far above code that people write."""

from __future__ import annotations

from ..model.findings import FileError

_MEGABYTE = 1_000_000
MAX_CODE_SIZE = 5 * _MEGABYTE
MAX_NOTEBOOK_SIZE = 200 * _MEGABYTE  # outputs included


def check_file_size(path: str, size: int) -> None:
    is_notebook = path.lower().endswith(".ipynb")
    _check(size, MAX_NOTEBOOK_SIZE if is_notebook else MAX_CODE_SIZE, "is too large")


def check_code_size(size: int) -> None:
    _check(size, MAX_CODE_SIZE, "holds too much code")


def _check(size: int, limit: int, complaint: str) -> None:
    if size > limit:
        raise FileError(
            f"{complaint}: {size / _MEGABYTE:.1f} MB, and the limit is {limit // _MEGABYTE} MB;"
            " add it to `exclude`"
        )
