"""The edits of argument lists: `add_keyword`, `remove_argument` and `add_parameter`."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..model.findings import FileError
from .listing import Listing, split_items
from .operations import Layer, Operation, Read
from .parentheses import is_sole_generator
from .region import FUNCTIONS, Node, Region
from .style import Style
from .targets import Refusal, Target


def argument_operations(targets: Sequence[Target], style: Style) -> Iterator[Operation]:
    by_node: dict[Node, list[Target]] = defaultdict(list)
    for target in targets:
        if target.edit.kind in ("add_keyword", "remove_argument", "add_parameter"):
            by_node[target.node].append(target)
    for node, here in by_node.items():
        if isinstance(node, ast.Call):
            yield _edit_call(here[0].region, node, here, style)
        elif isinstance(node, FUNCTIONS):
            yield _edit_signature(here[0].region, node, [target.edit.text for target in here])
        else:
            raise FileError(f"line {here[0].edit.span.line}: only a function has parameters")


def _edit_call(region: Region, call: ast.Call, targets: list[Target], style: Style) -> Operation:
    arguments: list[Node] = sorted([*call.args, *call.keywords], key=region.start)
    removed = {target.inner for target in targets if target.inner}
    if not removed <= set(arguments):
        raise FileError(f"line {targets[0].edit.span.line}: that is no argument of the call")
    kept = [argument for argument in arguments if argument not in removed]
    added = [style.adapt(code, region, call) for code in _new_keywords(region, kept, targets)]
    start, end = region.after(region.end(call.func), "(") - 1, region.end(call)

    def render(read: Read) -> str:
        if arguments and is_sole_generator(region, arguments[0]):
            return f"({', '.join([read(start, end), *added] if kept else added)})"
        listing = Listing(
            region.text, start + 1, split_items(region, start + 1, arguments)[0], read
        )
        # Adding comes first, so that the new items take after the old ones.
        place = len(arguments)
        while place and getattr(arguments[place - 1], "arg", "") is None:
            place -= 1
        for index, code in enumerate(added, place):
            listing.add(index, code)
        for index in reversed(range(len(arguments))):
            if arguments[index] in removed:
                listing.remove(index if index < place else index + len(added))
        return str(listing)

    return Operation(start, end, Layer.BRACKETS, render)


def _new_keywords(region: Region, kept: list[Node], targets: list[Target]) -> Iterator[str]:
    present = {node.arg: node.value for node in kept if isinstance(node, ast.keyword)}
    for edit in (target.edit for target in targets if target.edit.kind == "add_keyword"):
        name, _, value = edit.text.partition("=")
        if name not in present:
            yield edit.text
        elif region.source(present[name]) != value:
            raise Refusal(edit, f"the call already passes `{name}`")


def _edit_signature(
    region: Region, function: ast.FunctionDef | ast.AsyncFunctionDef, names: list[str]
) -> Operation:
    signature = function.args
    parts = [node for node in ast.iter_child_nodes(signature) if isinstance(node, Node)]
    present = {node.arg for node in parts if isinstance(node, ast.arg)}
    added = [name for name in names if name not in present]
    if added and signature.defaults and not (signature.vararg or signature.kwonlyargs):
        added.insert(0, "*")
    generics = getattr(function, "type_params", None)
    start = region.after(region.end(generics[-1]) if generics else region.start(function), "(")
    ranges, end = split_items(region, start, parts)

    def render(read: Read) -> str:
        listing = Listing(region.text, start, ranges, read)
        for index, code in enumerate(added, len(ranges) - bool(signature.kwarg)):
            listing.add(index, code)
        return str(listing)

    return Operation(start - 1, end, Layer.BRACKETS, render)
