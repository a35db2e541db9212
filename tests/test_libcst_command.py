"""The built-in rules as a step of a LibCST pipeline."""

import re
import subprocess
import sys
from pathlib import Path

import libcst
import pytest
from libcst.codemod import CodemodContext, SkipFile

from devicefix.libcst.fix import FixDevicesCommand

REPOSITORY = Path(__file__).parent.parent
BLOCK = """\
import torch


class Block(torch.nn.Module):
    def forward(self, x: torch.Tensor):
        return x + torch.arange(4)
"""
FIXED = BLOCK.replace("arange(4)", "arange(4, device=x.device)")
LOADER = """\
from transformers import AutoModelForCausalLM


def load():
    return AutoModelForCausalLM.from_pretrained("m", device_map="auto")
"""
USER = 'from loader import load\n\nmodel = load()\nmodel.to("cuda:0")\n'
ASKER = """\
import torch


def ask(model):
    return model.generate(torch.tensor([[1, 2]]).to("cuda:0"))
"""


@pytest.fixture
def project(tmp_path):
    files = {"pyproject.toml": "", "block.py": BLOCK, "loader.py": LOADER, "user.py": USER}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / ".libcst.codemod.yaml").write_text("modules: ['devicefix.libcst']\n")
    return tmp_path


def run_tool(folder, *words):
    command = [sys.executable, "-m", "libcst.tool", "codemod", "--no-format", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def transform(code, file=None, **options):
    context = CodemodContext(filename=file and str(file))
    tree = FixDevicesCommand(context, **options).transform_module(libcst.parse_module(code))
    return tree.code, context.warnings


def test_the_tool_fixes_a_project(project):
    done = run_tool(project, "-x", "devicefix.libcst.fix.FixDevicesCommand", ".", "--jobs=2")
    assert done.returncode == 0, done.stderr
    assert (project / "block.py").read_text() == FIXED
    assert "cuda" not in (project / "user.py").read_text()


def test_the_tool_takes_a_choice_of_rules(project):
    done = run_tool(project, "fix.FixDevicesCommand", ".", "--jobs=1", "--select=tensor-factory")
    assert done.returncode == 0, done.stderr
    assert (project / "block.py").read_text() == FIXED
    assert (project / "user.py").read_text() == USER


def test_a_misspelt_rule_stops_the_tool(project):
    done = run_tool(project, "fix.FixDevicesCommand", ".", "--select=tensor-factry")
    assert done.returncode == 2
    assert "Did you mean 'tensor-factory'?" in done.stderr


def test_it_works_on_the_tree_and_not_on_the_file(project):
    renamed = BLOCK.replace("x", "y").replace("\n", "\r\n")
    code, _ = transform(renamed, project / "block.py")
    assert code == FIXED.replace("x", "y").replace("\n", "\r\n")
    assert (project / "block.py").read_text() == BLOCK


def test_a_module_without_a_file_is_taken_alone():
    assert transform(BLOCK) == (FIXED, [])
    assert transform(BLOCK, ignore="tensor-factory") == (BLOCK, [])


def test_a_fix_that_spans_files_is_held_back(project):
    main = f"from asker import ask\n{USER}ask(model)\n"
    (project / "asker.py").write_text(ASKER)
    code, [warning] = transform(main, project / "main.py")
    assert code == main
    assert re.match(r"line 5: dispatched-move: .* held back, because .*asker\.py", warning)


def test_an_excluded_file_is_skipped(project):
    (project / "devicefix.toml").write_text('exclude = ["block.py"]\n')
    with pytest.raises(SkipFile):
        transform(BLOCK, project / "block.py")


def test_the_chain_in_the_manual_runs(monkeypatch, capsys):
    monkeypatch.chdir(REPOSITORY)
    manual = Path("docs/editors.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert "device=input_ids.device" in capsys.readouterr().out
