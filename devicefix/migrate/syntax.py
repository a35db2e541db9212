"""Small questions about syntax trees."""

from __future__ import annotations

import ast
from collections.abc import Iterator


def decorator_names(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    return {
        last_name(decorator.func if isinstance(decorator, ast.Call) else decorator)
        for decorator in function.decorator_list
    }


def last_name(node: ast.AST) -> str:
    """`b` for `b` and for `a.b`; otherwise an empty string."""
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def keyword(call: ast.Call, *names: str) -> ast.expr | None:
    return next((given.value for given in call.keywords if given.arg in names), None)


def argument(call: ast.Call, position: int, *names: str) -> ast.expr | None:
    return call.args[position] if position < len(call.args) else keyword(call, *names)


def names_in(node: ast.AST, context: type[ast.expr_context] = ast.Load) -> Iterator[ast.Name]:
    return (n for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context))


def is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and any(
        name.id == "__name__" for name in names_in(statement.test)
    )


def first_statement(function: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
    has_docstring = ast.get_docstring(function) is not None and len(function.body) > 1
    return function.body[has_docstring]


def negated(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return test.operand
    return ast.UnaryOp(ast.Not(), test)
