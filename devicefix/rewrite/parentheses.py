"""Where parentheses are, and where they are needed."""

from __future__ import annotations

import ast
from enum import IntEnum

from .lexing import comments, is_one_line, skip_trivia
from .region import Node, Region


class Binding(IntEnum):
    """How tightly an expression holds together. Operators are not told apart."""

    LOOSE = 0  # a tuple, `yield`, `:=`, a generator or several lines
    CONDITIONAL = 1
    LOGICAL = 2
    COMPARISON = 3
    ARITHMETIC = 4
    PRIMARY = 5


def _parse(code: str) -> ast.expr | None:
    """The expression, as the element of a list, which keeps its own parentheses apart."""
    try:
        wrapper = ast.parse(f"[\n{code}\n]", mode="eval").body
    except (SyntaxError, ValueError):
        return None
    if isinstance(wrapper, ast.List) and len(wrapper.elts) == 1 and code[-1] != ",":
        return wrapper.elts[0]
    return None


def is_enclosed(code: str) -> bool:
    """Whether one pair of parentheses that is not the expression's own goes around all of it."""
    node = _parse(code) if code.startswith("(") and code.endswith(")") else None
    return node is not None and (node.lineno, node.col_offset) != (2, 0)


def binding(code: str) -> Binding:
    if code.isidentifier() or is_enclosed(code):
        return Binding.PRIMARY
    node = _parse(code)
    if node is None or isinstance(node, ast.NamedExpr) or not is_one_line(code):
        return Binding.LOOSE
    if isinstance(node, ast.IfExp | ast.Lambda):
        return Binding.CONDITIONAL
    if isinstance(node, ast.BoolOp) or isinstance(getattr(node, "op", None), ast.Not):
        return Binding.LOGICAL
    if isinstance(node, ast.Compare):
        return Binding.COMPARISON
    if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Await):
        return Binding.ARITHMETIC
    return Binding.PRIMARY


def enclose(code: str, needed: Binding) -> str:
    return code if needed is Binding.LOOSE or binding(code) >= needed else f"({code})"


def bared(code: str, needed: Binding, in_brackets: bool = False) -> str:
    """The code without outer parentheses that it does not need."""
    if not is_enclosed(code) or comments(code):
        return code
    inner = code[1:-1].strip()
    if in_brackets and _parse(inner) is not None and not is_one_line(inner):
        return inner
    return inner if binding(inner) >= max(needed, Binding.CONDITIONAL) else code


def is_sole_generator(region: Region, node: Node) -> bool:
    """Whether the node is a generator whose parentheses are those of its call."""
    call = region.parents.get(node)
    return (
        isinstance(node, ast.GeneratorExp)
        and isinstance(call, ast.Call)
        and region.end(call) == region.end(node)
    )


def with_parentheses(region: Region, node: Node) -> tuple[int, int]:
    """The node's range, and the grouping parentheses around it."""
    text, (start, end) = region.text, region.range(node)
    floor = _floor(region, node)
    while text.startswith(")", closing := skip_trivia(text, end)):
        opening = _last_token_before(text, floor, start)
        if opening is None or text[opening] != "(":
            break
        start, end = opening, closing + 1
    return start, end


def _floor(region: Region, node: Node) -> int:
    """A place between tokens, before which no parenthesis can be the node's."""
    parent = region.parents[node]
    if isinstance(parent, ast.Call) and node is not parent.func:
        return region.after(region.end(parent.func), "(")
    while not isinstance(parent, Node):
        parent = region.parents[parent]
    if isinstance(parent, ast.ClassDef):
        return region.start(node)
    return min(region.start(parent), region.start(node))


def _last_token_before(text: str, floor: int, offset: int) -> int | None:
    while offset > floor:
        start = max(text.rfind("\n", floor, offset - 1) + 1, floor)
        line = text[start:offset].rstrip()
        if "\n" in text[start:offset] and (found := comments(line)):
            line = line.removesuffix(found[-1])
        if line := line.rstrip("\\ \t\f"):
            return start + len(line) - 1
        offset = start
    return None


def needed_at(region: Region, node: Node) -> Binding:
    """How tightly new code must hold together to stand in the node's place."""
    parent = region.parents[node]
    if isinstance(parent, ast.Attribute | ast.Await | ast.BinOp | ast.UnaryOp):
        negated = isinstance(getattr(parent, "op", None), ast.Not)
        return Binding.COMPARISON if negated else Binding.PRIMARY
    if isinstance(parent, ast.Call):
        return Binding.PRIMARY if node is parent.func else Binding.CONDITIONAL
    if isinstance(parent, ast.Subscript):
        return Binding.PRIMARY if node is parent.value else Binding.LOOSE
    if isinstance(parent, ast.Compare | ast.Starred):
        return Binding.ARITHMETIC
    if isinstance(parent, ast.BoolOp):
        return Binding.COMPARISON
    if isinstance(parent, ast.IfExp):
        return Binding.CONDITIONAL if node is parent.orelse else Binding.LOGICAL
    if isinstance(parent, ast.comprehension):
        return Binding.LOGICAL
    if isinstance(parent, ast.stmt) or not isinstance(node, ast.expr):
        return Binding.LOOSE
    return Binding.LOOSE if isinstance(node, ast.Starred | ast.Slice) else Binding.CONDITIONAL
