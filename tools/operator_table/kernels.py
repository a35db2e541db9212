"""The rules of the operators that have a CUDA kernel.

torchgen wraps each such kernel in a check that all its tensors share a device, unless it is
declared `device_check: NoCheck`. Nearly all of those leave the check to TensorIterator, which is
the same code for every device, so the CPU build is asked: `meta` stands in for the GPU.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import torch
from torchgen.model import DeviceCheckType, NativeFunction

from devicefix.facts.knowledge.operators import Role
from devicefix.facts.knowledge.operators.entries import read_roles

from . import exceptions, schemas


@cache
def kernel_roles() -> dict[str, dict[str, Role]]:
    """The arguments that need not be on their operator's device."""
    stated = exceptions.flatten(exceptions.KERNELS)
    found = {name: read_roles(entry) for name, entry in stated.items()}
    for name, forms in schemas.overloads().items():
        for declared in filter(_leaves_check_to_iterator, () if name in stated else forms):
            for argument in schemas.tensor_names(declared):
                if _passes(declared, argument, (2,)):
                    raise RuntimeError(f"{declared.func.name} needs an entry in exceptions.py")
                if _passes(declared, argument, ()):
                    found.setdefault(name, {})[argument] = "cpu_scalar"
    return found


def _leaves_check_to_iterator(declared: NativeFunction) -> bool:
    arguments = declared.func.arguments.flat_all
    return (
        declared.device_check is DeviceCheckType.NoCheck
        and schemas.has_cuda_kernel(declared)
        and len(schemas.tensor_names(declared)) > 1
        and not declared.structured  # the forms without `out=` stand for it
        and all(str(a.type) in ("Tensor", "Scalar", "str?") or a.default for a in arguments)
        and (bool(declared.structured_delegate) or schemas.tensor_names(declared)[1] == "other")
    )


def _passes(declared: NativeFunction, on_cpu: str, shape: tuple[int, ...]) -> bool:
    """Whether the check lets one argument stay on the CPU."""
    name = declared.func.name
    operator = getattr(getattr(torch.ops.aten, str(name.name)), name.overload_name or "default")
    dtype = torch.int64 if "shift" in str(name) or "bitwise" in str(name) else torch.float32
    values: dict[str, Any] = {}
    for argument in declared.func.arguments.flat_all:
        if argument.type.is_tensor_like():
            device = "cpu" if argument.name == on_cpu else "meta"
            values[argument.name] = torch.ones(shape, dtype=dtype, device=device)
        elif argument.default is None:
            values[argument.name] = 1 if str(argument.type) == "Scalar" else None
    positional = [values.pop(n) for n in schemas.tensor_names(declared)]
    try:
        # The CPU's entry, since Python code without the check replaces many of the meta kernels.
        operator._op_dk(torch._C.DispatchKey.CPU, *positional, **values)
    except RuntimeError as error:  # past the check, it finds no code for `meta`
        return "same device" not in str(error) and "expected device" not in str(error)
    return True
