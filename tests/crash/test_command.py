"""`check --traceback` and `apply --traceback`."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from devicefix.cli import main

PROGRAM = """
    def shift(x):
        bias = torch.ones(3)
        return x.sum(0) + bias  # 2
    def other(x):
        return x.sum(0) * torch.zeros(3)
    other(torch.ones(3, 3).cuda()) if rare else None
    shift(torch.ones(3, 3).cuda())  # 1
"""
REPAIR = "bias = torch.ones(3, device=x.device)"


def test_check_reports_only_the_cause(crashed):
    crash = crashed(PROGRAM)
    assert len(json.loads(CliRunner().invoke(main, ["check", "--format=json"]).stdout)) == 2
    result = crash.run("check", "--format=json")
    (item,) = json.loads(result.stdout)
    assert (result.exit_code, item["rule"], item["line"]) == (1, "tensor-factory", 6)


def test_lines_may_have_shifted_and_the_paste_come_from_stdin(crashed):
    crash = crashed(PROGRAM)
    crash.main.write_text(f"# new\n\n\n{crash.before}")
    result = CliRunner().invoke(main, ["apply", "--traceback", "-"], input=crash.log.read_text())
    assert result.exit_code == 0
    assert crash.main.read_text() == "# new\n\n\n" + crash.before.replace(
        "bias = torch.ones(3)", REPAIR
    )


def test_every_kind_of_output(crashed):
    crash = crashed(PROGRAM)

    def git(*arguments):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
        return subprocess.check_output(["git", *identity, *arguments], text=True)

    git("init", "-q")
    git("config", "user.name", "a")
    git("config", "user.email", "a@example.org")
    git("add", ".")
    git("commit", "-qm", "start")
    diff = crash.run("apply", "--dry-run")
    assert diff.exit_code == 1 and diff.stdout.startswith("diff --git") and REPAIR in diff.stdout
    assert crash.run("apply", "--branch", "fix").exit_code == 0
    assert REPAIR in git("show", "fix:main.py")
    assert crash.run("apply", "--patch-dir", "../patches").exit_code == 0
    (patch,) = (crash.root.parent / "patches").iterdir()
    assert REPAIR in patch.read_text() and crash.main.read_text() == crash.before


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("RuntimeError: Expected all", "KeyError: 3\n\n#", "not a device error: KeyError: 3"),
        ("main.py", "train.py", "none of its lines (/cluster/job/train.py) is in the project"),
        ("x.sum(0) + bias", "x - offset", "is not in this project, or has changed since"),
        ("File", "", "paste the whole traceback"),
    ],
)
def test_another_error_or_project_changes_nothing(old, new, reason, crashed):
    crash = crashed(PROGRAM)
    crash.log.write_text(crash.log.read_text().replace(old, new))
    result = crash.run("apply")
    assert result.exit_code == 2 and reason in result.stderr
    assert crash.main.read_text() == crash.before


def test_a_crash_licenses_an_unsafe_fix(crashed):
    crash = crashed(
        """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = [nn.Linear(2, 2)]
            def forward(self, x):
                return self.layers[0](x)  # 2
        Net().cuda()(torch.ones(2).cuda())  # 1
        """,
        inside="module",
    )
    assert "hidden-layers" in crash.run("apply").stderr
    assert "nn.ModuleList([nn.Linear(2, 2)])" in crash.main.read_text()


def test_a_notebook_is_found_from_its_cells(crashed):
    cells = ["import torch\nx = torch.ones(2).cuda()", "y = torch.ones(2)\nx + y"]
    notebook = {"cells": [{"cell_type": "code", "source": each} for each in cells]}
    crash = crashed("", others={"a.ipynb": json.dumps(notebook)})
    error = crash.log.read_text().splitlines()[-1]
    crash.log.write_text(f"Cell In[17], line 2\n----> 2 x + y\n\n{error}\n")
    assert crash.run("apply").exit_code == 0
    assert "y = torch.ones(2, device=x.device)" in (crash.root / "a.ipynb").read_text()


LIBRARY = """\
import torch
class Noise:
    def __init__(self):
        self.table = torch.ones(3)
    def add(self, x):
        return x.sum(0) + self.table
def shift(x):
    return x.sum(0) + torch.ones(3)
"""
INSTALLED = {
    "site-packages/noisy/__init__.py": LIBRARY,
    "site-packages/noisy-1.2.dist-info/METADATA": "Name: noisy\nVersion: 1.2\n",
}


def library_frame(line, function):
    code = LIBRARY.splitlines()[line - 1].strip()
    return (
        f'  File "/env/site-packages/noisy/__init__.py", line {line}, in {function}\n    {code}\n'
    )


def test_a_fault_in_a_dependency_gets_a_patch(crashed):
    program = "import noisy\nnoisy.shift(torch.ones(3, 3).cuda())  # 1\n"
    crash = crashed(program, inside=library_frame(8, "shift"), others=INSTALLED)
    result = crash.run("apply")
    assert (
        result.exit_code == 1
        and "The fault is in noisy 1.2, at noisy/__init__.py:8" in result.stderr
    )
    library = crash.root / "site-packages/noisy/__init__.py"
    assert library.read_text() == LIBRARY and crash.main.read_text() == crash.before
    subprocess.run(
        ["git", "apply", "../devicefix-noisy-1.2.patch"], cwd="site-packages", check=True
    )
    assert "torch.ones(3, device=x.device)" in library.read_text()


def test_a_change_in_the_users_code_is_preferred(crashed):
    program = "import noisy\nnoise, x = noisy.Noise(), torch.ones(3).cuda()\nnoise.add(x)  # 1\n"
    crash = crashed(program, inside=library_frame(6, "add"), others=INSTALLED)
    assert crash.run("apply").exit_code == 0
    assert "noise.table = noise.table.to(x.device)\nnoise.add(x)" in crash.main.read_text()


def test_neither_torch_nor_the_program_is_imported(crashed):
    crash = crashed("open('ran', 'w')\n" + PROGRAM.replace("\n    ", "\n"))
    command = [sys.executable, "-X", "importtime", "-m", "devicefix", "apply", "--traceback"]
    result = subprocess.run([*command, str(crash.log)], capture_output=True, text=True, check=True)
    assert " torch\n" not in result.stderr and not (crash.root / "ran").exists()
    assert REPAIR in crash.main.read_text()
