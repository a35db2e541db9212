"""A frame of the user's code at the moment of a mismatch: its operation and the operands' values.

Nothing here runs the user's code. A value is either looked up in plain containers or taken from
the arguments of the call in progress.
"""

from __future__ import annotations

import ast
import functools
import inspect
import sys
from collections import UserDict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from types import FrameType
from typing import Any

import torch

from ...files.source import SourceFile
from ...model.findings import FileError
from ..nodes import Operation, key_of, running_operation
from ..records import NodeKey
from ..sites import frames_from
from ..startup import process
from .refusals import Call

UNKNOWN = object()
Pair = tuple[ast.expr, Any]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def scenes(call: Call) -> Iterator[Scene]:
    """The user's frames whose source can be read, innermost first."""
    for callee, frame in pairwise(frames_from(sys._getframe())):
        owner, path = process.sites.classify(frame)
        tree = _parse(process.session.root, path) if owner == "user" else None
        if tree and (operation := running_operation(tree, frame.f_code, frame.f_lasti)):
            direct = process.sites.classify(callee)[0] == "hidden"
            yield Scene(path, tree, frame, operation, call if direct else _call_of(callee))


@functools.cache
def _parse(root: str, path: str) -> ast.Module | None:
    try:
        with open(f"{root}/{path}", "rb") as file:
            data = file.read()
        return SourceFile(path, data).parse() if path.endswith(".ipynb") else ast.parse(data)
    except (OSError, SyntaxError, ValueError, FileError):
        return None


def _call_of(frame: FrameType) -> Call:
    names, varargs, keywords, values = inspect.getargvalues(frame)
    named = {name: values.get(name, UNKNOWN) for name in names}
    positional = [named[name] for name in names[: frame.f_code.co_argcount]]
    rest, options = values.get(varargs or ""), values.get(keywords or "")
    positional += rest if isinstance(rest, tuple) else ()
    return Call(frame.f_code, positional, {**named, **(options if type(options) is dict else {})})


class Scene:
    def __init__(
        self, path: str, tree: ast.Module, frame: FrameType, operation: Operation, call: Call
    ) -> None:
        self._path, self._tree, self._frame, self._call = path, tree, frame, call
        self._parents = {c: node for node in ast.walk(tree) for c in ast.iter_child_nodes(node)}
        parent = self._parents[operation]
        stores = isinstance(parent, ast.Assign) and operation in parent.targets
        self.site: ast.AST = parent if stores else operation
        self.operands = [pair for each in self._operands() for pair in self._unpack(*each)]

    def key(self, operand: ast.expr) -> NodeKey:
        return key_of(self._path, self._tree, self.site, operand)

    def ancestors(self) -> Iterator[ast.AST]:
        node = self.site
        while node in self._parents:
            node = self._parents[node]
            yield node

    @property
    def function(self) -> ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | None:
        return next((node for node in self.ancestors() if isinstance(node, _FUNCTIONS)), None)

    def look_up(self, node: ast.expr) -> Any:
        """The value of a name, or of attributes and items of one that are plain data."""
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            return self._frame.f_locals.get(node.id, self._frame.f_globals.get(node.id, UNKNOWN))
        if isinstance(node, ast.Attribute):
            return attribute_of(self.look_up(node.value), node.attr)
        if isinstance(node, ast.Subscript):
            return _item_of(self.look_up(node.value), self.look_up(node.slice))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            number = self.look_up(node.operand)
            return -number if type(number) is int else UNKNOWN
        return UNKNOWN

    def _operands(self) -> list[Pair]:
        site, values = self.site, [*self._call.args, *[UNKNOWN] * 3]
        if isinstance(site, ast.Call):
            return self._arguments(site)
        if isinstance(site, ast.BinOp):
            return [(site.left, values[0]), (site.right, values[1])]
        if isinstance(site, ast.Compare) and len(site.ops) == 1:
            if isinstance(site.ops[0], ast.In | ast.NotIn):
                return [(site.left, values[1]), (site.comparators[0], values[0])]
            return [(site.left, values[0]), (site.comparators[0], values[1])]
        if isinstance(site, ast.Subscript):
            return [(site.value, values[0]), (site.slice, values[1])]
        if isinstance(site, ast.AugAssign):
            return [(site.value, values[1])]
        if isinstance(site, ast.Assign) and len(site.targets) == 1:
            return [(site.value, values[2])]
        return []

    def _arguments(self, site: ast.Call) -> list[Pair]:
        callee, values, named = self._call
        pairs: list[Pair] = [(k.value, named.get(k.arg or "", UNKNOWN)) for k in site.keywords]
        if any(isinstance(argument, ast.Starred) for argument in site.args):
            plain = [argument for argument in site.args if not isinstance(argument, ast.Starred)]
            return [(node, UNKNOWN) for node in (site.func, *plain)] + pairs
        if inspect.iscode(callee) and callee.co_argcount:
            has_receiver = callee.co_varnames[0] in ("self", "cls")
        else:
            has_receiver = len(values) == len(site.args) + 1
        given = [*values[has_receiver:], *[UNKNOWN] * len(site.args)]
        pairs[:0] = zip(site.args, given, strict=False)
        if has_receiver and getattr(callee, "co_name", "") in ("_wrapped_call_impl", "__call__"):
            pairs.insert(0, (site.func, values[0]))
        elif has_receiver and isinstance(site.func, ast.Attribute):
            pairs.insert(0, (site.func.value, values[0]))
        return pairs

    def _unpack(self, node: ast.expr, value: Any) -> Iterator[Pair]:
        """Take list and tuple displays apart. A callee may have rebound what it was given."""
        if isinstance(node, ast.List | ast.Tuple):
            aligned = isinstance(value, Sequence) and len(value) == len(node.elts)
            aligned = aligned and not any(isinstance(item, ast.Starred) for item in node.elts)
            for index, item in enumerate(node.elts):
                yield from self._unpack(item, value[index] if aligned else UNKNOWN)
        elif isinstance(node, ast.Starred):
            yield node.value, self.look_up(node.value)
        else:
            known = self.look_up(node)
            yield node, value if known is UNKNOWN else known


def attribute_of(owner: Any, name: str) -> Any:
    if owner is UNKNOWN:
        return UNKNOWN
    value = inspect.getattr_static(owner, name, UNKNOWN)
    if value is UNKNOWN and isinstance(owner, torch.nn.Module):
        return {**owner._parameters, **owner._buffers, **owner._modules}.get(name, UNKNOWN)
    if value is UNKNOWN and isinstance(owner, UserDict):  # a tokenizer's batch
        return owner.data.get(name, UNKNOWN)
    if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
        return getattr(owner, name)
    return UNKNOWN if inspect.isdatadescriptor(value) else value


def items_of(container: Any) -> Mapping[Any, Any]:
    """The entries of a plain mapping, or nothing."""
    entries = container.data if isinstance(container, UserDict) else container
    return dict(dict.items(entries)) if isinstance(entries, dict) else {}


def _item_of(container: Any, key: Any) -> Any:
    if isinstance(container, torch.nn.ModuleList | torch.nn.Sequential):
        container = list(container._modules.values())
    if type(container) in (list, tuple) and type(key) is int:
        return container[key] if -len(container) <= key < len(container) else UNKNOWN
    return items_of(container).get(key, UNKNOWN) if type(key) in (str, int) else UNKNOWN
