"""Collectives that NCCL accepts and gloo, which carries them here, refuses in some releases."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.distributed import ReduceOp

from .labels import tensors_in

_Method = Callable[..., Any]


def adapt(name: str, method: _Method) -> _Method:
    """A method of process groups, made as lenient as NCCL's."""
    lenient = partial(_ADAPTERS[name], method) if name in _ADAPTERS else method

    def collective(group: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) < 2:
            return method(group, *args, **kwargs)
        options = args[-1]
        if not (hasattr(options, "reduceOp") and options.reduceOp == ReduceOp.AVG):
            return lenient(group, *args, **kwargs)
        options.reduceOp = ReduceOp.SUM
        work = lenient(group, *args, **kwargs)
        work.wait()
        if getattr(options, "rootRank", group.rank()) == group.rank():
            for total in tensors_in(args[:1]):
                rounding = None if total.is_floating_point() else "trunc"
                total.detach().div_(group.size(), rounding_mode=rounding)
        return work

    return collective


def _gather_flat(
    method: _Method, group: Any, output: Tensor, own: Tensor, *rest: Any, **kw: Any
) -> Any:
    """NCCL counts the elements of two buffers, whatever their shapes."""
    return method(group, output.detach().view(-1), own.reshape(-1), *rest, **kw)


def _all_gather(method: _Method, group: Any, *args: Any, **kwargs: Any) -> Any:
    """Where the ranks' tensors differ in shape, each rank broadcasts its own, as under NCCL."""
    outputs, (own,) = tensors_in(args[:1]), tensors_in(args[1:2])
    if all(output.shape == own.shape for output in outputs):
        return method(group, *args, **kwargs)
    _fill(outputs[group.rank()], own)
    for rank, output in enumerate(outputs):
        work = group.broadcast(output.detach(), rank)
        work.wait()
    return work


def _reduce_scatter(
    method: _Method, group: Any, output: Any, parts: Any, options: Any = ReduceOp.SUM
) -> Any:
    shares = parts.reshape(group.size(), -1).unbind() if isinstance(parts, Tensor) else parts
    shares = tensors_in([shares])
    total = _joined(shares)
    work = group.allreduce(total, getattr(options, "reduceOp", options))
    work.wait()
    _fill(tensors_in([output])[0], total.split_with_sizes(_sizes(shares))[group.rank()])
    return work


def _all_to_all(method: _Method, group: Any, outputs: Any, inputs: Any, *rest: Any) -> Any:
    received = _joined(outputs)
    work = group.alltoall_base(received, _joined(inputs), _sizes(outputs), _sizes(inputs))
    work.wait()
    for output, values in zip(outputs, received.split_with_sizes(_sizes(outputs)), strict=True):
        _fill(output, values)
    return work


def _joined(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().reshape(-1) for tensor in tensors])


def _sizes(tensors: list[Tensor]) -> list[int]:
    return [tensor.numel() for tensor in tensors]


def _fill(output: Tensor, values: Tensor) -> None:
    output.detach().copy_(values.detach().reshape(output.shape))


_ADAPTERS: dict[str, _Method] = {
    **dict.fromkeys(("_allgather_base", "all_gather_single"), _gather_flat),
    **dict.fromkeys(
        ("_reduce_scatter_base", "reduce_scatter_single", "reduce_scatter"), _reduce_scatter
    ),
    "allgather": _all_gather,
    "alltoall": _all_to_all,
}
