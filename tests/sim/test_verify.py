"""`devicefix verify`: verdicts, and the work tree's safety."""

import difflib
import json
import os
import shutil
import sys
import textwrap

import pytest

from devicefix.files.project import Project
from devicefix.sim.verify.mirror import Mirror
from devicefix.sim.verify.outputs import Difference, differences

# It works on one device, and fails on two GPUs.
SPLIT = """\
import torch
count = torch.cuda.device_count()
first, last = ("cuda:0", f"cuda:{count - 1}") if count else ("cpu", "cpu")
x = torch.rand(3).to(first)
bias = torch.full((3,), 0.5, device=last)
print((x + bias).tolist())
"""
# It works on no hardware at all.
PINNED = (
    "import torch\nx = torch.ones(3).cuda()\nbias = torch.rand(3)\nprint((x + bias).tolist())\n"
)
WORKING = SPLIT.replace("x + bias", "x + bias.to(x.device)")


@pytest.fixture
def verify(project, forking, devicefix, tmp_path):
    """Verify the patch that puts `code` in the place of `x + bias`."""

    def run(program, code, *flags):
        root = project({"main.py": program})
        patched = program.replace("x + bias", code)
        lines = (text.splitlines(keepends=True) for text in (program, patched))
        patch = tmp_path / "fix.diff"
        patch.write_text("".join(difflib.unified_diff(*lines, "a/main.py", "b/main.py")))
        result = devicefix(
            "verify", "--patch", patch, "--format", "json", *flags, "--", sys.executable, "main.py"
        )
        assert [(file.name, file.read_text()) for file in root.iterdir()] == [("main.py", program)]
        return result.exit_code, json.loads(result.stdout)

    return run


@pytest.mark.parametrize("program", [SPLIT, PINNED], ids=["split", "pinned"])
def test_a_right_patch_is_fixed(program, verify):
    status, report = verify(program, "x + bias.to(x.device)")
    assert (status, report["verdict"], report["output"]) == (0, "fixed", "same")
    assert (report["version"], report["files"]) == (1, ["main.py"])
    assert report["before"]["mismatches"][0]["stack"][0]["path"] == "main.py"


@pytest.mark.parametrize(
    ("program", "code"),
    [
        pytest.param(SPLIT, "x", id="drops the operand"),
        pytest.param(SPLIT, "x + bias.to(x.device, torch.long)", id="changes the dtype"),
        pytest.param(SPLIT, "x + bias.to(y.device)", id="unbound name"),
        pytest.param(SPLIT, "x.to('cuda:1') + bias", id="needs a second GPU"),
        pytest.param(SPLIT, "x + bias if x.device == bias.device else x", id="wrong only on two"),
        pytest.param(PINNED, "x + torch.zeros_like(x)", id="original runs nowhere"),
        pytest.param(WORKING, "x.cpu() + bias", id="breaks working code"),
    ],
)
def test_a_wrong_patch_is_broken(program, code, verify):
    status, report = verify(program, code)
    assert (status, report["verdict"]) == (1, "broken by the patch")


def test_a_count_that_depends_on_the_placement_is_shown_but_not_held_against_a_patch(verify):
    program = PINNED.replace("((x + bias).tolist())", "(len({(x + bias).device, bias.device}))")
    status, report = verify(program, "x + (bias := bias.to(x.device))")
    assert (status, report["verdict"], report["output"]) == (0, "fixed", "different")
    assert report["difference"] == {"line": 1, "original": "2", "patched": "1"}


def test_an_incomplete_patch_still_fails_and_says_where(verify):
    status, report = verify(SPLIT + "x * bias\n", "x + bias.to(x.device)")
    assert (status, report["verdict"]) == (1, "still fails")
    assert "at main.py:7" in report["reason"]


def test_a_harmless_patch_to_working_code(verify):
    status, report = verify(WORKING, "x + 1 * bias")
    assert (status, report["verdict"], report["output"]) == (0, "was not failing", "same")


def test_a_run_that_hangs_is_ended(project, forking, devicefix):
    project({"main.py": "import time\ntime.sleep(600)\n"})
    result = devicefix("verify", "--timeout", "0.5", "--", sys.executable, "main.py")
    assert result.exit_code == 1
    assert "timed out after 0.5 s" in result.stdout and "still fails" in result.stdout


def test_the_fixes_of_a_trace_are_verified(project, forking, devicefix):
    project({"main.py": SPLIT})
    devicefix("run", "--trace", "trace.json", "main.py")
    result = devicefix("verify", "--trace", "trace.json", "--", sys.executable, "main.py")
    assert "verdict on 2 simulated GPUs: fixed" in result.stdout


def test_the_copy_is_imported_and_the_work_tree_is_never_written(
    project, devicefix, needs, monkeypatch
):
    """In a real process, since the guards must be in place before any import."""
    needs("torch", "safetensors")
    root = project({"src/tool/__init__.py": "", "keep.txt": "kept"})
    program = f"""
        import os, pathlib, sys, pytest, safetensors.torch, torch, tool
        assert not tool.__file__.startswith({str(root)!r}), tool.__file__
        assert not __file__.startswith({str(root)!r})
        assert os.path.islink("a.pt") and os.path.islink("data")
        torch.save(1, "a.pt")
        safetensors.torch.save_file({{"w": torch.ones(1)}}, "b.safetensors")
        with open("c.log", "ab") as log:
            log.write(b"more")
        assert os.path.getsize("c.log") == 2**20 + 4
        pathlib.Path("data/0").write_text("new")
        os.remove("data/1")
        os.mkdir("data/cache")
        with pytest.raises(PermissionError):
            open({str(root / "keep.txt")!r}, "w")
        with pytest.raises(PermissionError):
            os.remove({str(root / "keep.txt")!r})
    """
    project({"main.py": textwrap.dedent(program), **{f"data/{n}": "old" for n in range(1001)}})
    for name in ("a.pt", "b.safetensors", "c.log"):
        (root / name).write_bytes(bytes(2**20))
    monkeypatch.setenv("PYTHONPATH", str(root / "src"))  # as an editable install does

    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}

    before = snapshot()
    result = devicefix("verify", "--", sys.executable, root / "main.py")
    assert "was not failing" in result.stdout, result.output
    assert snapshot() == before


def test_a_write_from_outside_python_is_reported(project, devicefix):
    (project({"main.py": ""}) / "big.log").write_bytes(bytes(2**20))
    result = devicefix("verify", "--", "sh", "-c", "echo more >> big.log")
    assert result.exit_code == 2 and "big.log changed while the command ran" in result.stderr


@pytest.mark.parametrize("install", ["editable", "copied"])
@pytest.mark.parametrize("member", ["", "libs/tool/"])
def test_an_installed_project_is_imported_with_the_patch(
    install, member, project, forking, devicefix, tmp_path
):
    root = project({f"{member}src/tool.py": PINNED, f"{member}setup.py": ""})
    folder = root / member / "src"
    if install == "copied":
        folder = shutil.copytree(folder, tmp_path / "site-packages")
    project({"main.py": f"import sys\nsys.path.insert(0, {str(folder)!r})\nimport tool\n"})
    result = devicefix("verify", "--unsafe-fixes", "--", sys.executable, "main.py")
    assert f"patch: 1 file: {member}src/tool.py\nafter: passes" in result.stdout, result.output


def test_a_link_within_the_project_leads_to_the_copy(project, tmp_path):
    root = project({"real/code.py": "", ".git/HEAD": ""})
    (root / "alias").symlink_to(root / "real")
    copy = tmp_path / "elsewhere" / "copy"
    copy.parent.mkdir()
    Mirror(root, copy, Project(root).paths)
    assert (copy / "alias/code.py").resolve() == copy / "real/code.py"
    assert sorted(os.listdir(copy)) == ["alias", "real"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give the command after `--`"),
        (["--", "no-such-program"], "cannot run no-such-program"),
        (["--", sys.executable, "-c", "pass"], "never imported torch"),
        (["absent", "--", sys.executable], "absent: cannot be read"),
        (["--patch", "main.py", "--", sys.executable], "main.py does not apply"),
    ],
)
def test_wrong_usage(arguments, message, project, devicefix):
    project({"main.py": "pass\n"})
    result = devicefix("verify", *arguments)
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize(
    ("original", "patched", "again", "expected"),
    [
        ("on cpu in 0.12s", "on cuda:1 in 3.40s", "", None),
        ("tensor([1.])", "tensor([1.], device='cuda:0')", "", None),
        ("loss 0.693147", "loss 0.693148", "", None),
        ("id 17\nok", "id 18\nok", "id 19\nok", None),
        ("id 17\n0.5", "id 18\n0.6", "id 19\n0.5", Difference(2, "0.5", "0.6")),
        ("a\nb", "a", "a\nb", Difference(2, "b", None)),
        ("a", "a\nb", "a", Difference(2, None, "b")),
    ],
)
def test_only_differences_that_the_patch_made_count(original, patched, again, expected):
    assert differences(original, patched, lambda: again or original) == (
        [expected] if expected else []
    )
