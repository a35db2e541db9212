"""The entries of the public Python functions and methods, and of the composite operators."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import torch

from devicefix.facts.knowledge.operators import Operand, Operation, Role
from devicefix.facts.knowledge.operators.entries import read_operation

from . import exceptions, probing, schemas
from .devices import is_composite
from .kernels import kernel_roles
from .samples import Call

_MODULES = ("", ".linalg", ".fft", ".special", ".sparse", ".signal.windows", ".nn.functional")
_MODULES += (".nn.init", ".nn.utils.rnn")
_OPERATORS = re.compile(
    r"__[ir]?(add|sub|mul|truediv|floordiv|mod|pow|matmul|and|or|xor|[lr]shift)__"
    r"|__(eq|ne|[lg][et])__"
)
_NAMED_AS = {"truediv": "div", "floordiv": "floor_divide", "mod": "remainder"}
_NAMED_AS |= {name: f"bitwise_{name}" for name in ("and", "or", "xor")}
_NAMED_AS |= {"lshift": "bitwise_left_shift", "rshift": "bitwise_right_shift"}
# What they do depends on an argument that names a device or a type.
_MOVES = ("to", "cuda", "type", "xpu", "ipu", "mtia", "from_dlpack")
_COLLECTIVE_OPERAND = re.compile(r"tensor|^(in|out)put(_lists?)?$|^(gather|scatter)_list$")

Calls = Mapping[Any, Sequence[Call]]


def function_entries(calls: Calls) -> tuple[dict[str, Operation], list[str]]:
    """The entries, and the operands whose role no sample, kernel or namesake shows."""
    stated = exceptions.flatten(exceptions.FUNCTIONS)
    entries = {name: read_operation(entry) for name, entry in stated.items()}
    unseen: dict[str, set[str]] = {}
    kernel_names = {}
    for name, function in public_functions():
        own = calls.get(function, ())
        if name not in entries and (declared := _signature(name, function, own)):
            declared = declared._replace(lacks_mps=probing.lacks_mps(own))
            entries[name], unseen[name] = probing.probe(declared, own)
            kernel_names[name] = function.__name__
    guessed = []
    for name, operands in unseen.items():
        namesakes = [n for n, k in kernel_names.items() if k == kernel_names[name] and n != name]
        seen = [o for n in namesakes for o in entries[n].operands if o.name not in unseen[n]]
        known = {operand.name: operand.role for operand in seen}
        entries[name], left = _completed(entries[name], operands, kernel_names[name], known)
        guessed += [f"{name}({operand})" for operand in left]
    return {**entries, **dict(_python_operators(entries)), **dict(_collectives())}, guessed


def composite_roles(calls: Calls) -> dict[str, dict[str, Role]]:
    """Roles for the operators that reach the simulator whole, though CUDA runs their parts."""
    found: dict[str, dict[str, Role]] = {}
    for operator, own in calls.items():
        if isinstance(operator, torch._ops.OpOverload) and is_composite(operator):
            operands = tuple(
                Operand(index, each.name, is_written=bool(each.is_write))
                for index, each in enumerate(operator._schema.arguments)
                if "Tensor" in str(each.type)
            )
            for operand in probing.probe(Operation(operands), own)[0].operands:
                if operand.role != "same":
                    name = operator.overloadpacket.__name__
                    found.setdefault(name, {})[operand.name] = operand.role
    return found


def public_functions() -> Iterator[tuple[str, Any]]:
    owners = {f"torch{path}": import_module(f"torch{path}") for path in _MODULES}
    for prefix, owner in {**owners, "torch.Tensor": torch.Tensor}.items():
        for name in sorted(dir(owner)):
            if name[0] != "_" and name not in _MOVES:
                function = getattr(owner, name)
                home = getattr(function, "__module__", None) or "torch"
                if inspect.isroutine(function) and home.startswith("torch"):
                    yield f"{prefix}.{name}", function


def _signature(name: str, function: Any, calls: Sequence[Call]) -> Operation | None:
    is_method = name.startswith("torch.Tensor.")
    declared = schemas.signature(function.__name__, is_method=is_method)
    if not inspect.isfunction(function):
        return declared
    # `boolean_dispatch` hides the signature of a function that may also return indices.
    original = function
    while original in torch._jit_internal.boolean_dispatched:
        original = torch._jit_internal.boolean_dispatched[original]["if_false"]
    signature = inspect.signature(original)
    operands = tuple(_python_operands(signature, calls, is_method, name.endswith("_")))
    takes_device = "device" in signature.parameters
    gives_tensor = "Tensor" in str(signature.return_annotation)
    if not (calls or declared or gives_tensor) or not (operands or (takes_device and gives_tensor)):
        return None
    return Operation(
        operands,
        "operands" if operands else "default",
        takes_device=takes_device,
        takes_generator="generator" in signature.parameters,
        is_random="generator" in signature.parameters
        or "dropout" in name
        or bool(declared and declared.is_random)
        or probing.draws_numbers(calls),
        is_elementwise=bool(declared and declared.is_elementwise),
    )


def _python_operands(
    signature: inspect.Signature, calls: Sequence[Call], is_method: bool, in_place: bool
) -> Iterator[Operand]:
    for position, parameter in enumerate(signature.parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD or parameter.name == "out":
            continue
        operand = Operand(
            None if parameter.kind is parameter.KEYWORD_ONLY else position,
            parameter.name,
            is_variadic=parameter.kind is parameter.VAR_POSITIONAL,
            is_written=in_place and position == 0,
        )
        alone = Operation((operand,))
        given = [(call, value) for call in calls for _, value in alone.bind(*call[1:])]
        tensors = [(c, value) for c, value in given if Call(None, (value,), {}).tensors]
        hint = str(parameter.annotation)
        is_first = position == 0 and (is_method or parameter.name in ("input", "tensor"))
        if (tensors or "Tensor" in hint or is_first) and "Callable" not in hint:
            lists = [isinstance(value, list | tuple) for _, value in tensors]
            is_sequence = all(lists) if lists else bool(re.search(r"[Ll]ist\[|[Tt]uple\[", hint))
            yield operand._replace(
                is_sequence=is_sequence and not operand.is_variadic,
                may_be_number=bool(re.search(r"\b(int|float)\b", hint))
                or any(isinstance(value, int | float | str) for _, value in given),
            )


def _completed(
    operation: Operation, unseen: set[str], kernel: str, known: Mapping[str, Role]
) -> tuple[Operation, list[str]]:
    """Give the operands without a sample the role that a namesake or the kernel has."""
    movable = [each for each in operation.operands if each.role != "host"]
    if len(movable) == 1 and not movable[0].is_sequence:
        return operation, []
    forms = schemas.overloads().get(kernel, ())
    leaves = [each for each in forms if schemas.has_cuda_kernel(each) or kernel in kernel_roles()]
    declared = {name for each in leaves for name in schemas.tensor_names(each)}
    operands, guessed = [], []
    for operand in operation.operands:
        aliases = ("self", "input") if operand.name in ("self", "input") else (operand.name,)
        role = next((known[name] for name in aliases if name in known), None)
        if role is None and (name := next((n for n in aliases if n in declared), None)):
            role = kernel_roles().get(kernel, {}).get(name, "same")
        if operand.name in unseen and not operand.is_written:
            guessed += [] if role else [operand.name]
            operand = operand._replace(role=role or "cpu_scalar")  # the lenient guess
        operands.append(operand)
    return operation._replace(operands=tuple(operands)), guessed


def _python_operators(entries: Mapping[str, Operation]) -> Iterator[tuple[str, Operation]]:
    """`a + b`, `a += b` and `1 + a` are the methods of the same meaning."""
    for name in dir(torch.Tensor):
        if match := _OPERATORS.fullmatch(name):
            word = match[1] or match[2]
            method = f"torch.Tensor.{_NAMED_AS.get(word, word)}"
            entry = entries[method + "_" if name == f"__i{word}__" else method]
            left, right = entry.operands
            if name == f"__r{word}__":
                left, right = left._replace(role=right.role), right._replace(role=left.role)
            operands = (left, right._replace(name="other", may_be_number=word != "matmul"))
            yield f"torch.Tensor.{name}", entry._replace(operands=operands)


def _collectives() -> Iterator[tuple[str, Operation]]:
    module = torch.distributed.distributed_c10d
    for name in module.__all__:
        function = getattr(module, name, None)
        parameters = inspect.signature(function).parameters if inspect.isfunction(function) else {}
        operands = tuple(
            Operand(position, each, is_sequence=each.endswith(("list", "lists", "tensors")))
            for position, each in enumerate(parameters)
            if _COLLECTIVE_OPERAND.search(each)
        )
        if operands and "group" in parameters:
            yield f"torch.distributed.{name}", Operation(operands, "none", is_collective=True)
