"""`pytest --devicefix-gpus`."""

import os
import subprocess
import sys


def run_pytest(*flags):
    command = [sys.executable, "-m", "pytest", "-p", "devicefix.sim.pytest_plugin", *flags]
    variables = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def test_tests_run_on_simulated_gpus(project, needs):
    needs("torch")
    tests = """
        import pytest, torch
        stray = torch.ones(2)

        def test_gpus():
            assert torch.cuda.mem_get_info()[0] == 1000
            with pytest.raises(RuntimeError):
                torch.ones(2).cuda(2) + stray

        @pytest.mark.parametrize("gpu", [0, 1])
        def test_mix(gpu):
            assert (torch.ones(2).cuda(gpu) + stray).any()
    """
    conftest = "import torch\nassert torch.cuda.device_count() == 3\n"
    project({"test_it.py": tests, "conftest.py": conftest})
    done = run_pytest("--devicefix-gpus", "3", "--devicefix-gpu-memory", "1KB")
    assert "devicefix: 3 simulated GPUs" in done.stdout
    assert "2 failed, 1 passed" in done.stdout
    assert done.stdout.count("cpu float32[2], made at test_it.py:2") == 2
    assert "sim/runtime" not in done.stdout


def test_without_the_flag_nothing_is_loaded(project):
    test = """
        import sys

        def test_modules():
            ours = {name for name in sys.modules if name.startswith(("torch", "devicefix"))}
            assert ours == {"devicefix", "devicefix.sim", "devicefix.sim.pytest_plugin"}
    """
    project({"test_it.py": test})
    done = run_pytest()
    assert done.returncode == 0, done.stdout


def test_wrong_usage(project):
    project({})
    assert "need --devicefix-gpus" in run_pytest("--devicefix-tiny").stderr
    assert "needs --devicefix-place" in run_pytest("--devicefix-trace", "trace.json").stderr


def test_place_reports_what_the_workers_of_xdist_saw(project, needs):
    needs("torch", "xdist")
    library = "import torch\n\ndef shift(x):\n    return x + torch.ones(2)\n"
    tests = """
        import torch
        from lib import shift

        def test_shift():
            assert shift(torch.ones(2)).numpy().tolist() == [2, 2]
    """
    root = project({"lib.py": library, "test_it.py": tests})
    done = run_pytest("-p", "xdist", "-n1", "--devicefix-place", "--devicefix-trace=trace.json")
    assert done.returncode == 1 and "1 passed" in done.stdout, done.stdout
    assert done.stdout.count("devicefix: 1 finding on simulated GPUs.") == 1
    assert "lib.py:4" in done.stdout and "test_it.py::test_shift" in done.stdout
    assert '"test_it.py::test_shift"' in (root / "trace.json").read_text()
