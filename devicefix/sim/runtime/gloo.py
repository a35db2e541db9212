"""Collectives that NCCL accepts and gloo, which carries them here, does not."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor

_Method = Callable[..., Any]
_FLAT = ("_allgather_base", "all_gather_single", "_reduce_scatter_base", "reduce_scatter_single")


def adapt(name: str, method: _Method) -> _Method:
    """A method of process groups, made as lenient as NCCL's."""
    if name in _FLAT:
        return partial(_flat, method)
    return partial(_gather_any_shapes, method) if name == "allgather" else method


def _flat(method: _Method, group: Any, *args: Any, **kwargs: Any) -> Any:
    """NCCL counts the elements of two buffers, whatever their shapes."""
    if len(args) < 2:
        return method(group, *args, **kwargs)
    return method(group, args[0].detach().view(-1), args[1].reshape(-1), *args[2:], **kwargs)


def _gather_any_shapes(method: _Method, group: Any, *args: Any, **kwargs: Any) -> Any:
    """Where the ranks' tensors differ in shape, each rank broadcasts its own, as under NCCL."""
    if len(args) < 2 or isinstance(args[1], Tensor):
        return method(group, *args, **kwargs)
    outputs, own = args[0][0], args[1][0]
    if all(output.shape == own.shape for output in outputs):
        return method(group, *args, **kwargs)
    outputs[group.rank()].detach().copy_(own.detach().reshape(outputs[group.rank()].shape))
    for rank, output in enumerate(outputs):
        work = group.broadcast(output.detach(), rank)
        work.wait()
    return work
