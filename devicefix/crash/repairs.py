"""Repairs a conflict as near to its origin as can be done without harm to other uses."""

from __future__ import annotations

import ast
import re

from ..model.findings import Fix
from . import vocabulary as words
from .anchors import device_at, may_be_none
from .bindings import Search
from .calls import device_argument, is_move, receiver_of
from .conflicts import Conflict
from .layers import of_module
from .moves import without_move
from .program import File, Function, called_name, keyword
from .sources import Ref, Source, Step, container_at
from .uses import is_metadata, is_needed_in_place, loads_of
from .walk import Walk, argument_for, parameters

_GRAPH_LIBRARIES = re.compile(r"torch_geometric|\bdgl\b")  # their batches have a `.to`


def fix_of(walk: Walk, conflict: Conflict) -> Fix | None:
    repairs = [at_origin(walk, conflict, cause) for cause in conflict.causes]
    if not all(repairs):
        repairs = [_at_use(walk, conflict)]
    made = [each for each in repairs if each]
    edits = dict.fromkeys(edit for each in made for edit in each.edits)
    return Fix(made[0].summary, tuple(edits)) if made else None


def at_origin(walk: Walk, conflict: Conflict, cause: Source) -> Fix | None:
    """None if nothing better than a move at the failing operation can be done."""
    if cause.kind == "moved-again":
        return without_move(walk, cause.ref)
    if cause.dropped:
        call = cause.dropped.node
        assert isinstance(call, ast.Call)
        target = cause.dropped.at(receiver_of(call)).code
        file = cause.dropped.file
        return Fix(
            "Keep the result", (file.edit.rewrap(file.statement(call), call, f"{target} = ", ""),)
        )
    if cause.kind == "module":
        return of_module(walk, conflict, cause)
    if cause.kind in ("array", "host", "cached"):
        return None
    for index in reversed(range(_reach(walk, conflict, cause))):
        if repair := _at_step(walk, conflict, cause, index):
            return repair
    return None


def for_all_uses(walk: Walk, conflict: Conflict) -> Fix | None:
    """One move of a variable that has several uses, for a value whose origin is out of reach."""
    stray = conflict.stray
    if stray.parts or stray.is_module or not isinstance(stray.ref.node, ast.Name):
        return None
    cause = Source("unknown", stray.ref, (Step(stray.ref),))
    conflict = conflict._replace(causes=[cause])
    if is_needed_in_place(walk, conflict, cause, cause.route[0]):
        return None
    return _rebinding(walk, conflict, cause, stray.ref)


def _reach(walk: Walk, conflict: Conflict, cause: Source) -> int:
    """How many steps of the route hold a value that may move."""
    home = conflict.stray.ref
    for index, step in enumerate(cause.route):
        is_here = step.ref.file is home.file and home.file.statement(
            step.ref.node
        ) is home.file.statement(home.node)
        if index and (
            step.is_joint or not (is_here or cause.on_cpu or _is_local_move(cause, home))
        ):
            return index
        if cause.kind == "data" and words.LOADER_NAME.search(step.ref.code) and step.parts:
            return index
        if is_needed_in_place(walk, conflict, cause, step):
            return index
        is_global = not step.ref.file.function(step.ref.node) and cause.kind == "factory"
        earlier = cause.route[index - 1].ref
        if index and is_global and (function := earlier.file.function(earlier.node)):
            if earlier.code not in [each.arg for each in parameters(function)]:
                return index  # a constant that functions share must serve callers on any device
    return len(cause.route)


def _is_local_move(cause: Source, home: Ref) -> bool:
    file = cause.ref.file
    function = file.function(cause.ref.node)
    return (
        cause.kind == "moved" and function is not None and function is home.file.function(home.node)
    )


def _at_step(walk: Walk, conflict: Conflict, cause: Source, index: int) -> Fix | None:
    ref, parts, _ = cause.route[index]
    node, edit = ref.node, ref.file.edit
    is_origin = node is cause.ref.node
    is_batch = cause.kind == "data" and (
        (
            isinstance(cause.ref.node, ast.Call)
            and keyword(cause.ref.node, "return_tensors")
            and is_origin
        )
        or (
            isinstance(node, ast.Name)
            and [part.kind for part in parts] == ["attribute"]
            and _GRAPH_LIBRARIES.search(ref.file.text + cause.ref.file.text)
        )
    )
    if (parts or container_at(cause, index)) and not is_batch:
        return None
    if isinstance(node, ast.Name) and (repair := _rebinding(walk, conflict, cause, ref)):
        return repair
    is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
    if is_stored or isinstance(node, ast.Starred):
        return None
    if not (
        is_origin or index or (isinstance(node, ast.Call) and _takes_device(walk, ref, node, cause))
    ):
        return None
    if getattr(ref.file.parents[node], "attr", "") in words.RANDOM_FILLS:
        return None  # filled on a GPU, it would get other numbers from the same seed
    if conflict.stray.is_written and ref.file.statement(node) is ref.file.statement(
        conflict.stray.ref.node
    ):
        return None
    device = device_at(walk, conflict, ref, by_name=cause.kind == "data")
    if device is None or may_be_none(ref.file, node) or _is_sent(ref, device):
        return None
    if isinstance(node, ast.Call):
        if is_origin and (named := device_argument(node)) and called_name(node) != "cuda":
            return Fix(f"Use `{device}`", (edit.replace(named, device),))
        if is_origin and is_move(node):
            return Fix(
                f"Use `{device}`", (edit.rewrap(node, receiver_of(node), "", f".to({device})"),)
            )
        if _takes_device(walk, ref, node, cause):
            return Fix(f"Make it on `{device}`", (edit.add_keyword(node, "device", device),))
    return Fix(f"Move it to `{device}`", (edit.append(node, f".to({device})"),))


def _is_sent(ref: Ref, device: str) -> bool:
    return (
        isinstance(ref.node, ast.Call)
        and (named := device_argument(ref.node)) is not None
        and ref.at(named).code == device
    )


def _takes_device(walk: Walk, ref: Ref, call: ast.Call, cause: Source) -> bool:
    if any(
        each.arg in ("device", "out", "pin_memory", "generator", None) for each in call.keywords
    ):
        return False
    name = called_name(call)
    if ref.file.resolve(call.func) == f"torch.{name}":
        # A GPU has a random stream of its own, but a moved copy of a leaf could not be trained.
        is_leaf = name.startswith("rand") and keyword(call, "requires_grad") is not None
        return name in words.PLAIN_FACTORIES or is_leaf
    callee = walk.program.definition(ref.file, call.func)
    function = callee.node if callee else None
    if not isinstance(function, Function) or function is not cause.ref.file.function(
        cause.ref.node
    ):
        return False
    has_parameter = "device" in [each.arg for each in parameters(function)]
    is_used = isinstance(cause.ref.node, ast.Call) and device_argument(cause.ref.node) is not None
    return has_parameter and is_used and not argument_for(cause.ref.file, function, ref, "device")


def _rebinding(walk: Walk, conflict: Conflict, cause: Source, use: Ref) -> Fix | None:
    """`x = x.to(...)` ahead of all uses of a name, if it has several or is a loop's batch."""
    file, name = use.file, use.code
    bindings, is_whole = Search(name).reaching(file, use.node)
    function = file.function(use.node)
    is_parameter = function is not None and name in [each.arg for each in parameters(function)]
    if len(bindings) == 1 and is_whole and bindings[0].kind in ("loop", "value"):
        start = file.statement(bindings[0].value)
        if isinstance(file.parents[bindings[0].value], ast.comprehension):
            return None
        block = start.body if isinstance(start, ast.For) else _rest_of_block(file, start)
    elif function and is_parameter and not bindings:
        block = function.body
    else:
        return None
    uses = [(each, loads_of(each, name)) for each in block]
    last = next((i for i, (_, loads) in enumerate(uses) if use.node in loads), None)
    is_batch = cause.kind == "data" and bool(bindings) and bindings[0].kind == "loop"
    count = sum(not is_metadata(file, load) for _, loads in uses for load in loads)
    if (
        last is None
        or (count < 2 and not is_batch)
        or f"{name} is " in ast.unparse(file.scope(use.node))
    ):
        return None
    for statement, loads in uses[: last + 1]:
        if loads and not may_be_none(file, loads[0]):
            place = use.at(file.beside(name, statement))
            if device := device_at(walk, conflict, place, by_name=is_batch):
                edit = file.edit.insert_before(statement, f"{name} = {name}.to({device})")
                return Fix(f"Move it to `{device}`", (edit,))
    return None


def _rest_of_block(file: File, statement: ast.stmt) -> list[ast.stmt]:
    for _, block in ast.iter_fields(file.parents[statement]):
        if isinstance(block, list) and statement in block:
            return block[block.index(statement) + 1 :]
    return []


def _at_use(walk: Walk, conflict: Conflict) -> Fix | None:
    stray, anchor, operation = conflict.stray, conflict.anchor, conflict.operation
    node, edit = stray.ref.node, stray.ref.file.edit
    kinds = {each.kind for each in conflict.causes}
    if all(each.kind == "unknown" and each.built for each in conflict.causes):
        return None  # a library's object, which need not have a `.to`
    stays = kinds <= {"host", "array"} and (operation.form == "index" or operation.name == "eq")
    if stays and not anchor.parts and not anchor.is_module:
        return Fix("Copy it to the CPU", (edit.append(anchor.ref.node, ".cpu()"),))
    if stray.is_written:
        if anchor.is_written or anchor.parts:
            return None
        return _at_use(
            walk,
            conflict._replace(
                stray=anchor,
                causes=conflict.grounds,
                anchor=stray._replace(is_written=False),
                grounds=conflict.causes,
            ),
        )
    device = device_at(walk, conflict, stray.ref)
    if device is None and operation.form == "index":
        return Fix("Copy it to the CPU", (edit.append(anchor.ref.node, ".cpu()"),))
    if device is None and stray is anchor and isinstance(node, ast.Name | ast.Attribute):
        device = f"{stray.ref.code}[-1].device"
    if device is None or _is_sent(stray.ref, device):
        return None
    summary = f"Move it to `{device}` where it is used"
    if kinds == {"array"}:
        wrapped = edit.wrap(node, "torch.as_tensor(", f", device={device})")
        return Fix(summary, (wrapped, edit.ensure_import(node, "import torch")))
    box = container_at(conflict.causes[0], 0)
    if isinstance(box, ast.Call):
        return None
    if isinstance(box, ast.Tuple):
        return Fix(summary, (edit.wrap(node, f"tuple(tensor.to({device}) for tensor in ", ")"),))
    if stray.name == "**" or isinstance(box, ast.Dict | ast.DictComp):
        head = f'{{key: value.to({device}) if hasattr(value, "to") else value for key, value in '
        return Fix(summary, (edit.wrap(node, head, ".items()}"),))
    if stray.parts or box:
        return Fix(summary, (edit.wrap(node, f"[tensor.to({device}) for tensor in ", "]"),))
    if may_be_none(stray.ref.file, node) and operation.form == "call":
        return Fix(
            summary, (edit.wrap(node, f"None if {stray.ref.code} is None else ", f".to({device})"),)
        )
    return Fix(summary, (edit.append(node, f".to({device})"),))
