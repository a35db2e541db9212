"""The entries of the operator table, their text form, and what they mean for a call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar, cast

Role = Literal[
    "same",  # on the operation's device
    "cpu_scalar",  # there, or 0-dim on the CPU
    "scalar",  # there, or 0-dim anywhere; on a GPU, it keeps the operation off the CPU
    "number",  # there, or 0-dim anywhere
    "index",  # there, or on the CPU
    "host",  # on the CPU
    "any",  # anywhere: it is copied, or only its shape is read
]
Result = Literal[
    "operands",  # on the operation's device; with no operand given, as for "default"
    "default",  # on the default device, wherever the arguments are
    "first",  # where the first tensor is
    "each",  # one result for each tensor, where that tensor is
    "host",  # on the CPU
    "none",  # no tensor
]
CPU = -1  # a place is this or the index of a GPU
_Value = TypeVar("_Value")


class Operand(NamedTuple):
    """A parameter that takes a tensor. `out=` is not listed: it is written, and `same`."""

    position: int | None  # None if it is passed by keyword only
    name: str
    role: Role = "same"
    may_be_number: bool = False  # or another Python value that is no tensor
    is_sequence: bool = False  # a list or tuple of tensors
    is_variadic: bool = False  # `*name`: all arguments from `position` on, or one list of them
    is_written: bool = False

    @property
    def shares_device(self) -> bool:
        """Whether a tensor with dimensions must be on the operation's device."""
        return self.role not in ("index", "host", "any")

    @property
    def takes_cpu_scalar(self) -> bool:
        return self.role != "same"


class Operation(NamedTuple):
    operands: tuple[Operand, ...]
    result: Result = "operands"
    takes_device: bool = False  # `device=`, if given, decides where the result lives
    takes_generator: bool = False  # it must be of the result's device type
    is_random: bool = False
    is_elementwise: bool = False
    is_collective: bool = False  # under NCCL, its tensors are on this rank's GPU
    checks_devices: bool = False  # it compares devices itself, before any kernel does
    lacks_mps: bool = False  # it needs a kernel that Apple's GPUs do not have

    @property
    def is_factory(self) -> bool:
        """Whether a call without tensors and without `device=` makes a tensor on the CPU."""
        optional = all(each.may_be_number for each in self.operands)
        return self.takes_device and (self.result == "default" or optional)

    def bind(
        self, args: Sequence[_Value], kwargs: Mapping[str, _Value]
    ) -> list[tuple[Operand, _Value]]:
        """The arguments that a call gives for the operands. A method's receiver is `args[0]`."""
        pairs: list[tuple[Operand, _Value]] = []
        for operand in self.operands:
            if operand.position is not None and operand.position < len(args):
                end = None if operand.is_variadic else operand.position + 1
                pairs += [(operand, value) for value in args[operand.position : end]]
            elif operand.name in kwargs:
                pairs.append((operand, kwargs[operand.name]))
        return pairs


class Placed(NamedTuple):
    """One tensor of a call."""

    role: Role
    place: int
    is_0_dim: bool


def judge(tensors: Sequence[Placed]) -> tuple[int | None, int | None]:
    """The indices of the tensor that decides the call's device, and of the first one out of place.

    A conflict is between these two, unless the second is a `host` operand on a GPU.
    """
    claims = [_claim(tensor) for tensor in tensors]
    leader = claims.index(max(claims)) if any(claims) else None
    home = CPU if leader is None else tensors[leader].place
    strays = (index for index, tensor in enumerate(tensors) if not _fits(tensor, home))
    return leader, next(strays, None)


def _claim(tensor: Placed) -> int:
    role, place, is_0_dim = tensor
    if role in ("index", "host", "any") or (role == "number" and is_0_dim):
        return 0
    if place == CPU:
        return 1
    return 2 if role == "scalar" and is_0_dim else 3


def _fits(tensor: Placed, home: int) -> bool:
    role, place, is_0_dim = tensor
    if role == "host":
        return place == CPU
    if place == home or role == "any":
        return True
    if role == "index":
        return place == CPU
    return is_0_dim and (role in ("scalar", "number") or (role, place) == ("cpu_scalar", CPU))


# An entry is words: the result, then flags such as `+random`, then `name@position=role` for each
# operand, followed by the marks below.
_FLAGS = {"+" + field.partition("_")[2]: field for field in Operation._fields[2:]}
_MARKS = "?[*!"  # in the order of Operand's fields


def read_operation(entry: str) -> Operation:
    result, *words = entry.split()
    operands = tuple(_read_operand(word) for word in words if word not in _FLAGS)
    flags = {_FLAGS[word]: True for word in words if word in _FLAGS}
    return Operation(operands, cast(Result, result), **flags)


def write_operation(operation: Operation) -> str:
    flags = [word for word, field in _FLAGS.items() if getattr(operation, field)]
    return " ".join([operation.result, *flags, *map(_write_operand, operation.operands)])


def read_roles(entry: str) -> dict[str, Role]:
    return {operand.name: operand.role for operand in map(_read_operand, entry.split())}


def _read_operand(word: str) -> Operand:
    head, _, tail = word.partition("=")
    name, _, position = head.partition("@")
    role = cast(Role, tail.rstrip(_MARKS))
    return Operand(int(position) if position else None, name, role, *(m in tail for m in _MARKS))


def _write_operand(operand: Operand) -> str:
    position = "" if operand.position is None else f"@{operand.position}"
    marks = "".join(mark for mark, is_set in zip(_MARKS, operand[3:], strict=True) if is_set)
    return f"{operand.name}{position}={operand.role}{marks}"
