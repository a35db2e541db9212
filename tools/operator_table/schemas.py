"""The operators' declarations: native_functions.yaml, which torch's wheel carries in torchgen."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
import torchgen
from torchgen.gen import parse_native_yaml
from torchgen.model import DispatchKey, NativeFunction, Variant

from devicefix.facts.knowledge.operators import Operand, Operation


@cache
def _declarations() -> Any:
    folder = Path(torchgen.__file__).parent / "packaged" / "ATen" / "native"
    return parse_native_yaml(str(folder / "native_functions.yaml"), str(folder / "tags.yaml"))


@cache
def overloads() -> dict[str, list[NativeFunction]]:
    found = defaultdict(list)
    for declared in _declarations().native_functions:
        found[str(declared.func.name.name)].append(declared)
    return dict(found)


def _has_kernel(declared: NativeFunction, key: DispatchKey) -> bool:
    kernels = _declarations().backend_indices[key].index
    return declared.func.name in kernels or declared.structured_delegate in kernels


def has_cuda_kernel(declared: NativeFunction) -> bool:
    return _has_kernel(declared, DispatchKey.CUDA)


def lacks_mps_kernel(name: str) -> bool:
    """Whether no form of an operator that CUDA has can run on MPS."""
    forms = overloads().get(name, ())
    runs = [_has_kernel(each, DispatchKey.MPS) or each.has_composite_kernel for each in forms]
    return any(map(has_cuda_kernel, forms)) and not any(runs)


def tensor_names(declared: NativeFunction) -> list[str]:
    arguments = declared.func.arguments.flat_non_out
    return [each.name for each in arguments if each.type.is_tensor_like()]


def signature(name: str, *, is_method: bool) -> Operation | None:
    """The Python signature of an operator's overloads together, with every role `same`."""
    variant = Variant.method if is_method else Variant.function
    forms = [each for each in overloads().get(name, ()) if "generated" not in each.tags]
    forms = [each for each in forms if not each.func.arguments.out]
    forms = [each for each in forms if variant in each.variants] or forms
    if not forms:
        return None
    forms.sort(key=lambda each: -len(tensor_names(each)))  # the fullest form names the positions
    rows = [_parameters(each, is_method) for each in forms]
    operands: dict[str, Operand] = {}
    for position, label, argument in (parameter for row in rows for parameter in row):
        taken = position is not None and position in {o.position for o in operands.values()}
        if argument.type.is_tensor_like() and label not in operands and not taken:
            operands[label] = Operand(
                position,
                label,
                may_be_number=_may_be_number(name, position, label, rows, is_method),
                is_sequence=argument.type.is_list_like() is not None,
                is_written=argument.is_write,
            )
    takes_device = any(each.func.arguments.tensor_options for each in forms)
    follows = bool(operands) or not takes_device
    gives_tensor = any(r.type.is_tensor_like() for each in forms for r in each.func.returns)
    return Operation(
        tuple(sorted(operands.values(), key=lambda o: 99 if o.position is None else o.position)),
        "none" if not gives_tensor else "operands" if follows else "default",
        takes_device=takes_device,
        takes_generator=any(label == "generator" for row in rows for _, label, _ in row),
        is_random=any("nondeterministic_seeded" in each.tags for each in forms),
        is_elementwise=all("pointwise" in each.tags for each in forms),
    )


_Parameter = tuple[int | None, str, Any]


def _parameters(declared: NativeFunction, is_method: bool) -> list[_Parameter]:
    arguments = declared.func.arguments
    positional = list(arguments.flat_positional)
    if is_method:
        positional.sort(key=lambda each: each.name != "self")
    renamed = {} if is_method else {"self": "input"}
    return [
        *((index, renamed.get(a.name, a.name), a) for index, a in enumerate(positional)),
        *((None, each.name, each) for each in arguments.flat_kwarg_only),
    ]


def _may_be_number(
    name: str, position: int | None, label: str, rows: Sequence[list[_Parameter]], is_method: bool
) -> bool:
    if is_method and position == 0:
        return False
    rivals = [
        argument
        for row in rows
        for place, other, argument in row
        if (other == label if position is None else place == position)
    ]
    allowed = torch._C._should_allow_numbers_as_tensors(name)
    return allowed or not all(argument.type.is_tensor_like() for argument in rivals)
