"""Small questions about `ast` nodes."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ASSIGNING = frozenset({ast.Assign, ast.AugAssign, ast.AnnAssign, ast.For, ast.With})
_SIMPLE = frozenset(
    {ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Raise, ast.ImportFrom}
).union(_SCOPES)
_INDEXED: WeakKeyDictionary[ast.AST, frozenset[str]] = WeakKeyDictionary()
_WORDS: WeakKeyDictionary[ast.AST, frozenset[str]] = WeakKeyDictionary()


def statements_in(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Every statement of one scope, in source order."""
    found, pending = [], list(reversed(body))
    while pending:
        statement = pending.pop()
        found.append(statement)
        if type(statement) is ast.If:
            pending += statement.orelse[::-1] + statement.body[::-1]
        elif type(statement) not in _SIMPLE:
            for field in ("finalbody", "orelse"):
                pending += reversed(getattr(statement, field, ()))
            for clause in reversed(getattr(statement, "handlers", getattr(statement, "cases", ()))):
                pending += reversed(clause.body)
            pending += reversed(getattr(statement, "body", ()))
    return found


def targets_of(statement: ast.stmt) -> list[ast.expr]:
    """The names, attributes and items that a statement assigns."""
    if type(statement) not in _ASSIGNING:
        return []
    if isinstance(statement, ast.Assign):
        pending = list(statement.targets)
    elif isinstance(statement, (ast.AugAssign, ast.For)):
        pending = [statement.target]
    elif isinstance(statement, ast.AnnAssign):
        pending = [statement.target] if statement.value else []
    elif isinstance(statement, ast.With):
        pending = [item.optional_vars for item in statement.items if item.optional_vars]
    else:
        return []
    targets = []
    while pending:
        target = pending.pop()
        if isinstance(target, (ast.Tuple, ast.List)):
            pending += target.elts
        else:
            targets.append(target.value if isinstance(target, ast.Starred) else target)
    return targets


def assigned_names(statement: ast.stmt) -> list[str]:
    return [target.id for target in targets_of(statement) if isinstance(target, ast.Name)]


def changed_names(statement: ast.stmt) -> Iterator[str]:
    """The variables that a statement assigns, stores into, or calls a method of."""
    nodes = [statement.value] if isinstance(statement, ast.Expr) else targets_of(statement)
    for node in nodes:
        while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
            node = node.func if isinstance(node, ast.Call) else node.value
        if isinstance(node, ast.Name):
            yield node.id


def dropped_values(statement: ast.stmt) -> Sequence[ast.expr]:
    """The `a` of the statement `a`, and both of `a, b`."""
    if not isinstance(statement, ast.Expr):
        return ()
    return statement.value.elts if isinstance(statement.value, ast.Tuple) else (statement.value,)


def dotted_name(node: ast.AST | None) -> str | None:
    """`a.b.c` for a chain of attributes on a name."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and (owner := dotted_name(node.value)):
        return f"{owner}.{node.attr}"
    return None


def last_name(node: ast.AST | None) -> str:
    """The final word of a name, an attribute or a call of one."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def words_in(node: ast.AST) -> frozenset[str]:
    """The names, attribute names and strings in an expression or a definition."""
    if node not in _WORDS:
        words = set()
        for part in ast.walk(node):
            if isinstance(part, (ast.Name, ast.Attribute)):
                words.add(last_name(part))
            elif isinstance(part, ast.Constant) and isinstance(part.value, str):
                words.add(part.value)
        _WORDS[node] = frozenset(words)
    return _WORDS[node]


def only_indexed(function: FunctionNode) -> frozenset[str]:
    """The names that are read in no other way than `name[i]`."""
    if function not in _INDEXED:
        nodes = list(ast.walk(function))
        items = (node for node in nodes if isinstance(node, ast.Subscript))
        indexed = {item.value for item in items if isinstance(item.slice, (ast.Name, ast.Constant))}
        names = [node for node in nodes if isinstance(node, ast.Name)]
        whole = {name.id for name in names if name not in indexed}
        _INDEXED[function] = frozenset({name.id for name in names} - whole)
    return _INDEXED[function]


def keyword_of(call: ast.Call, *names: str | None) -> ast.keyword | None:
    return next((keyword for keyword in call.keywords if keyword.arg in names), None)


def call_in_thread(thread: ast.Call) -> ast.Call | None:
    """The `f(*a, **k)` of `Thread(target=f, args=a, kwargs=k)`."""
    target, args, kwargs = (keyword_of(thread, name) for name in ("target", "args", "kwargs"))
    if target is None or (args and not isinstance(args.value, (ast.Tuple, ast.List))):
        return None
    spread = [ast.keyword(None, kwargs.value)] if kwargs else []
    positional = getattr(args.value, "elts", []) if args else []
    return ast.copy_location(ast.Call(target.value, positional, spread), thread)


def receiver_of(call: ast.AST) -> ast.expr | None:
    """The `x` of `x.method(...)`."""
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
        return call.func.value
    return None


def is_repeatable(node: ast.AST) -> bool:
    """Whether evaluating an expression once more is free and has no effect."""
    if isinstance(node, ast.Attribute):
        return is_repeatable(node.value)
    if isinstance(node, ast.Subscript):
        index = node.slice.operand if isinstance(node.slice, ast.UnaryOp) else node.slice
        return isinstance(index, ast.Constant) and is_repeatable(node.value)
    return isinstance(node, ast.Name)


def contains(outer: ast.expr | ast.stmt, inner: ast.expr | ast.stmt) -> bool:
    return (outer.lineno, outer.col_offset) <= (inner.lineno, inner.col_offset) and (
        inner.end_lineno or 0,
        inner.end_col_offset or 0,
    ) <= (outer.end_lineno or 0, outer.end_col_offset or 0)


def decorator_names(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    return {last_name(decorator) for decorator in function.decorator_list}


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
