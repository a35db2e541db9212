"""The other uses of a value, which a move must not harm."""

from __future__ import annotations

import ast

from . import vocabulary as words
from .conflicts import Conflict
from .operations import operations_in
from .program import File, class_of
from .sources import Source, Step
from .walk import Walk


def loads_of(scope: ast.AST, code: str) -> list[ast.expr]:
    nodes = (each for each in ast.walk(scope) if isinstance(each, ast.Name | ast.Attribute))
    return [each for each in nodes if isinstance(each.ctx, ast.Load) and ast.unparse(each) == code]


def is_metadata(file: File, node: ast.expr) -> bool:
    return getattr(file.parents[node], "attr", "") in (*words.NUMBER_ATTRIBUTES, "size", "dim")


def is_needed_in_place(walk: Walk, conflict: Conflict, cause: Source, step: Step) -> bool:
    """Whether another use of a variable would fail if its value moved."""
    file, node = step.ref.file, step.ref.node
    if not isinstance(node, ast.Name | ast.Attribute) or step.ref.code == "self":
        return False
    function = file.function(node)
    owner = class_of(file, function) if step.ref.code.startswith("self.") else None
    scope = owner.node if owner else file.scope(node)
    on_route = {each.ref.node for each in cause.route}
    for use in loads_of(scope, ast.unparse(node)):
        if use in on_route or is_metadata(file, use):
            continue
        value = _carried_to(file, use)
        if getattr(file.parents[value], "attr", "") == "numpy":
            return True
        for operation in operations_in(step.ref, file.statement(use)):
            others = [each for each in operation.operands if each.ref.node is not value]
            if (
                len(others) == len(operation.operands)
                or operation.ref.node is conflict.operation.ref.node
            ):
                continue
            callee = file.resolve(getattr(operation.ref.node, "func", operation.ref.node))
            if callee.startswith(words.HOST_LIBRARIES) or operation.name.startswith("pack_padded"):
                return True
            is_indexed = operation.form == "index" and operation.operands[0].ref.node is value
            for other in () if is_indexed else others:
                sources = [s for s in walk.sources(other.ref, other.parts) if not s.is_scalar]
                if sources and not any(each.ref.node is cause.ref.node for each in sources):
                    if (
                        operation.form != "call"
                        and not cause.on_gpu
                        and all(s.on_cpu for s in sources)
                    ):
                        return True
    return False


def _carried_to(file: File, node: ast.expr) -> ast.expr:
    """The largest expression around a value that is still on its device by that value alone."""
    parent = file.parents[node]
    if (
        isinstance(parent, ast.Subscript)
        and parent.value is node
        and isinstance(parent.slice, ast.Slice | ast.Constant)
    ):
        return _carried_to(file, parent)
    if isinstance(parent, ast.Attribute) and parent.attr in (
        *words.UNARY_METHODS,
        *words.SAME_TENSOR,
    ):
        call = file.parents[parent]
        return _carried_to(
            file, call if isinstance(call, ast.Call) and call.func is parent else parent
        )
    return node
