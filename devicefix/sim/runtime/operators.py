"""CUDA's rules on which tensors an ATen operator may mix.

Each rule names the file of the PyTorch repository that it follows; `sim/mixes.py` has examples.
A tensor without a label is scratch that the call in progress made for itself. On real hardware
it would lie beside the call's inputs, so it goes with anything.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .labels import CPU, device_name, label_of, place_of, tensors_in

# The result follows the first argument, and the others may be anywhere: they are copied
# (native/Copy.cpp) or only measured.
_UNCHECKED = frozenset(
    {"copy_", "copy", "_foreach_copy_", "set_", "is_set_to", "is_same_size", "resize_as_"}
    | {"slice_scatter", "select_scatter", "diagonal_scatter", "_has_compatible_shallow_copy_type"}
)
_INDEX = frozenset({"index", "_unsafe_index"})
_INDEX_PUT = frozenset({"index_put", "index_put_", "_index_put_impl_", "_unsafe_index_put"})
# These read a 0-dim value as a number (native/Fill.cpp, native/TensorAdvancedIndexing.cpp).
_FILLS = frozenset({"fill", "fill_", "masked_fill", "masked_fill_", "index_fill", "index_fill_"})
# Elementwise, though not tagged so, and `NoCheck` in native/native_functions.yaml.
_UNTAGGED = frozenset(
    {"eq_", "ne_", "ge_", "gt_", "le_", "lt_", "copysign_", "heaviside_", "rsub", "dist"}
    | {"floor_divide", "floor_divide_", "mse_loss", "smooth_l1_loss"}
    | {"binary_cross_entropy_with_logits"}
)
# Elementwise, but set up without `allow_cpu_scalars` (native/TensorCompare.cpp).
_NO_CPU_SCALARS = frozenset({"clamp", "clamp_", "clip", "clip_"})


class Conflict(NamedTuple):
    """`stray` is the operand that is best moved to where `anchor` is."""

    stray: Tensor
    anchor: Tensor
    message: str


def judge(operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Tensor | Conflict:
    """The operand whose device the result has, or the conflict that CUDA raises."""
    name = operator.overloadpacket.__name__
    operands = tensors_in([*args, *kwargs.values()])
    if name in _UNCHECKED:
        return operands[0]
    if name in _INDEX:
        return _judge_index(operands[0], operands[1:])
    if name in _INDEX_PUT:
        operands = _index_put_operands(*args[:3])
    elif name in _FILLS and isinstance(args[-1], Tensor) and args[-1].dim() == 0:
        if not name.startswith("masked") or place_of(args[0]) != CPU:  # native/cuda/Indexing.cu
            operands = operands[:-1]
    elif name == "where":  # moves its 0-dim operands to the first GPU (native/TensorCompare.cpp)
        leader = next(tensor for tensor in operands if place_of(tensor) != CPU)
        operands = [tensor for tensor in operands if tensor.dim() or tensor is leader]
    in_place = name.startswith("__i") or (name.endswith("_") and not name.endswith("__"))
    written = tensors_in([args[0] if in_place else None, kwargs.get("out")])
    elementwise = torch.Tag.pointwise in operator.tags or name in _UNTAGGED or name[:2] == "__"
    return common_device(operands, written, elementwise and name not in _NO_CPU_SCALARS)


def common_device(
    operands: Sequence[Tensor], written: Sequence[Tensor], cpu_scalars: bool
) -> Tensor | Conflict:
    """One device for all (`check_and_update_common_device` in core/op_registration/adaption.h).

    An elementwise operator also reads 0-dim CPU tensors (`compute_types` in TensorIterator.cpp).
    """
    first = None
    for tensor in operands:
        label = label_of(tensor)
        if label is None or tensor.is_meta:
            continue
        if cpu_scalars and label.place == CPU and not tensor.dim() and not _among(tensor, written):
            continue
        if first is None:
            first = tensor
        elif place_of(first) != label.place:
            return _conflict(first, tensor, written)
    return operands[0] if first is None else first


def _judge_index(indexed: Tensor, indices: Sequence[Tensor]) -> Tensor | Conflict:
    """Follows the meta function of `index` in native/TensorAdvancedIndexing.cpp."""
    if label_of(indexed) is None:
        return common_device([*indices], (), cpu_scalars=True)
    home = place_of(indexed)
    for index in indices:
        if place_of(index) not in (home, CPU):
            message = (
                "indices should be either on cpu or on the same device as the indexed tensor "
                f"({device_name(home)})"
            )
            pair = (indexed, index) if home == CPU else (index, indexed)
            return Conflict(*pair, message)
    return indexed


def _index_put_operands(target: Tensor, indices: Sequence[Any], value: Tensor) -> list[Tensor]:
    """Indices and 0-dim values are moved; one CPU element under a mask is read as a number.

    Follows `make_info` and `canDispatchToMaskedFill` in native/TensorAdvancedIndexingUtils.h.
    """
    given = tensors_in(indices)
    masked = len(given) == 1 and given[0].dtype in (torch.bool, torch.uint8)
    as_number = masked and place_of(given[0]) == place_of(target) and place_of(value) == CPU
    return [target] if value.dim() == 0 or (as_number and value.numel() == 1) else [target, value]


def _conflict(first: Tensor, second: Tensor, written: Sequence[Tensor]) -> Conflict:
    def mobility(tensor: Tensor) -> tuple[bool, bool, bool, int]:
        is_weight = isinstance(tensor._base if tensor._is_view() else tensor, torch.nn.Parameter)
        return not _among(tensor, written), place_of(tensor) == CPU, not is_weight, -tensor.numel()

    anchor, stray = sorted([first, second], key=mobility)
    places = sorted([place_of(first), place_of(second)], key=lambda place: place == CPU)
    message = (
        "Expected all tensors to be on the same device, but found at least two devices, "
        f"{device_name(places[0])} and {device_name(places[1])}!"
    )
    return Conflict(stray, anchor, message)


def _among(tensor: Tensor, others: Sequence[Tensor]) -> bool:
    return any(tensor is other for other in others)
