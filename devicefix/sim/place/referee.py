"""Decides which mismatches are faults of the project. The rest are the tests' own, and forgiven."""

from __future__ import annotations

import linecache
import os
import re
import sys
from collections import deque

import torch
from torch import Tensor
from torch.nn import Module

from ..records import Event, FailingTest, Mismatch, Operand, Site
from ..runtime.labels import CPU, device_name, label_of, place_of, unobserved
from ..runtime.operators import Conflict
from ..runtime.refusals import _operand, note
from ..sites import frames_from
from ..startup import process, record, summarise
from . import host, provenance
from .modules import state_of
from .sites import Request, Stack, running
from .values import home, stack_of

_LITERAL_CPU = re.compile(r"""["']cpu["']""")
_ABOUT_A_MIX = re.compile(r"same device|cuda.*cpu|cpu.*cuda", re.IGNORECASE | re.DOTALL)
_FROM_HOST_DATA = ("", "tensor", "as_tensor", "asarray")


class Referee:
    def __init__(self) -> None:
        self._generators: deque[torch.Generator] = deque(maxlen=1000)
        self._told: set[object] = set()

    def review_mix(self, conflict: Conflict) -> Conflict | None:
        """The conflict with the tensor to blame as its stray, if it is one to report."""
        if place_of(conflict.stray) == home() and not _is_split():
            conflict = conflict._replace(stray=conflict.anchor, anchor=conflict.stray)
        use, dependency = self._use()
        if use is None:
            return None
        label = label_of(conflict.stray)
        stack = stack_of(label)
        key = (use, dependency, stack[:1], place_of(conflict.stray))
        if key in self._told or not _is_at_fault(conflict.stray) or host.is_inside_dataset():
            return None
        self._told.add(key)
        if dependency and label and label.origin and label.origin.dependency and stack:
            if _package(dependency) == _package(label.origin.dependency):
                note(f"a dependency mixes devices by itself, at {_package(dependency, True)}")
                return None
        return conflict

    def review_host_use(self, tensor: Tensor) -> bool:
        """Whether to report that a tensor on a GPU was needed on the CPU."""
        use, _ = self._use()
        if use is None or use in self._told or host.is_inside_dataset():
            return False
        self._told.add(use)
        return True

    def add_test_generator(self, generator: torch.Generator) -> None:
        self._generators.append(generator)

    def accepts_generator(self, generator: torch.Generator) -> bool:
        """A GPU user would have made the test's generator on the GPU."""
        return any(generator is each for each in self._generators) or self._use()[0] is None

    def review_result(self, tensor: Tensor, request: Request) -> None:
        """A function that is given GPU tensors and returns a CPU one crashes its caller."""
        label = label_of(tensor)
        stack = stack_of(label)
        if label is None or label.origin is None or label.place == home() or not stack:
            return
        if label.origin.dependency or stack[0] in self._told or _is_split():
            return
        with unobserved():
            if label.place == CPU and not _is_wanted_on_gpu(tensor, label.origin.action, stack):
                return
        if _is_at_fault(tensor):
            self._told.add(stack[0])
            found, given = device_name(label.place), device_name(home())
            self._record(f"a result on {found} for inputs on {given}", tensor, stack[-1:])

    def review_error(self, error: Exception) -> None:
        """The project's own check of devices has refused a tensor."""
        if _ABOUT_A_MIX.search(str(error)) and "meta" not in str(error):
            for tensor in reversed(provenance.tensors_asked_for_their_device()):
                if (stack := stack_of(label_of(tensor))) and _is_at_fault(tensor):
                    self._record(summarise(error), tensor, stack[-1:])
                    return

    def complete(self, mismatch: Mismatch) -> Mismatch:
        """Name the test, and drop an origin that is not the place to mend."""
        operands = list(mismatch.operands)
        stack = operands[0].origin.stack if operands and operands[0].origin else ()
        request = stack.request if isinstance(stack, Stack) else None
        is_data = request is not None and request.on_host and not request.warms_up
        between_gpus = _is_split() and all(each.device != "cpu" for each in operands)
        if operands and (len(operands) == 1 or is_data or between_gpus):
            operands[0] = operands[0]._replace(origin=None)
        name = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
        test = FailingTest(name) if name else None
        return mismatch._replace(operands=tuple(operands), test=test)

    def _use(self) -> tuple[Site | None, Site | None]:
        """The project's line that is running, unless it is meant for the CPU."""
        if running.request and running.request.on_host:
            return None, None
        stack, dependency = process.sites.here()
        return (stack[0] if stack else None), dependency

    def _record(self, error: str, stray: Tensor, stack: tuple[Site, ...]) -> None:
        with unobserved():
            operands = (_operand(stray), Operand(device_name(home()), "input", None))
        record(Event("mismatch", mismatch=Mismatch(error, stack, None, operands, survived=True)))


def _is_split() -> bool:
    return process.session.machine.placement == "device-map"


def _is_at_fault(stray: Tensor) -> bool:
    """Whether the tensor would be astray for a GPU user too, whatever care they took."""
    label = label_of(stray)
    stack, origin = stack_of(label), label.origin if label else None
    if _is_split() and place_of(stray) != CPU:
        return True
    if origin is None or not stack:
        # What a warm-up call derives from its inputs has the test's origin.
        return bool(stack.request and stack.request.warms_up)
    made_in = stack.request
    if made_in and made_in.on_host and not made_in.warms_up and origin.action == "moved":
        return False
    if _is_awaiting_its_move(stray):
        return False
    if stack.moves_module and made_in is not running.request:
        return False  # a trainer has moved the model, and a GPU user's inputs would follow
    if stack.has_device and place_of(stray) == CPU and made_in and not made_in.warms_up:
        # The project offers a choice of device, and the test has not made it.
        line = linecache.getline(os.path.join(process.session.root, stack[0].path), stack[0].line)
        return made_in.builds_module or bool(_LITERAL_CPU.search(line))
    return True


def _is_awaiting_its_move(stray: Tensor) -> bool:
    """Whether it comes from the state of a module that is being built, and is moved afterwards."""
    label = label_of(stray)
    for frame in frames_from(sys._getframe(1)):
        module = frame.f_locals.get("self") if frame.f_code.co_name == "__init__" else None
        if isinstance(module, Module) and "_modules" in vars(module):
            with unobserved():
                if any(label_of(each) is label for each in state_of(module)):
                    return True
    return False


def _is_wanted_on_gpu(result: Tensor, action: str, stack: Stack) -> bool:
    """Scalars mix freely, and counts, indices and converted arrays are often meant for the host."""
    if action != "made" or stack.has_device or result.is_meta or not result.dim():
        return False
    if result.is_floating_point() or result.is_complex():
        return bool(stack.factory)
    return stack.factory not in (*_FROM_HOST_DATA, "arange", "randperm")


def _package(site: Site, with_line: bool = False) -> str:
    path = re.split(r"(?:site|dist)-packages.", site.path)[-1]
    return f"{path}:{site.line}" if with_line else path.rpartition("/")[0].partition("/")[0]
