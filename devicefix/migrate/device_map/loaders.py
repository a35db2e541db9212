"""Names the calls that load and move models, in a way that edits around them do not change."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import pairwise

from ...model.edits import span_of
from ...syntax import last_name

_SCOPES = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_BRANCHING = (ast.If, ast.IfExp, ast.Try, ast.Match)
_KEEPS_THE_MODEL = ("to", "cuda", "eval", "half", "float", "bfloat16", "requires_grad_")


def is_load(node: ast.AST) -> bool:
    method = node.func if isinstance(node, ast.Call) else None
    return isinstance(method, ast.Attribute) and method.attr == "from_pretrained"


def ancestors(tree: ast.AST, node: ast.AST) -> list[ast.AST]:
    """The way from the innermost function or module that holds a node down to that node."""
    ways = [[tree]]
    while ways[-1][-1] is not node:
        way = ways.pop()
        ways += [[*way, child] for child in ast.iter_child_nodes(way[-1]) if _may_hold(child, node)]
    way = ways[-1]
    return way[max(i for i, each in enumerate(way[:-1]) if isinstance(each, _SCOPES)) :]


def _may_hold(outer: ast.AST, node: ast.AST) -> bool:
    if not isinstance(outer, ast.stmt | ast.expr) or getattr(outer, "decorator_list", None):
        return True
    return outer.lineno <= getattr(node, "lineno", 0) <= (outer.end_lineno or 0)


def nodes_of(scope: ast.AST) -> Iterator[ast.AST]:
    """All that belongs to a scope itself, in source order."""
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, _SCOPES):
            yield from nodes_of(child)


def holder_of(way: list[ast.AST]) -> str | None:
    """The variable that takes a loaded model, or "return"."""
    for inner, outer in pairwise(reversed(way)):
        match outer:
            case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
                return ast.unparse(target)
            case ast.Return():
                return "return"
            case ast.Call(func=method) if method is inner and last_name(outer) in _KEEPS_THE_MODEL:
                continue
            case ast.Attribute() | ast.IfExp():
                continue
        break
    return None


def branches_of(tree: ast.AST, loader: ast.Call) -> list[ast.Call]:
    """The loader with those that load the same variable on other paths."""
    way = ancestors(tree, loader)
    holder = holder_of(way)
    loads = [node for node in nodes_of(way[0]) if isinstance(node, ast.Call) and is_load(node)]
    ways = {node: ancestors(tree, node) for node in loads if holder and is_load(loader)}
    found = [node for node, each in ways.items() if holder_of(each) == holder]
    is_chosen = any(isinstance(step, _BRANCHING) for node in found for step in ways[node])
    return found if is_chosen else [loader]


def key_of(path: str, tree: ast.AST, maker: ast.Call) -> str:
    """The same for all the branches that load one model."""
    first = branches_of(tree, maker)[0] if is_load(maker) else maker
    callee = ast.dump(first.func)
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    rank = sum(span_of(call) < span_of(first) and ast.dump(call.func) == callee for call in calls)
    return f"{path}:{ast.unparse(first.func)}:{rank}"


def address_of(tree: ast.AST, call: ast.Call) -> str:
    return f"{last_name(call)}:{_namesakes(tree, last_name(call)).index(call)}"


def call_at(tree: ast.AST, address: str) -> ast.Call:
    name, _, rank = address.partition(":")
    return _namesakes(tree, name)[int(rank)]


def _namesakes(tree: ast.AST, name: str) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return sorted((call for call in calls if last_name(call) == name), key=span_of)
