"""Repairs a module that has missed its move."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..model.findings import Fix
from . import vocabulary as words
from .anchors import device_at
from .bindings import Search
from .conflicts import Conflict
from .program import called_name, class_of, own_nodes
from .sources import Source
from .walk import Walk


def of_module(walk: Walk, conflict: Conflict, cause: Source) -> Fix | None:
    if cause.is_kept and (repair := next(_registrations(walk, cause), None)):
        return repair
    made = cause.ref
    is_parameter = called_name(made.node) in ("Parameter", "register_buffer")
    if not is_parameter and (device := device_at(walk, conflict, made, by_name=True)):
        return Fix(f"Move it to `{device}`", (made.file.edit.append(made.node, f".to({device})"),))
    # A move of an outer module would pass over one that is kept in a plain container.
    for ref, parts, _ in () if cause.is_kept else reversed(cause.route):
        is_module = ref.node is conflict.stray.ref.node or isinstance(
            ref.file.parents[ref.node], ast.Call
        )
        if not isinstance(ref.node, ast.Name | ast.Attribute) or ref.code == "self" or is_parameter:
            continue
        is_called = getattr(ref.file.parents[ref.node], "func", None) is ref.node
        if not is_module or not (is_called or (conflict.stray.is_module and not parts)):
            continue
        statement = ref.file.statement(ref.node)
        place = ref.at(ref.file.beside("None", statement))
        is_own_line = not ref.file.around(ref.node, ast.comprehension) and Search(
            ref.code
        ).reaching(ref.file, ref.node) == Search(ref.code).reaching(ref.file, place.node)
        if (
            is_own_line
            and not isinstance(statement, ast.If | ast.While)
            and (device := device_at(walk, conflict, place, by_name=True))
        ):
            edit = ref.file.edit.insert_before(statement, f"{ref.code}.to({device})")
            return Fix(f"Move it to `{device}`", (edit,))
    return None


def _registrations(walk: Walk, cause: Source) -> Iterator[Fix]:
    """Layers that a module keeps in a plain list or dict go into torch's own containers."""
    file = cause.ref.file
    names = [part.key for step in cause.route for part in step.parts if part.kind == "attribute"]
    function = file.function(cause.ref.node)
    cls = class_of(file, function)
    for node in own_nodes(function) if function and cls and walk.program.is_module(cls) else ():
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in [
            f"self.{n}" for n in names
        ]:
            is_dict = isinstance(node.value, ast.Dict | ast.DictComp)
            keys = getattr(node.value, "keys", ())
            if not all(_may_name_a_layer(getattr(key, "value", None)) for key in keys):
                continue
            if is_dict or isinstance(node.value, ast.List | ast.ListComp):
                kind = "Parameter" if called_name(cause.ref.node) == "Parameter" else "Module"
                container = f"{kind}{'Dict' if is_dict else 'List'}"
                module = "nn" if file.imports.get("nn") == "torch.nn" else "torch.nn"
                edits = [file.edit.wrap(node.value, f"{module}.{container}(", ")")]
                edits += [file.edit.ensure_import(node, "import torch")] * (module != "nn")
                yield Fix(f"Keep them in a `{container}`", tuple(edits))


def _may_name_a_layer(key: object) -> bool:
    return isinstance(key, str) and "." not in key and key not in words.MODULE_MEMBERS
