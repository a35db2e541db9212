import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

import psutil
import pytest

SCRIPT = """
import os, subprocess, sys, time
command = [sys.executable, "-c", "import time; time.sleep(60)"]
rank = subprocess.Popen(command, start_new_session=True)
print(os.getpid(), rank.pid, flush=True)
time.sleep(60)
"""


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(not find_spec("torch"), reason="needs torch")
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP])
def test_a_killed_run_leaves_no_process_and_no_folder(tmp_path, number):
    (tmp_path / "main.py").write_text(SCRIPT)
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "devicefix", "run", "--gpus=1", "main.py"]
    env = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as run:
        family = [psutil.Process(int(pid)) for pid in run.stdout.readline().split()]
        assert len(family) == 2
        run.send_signal(number)
    deadline = time.monotonic() + 30
    while any(map(is_running, family)) or any(temporary.glob("devicefix-*")):
        assert time.monotonic() < deadline
        time.sleep(0.05)
