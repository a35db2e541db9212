"""The flags that describe the simulated machine."""

from __future__ import annotations

import click

from .options import Function

LIMITS = """The simulation cannot see real memory use, CUDA kernels, NCCL or quantised layers.
It needs PyTorch: pip install 'devicefix[sim]'."""


def _size(_context: click.Context, _option: click.Parameter, value: str) -> int:
    from ..sim.machine import parse_size

    try:
        return parse_size(value)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


def machine_options(function: Function) -> Function:
    """Adds `gpus`, `gpu_memory` and `tiny`."""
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
        default=2,
        show_default=True,
        help="The number of simulated GPUs.",
    )
    return gpus(memory(tiny(function)))
