"""A parsed part of a document: one function, or all of it."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache

from ..files.syntax import parse, passes_quick_check
from .document import Document
from .lexing import indentation, logical_lines, skip_trivia

Node = ast.expr | ast.stmt | ast.keyword | ast.arg | ast.alias
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

_REST_OF_LINE = re.compile(r"(?:[ \t\f;]|\\\n)*(?:#.*)?\n")
_SHORT = 50_000  # characters; the tree of a longer text is too large to keep


@lru_cache(maxsize=1)  # Previews start from one text again and again.
def _parse_short(text: str, start: int) -> ast.Module:
    """`start` keeps copies of one function apart, as edits are told apart by their nodes."""
    return parse(text)


def parse_part(text: str, start: int = 0) -> tuple[ast.Module, int]:
    """Parse whole statements at any indentation. Also gives the number of lines put before them."""
    opener = _opener(text)
    tree = _parse_short(opener + text, start) if len(text) < _SHORT else parse(opener + text)
    return tree, opener.count("\n")


def check_part(text: str) -> None:
    """Raise `FileError` where `parse_part` would, at less cost."""
    if not passes_quick_check(_opener(text) + text):
        parse_part(text)


def _opener(text: str) -> str:
    return "if 1:\n" if indentation(text, text.rfind("\n", 0, skip_trivia(text, 0)) + 1) else ""


def blocks_of(node: ast.AST) -> Iterator[list[ast.stmt]]:
    if hasattr(node, "body"):
        yield node.body
    for clause in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        yield clause.body
    for field in ("orelse", "finalbody"):
        if getattr(node, field, None):
            yield getattr(node, field)


class Region:
    def __init__(self, document: Document, extent: tuple[int, int]) -> None:
        self.document, self.text, self.extent = document, document.text, extent
        self.tree, added = parse_part(self.text[slice(*extent)], extent[0])
        self._line_shift = document.line_number(extent[0]) - 1 - added
        self.parents: dict[ast.AST, ast.AST] = {}
        self.positions: dict[ast.stmt, tuple[list[ast.stmt], int]] = {}  # its block and index
        self._index(self.tree.body[0] if added else self.tree)
        self._statements = list(self.positions)
        self._parts: dict[ast.stmt, dict[tuple[int, int], Node]] = {}

    def _index(self, root: ast.AST) -> None:
        pending = [root]
        while pending:
            node = pending.pop()
            for block in blocks_of(node):
                for index, statement in enumerate(block):
                    self.parents[statement] = node
                    self.positions[statement] = block, index
                    if hasattr(statement, "body") or hasattr(statement, "cases"):
                        pending.append(statement)
        self.positions = dict(sorted(self.positions.items(), key=lambda item: _order(item[0])))

    def start(self, node: Node) -> int:
        return self.document.offset(node.lineno + self._line_shift, node.col_offset)

    def end(self, node: Node) -> int:
        line = (node.end_lineno or 0) + self._line_shift
        return self.document.offset(line, node.end_col_offset or 0)

    def range(self, node: Node) -> tuple[int, int]:
        return self.start(node), self.end(node)

    def source(self, node: Node) -> str:
        return self.text[self.start(node) : self.end(node)]

    def outer_start(self, statement: ast.stmt) -> int:
        """The start of a statement, counting its decorators."""
        decorators = getattr(statement, "decorator_list", None)
        return (
            self.text.rfind("@", 0, self.start(decorators[0]))
            if decorators
            else self.start(statement)
        )

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def function_around(self, offset: int) -> ast.stmt | None:
        """The function whose body holds the statement at or after `offset`."""
        offset = skip_trivia(self.text, offset)
        statement = self.statement_around(offset, offset)
        around = self.ancestors(statement) if statement else ()
        return next((node for node in around if isinstance(node, FUNCTIONS)), None)

    def statement_around(self, start: int, end: int) -> ast.stmt | None:
        index = bisect_right(self._statements, start, key=self.outer_start) - 1
        node: ast.AST | None = self._statements[index] if index >= 0 else None
        while isinstance(node, ast.stmt) and node in self.positions:
            if self.end(node) >= end:
                return node
            node = self.parents[node]
        return None

    def find_statement(self, start: int, end: int) -> ast.stmt | None:
        statement = self.statement_around(start, end)
        return statement if statement and self.range(statement) == (start, end) else None

    def find_part(self, start: int, end: int) -> Node | None:
        """The expression or keyword argument with this extent."""
        statement = self.statement_around(start, end)
        if statement is None:
            return None
        if statement not in self._parts:
            self._parts[statement] = self._index_parts(statement)
        return self._parts[statement].get((start, end))

    def _index_parts(self, statement: ast.stmt) -> dict[tuple[int, int], Node]:
        parts: dict[tuple[int, int], Node] = {}
        pending: list[ast.AST] = [statement]
        while pending:
            node = pending.pop()
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, ast.stmt | ast.expr_context):
                    self.parents[child] = node
                    pending.append(child)
                    if isinstance(child, ast.expr | ast.keyword):
                        parts.setdefault(self.range(child), child)
        return parts

    @cached_property
    def _logical_starts(self) -> list[int]:
        return [start for start, _ in logical_lines(self.text, *self.extent)]

    def logical_start(self, offset: int) -> int:
        """The start of the line on which the code around `offset` begins."""
        return self._logical_starts[bisect_right(self._logical_starts, offset) - 1]

    def begins_line(self, statement: ast.stmt) -> bool:
        start = self.outer_start(statement)
        line = self.document.line_start(start)
        if self.text[line:start].strip():
            return False
        return not self.text.endswith("\\\n", 0, line) or self.logical_start(start) == line

    def end_of_line(self, statement: ast.stmt) -> int | None:
        """The start of the next line, or None if another statement follows on this one."""
        match = _REST_OF_LINE.match(self.text, self.end(statement))
        return match.end() if match else None

    def is_elif(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and self.text.startswith("elif", self.start(statement))

    def after(self, offset: int, token: str) -> int:
        """The end of the next `token`, given that only punctuation and keywords lie before it."""
        while not self.text.startswith(token, offset := skip_trivia(self.text, offset)):
            if offset >= len(self.text):
                raise ValueError(f"no {token!r} follows")
            offset += 1
        return offset + len(token)


def _order(statement: ast.stmt) -> tuple[int, int]:
    return statement.lineno, statement.col_offset
