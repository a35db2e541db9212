"""The working part of the pytest plug-in."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from ..model.findings import UsageError
from . import startup
from .machine import DEFAULT_GPU_MEMORY, Machine, Session, choose_machine, parse_size
from .records import read_events
from .report import count, describe
from .runner import Outcome, open_session, require_torch

_NAME = "devicefix-session"


def begin(config: pytest.Config, options: Namespace) -> None:
    if config.pluginmanager.has_plugin(_NAME):
        return
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    # Under `verify`, or in a worker of xdist, the process has joined a session already.
    session = Session.from_environment()
    if session is None:
        machine = _machine(options)
        root = _project_root(config) if machine.placement else config.rootpath
        session = cleanup.enter_context(open_session(machine, root))
        variables = cleanup.enter_context(pytest.MonkeyPatch.context())
        for name, value in session.environment(os.environ).items():
            variables.setenv(name, value)
        variables.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        startup.start(session)
        if machine.placement:
            from .pytest_findings import FindingsReporter

            config.pluginmanager.register(FindingsReporter(session, options.devicefix_trace))
    elif not session.machine.placement and (options.devicefix_place or options.devicefix_placement):
        raise pytest.UsageError("devicefix: under `run` or `verify`, --devicefix-place cannot work")
    config.pluginmanager.register(_Reporter(session), _NAME)


def _project_root(config: pytest.Config) -> Path:
    """The root that `devicefix check --trace` will take; pytest's may be the tests' folder."""
    from ..files.root import find_root

    return find_root([config.rootpath], config.invocation_params.dir)


def _machine(options: Namespace) -> Machine:
    try:
        require_torch()
        gpus, accelerator = options.devicefix_gpus, options.devicefix_accelerator or "cuda"
        if gpus is not None and gpus < 0:
            raise ValueError("--devicefix-gpus must not be negative")
        memory = parse_size(options.devicefix_gpu_memory or str(DEFAULT_GPU_MEMORY))
        machine = choose_machine(gpus, memory, options.devicefix_tiny, accelerator)
        if options.devicefix_place or options.devicefix_placement:
            from .place.results import placing

            machine = placing(machine, options.devicefix_placement)
        trace = options.devicefix_trace
        if trace and not Path(trace).parent.is_dir():
            raise ValueError(f"{trace}: cannot be written: there is no such folder.")
    except (UsageError, ValueError) as error:
        raise pytest.UsageError(f"devicefix: {error}") from None
    return machine


class _Reporter:
    def __init__(self, session: Session) -> None:
        self._session = session

    def pytest_report_header(self) -> str:
        return f"devicefix: {count(self._session.machine.gpus, 'simulated GPU')}"

    def pytest_runtest_logstart(self) -> None:
        startup.process.recorded.clear()
        startup.process.mismatches.clear()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and startup.process.mismatches:
            root = Path(self._session.root)
            text = "\n\n".join(describe(each, root) for each in startup.process.mismatches)
            report.sections.append(("devicefix: where the tensors came from", text))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._session.machine.placement:  # the notes are part of that report
            return
        for note in Outcome(0, read_events(self._session.journal)).notes:
            terminalreporter.write_line(f"devicefix: note: {note}")
