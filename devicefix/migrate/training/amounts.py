"""What kind of amount a loop adds to a running total."""

from __future__ import annotations

import ast

from ...syntax import keyword, last_name
from ..execution.record import Trace
from ..execution.things import Frame, without_marks


def is_host(trace: Trace, value: ast.expr, frame: Frame) -> bool:
    """Whether a value comes straight from `.item()` or the like, perhaps through a helper."""
    made = [thing.node for thing in without_marks(trace.value(value, frame))]
    return bool(made) and all(
        isinstance(node, ast.Call) and last_name(node.func) in ("item", "tolist", "numpy")
        for node in made
    )


def _definitions(name: str, loop: ast.For) -> list[ast.expr]:
    assignments = (node for node in ast.walk(loop) if isinstance(node, ast.Assign))
    return [node.value for node in assignments if [ast.unparse(t) for t in node.targets] == [name]]


def counts_samples(value: ast.expr, loop: ast.For | None) -> bool:
    """Whether an increment grows with the size of the batch."""
    match value:
        case ast.BinOp(op=ast.Div(), left=left, right=right):
            return counts_samples(left, loop) > counts_samples(right, loop)
        case ast.BinOp(left=left, right=right):
            return any(counts_samples(part, loop) for part in (left, right))
        case ast.Subscript(value=ast.Attribute(attr="shape")):
            return True
        case ast.Call(func=function) if last_name(function) in ("sum", "size", "len", "numel"):
            return True
        case ast.Call() if isinstance(reduction := keyword(value, "reduction"), ast.Constant):
            return reduction.value == "sum"
        case ast.Call(func=ast.Name(id="int" | "float"), args=[inner]):
            return counts_samples(inner, loop)
        case ast.Call(func=ast.Attribute(value=inner, attr="item" | "detach" | "cpu" | "float")):
            return counts_samples(inner, loop)
        case ast.Name(id=name) if loop:
            return any(counts_samples(source, None) for source in _definitions(name, loop))
    return False


def is_tensor(value: ast.expr, loop: ast.For | None) -> bool | None:
    match value:
        case ast.Constant() | ast.Subscript(value=ast.Attribute(attr="shape")):
            return False
        case ast.BinOp(left=left, right=right):
            sides = [is_tensor(left, loop), is_tensor(right, loop)]
            return True if True in sides else (False if False in sides else None)
        case ast.Call(func=function):
            if last_name(function) in ("item", "size", "len", "numel", "float", "int"):
                return isinstance(function, ast.Attribute) and function.attr in ("float", "int")
            is_numpy = "np." in ast.unparse(value) or "numpy" in ast.unparse(value)
            return not is_numpy if last_name(function) in ("sum", "mean", "detach") else None
        case ast.Attribute(attr="data"):
            return True
        case ast.Name(id=name) if loop:
            if f"{name}.backward(" in ast.unparse(loop):
                return True
            kinds = {is_tensor(d, None) for d in _definitions(name, loop)}
            return kinds.pop() if len(kinds) == 1 else None
    return None
