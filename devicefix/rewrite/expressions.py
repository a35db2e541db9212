"""The edits of expressions: `replace`, `rewrap`, `append` and `drop_call`."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..model.findings import FileError
from .lexing import comments
from .operations import Layer, Operation, Read
from .parentheses import Binding, bared, enclose, is_sole_generator, needed_at, with_parentheses
from .region import Node, Region
from .style import Style
from .targets import Target

_OPENS_A_SLOT = re.compile(r"(?:^|[(\[{,:]|(?<![=!<>])=|\breturn|\belse)\s*$")
_CLOSES_A_SLOT = re.compile(r"[ \t]*(?:$|[\n)\]},])")


def expression_operations(targets: Sequence[Target], style: Style) -> Iterator[Operation]:
    trailers: dict[Node, list[str]] = defaultdict(list)
    wrappers: dict[Node, list[Target]] = defaultdict(list)
    for target in targets:
        edit, region, node, inner = target
        if edit.kind == "append":
            trailers[node].append(style.adapt(edit.text, region, node))
        elif edit.kind == "rewrap" and inner is node:
            wrappers[node].append(target)
    for target in targets:
        edit, region, node, inner = target
        covered = node in trailers or node in wrappers
        if edit.kind == "replace":
            yield _replace(region, node, style.adapt(edit.text, region, node), covered)
        elif edit.kind == "drop_call":
            yield _drop_call(region, node, covered)
        elif edit.kind == "rewrap" and inner is not node:
            yield _rewrap(target, style, Layer.REPLACE, covered)
    for node, wraps in wrappers.items():
        for depth, target in enumerate(sorted(wraps, key=lambda each: each.edit)):
            yield _rewrap(target, style, Layer.WRAP, depth > 0 or node in trailers)
    for node, texts in trailers.items():
        yield _append(targets[0].region, node, "".join(sorted(texts)))


def _fit(region: Region, node: Node, code: str, covered: bool) -> str:
    """Make code fit to stand for the node. Another edit that covers it sees to that itself."""
    if is_sole_generator(region, node):
        return f"({code})"
    if covered or isinstance(node, ast.stmt):
        return code
    needed = needed_at(region, node)
    if needed is Binding.LOOSE or with_parentheses(region, node) != region.range(node):
        return code
    return enclose(code, needed)


def _replace(region: Region, node: Node, code: str, covered: bool) -> Operation:
    return Operation(
        *region.range(node), Layer.REPLACE, lambda _: _fit(region, node, code, covered)
    )


def _append(region: Region, node: Node, trailer: str) -> Operation:
    start, end = region.range(node)
    if not isinstance(node, ast.Call | ast.Name | ast.Attribute | ast.Subscript):
        start, end = with_parentheses(region, node)

    def render(read: Read) -> str:
        code = read(start, end)
        if code.replace("_", "").isdigit():
            code = f"({code})"
        elif not (_is_chain(node) and code == region.text[start:end]):
            code = enclose(code, Binding.PRIMARY)
        code += _line_break_of_chain(region, node) + trailer
        return f"({code})" if is_sole_generator(region, node) else code

    return Operation(start, end, Layer.APPEND, render)


def _is_chain(node: Node) -> bool:
    return isinstance(node, ast.Call | ast.Name | ast.Attribute | ast.Subscript)


def _line_break_of_chain(region: Region, node: Node) -> str:
    """In a chain with one link to a line, a new link gets its own line too."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return ""
    gap = region.text[region.end(node.func.value) : region.end(node.func)]
    match = re.fullmatch(r"((?: ?\\)?\n[ \t]*)\.\w+", gap)
    return match[1] if match else ""


def _rewrap(target: Target, style: Style, layer: Layer, covered: bool) -> Operation:
    edit, region, node, inner = target
    assert inner is not None
    prefix, suffix = style.adapt(edit.text, region, node), style.adapt(edit.suffix, region, node)
    kept = region.range(node) if inner is node else with_parentheses(region, inner)
    if not prefix and suffix.startswith(".") and _is_receiver(inner, node):
        # One link of a chain is swapped: its line break and comments stay where they are.
        gap = region.text[kept[1] : region.after(kept[1], ".") - 1]
        return Operation(*region.range(node), layer, lambda read: read(*kept) + gap + suffix)
    is_whole_statement = isinstance(node, ast.Expr) and node.value is inner
    free = _OPENS_A_SLOT.search(prefix) and _CLOSES_A_SLOT.match(suffix)
    in_brackets = sum(map(prefix.count, "([{")) > sum(map(prefix.count, ")]}"))

    def render(read: Read) -> str:
        code = read(*kept)
        if not free:
            code = enclose(code, Binding.PRIMARY)
        elif in_brackets:
            code = bared(enclose(code, Binding.CONDITIONAL), Binding.CONDITIONAL, in_brackets=True)
        elif not (is_whole_statement and isinstance(inner, ast.Tuple) and prefix.endswith("= ")):
            code = enclose(code, Binding.CONDITIONAL)
        return _fit(region, node, prefix + code + suffix, covered)

    return Operation(*region.range(node), layer, render)


def _is_receiver(inner: Node, node: Node) -> bool:
    called = node.func if isinstance(node, ast.Call) else None
    return isinstance(called, ast.Attribute) and called.value is inner


def _drop_call(region: Region, call: Node, covered: bool) -> Operation:
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
        raise FileError(f"`{region.source(call)}` is no call of a method")
    start, end = region.range(call)
    receiver = with_parentheses(region, call.func.value)
    gap = region.text[receiver[1] : region.after(receiver[1], ".") - 1].rstrip()
    keeps_gap = bool(comments(gap)) and not covered and region.text.startswith("\n", end)

    def render(read: Read) -> str:
        code = read(*receiver)
        if keeps_gap:
            return code + gap
        return code if covered else bared(code, needed_at(region, call))

    return Operation(start, end, Layer.REPLACE, render)
