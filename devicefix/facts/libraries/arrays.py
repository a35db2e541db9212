"""Calls of numpy and of the libraries on top of it, which read their tensors on the CPU."""

from __future__ import annotations

import ast
import re

from ..dataflow.conflicts import use_on_host
from ..domain.events import Operand
from ..domain.frames import Arguments, Frame
from ..domain.joins import is_number
from ..domain.values import ARRAY, NUMBER, SCALAR, UNKNOWN, Items, Tensor, Value, tensors_in
from ..knowledge import operations

_READING = frozenset(
    "argmax argmin argsort mean average std median percentile concatenate stack vstack hstack "
    "unique where histogram save".split()
)


_CONVERTING = frozenset({"array", "asarray", "ascontiguousarray"})


_MAKING_ARRAYS = frozenset(
    "zeros ones empty full eye arange linspace concatenate stack outer tile cumprod cumsum "
    "hanning hamming meshgrid append interp".split()
)

_ON_ARRAYS = re.compile(
    r"sklearn\.metrics\.|scipy\.stats\.\w+r$|matplotlib\.pyplot\.(plot|scatter|hist|imshow|bar)$"
)
_GIVING_ARRAYS = re.compile(
    r"librosa\.(filters\.|\w+_(weighting|frequencies))|scipy\.signal\.(get_window|windows|firwin)"
)


def call(frame: Frame, node: ast.Call, name: str, arguments: Arguments) -> Value:
    """A function of numpy."""
    for argument in arguments.positional[:2]:
        for tensor in tensors_in(argument.value, 1):
            if tensor is argument.value and (
                name in _CONVERTING or (name in _READING and tensor.usage is None)
            ):
                use_on_host(frame, node, Operand(argument.node, tensor), "numpy")
            elif name in _CONVERTING | _READING and _holds_only_tensors(argument.value):
                use_on_host(frame, node, Operand(None, tensor, container=argument.node), "numpy")
            tensor.hold_on_cpu()
    first = arguments.value(0)
    if name in _MAKING_ARRAYS or (name in _CONVERTING and not is_number(first)):
        return ARRAY
    if first is ARRAY and name in operations.KEEPING_RANK | operations.AT_LEAST_1D:
        return ARRAY
    return NUMBER if is_number(first) else UNKNOWN


def _holds_only_tensors(value: Value) -> bool:
    items = value.values if isinstance(value, Items) else []
    return bool(items) and all(isinstance(item, Tensor) and item.usage is None for item in items)


def call_on_host(frame: Frame, node: ast.Call, name: str, arguments: Arguments) -> Value:
    """A function of a library that stands on numpy."""
    for given, value in arguments.all():
        for tensor in tensors_in(value):
            tensor.hold_on_cpu()
        if isinstance(value, Tensor) and value.is_used_as_tensor and value.rank != SCALAR:
            if _ON_ARRAYS.match(name):
                use_on_host(frame, node, Operand(given, value), "numpy")
    return ARRAY if _GIVING_ARRAYS.match(name) else UNKNOWN
