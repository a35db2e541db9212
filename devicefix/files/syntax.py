"""Parses Python text, also when its syntax is newer than the interpreter."""

from __future__ import annotations

import ast
import re
import symtable
import warnings
from collections.abc import Callable

from ..model.findings import FileError

_TOO_DEEP = "is nested too deeply"


def parse(text: str, describe_line: Callable[[int], str] = "line {}".format) -> ast.Module:
    """Raises `FileError` with the place and cause if the text is not Python."""
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FileError(f"is not text: there is a null byte in {describe_line(line)}")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as invalid escapes in the user's strings
            return _parse_any_version(text)
    except SyntaxError as error:
        cause = re.sub(r"\bline (\d+)", lambda line: describe_line(int(line[1])), error.msg)
        place = describe_line(error.lineno or 1)
        if cause.startswith(("too many nested", "too many levels")):
            raise FileError(f"{_TOO_DEEP} in {place}: {cause}") from None
        from .dialects import dialect_of, stored_form_problem

        fault = f"syntax error in {place}: {cause}"
        dialect = dialect_of("".join(text.split("\n")[(error.lineno or 1) - 1 :][:1]))
        fault = f"is {dialect} ({fault})" if dialect else f"has a {fault}"
        raise FileError(stored_form_problem(text, describe_line) or fault) from None
    except (RecursionError, MemoryError):
        raise FileError(f"{_TOO_DEEP} for Python's parser") from None
    except ValueError as error:
        raise FileError(f"cannot be parsed: {error}") from None


def passes_quick_check(text: str) -> bool:
    """Run the parser without building a tree of Python objects. False proves nothing."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            symtable.symtable(text, "<source>", "exec")
    except (SyntaxError, RecursionError, MemoryError, ValueError):
        return False
    return True


def _parse_any_version(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:
        from .newer.reader import parse_newer

        tree = parse_newer(text)
        if tree is None:
            raise
        return tree
