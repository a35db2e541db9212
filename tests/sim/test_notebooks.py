"""`devicefix run a.ipynb`, and `%load_ext devicefix` in a real kernel."""

import json
import os
import sys

import pytest

from devicefix.sim.machine import Machine
from devicefix.sim.runner import open_session

CELLS = [
    "import torch\n!echo skipped\n%matplotlib inline",
    "def shift(x):\n    bias = torch.ones(2)\n    return x + bias",
    "x = torch.ones(2).cuda()\nprint(shift(x).tolist())",
]


def test_run_executes_the_cells_and_fix_edits_them(project, forking, devicefix):
    cells = [{"cell_type": "markdown", "source": "# Title"}]
    cells += [{"cell_type": "code", "source": each} for each in CELLS]
    root = project({"a.ipynb": json.dumps({"cells": cells, "metadata": {}, "nbformat": 4})})
    failed = devicefix("run", "a.ipynb")
    assert failed.exit_code == 1 and "made at a.ipynb:cell 3:2" in failed.stderr
    assert "magics and shell commands in the notebook were not run" in failed.stderr
    fixed = devicefix("run", "--fix", "a.ipynb")
    assert (fixed.exit_code, fixed.stdout) == (0, "[2.0, 2.0]\n")
    sources = ["".join(c["source"]) for c in json.loads((root / "a.ipynb").read_text())["cells"]]
    assert sources[1:] == [
        each.replace("= torch.ones(2)\n", "= torch.ones(2, device=x.device)\n") for each in CELLS
    ]


@pytest.fixture
def kernel(tmp_path, needs):
    """Run a cell in a kernel on simulated GPUs; give what it printed and the name of its error."""
    needs("torch", "ipykernel")
    from jupyter_client.manager import KernelManager

    manager = KernelManager(transport="ipc", connection_file=str(tmp_path / "kernel.json"))
    manager.kernel_spec.argv[0] = sys.executable
    with open_session(Machine(), tmp_path) as session:
        variables = {**os.environ, "IPYTHONDIR": str(tmp_path / "ipython")}
        manager.start_kernel(env=session.environment(variables), cwd=tmp_path)
        client = manager.client()
        try:
            client.start_channels()
            client.wait_for_ready(120)

            def run(cell):
                messages = []
                reply = client.execute_interactive(
                    cell, output_hook=messages.append, timeout=120, stop_on_error=False
                )
                text = "".join(each["content"].get("text", "") for each in messages)
                return text, reply["content"].get("ename")

            yield run
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def test_a_failing_cell_is_followed_by_its_cause_and_correction(kernel):
    kernel("import torch, pickle")
    kernel(CELLS[1])
    assert kernel("%load_ext devicefix") == ("", None)
    report, error = kernel(CELLS[2])
    assert error == "RuntimeError" and "In[2]:2:12" in report
    corrected = report.partition("Cell In[2], corrected")[2].partition("\n\n")[2]
    assert "bias = torch.ones(2, device=x.device)" in corrected
    kernel(corrected)
    assert kernel(CELLS[2]) == ("[2.0, 2.0]\n", None)
    assert kernel("1 / 0") == ("", "ZeroDivisionError")
    # Only the live values tell which of these two is on the CPU.
    kernel("globals().update(a=torch.ones(2).cuda(), b=torch.ones(2))")
    assert "a + b.to(a.device)" in kernel("a + b")[0]
