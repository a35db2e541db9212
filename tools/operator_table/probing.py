"""Finds each argument's role by making valid calls with that one argument somewhere else."""

from __future__ import annotations

import multiprocessing
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from devicefix.facts.knowledge.operators import Operand, Operation, Role
from devicefix.facts.knowledge.operators.entries import CPU

from . import exceptions, schemas
from .devices import KernelRefusal, gpus, place_of, put
from .samples import Call

GPU, OTHER_GPU = 0, 1
_ABOUT_DEVICES = re.compile(r"same device|(on|to be) (the |a )?(cpu|device)|device(=|type)", re.I)
_BY_LENIENCE: tuple[Role, ...] = ("same", "cpu_scalar", "scalar", "number")


class Outcome(NamedTuple):
    refused_by: str | None = None  # "kernel" or "function"
    place: int | None = None  # of the first tensor in the result


def attempt(call: Call, where: Callable[[Tensor], int]) -> Outcome | None:
    """What CUDA makes of a call; None if it fails for another reason than its devices."""
    placed = call.replacing(lambda tensor: put(tensor.clone(), where(tensor)))
    try:
        with gpus():
            result = placed.run()
    except KernelRefusal:
        return Outcome("kernel")
    except Exception as error:
        return Outcome("function") if _ABOUT_DEVICES.search(str(error)) else None
    tensors = [each for each in tree_leaves(result) if isinstance(each, Tensor)]
    return Outcome(None, place_of(tensors[0]) if tensors else None)


def tensors_of(operation: Operation, call: Call, operand: Operand) -> list[Tensor]:
    values = [value for each, value in operation.bind(call.args, call.kwargs) if each == operand]
    return [each for each in tree_leaves(values) if isinstance(each, Tensor)]


class _Probe:
    """One valid call, with one of its tensors to be put elsewhere."""

    def __init__(self, call: Call, moved: Tensor, hosts: Sequence[Tensor]) -> None:
        self._call, self.moved, self._hosts = call, moved, hosts
        self.checks_devices = False

    def allows(self, place: int, others: int = GPU) -> bool:
        """Whether the call passes, and runs where the other tensors are."""

        def where(tensor: Tensor) -> int:
            is_host = any(tensor is each for each in self._hosts)
            return place if tensor is self.moved else CPU if is_host else others

        outcome = attempt(self._call, where)
        if outcome is None or outcome.refused_by:
            self.checks_devices |= outcome == Outcome("function")
            return False
        usual = attempt(self._call, lambda _: others)
        return usual is None or bool(usual.refused_by) or outcome.place == usual.place

    def role(self) -> Role:
        if not self.allows(CPU):
            return "same"
        if self.moved.dim():
            return "any" if self.allows(OTHER_GPU) else "index"
        if not self.allows(OTHER_GPU):
            return "cpu_scalar"
        return "number" if self.allows(GPU, others=CPU) else "scalar"

    def scalar_forms(self) -> list[_Probe]:
        """The call with 0-dim tensors, as far as it is still valid."""
        scalar = self.moved.flatten()[0]
        forms = [
            self._call.replacing(lambda t: scalar if t is self.moved else t),
            self._call.replacing(lambda t: scalar if t is self.moved else t.flatten()[0]),
        ]
        return [_Probe(c, scalar, self._hosts) for c in forms if attempt(c, lambda _: GPU)]


def probe(operation: Operation, calls: Sequence[Call]) -> tuple[Operation, set[str]]:
    """The operation as its calls show it, and the operands that they leave open."""
    if not any(len(call.tensors) > 1 for call in calls):
        return _probe(operation, calls, try_scalars=False)
    # Some kernels read past the end of a tensor that was made 0-dim, so a child takes the risk.
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sender.send(_probe(operation, calls, try_scalars=True))
    )
    child.start()
    sender.close()
    try:
        return cast(tuple[Operation, set[str]], receiver.recv())
    except EOFError:
        return _probe(operation, calls, try_scalars=False)
    finally:
        child.join()


def _probe(
    operation: Operation, calls: Sequence[Call], *, try_scalars: bool
) -> tuple[Operation, set[str]]:
    hosts = [each for each in operation.operands if _needs_host(operation, calls, each)]
    on_host = [t for call in calls for each in hosts for t in tensors_of(operation, call, each)]
    outcomes = [
        attempt(call, lambda t: CPU if any(t is each for each in on_host) else GPU)
        for call in calls
    ]
    valid = [c for c, seen in zip(calls, outcomes, strict=True) if seen and not seen.refused_by]
    operands, unseen, checks_devices = [], set(), False
    for operand in operation.operands:
        probes = [
            _Probe(call, tensors[-1], on_host)
            for call in valid
            if (tensors := tensors_of(operation, call, operand))
            and sum(not any(t is each for each in on_host) for t in call.tensors) > 1
        ]
        if not probes and operand not in hosts:
            unseen.add(operand.name)
        role: Role = "host" if operand in hosts else _role(probes, try_scalars)
        checks_devices |= role == "same" and any(each.checks_devices for each in probes)
        operands.append(operand._replace(role="same" if operand.is_written else role))
    result = operation.result
    pairs = zip(calls, outcomes, strict=True)
    places = {seen.place for call, seen in pairs if seen and not seen.refused_by and call.tensors}
    if places == {CPU}:
        result = "default" if operation.takes_device else "host"
    elif places == {None}:
        result = "none"
    probed = operation._replace(
        operands=tuple(operands), result=result, checks_devices=checks_devices
    )
    return probed, unseen


def _role(probes: Sequence[_Probe], try_scalars: bool) -> Role:
    """A tensor with dimensions must pass in every call; one call that takes a scalar is enough."""
    whole = {each.role() for each in probes if each.moved.numel() > 1}
    if whole and "same" not in whole:
        return "index" if "index" in whole else "any"
    scalars = [form.role() for each in probes if try_scalars for form in each.scalar_forms()]
    return max(scalars, key=_BY_LENIENCE.index, default="same")


def _needs_host(operation: Operation, calls: Sequence[Call], operand: Operand) -> bool:
    for call in calls:
        own = tensors_of(operation, call, operand)
        if own and attempt(call, lambda _: GPU) == Outcome("function"):
            outcome = attempt(call, lambda t, own=own: CPU if any(t is o for o in own) else GPU)
            if outcome and not outcome.refused_by:
                return True
    return False


class _Kernels(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.names.add(func.overloadpacket.__name__)
        return func(*args, **(kwargs or {}))


def lacks_mps(calls: Sequence[Call]) -> bool:
    """Whether every call needs a kernel that MPS does not have."""
    for call in calls:
        with _Kernels() as kernels:
            call.replacing(torch.clone).run()
        if not any(map(schemas.lacks_mps_kernel, kernels.names - set(exceptions.MPS_RUNS))):
            return False
    return bool(calls)


def draws_numbers(calls: Sequence[Call]) -> bool:
    before = torch.get_rng_state()
    for call in calls:
        attempt(call, lambda _: CPU)
    return not torch.equal(before, torch.get_rng_state())
