"""`devicefix run`: the program's own behaviour, and the report."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from devicefix.sim import runner
from devicefix.sim.machine import parse_size
from devicefix.sim.mixes import LAWS

TWO_STRAYS = """
import torch
mask = torch.ones(2)
bias = torch.LongTensor([1, 2])
x = torch.ones(2).cuda(1)
for _ in range(3):
    y = x * (mask + 1)
print((y + bias).tolist())
"""


def test_a_real_process_and_its_children_are_simulated(project, needs):
    needs("torch")
    root = project(
        {
            "site/sitecustomize.py": "import builtins; builtins.CUSTOMISED = True",
            "pkg/child.py": """
                import torch
                print(torch.cuda.device_count(), torch.cuda.mem_get_info()[0], flush=True)
                torch.ones(1).cuda() + torch.ones(1)
            """,
            "main.py": """
                import subprocess, sys
                print(__name__, sys.argv, CUSTOMISED, "torch" in sys.modules, flush=True)
                sys.exit(subprocess.call([sys.executable, "-m", "pkg.child"]) + 6)
            """,
        }
    )
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "devicefix",
            "run",
            "--gpus",
            "3",
            "--gpu-memory",
            "2KB",
            "main.py",
            "--gpus",
            "-h",
        ],
        env={**os.environ, "PYTHONPATH": str(root / "site"), "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "__main__ ['main.py', '--gpus', '-h'] True False\n3 2000\n"
    assert done.returncode == 7
    assert "made at pkg/child.py:3" in done.stderr
    assert str(Path(runner.__file__).parent) not in done.stderr


def test_the_report_names_where_each_operand_came_from(project, forking, devicefix):
    project({"main.py": TWO_STRAYS})
    result = devicefix("run", "main.py")
    assert result.exit_code == 1
    report = result.stderr[result.stderr.index("devicefix:") :].splitlines()
    assert report[1:7] == [
        "  at main.py:6",
        "      y = x * (mask + 1)",
        "  cpu float32[2], made at main.py:2",
        "      mask = torch.ones(2)",
        "  cuda:1 float32[2], moved at main.py:4",
        "      x = torch.ones(2).cuda(1)",
    ]
    assert report[7].startswith("  repair: rule ")


def test_keep_going_lists_each_mismatch_once(project, forking, devicefix):
    project({"main.py": TWO_STRAYS})
    result = devicefix("run", "--keep-going", "main.py")
    assert (result.exit_code, result.stdout) == (1, "[3.0, 4.0]\n")
    assert result.stderr.count("made at main.py:2") == result.stderr.count("made at main.py:3") == 1
    assert "2 device mismatches" in result.stderr


@pytest.mark.parametrize(
    "maker",
    [
        "torch.Tensor([1, 2])",
        "torch.from_numpy(torch.ones(2).numpy())",
        "torch.ones(2).cuda().cpu()",
    ],
)
def test_every_way_to_make_a_tensor_has_an_origin(maker, project, simulate):
    code = f"import torch\nstray = {maker}\nx = torch.ones(2).cuda()\nx + stray.double().view(2)\n"
    outcome, _, _ = simulate(project({"main.py": code}), "main.py")
    assert [site.line for site in outcome.mismatches[0].operands[0].origin.stack] == [2]


def test_a_meta_tensor_has_an_origin(project, simulate):
    code = "import torch\nempty = torch.ones(2).to('meta')\nempty.cuda()\n"
    outcome, _, _ = simulate(project({"main.py": code}), "main.py")
    (stray,) = outcome.mismatches[0].operands
    assert (stray.device, stray.origin.stack[0].line) == ("meta", 2)


def test_a_dependency_is_named_and_never_edited(project, forking, devicefix):
    library = "import torch\ndef shift(x):\n    return x + torch.ones(2)\n"
    main = """
        import sys; sys.path.append("env/site-packages")
        import torch, library
        library.shift(torch.ones(2).cuda())
    """
    root = project({"main.py": main, "env/site-packages/library.py": library})
    result = devicefix("run", "--fix", "main.py")
    assert result.exit_code == 1
    assert "made in a dependency, library.py:3, called at main.py:3" in result.stderr
    assert "never edits" in result.stderr
    assert (root / "env/site-packages/library.py").read_text() == library


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("raise KeyError(1)", 1)])
def test_a_mismatch_that_the_program_handles_is_no_alarm(
    ending, status, project, forking, devicefix
):
    code = (
        "import torch\ntry:\n    torch.ones(2).cuda() + torch.ones(2)\nexcept RuntimeError: pass\n"
    )
    project({"main.py": code + ending})
    result = devicefix("run", "main.py")
    assert result.exit_code == status
    assert "devicefix:" not in result.stderr


def test_a_module_runs_with_its_arguments(project, forking, devicefix):
    project(
        {"tool/__main__.py": "import sys, torch; print(sys.argv[1:], torch.cuda.is_available())"}
    )
    result = devicefix("run", "--gpus", "0", "-m", "tool", "--fix")
    assert (result.exit_code, result.stdout) == (0, "['--fix'] False\n")


def test_blind_spots_are_noted(project, forking, devicefix):
    project({"main.py": "import torch\ntorch.cuda.memory_allocated()\ntorch.compile(abs)\n"})
    result = devicefix("run", "main.py")
    assert result.exit_code == 0
    assert "memory use is not simulated" in result.stderr
    assert "torch.compile is switched off" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.py"], "absent.py: no such script"),
        (["python", "main.py"], "Leave out `python`"),
        (["--gpu-memory", "much", "main.py"], "'much' is not a size"),
        (["--gpus", "-1", "main.py"], "--gpus"),
        (["--trace", "absent/trace.json", "main.py"], "no such folder"),
        (["main.py"], "pip install 'devicefix[sim]'"),
    ],
)
def test_wrong_usage_without_torch(arguments, message, project, devicefix, monkeypatch):
    project({"main.py": ""})
    monkeypatch.setattr(runner, "find_spec", lambda name: None)
    result = devicefix("run", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("command", ["run", "verify"])
def test_help_warns_of_execution_and_blind_spots(command, devicefix):
    text = " ".join(devicefix(command, "--help").stdout.split())
    assert "executes your code" in text and "CUDA kernels" in text


def test_the_manual_lists_every_rule_with_its_source():
    manual = (Path(__file__).parents[2] / "docs/simulator.md").read_text("utf-8")
    assert [law for law in LAWS if f"| {law.statement} | `{law.source}` |" not in manual] == []


def test_sizes():
    sizes = ["16000", "120KB", "1.5 GiB", "2g"]
    assert list(map(parse_size, sizes)) == [16000, 120_000, 3 * 2**29, 2 * 10**9]
