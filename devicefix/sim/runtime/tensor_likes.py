"""Classes with a `__torch_function__` of their own.

Torch switches a mode off while it handles a call. Such a class's code is the program's, and must
run with the mode on.
"""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .labels import label_new, label_of, tensors_in

_DEFAULT = vars(Tensor)["__torch_function__"].__func__


def overriding(types: Sequence[Any], is_about_placement: bool) -> list[Any]:
    """The classes that should have a call first. Only we can read or change a tensor's device."""
    if not torch._C._is_torch_function_enabled():  # such a class is passing the call on
        return []
    return [
        kind
        for kind in types
        if not issubclass(kind, Tensor)
        or not (is_about_placement or getattr(kind.__torch_function__, "__func__", 0) is _DEFAULT)
    ]


def defer(
    mode: TorchFunctionMode,
    owners: Sequence[Any],
    function: Any,
    types: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
) -> Any:
    if not all(issubclass(k, Tensor) and inspect.ismethod(k.__torch_function__) for k in owners):
        return NotImplemented  # torch then asks the objects, with the mode back on
    for kind in owners:
        with mode:
            result = kind.__torch_function__(function, types, args, kwargs)
        if result is not NotImplemented:
            labels = filter(None, map(label_of, tensors_in((*args, *kwargs.values()))))
            if label := max(labels, key=lambda each: each.place >= 0, default=None):
                label_new(result, label)  # in case it has switched every mode off
            return result
    return NotImplemented
