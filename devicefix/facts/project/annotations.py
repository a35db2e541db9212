"""The types that an annotation names."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from ...syntax import last_name


class Types(NamedTuple):
    names: frozenset[str]
    is_union: bool


NO_ANNOTATION = Types(frozenset(), False)


def read_annotation(node: ast.expr) -> Types:
    return Types(frozenset(_type_names(node)), _is_union(node))


def _type_names(node: ast.expr) -> set[str]:
    if isinstance(node, ast.Constant):
        return set(re.findall(r"\w+", str(node.value))) - {"Ellipsis"}
    if isinstance(node, ast.Subscript):
        return _type_names(node.value) | _type_names(node.slice)
    if isinstance(node, ast.BinOp):
        return _type_names(node.left) | _type_names(node.right)
    if isinstance(node, ast.Tuple):
        return set().union(*map(_type_names, node.elts))
    return {last_name(node)}


def _is_union(node: ast.expr) -> bool:
    """Whether an annotation admits several types besides None."""
    return len(_alternatives(node)) > 1 and not all(
        last_name(option).endswith("Tensor") for option in _alternatives(node)
    )


def _alternatives(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp):
        return _alternatives(node.left) + _alternatives(node.right)
    if isinstance(node, ast.Subscript) and last_name(node.value) in ("Optional", "Union"):
        options = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return [alternative for option in options for alternative in _alternatives(option)]
    return [] if getattr(node, "value", 0) is None else [node]
