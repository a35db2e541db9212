"""Takes back the move of a model that a device map or quantisation has placed."""

from __future__ import annotations

import ast

from ..model.findings import Fix
from . import vocabulary as words
from .calls import device_argument, receiver_of
from .sources import Ref
from .walk import Walk


def without_move(walk: Walk, move: Ref, *, refuses_casts: bool = False) -> Fix:
    """A model that is only sometimes placed keeps its move for the other times."""
    call, file = move.node, move.file
    assert isinstance(call, ast.Call)
    tail = ast.unparse(call).removeprefix(ast.unparse(receiver_of(call))).replace("'", '"')
    model, statement = receiver_of(call), file.statement(call)
    sources = walk.sources(move.at(model))
    if not sources or not all(each.kind == "dispatched" and _always(each.ref) for each in sources):
        code = move.at(model).code
        tests = ["is_quantized", "hf_device_map"]
        placed = " or ".join(f'getattr({code}, "{name}", None)' for name in tests)
        is_whole = getattr(statement, "value", None) is call and not isinstance(model, ast.Call)
        targets = (
            list(map(file.code, statement.targets)) if isinstance(statement, ast.Assign) else []
        )
        summary = "Move it only if its loader has not placed it"
        if is_whole and (isinstance(statement, ast.Expr) or targets == [code]):
            return Fix(summary, (file.edit.guard(statement, f"not ({placed})"),))
        if (
            isinstance(statement, ast.Assign)
            and statement.value is call
            and len(targets) == 1
            and tail[0] == "."
        ):
            placed = " or ".join(f'getattr({targets[0]}, "{name}", None)' for name in tests)
            later = file.edit.insert_after(statement, f"if not ({placed}):\n    {targets[0]}{tail}")
            return Fix(summary, (file.edit.drop_call(call), later))
    device = device_argument(call)
    casts = [*call.args[1:], *(each.value for each in call.keywords if each.arg == "dtype")]
    if casts and device and not refuses_casts:
        dtype = file.code(casts[0])
        return Fix(
            "Keep only the cast", (file.edit.rewrap(call, model, "", f".to(dtype={dtype})"),)
        )
    unused = [file.edit.drop_unused(device)] if isinstance(device, ast.Name) else []
    return Fix("Remove the move", (file.edit.drop_call(call), *unused))


def _always(loader: Ref) -> bool:
    """Whether the call places the model whatever the program's options are."""
    assert isinstance(loader.node, ast.Call)
    given = [k.value for k in loader.node.keywords if k.arg in words.DISPATCHING_OPTIONS]
    fixed = (ast.Constant, ast.Dict, ast.Call)
    return not given or any(
        isinstance(each, fixed) and getattr(each, "value", True) for each in given
    )
