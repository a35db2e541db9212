"""`pytest --devicefix-gpus N`. Without that flag, this module is all that is imported."""

from __future__ import annotations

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
        "--devicefix-tiny",
        action="store_true",
        help="Have from_pretrained build a few narrow layers with random weights.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Start before any conftest.py can ask whether there are GPUs."""
    options = early_config.known_args_namespace
    if options.devicefix_gpus is not None:
        from .pytest_session import begin

        begin(early_config, options)


def pytest_configure(config: pytest.Config) -> None:
    options = config.option
    if options.devicefix_gpus is not None:
        from .pytest_session import begin

        begin(config, options)
    elif options.devicefix_gpu_memory or options.devicefix_tiny:
        raise pytest.UsageError("the other --devicefix flags need --devicefix-gpus N")
