"""Tensors that torch's compiled code takes for CUDA tensors, though the CPU holds their values.

Composite operators and Python functions run their real code on them, with every move and check
that it holds. Only the kernels at the bottom are judged by rule. This is far too slow and too
partial for whole programs, and it shares nothing with the simulator but the kernels' rules.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from devicefix.facts.knowledge.operators.entries import CPU, Placed, judge

from . import schemas
from .kernels import kernel_roles

_Key = torch._C.DispatchKey
_COMPOSITE = (_Key.CompositeExplicitAutograd, _Key.CompositeExplicitAutogradNonFunctional)
# These choose among kernels that a CPU build lacks, all of which have the generated check.
_OPAQUE = ("convolution", "_convolution", "conv_tbc", "linalg_lstsq", "mkldnn_convolution")


class KernelRefusal(RuntimeError):
    """A kernel's rule was broken."""


class OnGpu(Tensor):
    values_on_cpu: Tensor
    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    def __new__(cls, values: Tensor, index: int) -> OnGpu:
        strides = values.stride() if values.layout == torch.strided else None
        device = torch.device("cuda", index)
        tensor = Tensor._make_wrapper_subclass(
            cls, values.shape, strides, dtype=values.dtype, device=device
        )
        tensor.values_on_cpu = values
        return tensor

    def tolist(self) -> Any:
        return self.values_on_cpu.tolist()

    @classmethod
    def __torch_dispatch__(cls, func: Any, *rest: Any) -> Any:  # type: ignore[override]
        if func is torch.ops.aten._has_compatible_shallow_copy_type.default:  # for `.data =`
            return True
        raise NotImplementedError("a GPU tensor outside `gpus()`")


def put(tensor: Tensor, place: int) -> Tensor:
    return tensor if place == CPU else OnGpu(tensor, place)


def place_of(tensor: Tensor) -> int:
    return tensor.device.index if isinstance(tensor, OnGpu) else CPU


def is_composite(operator: Any) -> bool:
    """Whether the operator reaches a dispatch mode whole, but is made of others on CUDA."""
    name = operator.overloadpacket.__name__
    if name in kernel_roles() or name in _OPAQUE or _has_kernel(operator, _Key.CPU):
        return False
    declared = (each for each in schemas.overloads().get(name, ()) if _declares(each, operator))
    is_leaf = any(map(schemas.has_cuda_kernel, declared))
    return not is_leaf and any(_has_kernel(operator, key) for key in _COMPOSITE)


def _declares(declared: Any, operator: Any) -> bool:
    return bool(declared.func.name.overload_name == operator._schema.overload_name)


def _has_kernel(operator: Any, key: Any) -> bool:
    """A compiled one: those registered from Python serve only the compiler."""
    return torch._C._dispatch_has_kernel_for_dispatch_key(operator.name(), key)


class _Gpus(TorchDispatchMode):
    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        tensors = list(_tensors(func, args, kwargs))
        is_mixed = len({placed.place for placed in tensors}) > 1
        if is_mixed and _has_kernel(func, _Key.CompositeImplicitAutograd):
            with self:  # called by another composite operator, it arrives whole
                return func._op_dk(_Key.CompositeImplicitAutograd, *args, **kwargs)
        if is_mixed and is_composite(func):
            with self:
                key = next(each for each in _COMPOSITE if _has_kernel(func, each))
                return func._op_dk(key, *args, **kwargs)
        leader, stray = judge(tensors)
        if stray is not None:
            raise KernelRefusal(f"{func} was given tensors on different devices")
        place = CPU if leader is None else tensors[leader].place
        if (device := kwargs.get("device")) is not None:
            place = (device.index or 0) if device.type == "cuda" else CPU
            kwargs["device"] = torch.device("cpu")
        given = [each for each in tree_leaves((args, kwargs)) if isinstance(each, OnGpu)]
        args, kwargs = tree_map_only(OnGpu, lambda each: each.values_on_cpu, (args, kwargs))
        result = func(*args, **kwargs)

        def wrap(values: Tensor) -> Tensor:
            for tensor in given:
                if tensor.values_on_cpu is values:
                    if tensor.shape != values.shape:  # resized in place
                        tensor.data = put(values, place_of(tensor))
                    return tensor
            return put(values, place)

        return tree_map_only(Tensor, wrap, result)


def _tensors(operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Iterator[Placed]:
    roles = kernel_roles().get(operator.overloadpacket.__name__, {})
    names = [argument.name for argument in operator._schema.arguments]
    for name, value in [*zip(names, args, strict=False), *kwargs.items()]:
        for tensor in tree_leaves(value):
            if isinstance(tensor, Tensor):
                yield Placed(roles.get(name, "same"), place_of(tensor), tensor.dim() == 0)


@contextmanager
def cuda_without_driver() -> Iterator[None]:
    """Let torch's bindings name CUDA devices. The process is fit for nothing else afterwards."""
    # A CPU build cannot switch the current GPU; it gets the switch of `meta`, which does nothing.
    (library,) = (Path(torch.__file__).parent / "lib").glob("libc10.*")
    symbol, cuda, meta = "_ZN3c104impl26device_guard_impl_registryE", 1, 14
    guards = (ctypes.c_void_p * (meta + 1)).in_dll(ctypes.CDLL(str(library)), symbol)
    guards[cuda] = guards[meta]
    torch._C._set_only_lift_cpu_tensors(True)
    with mock.patch("torch.cuda._lazy_init"):
        yield


def gpus() -> TorchDispatchMode:
    return _Gpus()  # type: ignore[no-untyped-call]
