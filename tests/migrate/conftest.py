import json
import os
import shutil
import socket
import subprocess
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from devicefix.cli import main
from devicefix.sim.machine import Machine
from devicefix.sim.runner import open_session

HERE = Path(__file__).parent
QUIET = {
    "OMP_NUM_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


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
        """Real processes that talk through gloo on loopback, set up as a launcher would."""
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        shared = {
            **dict(variables),
            "ACCELERATE_USE_CPU": "true",
            "CUDA_VISIBLE_DEVICES": "",
            "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(port),
            "WORLD_SIZE": str(processes),
            "LOCAL_WORLD_SIZE": str(processes),
        }
        ranks = [{**shared, "RANK": str(n), "LOCAL_RANK": str(n)} for n in range(processes)]
        return self._run(folder, script, ranks)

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
