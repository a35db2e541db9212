"""Small questions about `ast` nodes."""

from __future__ import annotations

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterator, Sequence
from functools import wraps
from typing import NamedTuple, TypeVar

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ASSIGNING = frozenset({ast.Assign, ast.AugAssign, ast.AnnAssign, ast.For, ast.With})
_SIMPLE = frozenset(
    {ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Raise, ast.ImportFrom}
).union(_SCOPES)
_SINGLE_TARGETS = frozenset({ast.Name, ast.Attribute, ast.Subscript})
_TESTS_OF_TYPE = frozenset({"isinstance", "is_tensor", "type", "isscalar"})
_Node = TypeVar("_Node", bound=ast.AST)
_Answer = TypeVar("_Answer")


def kept_for_each_node(question: Callable[[_Node], _Answer]) -> Callable[[_Node], _Answer]:
    """Keep the answer on the node, so that it goes with the tree. It must not hold the node."""
    key = f"_{question.__name__}"

    @wraps(question)
    def ask(node: _Node) -> _Answer:
        kept: dict[str, _Answer] = node.__dict__
        if key not in kept:
            kept[key] = question(node)
        return kept[key]

    return ask


class _FieldsWithNodes(dict[type, tuple[str, ...]]):
    _PLAIN = frozenset(
        "id attr arg ctx op ops kind module level asname conversion is_async simple rest kwd_attrs "
        "type_comment type_ignores str".split()
    )

    def __missing__(self, kind: type) -> tuple[str, ...]:
        is_leaf = kind in (ast.Constant, ast.MatchSingleton, ast.Global, ast.Nonlocal)
        fields = () if is_leaf else getattr(kind, "_fields", ())
        plain = self._PLAIN if kind.__name__ == "TypeAlias" else self._PLAIN | {"name"}
        self[kind] = tuple(field for field in fields if field not in plain)
        return self[kind]


_FIELDS = _FieldsWithNodes()


def nodes_in(root: ast.AST, stop_at: Container[type] = ()) -> list[ast.AST]:
    """`ast.walk` at four times its speed, without operators and contexts.

    Nodes of the types `stop_at` are listed without their parts, unless they are the root.
    """
    found = [root]
    for node in found:
        kind = type(node)
        if kind not in stop_at or node is root:
            for field in _FIELDS[kind]:
                child = getattr(node, field, None)
                if type(child) is list:
                    found += filter(None, child)
                elif child is not None:
                    found.append(child)
    return found


def _children(node: ast.AST) -> list[ast.AST]:
    found: list[ast.AST] = []
    for field in _FIELDS[type(node)]:
        child = getattr(node, field, None)
        found += filter(None, child if type(child) is list else (child,))
    return found


def nodes_on_lines(root: ast.AST, lines: Sequence[int]) -> Iterator[ast.AST]:
    """The nodes that span any of the lines, which are sorted. A walk of a whole file takes long."""
    pending = [root] if lines else []
    while pending:
        for child in _children(pending.pop()):
            last = getattr(child, "end_lineno", None)
            if last is not None:
                first = getattr([*getattr(child, "decorator_list", ()), child][0], "lineno", last)
                if bisect_left(lines, first) == bisect_right(lines, last):
                    continue
            yield child
            pending.append(child)


def statements_in(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Every statement of one scope, in source order."""
    found, pending = [], list(reversed(body))
    while pending:
        statement = pending.pop()
        found.append(statement)
        if type(statement) in _SIMPLE:
            continue
        if type(statement) is ast.If:
            pending += statement.orelse[::-1] + statement.body[::-1]
        else:
            for field in ("finalbody", "orelse"):
                pending += reversed(getattr(statement, field, ()))
            for clause in reversed(getattr(statement, "handlers", getattr(statement, "cases", ()))):
                pending += reversed(clause.body)
            pending += reversed(getattr(statement, "body", ()))
    return found


@kept_for_each_node
def statements_of(definition: FunctionNode | ast.ClassDef) -> Sequence[ast.stmt]:
    return statements_in(definition.body)


def targets_of(statement: ast.stmt) -> list[ast.expr]:
    """The names, attributes and items that a statement assigns."""
    if type(statement) is ast.Assign and len(statement.targets) == 1:  # most are this plain
        if type(statement.targets[0]) in _SINGLE_TARGETS:
            return [*statement.targets]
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
    if type(node) is ast.Call:
        node = node.func
    if type(node) is ast.Attribute:
        return node.attr
    return node.id if type(node) is ast.Name else ""


@kept_for_each_node
def words_in(node: ast.AST) -> frozenset[str]:
    """The names, attribute names and strings in an expression or a definition."""
    words = set()
    for part in nodes_in(node):
        if type(part) is ast.Name:
            words.add(part.id)
        elif type(part) is ast.Attribute:
            words.add(part.attr)
        elif type(part) is ast.Constant and isinstance(part.value, str):
            words.add(part.value)
        elif type(part) is ast.alias and part.asname:
            words.add(part.name)  # what its other name stands for
    return frozenset(words)


class NameUses(NamedTuple):
    """The names that a function uses in certain ways."""

    only_indexed: frozenset[str]  # read in no other way than `name[i]`
    compared_with_none: frozenset[str]
    type_tested: frozenset[str]  # outside of an `assert`
    only_looped_over: frozenset[str]


@kept_for_each_node
def name_uses(function: FunctionNode) -> NameUses:
    items: set[ast.AST] = set()
    asserted: set[ast.AST] = set()
    sources: set[ast.AST] = set()
    looped: dict[str, bool] = {}
    indexed, whole, compared, tested = set(), set(), set(), set()
    for node in nodes_in(function):  # A node comes before its parts.
        if type(node) is ast.Name:
            looped[node.id] = node in sources and looped.get(node.id, True)
            if node in items:
                indexed.add(node.id)
            else:
                whole.add(node.id)
        elif type(node) is ast.Call:
            if node.args and last_name(node) in _TESTS_OF_TYPE and node not in asserted:
                tested.add(getattr(node.args[0], "id", ""))
        elif type(node) is ast.Subscript:
            if isinstance(node.slice, (ast.Name, ast.Constant)):
                items.add(node.value)
        elif type(node) is ast.Compare:
            if getattr(node.comparators[0], "value", 0) is None:
                compared.add(getattr(node.left, "id", ""))
        elif type(node) is ast.Assert:
            asserted.update(nodes_in(node))
        elif type(node) is ast.For:
            sources.add(node.iter)
    only_looped = frozenset(filter(looped.get, looped))
    return NameUses(frozenset(indexed - whole), frozenset(compared), frozenset(tested), only_looped)


def only_indexed(function: FunctionNode) -> frozenset[str]:
    return name_uses(function).only_indexed


def keyword_of(call: ast.Call, *names: str | None) -> ast.keyword | None:
    return next((keyword for keyword in call.keywords if keyword.arg in names), None)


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
    return (n for n in nodes_in(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context))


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
