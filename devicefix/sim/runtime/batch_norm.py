"""The kernels of `nn.SyncBatchNorm`, which torch has only for CUDA."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

_libraries: list[Any] = []  # a kernel is withdrawn when its library is collected


def _other_dims(input: Tensor) -> list[int]:
    return [0, *range(2, input.dim())]


def _per_channel(values: Tensor, input: Tensor) -> Tensor:
    return values.reshape(-1, *[1] * (input.dim() - 2))


def batch_norm_stats(input: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    precise = input.to(torch.promote_types(input.dtype, torch.float32))
    variance, mean = torch.var_mean(precise, _other_dims(input), correction=0)
    return mean, (variance + eps).rsqrt()


def batch_norm_gather_stats_with_counts(
    input: Tensor,
    means: Tensor,
    inverse_deviations: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    momentum: float,
    eps: float,
    counts: Tensor,
) -> tuple[Tensor, Tensor]:
    total = counts.sum()
    shares = (counts / total)[:, None]
    mean = (means * shares).sum(0)
    variance = ((inverse_deviations**-2 - eps + (means - mean) ** 2) * shares).sum(0)
    if running_mean is not None:
        running_mean.lerp_(mean.to(running_mean.dtype), momentum)
    if running_var is not None:
        running_var.lerp_((variance * total / (total - 1)).to(running_var.dtype), momentum)
    return mean, (variance + eps).rsqrt()


def batch_norm_elemt(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor,
    inverse_deviation: Tensor,
    eps: float,
) -> Tensor:
    scale = inverse_deviation if weight is None else inverse_deviation * weight
    result = (input - _per_channel(mean, input)) * _per_channel(scale, input)
    return (result if bias is None else result + _per_channel(bias, input)).to(input.dtype)


def batch_norm_backward_reduce(
    gradient: Tensor,
    input: Tensor,
    mean: Tensor,
    inverse_deviation: Tensor,
    weight: Tensor | None,
    *wanted: bool,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    total = gradient.sum(_other_dims(input), dtype=mean.dtype)
    centred = (gradient * (input - _per_channel(mean, input))).sum(_other_dims(input))
    return total, centred, centred * inverse_deviation, total.clone()


def batch_norm_backward_elemt(
    gradient: Tensor,
    input: Tensor,
    mean: Tensor,
    inverse_deviation: Tensor,
    weight: Tensor | None,
    total: Tensor,
    centred: Tensor,
    counts: Tensor,
) -> Tensor:
    count = counts.sum()
    slope = _per_channel(centred / count * inverse_deviation**2, input)
    scale = inverse_deviation if weight is None else inverse_deviation * weight
    result = gradient - _per_channel(total / count, input)
    result = result - (input - _per_channel(mean, input)) * slope
    return (result * _per_channel(scale, input)).to(input.dtype)


def patch() -> None:
    library = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
    _libraries.append(library)
    forward = (batch_norm_stats, batch_norm_gather_stats_with_counts, batch_norm_elemt)
    for kernel in (*forward, batch_norm_backward_reduce, batch_norm_backward_elemt):
        if not torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{kernel.__name__}", "CPU"):
            library.impl(kernel.__name__, kernel, "CPU")  # type: ignore[no-untyped-call]
