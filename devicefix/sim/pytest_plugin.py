"""`pytest --devicefix-gpus N` and `--devicefix-place`. Without them, nothing else is imported."""

from __future__ import annotations

from argparse import Namespace

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("devicefix", "simulated GPUs")
    group.addoption(
        "--devicefix-gpus",
        type=int,
        metavar="N",
        help="Run the tests on N simulated GPUs.",
    )
    group.addoption(
        "--devicefix-gpu-memory",
        metavar="SIZE",
        help="Free memory on each simulated GPU, in bytes or as in 500MB. Default: 16GiB.",
    )
    group.addoption(
        "--devicefix-accelerator",
        metavar="KIND",
        help="Run the tests on a simulated cuda (the default) or mps device.",
    )
    group.addoption(
        "--devicefix-tiny",
        action="store_true",
        help="Have from_pretrained build a few narrow layers with random weights.",
    )
    group.addoption(
        "--devicefix-place",
        action="store_true",
        help="Have the tests act as a GPU user, and report the project's device faults.",
    )
    group.addoption(
        "--devicefix-placement",
        metavar="HOW",
        help="As --devicefix-place, with modules placed: whole, device-map or after-call.",
    )
    group.addoption(
        "--devicefix-trace",
        metavar="FILE",
        help="Store what --devicefix-place finds, for `devicefix check --trace` and `apply`.",
    )


def _is_wanted(options: Namespace) -> bool:
    places = options.devicefix_place or options.devicefix_placement
    return options.devicefix_gpus is not None or bool(places or options.devicefix_accelerator)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Start before any conftest.py can ask whether there are GPUs."""
    options = early_config.known_args_namespace
    if _is_wanted(options):
        from .pytest_session import begin

        begin(early_config, options)


def pytest_configure(config: pytest.Config) -> None:
    options = config.option
    if options.devicefix_trace and not (options.devicefix_place or options.devicefix_placement):
        raise pytest.UsageError("--devicefix-trace needs --devicefix-place")
    if _is_wanted(options):
        from .pytest_session import begin

        begin(config, options)
    elif options.devicefix_gpu_memory or options.devicefix_tiny:
        raise pytest.UsageError(
            "the other --devicefix flags need --devicefix-gpus N or --devicefix-place"
        )
