"""What a parameter is on entry: at most what its annotation and its callers say."""

from __future__ import annotations

import ast

from ...syntax import (
    FunctionNode,
    kept_for_each_node,
    last_name,
    name_uses,
    names_in,
    nodes_in,
    only_indexed,
)
from ..domain.values import Function
from .levels import ANYTHING, PRESENT, Fact, Known, Level

_SEQUENCES = frozenset({"List", "list", "Sequence", "Iterable", "Tuple", "tuple"})
_TENSOR_TYPES = ("Tensor", "Parameter", "Variable")


def on_entry(called: Function, parameter: ast.arg, default: ast.expr | None, subject: str) -> Known:
    function, written = called.node, parameter.annotation
    annotation = written and called.module.with_original_names(written)
    name, options = parameter.arg, _alternatives(annotation)
    optional = is_optional(function, parameter, default)
    value = Known(Level.PASSED, Fact.BOUND if optional else PRESENT, frozenset({subject}))
    value = value.at(subject)
    has_other_default = default is not None and getattr(default, "value", 0) is not None
    if options and all(map(_is_tensor_type, options)) and not has_other_default:
        # What is only read item by item is often a list, whatever its annotation says.
        if not _has_its_type_tested(function, name) and name not in only_indexed(function):
            return value._replace(level=Level.ANNOTATED)
    if len(options) == 1 and _is_sequence_of_tensors(options[0]):
        item = value._replace(level=Level.ANNOTATED, facts=PRESENT)
        return value._replace(level=Level.SUGGESTED, each=item)
    if options and all(last_name(option).endswith(("Module", "Model")) for option in options):
        return ANYTHING.at(subject)._replace(facts=value.facts | Fact.MODULE | Fact.MOVABLE)
    is_open = has_other_default or _has_its_type_tested(function, name)
    is_declared = any(last_name(option) != "Any" for option in options)
    return value._replace(level=Level.SUGGESTED) if is_open or is_declared else value


def is_given_by_library(function: Function, position: int) -> bool:
    """transformers calls its processors and criteria with tensors, and autograd a `backward`."""
    owner, name = function.owner, function.node.name
    if owner and name == "__call__" and position in (1, 2):
        return owner.inherits(r"^transformers\..*(Logits(Processor|Warper)|StoppingCriteria)$")
    return bool(
        owner and name == "backward" and position and owner.inherits(r"autograd\..*Function$")
    )


@kept_for_each_node
def changes_arguments(decorator: FunctionNode) -> bool:
    """Whether it calls one of its parameters with more than the wrapper's own parameters."""
    nodes = nodes_in(decorator)
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    assigned = {name.id for name in names_in(decorator, ast.Store)}
    for call in nodes:
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in parameters:
            given = [each.value if isinstance(each, ast.Starred) else each for each in call.args]
            if any(getattr(each, "id", "") not in parameters - assigned for each in given):
                return True
    return False


def is_optional(function: FunctionNode, parameter: ast.arg, default: ast.expr | None) -> bool:
    if default is not None and getattr(default, "value", 0) is None:
        return True
    if parameter.arg in name_uses(function).compared_with_none:
        return True
    parts = nodes_in(parameter.annotation) if parameter.annotation else ()
    return any(
        last_name(node) == "Optional" or getattr(node, "value", 0) in (None, "Optional")
        for node in parts
    )


def _alternatives(node: ast.expr | None) -> list[ast.expr]:
    """The types that an annotation admits besides None."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        try:
            return _alternatives(ast.parse(node.value, mode="eval").body)
        except (SyntaxError, ValueError):
            return [node]
    if isinstance(node, ast.BinOp):
        return _alternatives(node.left) + _alternatives(node.right)
    if isinstance(node, ast.Subscript) and last_name(node.value) in ("Optional", "Union"):
        options = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return [alternative for option in options for alternative in _alternatives(option)]
    return [] if node is None or getattr(node, "value", 0) is None else [node]


def _is_tensor_type(node: ast.expr) -> bool:
    if isinstance(node, ast.Subscript) and last_name(node.value) not in _SEQUENCES:
        inner = (
            node.slice.elts[0] if isinstance(node.slice, ast.Tuple) and node.slice.elts else None
        )
        return inner is not None and last_name(inner) == "Tensor"  # `Float[Tensor, "batch"]`
    return last_name(node).endswith(_TENSOR_TYPES)


def _is_sequence_of_tensors(node: ast.expr) -> bool:
    if not (isinstance(node, ast.Subscript) and last_name(node.value) in _SEQUENCES):
        return False
    items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return all(_is_tensor_type(item) or getattr(item, "value", 0) is ... for item in items)


def _has_its_type_tested(function: FunctionNode, name: str) -> bool:
    """A function that asks for a parameter's type, other than to refuse it, expects several."""
    return name in name_uses(function).type_tested


def tensor_test(test: ast.expr) -> ast.expr | None:
    """The `x` of a test that only a tensor `x` passes."""
    if not isinstance(test, ast.Call) or not test.args:
        return None
    if last_name(test) == "isinstance" and len(test.args) == 2:
        types = test.args[1].elts if isinstance(test.args[1], ast.Tuple) else test.args[1:]
        return test.args[0] if all(map(_is_tensor_type, types)) else None
    return test.args[0] if last_name(test) in ("is_tensor", "is_torch_tensor") else None
