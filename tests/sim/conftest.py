"""Importing torch and transformers takes many seconds, so programs run in forks of one process."""

import json
import os
import select
import signal
import subprocess
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from devicefix.cli import main
from devicefix.sim import runner
from devicefix.sim.machine import Machine

QUIET = {
    "OMP_NUM_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
PATIENCE = 300


def skip_without(*packages):
    for package in packages:
        if find_spec(package) is None:
            pytest.skip(f"needs {package}")


class Fork:
    """Stands in for `subprocess.Popen` of a Python program."""

    def __init__(self, warm, command, env, cwd=None, stdout=None, stderr=None, **_):
        self._warm, self._status = warm, None
        self._sinks = {"stdout": stdout or sys.stdout.buffer, "stderr": stderr or sys.stderr.buffer}
        request = {name: str(warm.folder / name) for name in self._sinks}
        for path in request.values():
            Path(path).write_bytes(b"")
        env = {**env, "TMPDIR": str(warm.folder / "temporary")}
        request.update(arguments=command[1:], env=env, cwd=str(cwd or Path.cwd()))
        warm.server.stdin.write(json.dumps(request).encode() + b"\n")
        self.pid = int(warm.server.stdout.readline())

    def wait(self, timeout=PATIENCE):
        if self._status is None:
            if not select.select([self._warm.server.stdout], [], [], timeout)[0]:
                self.kill()
                raise subprocess.TimeoutExpired("python", timeout)
            self._status = int(self._warm.server.stdout.readline())
            for name, sink in self._sinks.items():
                sink.write((self._warm.folder / name).read_bytes())
                sink.flush()
        return self._status

    def kill(self):
        if self._status is None:
            os.kill(self.pid, signal.SIGKILL)


@pytest.fixture(scope="session")
def warm(tmp_path_factory):
    skip_without("torch")
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    folder = tmp_path_factory.mktemp("warm")
    (folder / "temporary").mkdir()
    with subprocess.Popen(
        [sys.executable, str(Path(__file__).with_name("warm_server.py"))],
        cwd=folder,
        env={**os.environ, **QUIET},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as server:
        yield SimpleNamespace(server=server, folder=folder)


@pytest.fixture
def forking(warm, monkeypatch):
    """Have devicefix start its programs from the warm process."""
    stand_in = {**vars(subprocess), "Popen": lambda *args, **kwargs: Fork(warm, *args, **kwargs)}
    monkeypatch.setattr(runner, "subprocess", SimpleNamespace(**stand_in))


@pytest.fixture
def simulate(forking):
    """Run `python ARGUMENTS` in a folder; give the outcome, stdout and stderr."""

    def run(folder, *arguments, **machine):
        with runner.open_session(Machine(**machine), folder) as session:
            command = [sys.executable, *map(str, arguments)]
            return runner.run_detached(command, session, cwd=folder, variables={}, timeout=PATIENCE)

    return run


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write files into an empty project, which is the current folder."""
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)

    def write(files):
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(textwrap.dedent(text).lstrip("\n"))
        return root

    return write


@pytest.fixture
def devicefix():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def needs():
    return skip_without


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "simulated(*packages, **machine): the test's body runs on simulated GPUs"
    )


@pytest.fixture(autouse=True)
def simulation_for_marked_tests(request):
    if marker := request.node.get_closest_marker("simulated"):
        skip_without(*marker.args)
        request.getfixturevalue("simulate")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run a marked test in a fork, in an empty folder. It can take parameters, but no fixtures."""
    marker = pyfuncitem.get_closest_marker("simulated")
    if marker is None:
        return None
    fixture = pyfuncitem._request.getfixturevalue
    parameters = pyfuncitem.callspec.params if hasattr(pyfuncitem, "callspec") else {}
    call = f"run_path({str(pyfuncitem.path)!r})[{pyfuncitem.originalname!r}](**{parameters!r})"
    folder = fixture("tmp_path")
    (folder / "main.py").write_text(f"from runpy import run_path\n{call}\n")
    outcome, _, stderr = fixture("simulate")(folder, "main.py", **marker.kwargs)
    if not outcome.passed:
        pytest.fail(stderr, pytrace=False)
    return True
