"""Takes the device out of a model's `.to(...)`, or puts the move under a condition."""

from __future__ import annotations

import ast

from devicefix.facts.queries import (
    Dispatch,
    External,
    HolderMove,
    ModelMove,
    has_state,
    not_dispatched,
    parts_of,
)
from devicefix.model.edits import Edit
from devicefix.syntax import dotted_name, keyword_of, last_name, receiver_of

from .fixed_device import unused_names
from .reporting import editor

# `.to(dtype)` raises on an offloaded model; these methods do not.
_CAST_METHODS = {
    **dict.fromkeys(("float16", "half"), "half"),
    **dict.fromkeys(("float32", "float"), "float"),
    **dict.fromkeys(("float64", "double"), "double"),
    "bfloat16": "bfloat16",
}


def remove_move(move: ModelMove, dispatch: Dispatch | None) -> list[Edit]:
    site, edit = move.site, editor(move.site)
    call, receiver = site.call, receiver_of(site.node)
    assert receiver
    cleanup = unused_names(site, move.device_node)
    if move.dtype is None:
        return [edit.drop_call(call), *cleanup]
    dtype, code = move.dtype.value, site.source(move.dtype.node)
    method = (
        _CAST_METHODS.get(dtype.name.rpartition(".")[2]) if isinstance(dtype, External) else None
    )
    if method and move.model.is_module:
        return [edit.rewrap(call, receiver, "", f".{method}()"), *cleanup]
    if dispatch and receiver is dispatch.site.node and last_name(receiver) == "from_pretrained":
        loader = dispatch.site.call
        if not keyword_of(loader, "torch_dtype", "dtype") and all(k.arg for k in loader.keywords):
            return [edit.drop_call(call), edit.add_keyword(loader, "torch_dtype", code), *cleanup]
    return [edit.rewrap(call, receiver, "", f".to(dtype={code})"), *cleanup]


def guard_move(move: ModelMove, dispatch: Dispatch) -> list[Edit]:
    site, edit = move.site, editor(move.site)
    call, statement = site.call, site.statement
    if not isinstance(statement, (ast.Expr, ast.Assign, ast.AnnAssign, ast.Return)):
        return []
    chain = _chain(statement.value)
    if call not in chain:
        return []
    name = dotted_name(chain[-1])
    targets = getattr(statement, "targets", [getattr(statement, "target", None)])
    target = dotted_name(targets[0]) if len(targets) == 1 else None
    alone = len(chain) == 2 and move.dtype is None
    if name and alone and (isinstance(statement, ast.Expr) or target == name):
        return [edit.guard(statement, not_dispatched(site, dispatch.guard, name))]
    device = site.source(move.device_node) if move.device_node else ""
    without = [e for e in remove_move(move, None) if e.kind != "drop_unused"]

    def guarded(model: str) -> str:
        condition = not_dispatched(site, dispatch.guard, model)
        return f"if {condition}:\n    {model}.{last_name(call)}({device})"

    if name:
        return [edit.insert_before(statement, guarded(name)), *without]
    if target:
        return [*without, edit.insert_after(statement, guarded(target))]
    if isinstance(statement, ast.Return) and statement.value:
        model = "model" if "model" not in site.frame.variables.current else "loaded_model"
        named = edit.rewrap(statement, statement.value, f"{model} = ", "")
        return [named, *without, edit.insert_after(statement, f"{guarded(model)}\nreturn {model}")]
    return []


def move_other_parts(move: HolderMove) -> list[Edit]:
    site, edit = move.site, editor(move.site)
    call, statement = site.call, site.statement
    if not isinstance(statement, (ast.Expr, ast.Assign)) or call not in _chain(statement.value):
        return []
    name = dotted_name(
        statement.targets[0] if isinstance(statement, ast.Assign) else _chain(call)[-1]
    )
    if name is None or len(call.args) + len(call.keywords) > 1:
        return []
    trailer = site.source().rpartition(f".{last_name(call)}(")[2]
    parts = [
        label
        for label, part in parts_of(move.holder).items()
        if label != move.part and has_state(part)
    ]
    code = "\n".join(f"{name}.{part}.{last_name(call)}({trailer}" for part in parts)
    if code and isinstance(statement, ast.Expr) and statement.value is call:
        return [edit.replace_statement(statement, code)]
    return [edit.drop_call(call), *([edit.insert_after(statement, code)] if code else [])]


def _chain(node: ast.expr | None) -> list[ast.expr]:
    """`m.half().to(d)` gives the two calls and `m`, as long as each call returns its model."""
    chain = []
    while node is not None:
        chain.append(node)
        returns_model = (
            "to",
            "cuda",
            "eval",
            "train",
            "half",
            "bfloat16",
            "float",
            "requires_grad_",
        )
        node = receiver_of(node) if last_name(node) in returns_model else None
    return chain
