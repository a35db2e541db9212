"""The flags that describe the simulated machine."""

from __future__ import annotations

import functools
from typing import Any, cast

import click

from ..sim.machine import ACCELERATORS, choose_machine, parse_size
from .options import Function

LIMITS = """The simulation cannot see real memory use, CUDA kernels or quantised layers.
It needs PyTorch: pip install 'devicefix[sim]'."""


def _size(_context: click.Context, _option: click.Parameter, value: str) -> int:
    try:
        return parse_size(value)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


def machine_options(function: Function) -> Function:
    """Adds the flags, and passes the command the `machine` that they describe."""

    @functools.wraps(function)
    def with_machine(
        gpus: int | None, gpu_memory: int, tiny: bool, accelerator: str, **rest: Any
    ) -> Any:
        try:
            machine = choose_machine(gpus, gpu_memory, tiny, accelerator)
        except ValueError as error:
            raise click.UsageError(f"{error}.") from None
        return function(machine=machine, **rest)

    accelerator = click.option(
        "--accelerator",
        type=click.Choice(ACCELERATORS),
        default="cuda",
        show_default=True,
        help="What to simulate. mps is one Apple GPU, without CUDA or float64.",
    )
    tiny = click.option(
        "--tiny",
        is_flag=True,
        help="Have from_pretrained build a few narrow layers with random weights; download none.",
    )
    memory = click.option(
        "--gpu-memory",
        metavar="SIZE",
        default="16GiB",
        show_default=True,
        callback=_size,
        help='Free memory on each GPU, in bytes or as in 500MB. Little makes "auto" offload.',
    )
    gpus = click.option(
        "--gpus",
        metavar="N",
        type=click.IntRange(0, 127),
        help="The number of simulated GPUs.  [default: 2]",
    )
    return gpus(memory(accelerator(tiny(cast(Function, with_machine)))))
