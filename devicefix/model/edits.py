"""The vocabulary of edits. An edit is data; `devicefix.rewrite` turns it into text.

Code in an edit is written with double quotes and four-space indentation, starting at column 0.
The rewriter adapts it to the file.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import ast

    Node = ast.expr | ast.stmt | ast.keyword

EditKind = Literal[
    "add_keyword",
    "add_parameter",
    "remove_argument",
    "replace",
    "append",
    "rewrap",
    "drop_call",
    "remove_statement",
    "replace_statement",
    "insert_before",
    "insert_after",
    "guard",
    "ensure_import",
    "drop_unused",
]


class Span(NamedTuple):
    """A node's extent as `ast` gives it: lines from 1, columns in UTF-8 bytes from 0."""

    line: int
    column: int
    end_line: int
    end_column: int


def span_of(node: Node) -> Span:
    return Span(node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0)


class Edit(NamedTuple):
    kind: EditKind
    path: str
    span: Span
    text: str = ""
    suffix: str = ""
    inner: Span | None = None


class Editor:
    """Makes the edits of one file. Edits may nest, and identical ones merge."""

    def __init__(self, path: str) -> None:
        self.path = path

    def add_keyword(self, call: ast.Call, name: str, value: str) -> Edit:
        return Edit("add_keyword", self.path, span_of(call), f"{name}={value}")

    def add_parameter(self, function: ast.FunctionDef | ast.AsyncFunctionDef, name: str) -> Edit:
        return Edit("add_parameter", self.path, span_of(function), name)

    def remove_argument(self, call: ast.Call, argument: ast.expr | ast.keyword) -> Edit:
        return Edit("remove_argument", self.path, span_of(call), inner=span_of(argument))

    def replace(self, expression: ast.expr, code: str) -> Edit:
        return Edit("replace", self.path, span_of(expression), code)

    def append(self, expression: ast.expr, trailer: str) -> Edit:
        """Add a trailer such as `.to(x.device)`, with parentheses where they are needed."""
        return Edit("append", self.path, span_of(expression), trailer)

    def wrap(self, expression: ast.expr, prefix: str, suffix: str) -> Edit:
        return self.rewrap(expression, expression, prefix, suffix)

    def rewrap(self, outer: ast.expr | ast.stmt, kept: ast.expr, prefix: str, suffix: str) -> Edit:
        """Replace `outer` by `prefix`, its part `kept` as written, and `suffix`."""
        return Edit("rewrap", self.path, span_of(outer), prefix, suffix, span_of(kept))

    def drop_call(self, call: ast.Call) -> Edit:
        """Turn `x.method(...)` into `x`. A statement left as `x` or `x = x` goes too."""
        return Edit("drop_call", self.path, span_of(call))

    def remove_statement(self, statement: ast.stmt) -> Edit:
        """Remove a statement, keeping its comments and a valid block."""
        return Edit("remove_statement", self.path, span_of(statement))

    def replace_statement(self, statement: ast.stmt, code: str) -> Edit:
        """Replace a statement. In the code for a `with`, its body follows, one level out."""
        return Edit("replace_statement", self.path, span_of(statement), code)

    def insert_before(self, statement: ast.stmt, code: str) -> Edit:
        return Edit("insert_before", self.path, span_of(statement), code)

    def insert_after(self, statement: ast.stmt, code: str) -> Edit:
        return Edit("insert_after", self.path, span_of(statement), code)

    def guard(self, statement: ast.stmt, condition: str) -> Edit:
        """Put a statement under `if condition:`."""
        return Edit("guard", self.path, span_of(statement), condition)

    def ensure_import(self, user: Node, code: str) -> Edit:
        """Have an import such as `from torch import nn` in force where `user` runs."""
        return Edit("ensure_import", self.path, span_of(user), code)

    def drop_unused(self, use: ast.Name) -> Edit:
        """Remove the plain assignment or import of a name if the edits leave it with no reader."""
        return Edit("drop_unused", self.path, span_of(use), use.id)
