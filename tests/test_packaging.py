"""The wheel and the pre-commit hooks, as users get them."""

import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from devicefix.cli import main

REPOSITORY = Path(__file__).parent.parent
PACKAGES = {"devicefix": "devicefix", "codemods": "devicefix/codemods"}
HOOKS = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    expected = set()
    for folder, installed in PACKAGES.items():
        skipped = shutil.ignore_patterns("__pycache__")
        copy = shutil.copytree(REPOSITORY / folder, source / folder, ignore=skipped)
        files = (path.relative_to(copy) for path in copy.rglob("*") if path.is_file())
        expected |= {f"{installed}/{path.as_posix()}" for path in files}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(site)

    example = shutil.copytree(REPOSITORY / "examples", tmp_path / "examples") / "generate.py"
    environment = {**os.environ, "PYTHONPATH": str(site)}
    command = [sys.executable, "-m", "devicefix", "apply", example]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert "cuda:0" not in example.read_text()


@pytest.mark.parametrize("hook", HOOKS, ids=lambda hook: hook["id"])
def test_a_hook_stops_a_commit_with_a_fault(hook, tmp_path):
    example = Path(shutil.copy(REPOSITORY / "examples" / "generate.py", tmp_path))
    before = example.read_text()
    _, *arguments = shlex.split(hook["entry"])
    status = CliRunner().invoke(main, [*arguments, str(example)]).exit_code
    # pre-commit fails a hook that exits with an error or changes a file.
    assert (status, example.read_text() != before) in [(1, False), (0, True)]
