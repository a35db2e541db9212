"""Each GPU has a random stream of its own, which leaves the CPU's untouched."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import torch

from ..startup import process
from . import gpus
from .labels import unobserved
from .refusals import Call, require_host

_CpuGenerator = torch.Generator
_RANDOM_NAME = re.compile(
    r"^_?rand|dropout|normal_?$|uniform_$|bernoulli|multinomial|poisson$|binomial|rrelu|gumbel"
    r"|^(exponential|geometric|cauchy)_$|^_standard_gamma|^_sample_|^(lstm|gru|rnn_\w+)$"
    r"|attention|fractional_max_pool"
)


class _AnyGenerator(type(_CpuGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, _CpuGenerator)


class Generator(_CpuGenerator, metaclass=_AnyGenerator):
    """Stands in for `torch.Generator`. A CUDA one gives other numbers than a CPU one."""

    _device: torch.device

    def __new__(cls, device: Any = "cpu") -> Any:
        if gpus.as_device(device).type != gpus.kind():
            return _CpuGenerator(device)
        generator = super().__new__(cls)
        generator._device = gpus.as_device(device)
        return generator

    def __init__(self, device: Any = "cpu") -> None:
        self.manual_seed(0)

    @property
    def device(self) -> torch.device:  # type: ignore[override]
        return self._device

    def manual_seed(self, seed: int) -> Any:
        return super().manual_seed(int(seed) ^ _salt())

    def initial_seed(self) -> int:
        return super().initial_seed() ^ _salt()


default_generators: list[Generator] = []


def _salt() -> int:
    return 0 if process.session.machine.one_random_stream else 0x5EED


def reset() -> None:
    machine = process.session.machine
    default_generators[:] = [Generator(index) for index in range(machine.gpus)]
    if machine.seeded:
        torch.default_generator.manual_seed(0)


def seed_all(seed: int) -> None:
    for generator in default_generators:
        generator.manual_seed(seed)


def require_state_on_host(state: torch.Tensor) -> None:
    """Follows `check_rng_state` in aten/src/ATen/core/Generator.h."""
    message = "RNG state must be a torch.ByteTensor, but this one is on {}"
    call = Call(torch.set_rng_state, (state,), {})
    require_host(state, call, lambda device: TypeError(message.format(device)))


def may_draw(name: str) -> bool:
    return bool(_RANDOM_NAME.search(name))


def draw_on(place: int, call: Callable[[], Any]) -> Any:
    """Make a call with the default generator of a place."""
    if place < 0 or process.session.machine.one_random_stream:
        return call()
    host, gpu = torch.default_generator, default_generators[place]
    with unobserved():
        saved = host.get_state()
        host.set_state(gpu.get_state())
    try:
        return call()
    finally:
        with unobserved():
            gpu.set_state(host.get_state())
            host.set_state(saved)


def check_generator(generator: torch.Generator, place: int) -> None:
    """Follows `check_generator` in aten/src/ATen/core/Generator.h."""
    wanted, found = gpus.kind() if place >= 0 else "cpu", generator.device.type
    if found != wanted:
        error = RuntimeError(f"Expected a '{wanted}' device type for generator but found '{found}'")
        if process.referee is None:
            raise error
        process.referee.review_generator(generator, error)
