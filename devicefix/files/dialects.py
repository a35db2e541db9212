"""Says what a file is when it is not Python 3, which helps more than the parser's complaint."""

from __future__ import annotations

import re
from collections.abc import Callable

_CONFLICT = re.compile(r"^<{7}(?: .*)?\r?\n(?=(?s:.*?)^>{7}(?!\S))", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|<%|\$\{?[A-Za-z_]|@[A-Z_]+@|%\(\w+\)s")
_PYTHON_2 = re.compile(
    r"""(?:^|[:;])[ \t]*(?:(?:print|exec)[ \t]*["']|(?:print|exec)[ \t]+\w|raise [\w.]+ *,)"""
    r"""|`[^`]+`|<>|(?<![\w.])(?:0+[1-7]\d*|\d+L)\b|\bur["']|\b(?:def \w+\(|lambda )(?:\w+, *)*\("""
)
_STRING_OR_COMMENT = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1|#(?<!\{#).*""")


def stored_form_problem(text: str, describe_line: Callable[[int], str] = "line {}".format) -> str:
    """What version control has left in the place of the contents, if anything."""
    if conflict := _CONFLICT.search(text):
        line = text.count("\n", 0, conflict.start()) + 1
        return f"has an unresolved merge conflict in {describe_line(line)}"
    if text.startswith("version https://git-lfs."):
        return "is a Git LFS pointer; run `git lfs pull`"
    return ""


def dialect_of(line: str) -> str:
    """What the line at which Python's parser stopped is written in, if that is evident."""
    code = _STRING_OR_COMMENT.sub(lambda found: (found[1] or "") * 2, line[:1000])
    if _PLACEHOLDER.search(code):
        return "a template"
    return "Python 2" if _PYTHON_2.search(code) else ""
