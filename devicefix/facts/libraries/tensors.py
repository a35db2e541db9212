"""Operators, torch's functions and tensors' methods."""

from __future__ import annotations

import ast

from ...syntax import last_name, receiver_of
from ..dataflow.conflicts import combine_operands, gather_layers, use_on_host
from ..dataflow.narrowing import present, variable_key
from ..domain.events import Operand
from ..domain.frames import Argument, Arguments, Frame
from ..domain.places import FIRST_GPU
from ..domain.values import (
    ARRAY,
    DTYPE,
    NUMBER,
    SCALAR,
    SHAPE,
    UNKNOWN,
    Constant,
    Device,
    External,
    Items,
    Origin,
    Tensor,
    Usage,
    Value,
    tensors_in,
)
from ..knowledge import operations
from . import factories, moves


def note_tensor_use(value: Value) -> None:
    if isinstance(value, Tensor) and value.usage and value.role != "bundle":
        value.usage.as_tensor = True


def call_function(frame: Frame, node: ast.Call, name: str, arguments: Arguments) -> Value:
    """A function of `torch`, `torch.nn.functional`, `torch.linalg` or `torch.fft`."""
    first = arguments.get(0, "input")
    value = first.value if first else None
    if name in operations.FACTORIES:
        return factories.make(frame, node, name, arguments)
    if name == "normal" and not any(isinstance(a.value, Tensor) for a in arguments.all()[:2]):
        return factories.make(frame, node, name, arguments)
    if name == "from_numpy":
        return factories.stray(frame, node, "constructor", 1)
    if name == "einsum":
        return mix(frame, node, name, arguments.positional[1:] + arguments.spread)
    if name == "broadcast_tensors":
        return Items([argument.value for argument in arguments.positional], not arguments.spread)
    if name == "meshgrid":
        mixed = mix(frame, node, name, arguments.positional + arguments.spread)
        return Items([mixed.derive(2)])
    if name in operations.MIXING and not (name == "where" and len(arguments.all()) == 1):
        return _apply(frame, node, name, arguments)
    if name.startswith(("is_", "get_", "set_", "has_")) or name in ("numel", "finfo", "iinfo"):
        return UNKNOWN
    if name == "Size":
        return SHAPE
    if isinstance(value, Tensor):
        note_tensor_use(value)
        return _transform(frame, node, name, value, arguments, 1)
    return Tensor() if name in _KNOWN_TO_GIVE_TENSORS else UNKNOWN


_KNOWN_TO_GIVE_TENSORS = operations.KEEPING_RANK | operations.AT_LEAST_1D | operations.REDUCING


def call_method(
    frame: Frame, node: ast.Call, receiver: Argument, name: str, arguments: Arguments
) -> Value:
    tensor = receiver.value
    assert isinstance(tensor, Tensor)
    if name in moves.MOVES:
        return moves.move_value(frame, node, tensor, name, arguments)
    if tensor.usage is not None or tensor.optional:
        note_not_none(frame, receiver.node, tensor)
        if name in operations.TENSOR_ONLY and (name != "float" or not _is_statement(frame, node)):
            note_tensor_use(tensor)
        elif tensor.usage is not None and name not in _METHODS:
            return _call_on_unknown(tensor, name, arguments)
    if name == "size":
        return NUMBER if arguments.positional or arguments.keywords else SHAPE
    if name in operations.LEAVING:
        return Items([UNKNOWN]) if name == "tolist" and tensor.rank > 0 else NUMBER
    if name == "numpy":
        note_tensor_use(tensor)
        if not arguments.keywords:
            use_on_host(frame, node, Operand(receiver.node, tensor), "numpy")
        return ARRAY
    if name == "backward" and (gradient := arguments.get(0, "gradient")):
        return mix(frame, node, name, [receiver, gradient])
    if name == "get_device":
        return moves.device_of(tensor)
    if name in ("type_as", "type"):
        return _retype(frame, node, tensor, name, arguments.get(0))
    if (base := name.removesuffix("_")) in operations.MIXING:
        arguments.positional.insert(0, receiver)
        return _apply(frame, node, base, arguments, name)
    if name in operations.RANDOM_FILLS:
        for origin in tensor.strays:
            origin.random = True
    return _transform(frame, node, name, tensor, arguments, 0)


_METHODS = frozenset().union(
    _KNOWN_TO_GIVE_TENSORS,
    operations.MIXING,
    operations.AT_LEAST_2D,
    operations.RESHAPING,
    operations.WITH_INDICES,
    operations.LEAVING,
    operations.NEW_BESIDE,
    ("numpy", "type", "squeeze", "split"),
) - {"add", "pad", "normalize", "sort", "take", "solve", "embedding", "linear", "dropout"}


def _is_statement(frame: Frame, node: ast.expr) -> bool:
    return isinstance(frame.statement, ast.Expr) and frame.statement.value is node


def note_not_none(frame: Frame, node: ast.expr, tensor: Tensor) -> None:
    """Past a use of one of its attributes, a variable is not None."""
    if not tensor.not_none and (tensor.optional or (tensor.usage and tensor.usage.nullable)):
        key = variable_key(frame, node)
        if key and frame.variables.current.get(key) is tensor:
            frame.variables.set(key, present(tensor))


def _call_on_unknown(value: Tensor, name: str, arguments: Arguments) -> Value:
    assert value.usage is not None
    if name == "items":
        return Items([Items([UNKNOWN, value.derive(value.rank, Usage())], exact=True)])
    if name in ("values", "parameters"):
        item = value.derive(value.rank, None if name == "parameters" else Usage())
        return Items([item])
    key = arguments.value(0)
    if name in ("get", "pop") and isinstance(key, Constant):
        part = value.derive(value.rank, value.usage.part(key.value))
        part.optional = name == "get" or len(arguments.positional) > 1
        return part
    return value if name in ("eval", "train") else UNKNOWN


def call_on_unknown(frame: Frame, node: ast.Call, name: str, arguments: Arguments) -> Value:
    """A method of a value that nothing is known about, which may show it to be a tensor."""
    if name == "size":
        return NUMBER if arguments.positional else SHAPE
    if name in ("item", "numel", "dim"):
        return NUMBER
    if name == "numpy":
        return ARRAY
    receiver = receiver_of(node)
    if receiver and (name in operations.TENSOR_ONLY or name == "type_as"):
        return call_method(frame, node, Argument(receiver, Tensor()), name, arguments)
    return UNKNOWN


def _retype(
    frame: Frame, node: ast.Call, tensor: Tensor, name: str, target: Argument | None
) -> Value:
    if target is None:
        return UNKNOWN
    value = target.value
    if name == "type_as":
        device = moves.device_of(value) if isinstance(value, Tensor) else Device(None, "followed")
        note_tensor_use(value)
        # `type_as` brings a CPU tensor to a GPU, but leaves one on another GPU where it is.
        if tensor.place and tensor.place.shards and not tensor.strays:
            return tensor.derive(tensor.rank)
        return moves.placed_on(frame, node, tensor, device, None)
    if value is DTYPE or (
        last_name(target.node) == "dtype" and isinstance(target.node, ast.Attribute)
    ):
        return tensor.derive(tensor.rank)
    if isinstance(value, External) and value.name.startswith("torch.cuda."):
        pin = Origin("legacy", frame.site(node), Device(FIRST_GPU, "literal"))
        pin.created_here = bool(tensor.strays)
        return Tensor(FIRST_GPU, pins=(pin,), rank=tensor.rank)
    on_cpu = isinstance(value, External) and value.name.endswith("Tensor")
    if on_cpu and not tensor.strays:
        return factories.stray(frame, node, "constructor", tensor.rank or 1)
    if on_cpu:
        return tensor.derive(tensor.rank)
    return moves.placed_on(frame, node, tensor, Device(None, "followed"), None)


def _operands_in(argument: Argument) -> list[Operand]:
    """The tensors in a sequence, each with its own expression if the sequence is written out."""
    node, value = argument
    if isinstance(value, Tensor):
        return [Operand(node, value)]
    if isinstance(value, Items) and value.exact and isinstance(node, (ast.List, ast.Tuple)):
        pairs = zip(node.elts, value.values, strict=True)
        return [Operand(part, item) for part, item in pairs if isinstance(item, Tensor)]
    return [Operand(None, tensor, container=node) for tensor in tensors_in(value, 1)]


def mix(frame: Frame, node: ast.Call, name: str, arguments: list[Argument]) -> Tensor:
    operands = [operand for argument in arguments for operand in _operands_in(argument)]
    for operand in operands:
        note_tensor_use(operand.tensor)
    return (
        combine_operands(frame, node, name, operands, False).derive(1)
        if operands
        else Tensor(rank=1)
    )


def _apply(
    frame: Frame, node: ast.Call, name: str, arguments: Arguments, method: str = ""
) -> Value:
    is_method, in_place = bool(method), method.endswith("_")
    operation = operations.MIXING[name]
    operands: list[Operand] = []
    for position, keyword, may_be_number, is_sequence in operation.operands:
        argument = arguments.get(position, keyword)
        if argument is None:
            continue
        value = argument.value
        if is_sequence:
            if isinstance(value, Tensor):  # a list that came as a parameter
                operands.append(Operand(None, value.derive(0)))
                continue
            for operand in _operands_in(argument):
                note_tensor_use(operand.tensor)
                operands.append(
                    gather_layers(frame, node, operand) if operand.container else operand
                )
        elif isinstance(value, Tensor):
            if not may_be_number:
                note_tensor_use(value)
            operands.append(Operand(argument.node, value, in_place and position == 0))
    if name in ("equal", "allclose") or not operands:
        if operands:
            combine_operands(frame, node, name, operands, operation.takes_cpu_scalars)
        return Tensor() if operands == [] else UNKNOWN
    result = combine_operands(frame, node, name, operands, operation.takes_cpu_scalars)
    if name in operations.LOSSES or name == "dot":
        result.rank = 0 if arguments.keywords.keys() & {"reduction", "reduce"} else SCALAR
    elif not operation.takes_cpu_scalars and name not in ("clamp", "clip"):
        result.rank = max(result.rank + name.endswith("stack"), 1)
    if not is_method or result.seems_tensor:
        result.usage = None
    return result


def _transform(
    frame: Frame, node: ast.Call, name: str, tensor: Tensor, arguments: Arguments, skip: int
) -> Value:
    """An operation on one tensor. `skip` is 1 where that tensor is the first argument."""
    rest = arguments.positional[skip:]
    usage = tensor.usage if tensor.usage and not tensor.usage.as_tensor else None
    if device := arguments.get(None, "device"):
        made = Tensor(rank=max(tensor.rank, name in operations.RESHAPING))
        return moves.placed_on(frame, node, made, moves.as_device(frame, device), device.node)
    if name in operations.WITH_INDICES and rest and isinstance(rest[0].value, Tensor):
        other = rest[0].value
        if name in ("max", "min") and other.seems_tensor:
            operands = [
                Operand(arguments.positional[0].node if skip else receiver_of(node), tensor)
            ]
            return combine_operands(
                frame, node, name, [*operands, Operand(rest[0].node, other)], True
            )
    if name in ("bernoulli", "multinomial", "normal", "poisson", "rand_like", "randn_like"):
        for origin in tensor.strays:
            origin.random = True
    if "generator" in arguments.keywords:
        tensor.hold_on_cpu()  # a generator draws on its own device only
    rank = _rank_after(name, tensor.rank, rest, arguments)
    result = tensor.derive(rank, usage)
    if name in operations.SPLITTING:
        return Items([result]) if usage is None else UNKNOWN
    if name in operations.WITH_INDICES and (rest or arguments.keywords or name == "sort"):
        result.usage = Usage(as_tensor=usage is None, sources=(usage,) if usage else ())
        result.usage.parts = dict.fromkeys(("values", "indices"), result.usage)
        result.rank = rank + 1  # the pair counts as one more dimension
    return result


def _rank_after(name: str, rank: int, rest: list[Argument], arguments: Arguments) -> int:
    base = name.removesuffix("_")
    if name in operations.KEEPING_RANK or base in operations.KEEPING_RANK:
        return rank
    if base == "unsqueeze":
        return max(rank, 0) + 1
    if name in operations.RESHAPING:
        return factories.rank_of_size(rest)
    if name in operations.REDUCING or name in operations.WITH_INDICES:
        if arguments.get(None, "keepdim", "keepdims") or name in ("topk", "sort"):
            return max(rank, 1)
        along = rest[0] if rest and name != "norm" else arguments.get(None, "dim", "axis")
        if along is None:
            return SCALAR
        if isinstance(along.value, Constant) and type(along.value.value) is int:
            rank = max(rank, along.value.value + 1)
        return max(rank - 1, 0)
    if base in ("squeeze", "unbind", "select"):
        return max(rank - 1, 0) if rest or arguments.keywords or base == "unbind" else 0
    if base in operations.AT_LEAST_2D:
        return max(rank, 2)
    if name == "flatten":
        return 1
    if name in operations.AT_LEAST_1D or name in operations.SPLITTING or name == "new_full":
        return max(rank, 1)
    return rank if name in operations.RANDOM_FILLS else 0
