"""Finds the code that a frame is running, and finds it again later."""

from __future__ import annotations

import ast
import dis
from collections.abc import Iterator
from itertools import islice
from types import CodeType

from .records import NodeKey

Operation = ast.Call | ast.BinOp | ast.Compare | ast.Subscript | ast.AugAssign
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_NODE_OF_OPCODE = (
    ("CALL_", ast.Call),
    ("BINARY_SUBSCR", ast.Subscript),
    ("STORE_SUBSCR", ast.Subscript),
    ("BINARY_", ast.BinOp),
    ("INPLACE_", ast.AugAssign),
    ("COMPARE_OP", ast.Compare),
)


def scoped_nodes(node: ast.AST, scope: str = "") -> Iterator[tuple[str, ast.AST]]:
    """Each node with the dotted name of its scope, children before their parent."""
    inner = f"{scope}.{node.name}".lstrip(".") if isinstance(node, _SCOPES) else scope
    for child in ast.iter_child_nodes(node):
        yield from scoped_nodes(child, inner)
    yield scope, node


def key_of(path: str, tree: ast.Module, site: ast.AST, operand: ast.expr) -> NodeKey:
    scope = next(scope for scope, node in scoped_nodes(tree) if node is site)
    code = ast.unparse(site)
    twins = _with_code(tree, scope, code)
    index = list(ast.walk(site)).index(operand)
    return NodeKey(path, scope, code, twins.index(site), len(twins), index)


def find(tree: ast.Module, key: NodeKey) -> ast.expr | None:
    """The operand that a key names, unless its operation has been edited since."""
    twins = _with_code(tree, key.scope, key.code)
    if len(twins) != key.total or not 0 <= key.position < key.total or key.operand < 0:
        return None
    operand = next(islice(ast.walk(twins[key.position]), key.operand, None), None)
    return operand if isinstance(operand, ast.expr) else None


def _with_code(tree: ast.Module, scope: str, code: str) -> list[ast.AST]:
    return [
        node
        for home, node in scoped_nodes(tree)
        if home == scope and isinstance(node, Operation | ast.Assign) and ast.unparse(node) == code
    ]


def running_operation(tree: ast.Module, code: CodeType, offset: int) -> Operation | None:
    """The operation of the instruction at a byte offset."""
    operations = [node for _, node in scoped_nodes(tree) if isinstance(node, Operation)]
    if not hasattr(code, "co_positions"):
        return _by_counting(operations, code, offset)
    line, end_line, column, end_column = next(islice(code.co_positions(), offset // 2, None))
    ending = [n for n in operations if (n.end_lineno, n.end_col_offset) == (end_line, end_column)]
    exact = [node for node in ending if (node.lineno, node.col_offset) == (line, column)]
    # A method call that spans lines is said to start at the method's name.
    calls = [node for node in ending if isinstance(node, ast.Call)]
    return next(iter(exact or calls), None)


def _by_counting(operations: list[Operation], code: CodeType, offset: int) -> Operation | None:
    """Python 3.10 has no columns: the nth call on a line is taken to be its nth call node."""
    lines = {at: line for start, end, line in code.co_lines() for at in range(start, end, 2)}
    kinds = {
        instruction.offset: next(
            (kind for prefix, kind in _NODE_OF_OPCODE if instruction.opname.startswith(prefix)),
            None,
        )
        for instruction in dis.get_instructions(code)
        if lines.get(instruction.offset) == lines.get(offset)
    }
    kind = kinds.get(offset)
    alike = [at for at in kinds if kinds[at] is kind]
    nodes = [n for n in operations if type(n) is kind and _reported_line(n) == lines.get(offset)]
    return nodes[alike.index(offset)] if len(nodes) == len(alike) and nodes else None


def _reported_line(node: Operation) -> int | None:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not node.keywords:
        return node.func.end_lineno
    return node.lineno
