"""Calls of a dispatched model, or of one of its parts, from outside."""

from __future__ import annotations

import ast

from ...syntax import receiver_of
from ..dataflow.conflicts import combine_operands
from ..domain.dispatch import Dispatch
from ..domain.events import ModelCall, Operand
from ..domain.frames import Arguments, Frame
from ..domain.joins import union
from ..domain.values import Instance, Tensor, Usage, Value
from ..knowledge import name_hints
from .inputs import inputs_of, note_module_input


def call_dispatched(
    frame: Frame,
    node: ast.Call,
    module: Instance,
    root: Instance,
    dispatch: Dispatch,
    arguments: Arguments,
) -> Value:
    chain = module.lineage()
    part = ".".join(link.label for link in reversed(chain[: chain.index(root)]))
    written = _model_in(node, len(chain[: chain.index(root)]))
    frame.record(ModelCall(frame.site(node), root, written, dispatch, arguments, part))
    inputs, location = inputs_of(arguments), root.location
    note_module_input(inputs)
    output = Tensor(location, usage=Usage(as_tensor=getattr(node.func, "attr", "") == "generate"))
    if location and part and not dispatch.single and not name_hints.EMBEDDING.search(part):
        output.place = location._replace(shards=frozenset({part}))
        output.usage = Usage(as_tensor=part.endswith(("head", "classifier", "_features")))
    elif inputs and not part and (first := inputs[0].tensor.place) and first.kind == "model":
        output.place = first  # the hook returns results to where the first input came from
    if output.usage:
        output.usage.is_output = root.kind == "pretrained"
    if output.place and output.place.shards and part:
        return output
    for operand in inputs:
        tensor = operand.tensor
        output.pins = union(output.pins, tensor.pins)
        if tensor.pins:
            output.place = tensor.place
        if tensor.strays and dispatch.always_hooked and not part:
            output.place, output.strays = None, tensor.strays
        elif tensor.strays:
            combine_operands(
                frame, node, "call", [operand, Operand(None, Tensor(location))], False, root
            )
    return output


def _model_in(call: ast.Call, depth: int) -> ast.expr | None:
    """The `m` of `m(x)`, `m.generate(x)` or, at some depth, `m.encoder.layers[0](x)`."""
    node: ast.expr | None = call.func
    if isinstance(node, ast.Attribute) and node.attr in ("forward", "generate", "__call__"):
        node = node.value
    for _ in range(depth):
        node = (
            receiver_of(node or call)
            if isinstance(node, ast.Call)
            else getattr(node, "value", None)
        )
    return node
