import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from devicefix.cli import main
from devicefix.sim.machine import Machine
from devicefix.sim.ports import probe
from devicefix.sim.runner import open_session

HERE = Path(__file__).parent
QUIET = {
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "OMP_NUM_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "TOKENIZERS_PARALLELISM": "false",
}

COMPARE = """
import sys

import torch

expected, *others = (torch.load(path, map_location="cpu") for path in sys.argv[1:])
for weights in others:
    torch.testing.assert_close(weights, expected, atol=1e-5, rtol=1e-4)
"""


class Output(NamedTuple):
    stdout: str
    stderr: str


class Launcher:
    """Runs scripts in forks of a process that has imported torch. Each must succeed."""

    def __init__(self, server, folder):
        self._server, self._folder = server, folder

    def simulated(self, folder, *script, gpus, variables=(), **machine):
        with open_session(Machine(gpus, **machine), folder) as session:
            return self._run(folder, script, [session.environment(dict(variables))])[0]

    def on_cpus(self, folder, *script, processes, variables=()):
        """Real processes that talk through gloo on loopback."""
        shared = {**dict(variables), "CUDA_VISIBLE_DEVICES": ""}
        return self._run(folder, script, self._ranks(shared, processes))

    def on_gpus(self, folder, *script, ranks=2, variables=()):
        """The outputs on two simulated GPUs, and what the ranks were seen to do."""
        seen = Path(tempfile.mkdtemp(dir=self._folder))
        with open_session(Machine(gpus=2), folder) as session:
            shared = session.environment({**dict(variables), probe.VARIABLE: str(seen)})
            outputs = self._run(folder, script, self._ranks(shared, ranks) or [shared])
        return outputs, probe.read_observations(seen)

    def _ranks(self, variables, count):
        """The variables that a launcher would set."""
        shared = {
            **variables,
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(self.free_port()),
            "WORLD_SIZE": str(count),
            "LOCAL_WORLD_SIZE": str(count),
        }
        return [{**shared, "RANK": str(n), "LOCAL_RANK": str(n)} for n in range(count)]

    def free_port(self):
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", 0))
            return listener.getsockname()[1]

    def assert_same_weights(self, folder, *files):
        (self._folder / "compare.py").write_text(COMPARE)
        self.plain(folder, self._folder / "compare.py", *files)

    def plain(self, folder, *script):
        return self._run(folder, script, [{}])[0]

    def _run(self, folder, script, environments):
        request = [
            {
                "script": list(map(str, script)),
                "folder": str(folder),
                "variables": variables,
                **{name: str(self._folder / f"{name}{rank}") for name in Output._fields},
            }
            for rank, variables in enumerate(environments)
        ]
        print(json.dumps(request), file=self._server.stdin, flush=True)
        statuses = json.loads(self._server.stdout.readline())
        outputs = [Output(*(Path(p[name]).read_text() for name in Output._fields)) for p in request]
        assert not any(statuses), "\n".join(output.stderr for output in outputs)
        return outputs


@pytest.fixture(scope="session")
def launch(tmp_path_factory):
    for package in ("torch", "transformers", "accelerate"):
        if find_spec(package) is None:
            pytest.skip(f"needs {package}")
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    with subprocess.Popen(
        [sys.executable, str(HERE / "warm_server.py")],
        env={**os.environ, **QUIET},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        yield Launcher(server, tmp_path_factory.mktemp("outputs"))


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty project, which is the current folder."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def sample(root):
    """Copy one of the sample projects into the current folder."""
    return lambda name: shutil.copytree(HERE / "projects" / name, root, dirs_exist_ok=True)


@pytest.fixture
def write(root):
    def write_files(files):
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(textwrap.dedent(text).lstrip("\n"))

    return write_files


@pytest.fixture
def devicefix():
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.fixture
def contents(root):
    return lambda: {path: path.read_bytes() for path in root.rglob("*.py")}
