"""Tells which expressions can go unevaluated without anything changing."""

from __future__ import annotations

import ast
import re

_BUILTINS = frozenset({"bool", "getattr", "hasattr", "int", "isinstance", "len", "str", "type"})
_QUERIES = re.compile(
    r"device|device_count|current_device|is_(\w+_)?available|is_built|is_initialized"
    r"|parameters|buffers|get_input_embeddings|get_rank|getenv|format|startswith|lower"
)
_EFFECTS = (ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.comprehension, ast.Starred)


def is_pure(expression: ast.expr) -> bool:
    return all(
        _is_query(node) if isinstance(node, ast.Call) else not isinstance(node, _EFFECTS)
        for node in ast.walk(expression)
    )


def _is_query(call: ast.Call) -> bool:
    function = call.func
    if isinstance(function, ast.Attribute):
        if function.attr == "get":
            return ast.unparse(function.value).endswith("environ")
        return bool(_QUERIES.fullmatch(function.attr))
    if not isinstance(function, ast.Name):
        return False
    if function.id == "next":  # It would advance an iterator that has a name.
        return bool(call.args) and isinstance(call.args[0], ast.Call)
    return function.id in _BUILTINS or bool(_QUERIES.fullmatch(function.id))
