"""Parses the lowered copy of a text, and puts its f-strings back into the tree."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator

from .lowering import LoweredString, Lowering, fields_in
from .tokens import Field, ScanError


def parse_newer(text: str) -> ast.Module | None:
    """The tree, or None if newer syntax does not explain why `ast` refused the text.

    Raises `SyntaxError` for a fault in or beside the newer syntax.
    """
    source = text.encode()
    try:
        lowering = Lowering(source)
    except ScanError:
        return None
    if lowering.text == source:
        return None
    tree = ast.parse(lowering.text.decode())
    if lowering.text != lowering.strings_only:
        _validate(lowering.strings_only.decode())
    if lowering.strings:
        _StringRestorer(source, lowering.strings).visit(tree)
    return tree


def _validate(text: str) -> None:
    """Lowering hides faults in what it overwrites, so ask LibCST, which knows the new grammar.

    Strings are checked as they are scanned: LibCST refuses some valid ones.
    """
    import libcst

    try:
        libcst.parse_module(text)
    except libcst.ParserSyntaxError as error:
        raise SyntaxError("invalid syntax", ("", error.raw_line, 0, "")) from None
    except (libcst.CSTValidationError, libcst.CSTLogicError) as error:
        raise ValueError(str(error)) from None


class _StringRestorer(ast.NodeTransformer):
    def __init__(self, source: bytes, strings: list[LoweredString]) -> None:
        self._line_starts = [0, *(newline.end() for newline in re.finditer(b"\n", source))]
        self._by_marker = {self._position(string.start + 1): string for string in strings}

    def visit_Call(self, node: ast.expr) -> ast.AST:
        calls, marker = [], node
        while isinstance(marker, ast.Call):
            calls.append(marker)
            marker = marker.func
        string = self._by_marker.get((marker.lineno, marker.col_offset))
        if string is None or not isinstance(marker, ast.Name):
            return self.generic_visit(node)
        if len(calls) != sum(1 for _ in fields_in(string.parts)):
            return self.generic_visit(node)
        joined = self._join(string.parts, map(self._value, reversed(calls)))
        joined.lineno, joined.col_offset = self._position(string.start)
        joined.end_lineno, joined.end_col_offset = self._position(string.end)
        return ast.fix_missing_locations(joined)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self.visit_Call(node)

    def _value(self, call: ast.Call) -> ast.expr:
        values = [self.visit(argument) for argument in call.args]
        return values[0] if len(values) == 1 else ast.Tuple(values, ast.Load())

    def _join(self, parts: list[str | Field], values: Iterator[ast.expr]) -> ast.JoinedStr:
        nodes: list[ast.expr] = []
        text = ""
        for part in parts:
            if isinstance(part, str):
                text += part
                continue
            nodes += [ast.Constant(text)] if text else []
            text, value = "", next(values)
            spec = None if part.spec is None else self._join(part.spec, values)
            nodes.append(ast.FormattedValue(value, part.conversion, spec))
        return ast.JoinedStr([*nodes, ast.Constant(text)] if text else nodes)

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]
