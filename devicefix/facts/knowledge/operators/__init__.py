"""Which devices the arguments of each torch operation may be on, and where its result lives.

The analysis and the simulator both read this table. `functions.py` and `kernels.py` are written by
`python -m tools.operator_table`. Nothing here imports torch.
"""

from __future__ import annotations

from collections.abc import KeysView
from functools import cache

from .entries import Operand, Operation, Result, Role, read_operation, read_roles

__all__ = ["Operand", "Operation", "Result", "Role", "function", "kernel", "method", "names"]


@cache
def function(name: str) -> Operation | None:
    """The operation with a dotted name such as `torch.linalg.solve` or `torch.Tensor.add_`."""
    entry = _functions().get(name)
    return None if entry is None else read_operation(entry)


def method(name: str) -> Operation | None:
    """A method of tensors. The receiver is the operand at position 0."""
    return function(f"torch.Tensor.{name}")


def names() -> KeysView[str]:
    return _functions().keys()


@cache
def kernel(name: str) -> dict[str, Role]:
    """The roles of an ATen operator's arguments, by name. One that is left out is `same`."""
    return read_roles(_kernels().get(name, ""))


@cache
def _functions() -> dict[str, str]:
    from .functions import TABLE

    return _index(TABLE)


@cache
def _kernels() -> dict[str, str]:
    from .kernels import TABLE

    return _index(TABLE)


def _index(table: str) -> dict[str, str]:
    return dict(line.split(" ", 1) for line in table.strip().splitlines())
