"""Writes the comment that hides a finding."""

from __future__ import annotations

import io
import re
import tokenize

from lsprotocol import types

from ..config.suppressions import read_suppressions
from ..model.findings import Finding
from .view import DocumentEdits, View

_RULE_LIST = re.compile(r"#\s*devicefix\s*:\s*ignore\s*\[([^\]#]*)\]")


def ignore_edit(view: View, finding: Finding) -> DocumentEdits:
    """Extend the statement's ignore comment, or else add one to the finding's line."""
    code = view.project.text(finding.path)
    covering = [
        each.span.line
        for each in read_suppressions(code)
        if not each.covers_file and each.first_line <= finding.span.line <= each.last_line
    ]
    for line in covering:
        document, row, _ = view.place(finding.path, line)
        text = view.text(document)
        if listed := _RULE_LIST.search(text.line(row)):
            end = listed.start(1) + len(listed[1].rstrip(", "))
            addition = f", {finding.rule}" if listed[1].strip(", ") else finding.rule
            return document, [types.TextEdit(text.range_in_line(row, end, end), addition)]
    document, row, _ = view.place(finding.path, _first_line_end(code, finding.span.line))
    text = view.text(document)
    blanks = text.range_in_line(row, len(text.line(row).rstrip()), len(text.line(row)))
    return document, [types.TextEdit(blanks, f"  # devicefix: ignore[{finding.rule}]")]


def _first_line_end(code: str, line: int) -> int:
    """No comment can follow a backslash, or stand inside a string."""
    try:
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type in (tokenize.NL, tokenize.NEWLINE) and token.start[0] >= line:
                return token.start[0]
    except (tokenize.TokenError, SyntaxError):  # syntax that is newer than the interpreter
        pass
    return line
