"""Watches a simulated process: what its modules are fed, where their weights are, how they end."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import torch

VARIABLE = "DEVICEFIX_PROBE"  # the folder that each process writes its observation to
_MOST_CALLS = 50  # that are recorded for one line


class Observation(NamedTuple):
    rank: int
    inputs: dict[str, list[str]]  # for each line that calls a module to train it, a digest a call
    devices: list[str]  # of all inputs and weights
    widest_model: int  # the most places that the weights of one model are in
    weights: list[str]  # digests, at the end
    has_learnt: bool


def read_observations(folder: Path) -> list[Observation]:
    found = (Observation(*json.loads(path.read_text())) for path in sorted(folder.iterdir()))
    return sorted(found, key=lambda observation: observation.rank)


def install(_: object) -> None:
    from torch.nn.modules import module
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    probe = _Probe(Path(os.environ[VARIABLE]))
    module.register_module_forward_pre_hook(probe.enter)
    module.register_module_forward_hook(probe.leave, always_call=True)
    register_optimizer_step_pre_hook(probe.step)


class _Probe:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process: int | None = None
        self._depth = 0
        self._inputs: dict[str, list[str]] = {}
        self._devices: set[str] = set()
        self._models: dict[int, torch.nn.Module] = {}
        self._widest = 0
        self._weights: dict[int, tuple[torch.Tensor, str]] = {}  # with the digest at first sight
        self._call: tuple[str, str] | None = None  # that line, and the digest of its inputs
        self._line: str | None = None  # of the outermost call, until its inputs are recorded

    def enter(self, module: torch.nn.Module, arguments: tuple[Any, ...]) -> None:
        import torch

        if torch.utils.data.get_worker_info() or torch.compiler.is_compiling():
            return
        self._depth += 1
        if self._depth == 1:
            has_weights = next(module.parameters(), None) is not None
            self._line = _calling_line() if has_weights and torch.is_grad_enabled() else None
            if has_weights and id(module) not in self._models:
                self._models[id(module)] = module
                places = {str(weight.device) for weight in module.parameters()}
                self._widest = max(self._widest, len(places))
                self._watch(list(module.parameters()))
        # A hook sees no keyword arguments, so these are taken from the first layer that gets any.
        if self._line and (tensors := list(_tensors_in(arguments))):
            self._devices.update(str(tensor.device) for tensor in tensors)
            if len(self._inputs.get(self._line, ())) < _MOST_CALLS:
                self._call = self._line, "".join(map(_digest, tensors))
            self._line = None

    def leave(self, _module: object, _arguments: object, output: object = None) -> None:
        self._depth = max(self._depth - 1, 0)
        if self._depth or self._call is None:
            return
        # Only a call that a gradient flows back through is training.
        calls = [self._call]
        self._call = None

        def record(_: object) -> None:
            for line, digest in calls:
                self._inputs.setdefault(line, []).append(digest)
            calls.clear()

        for tensor in _tensors_in([output, getattr(output, "__dict__", None)]):
            if tensor.grad_fn is not None:
                tensor.register_hook(record)  # type: ignore[no-untyped-call,unused-ignore]

    def step(self, optimizer: torch.optim.Optimizer, *_: object) -> None:
        import torch

        trained = (weight for group in optimizer.param_groups for weight in group["params"])
        # A plain tensor may be one batch's perturbation, which is each process's own.
        self._watch([weight for weight in trained if isinstance(weight, torch.nn.Parameter)])

    def _watch(self, weights: list[torch.nn.Parameter]) -> None:
        import atexit
        from multiprocessing.util import Finalize

        for weight in weights:
            if id(weight) not in self._weights:
                self._weights[id(weight)] = weight, _digest(weight)
                self._devices.add(str(weight.device))
        if self._process != os.getpid():
            self._process = os.getpid()
            atexit.register(self._report)
            Finalize(None, self._report, exitpriority=0)  # a forked rank runs no `atexit`

    def _report(self) -> None:
        if self._process != os.getpid():
            return
        self._process = None
        digests = [(_digest(weight), first) for weight, first in self._weights.values()]
        observation = Observation(
            int(os.environ.get("RANK", 0)),
            self._inputs,
            sorted(self._devices),
            self._widest,
            sorted(last for last, _ in digests),
            any(last != first for last, first in digests),
        )
        (self._folder / str(os.getpid())).write_text(json.dumps(observation))


def _calling_line() -> str:
    from ..startup import process

    frame = sys._getframe()
    while frame.f_back and not os.path.abspath(frame.f_code.co_filename).startswith(
        process.session.root
    ):
        frame = frame.f_back
    return f"{os.path.relpath(frame.f_code.co_filename, process.session.root)}:{frame.f_lineno}"


def _tensors_in(value: object) -> Iterator[torch.Tensor]:
    import torch

    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors_in(item)


def _digest(tensor: torch.Tensor) -> str:
    import torch

    if torch.nn.parameter.is_lazy(tensor) or tensor.is_meta:
        return ""
    plain = tensor.detach().cpu()
    plain = plain.to_dense() if plain.layout != torch.strided else plain
    data = plain.contiguous().reshape(-1).view(torch.uint8).numpy()
    return hashlib.blake2b(data.tobytes(), digest_size=8).hexdigest()
