"""Code that is meant for the CPU: datasets, samplers, collators and loaders."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable
from typing import Any

from torch import Tensor
from torch.nn import Module
from torch.utils.data import DataLoader, Dataset, Sampler, dataloader

from ..runtime.labels import CPU, place_of, unobserved
from ..runtime.methods import move
from ..sites import frames_from
from .sites import Request
from .values import during

_CLASSES = (Dataset, Sampler, DataLoader)
_NAME = re.compile(r"collat|dataset|data_?loader|data_?module", re.IGNORECASE)


def is_host_class(kind: type) -> bool:
    if issubclass(kind, _CLASSES):
        return True
    return not issubclass(kind, Module) and bool(_NAME.search(kind.__name__))


def is_host_function(function: object) -> bool:
    return bool(_NAME.search(getattr(function, "__name__", "")))


def is_inside_dataset() -> bool:
    """`dataset[0]` is no call, so only the stack shows it."""
    return any(
        frame.f_code.co_name in ("__getitem__", "__iter__", "__next__")
        and is_host_class(type(frame.f_locals.get("self")))
        for frame in frames_from(sys._getframe(1))
    )


def host_copy(value: Any) -> Any:
    """What a dataset keeps stays on the CPU, while the test goes on with its own on the GPU."""
    if isinstance(value, Tensor) and place_of(value) != CPU and not value.requires_grad:
        with unobserved():
            return move(value, CPU)
    if type(value) in (list, tuple):
        items = list(map(host_copy, value))
        changed = any(new is not old for new, old in zip(items, value, strict=True))
        return type(value)(items) if changed else value
    if type(value) is dict:
        entries = {key: host_copy(item) for key, item in value.items()}
        return entries if any(entries[key] is not value[key] for key in value) else value
    return value


def patch_loaders() -> None:
    """Forked workers inherit the request from `__iter__`."""

    def on_host(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def run(self: Any) -> Any:
            with during(Request(on_host=True)):
                return method(self)

        return run

    for kind, name in ((DataLoader, "__iter__"), (dataloader._BaseDataLoaderIter, "__next__")):
        setattr(kind, name, on_host(getattr(kind, name)))
