"""The Action and its example workflows: linted, and run as a runner runs them."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml

from .support.programs import CORRECT, OTHER_FAULT
from .support.repository import BRANCH
from .support.server import TOKEN
from .support.tools import git, missing, require

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
INSTALL, RUN, PLACE = ACTION["runs"]["steps"]
WORKFLOWS = sorted((ROOT / "docs" / "workflows").glob("*.yml"))


class Runner:
    def __init__(self, folder):
        self.temp, self.workspace, self.action = (folder / name for name in ("t", "w", "a b"))
        for made in (self.temp, self.workspace, self.action):
            made.mkdir()
        for name in ("devicefix", "codemods"):
            shutil.copytree(ROOT / name, self.action / name)
        for name in ("pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, self.action)

    def run(self, step, context, inputs):
        def expand(text):
            return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), text)

        context = context | {"runner.temp": str(self.temp), "github.token": TOKEN}
        assert inputs.keys() <= ACTION["inputs"].keys()
        for name, declaration in ACTION["inputs"].items():
            context[f"inputs.{name}"] = inputs.get(name, expand(declaration.get("default", "")))
        script = self.temp / "step.sh"
        script.write_text(expand(step["run"]))
        environment = os.environ | {name: expand(value) for name, value in step["env"].items()}
        return subprocess.run(
            [step["shell"], "--noprofile", "--norc", "-e", "-o", "pipefail", script],
            cwd=expand(step.get("working-directory", str(self.workspace))),
            env=environment
            | {
                "GITHUB_WORKSPACE": str(self.workspace),
                "GITHUB_ACTION_PATH": str(self.action),
                "GITHUB_ACTIONS": "true",
            },
            capture_output=True,
            text=True,
        )


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    runner = Runner(tmp_path_factory.mktemp("runner"))
    for name in ("venv", "pip", "devicefix"):
        (runner.workspace / f"{name}.py").write_text("raise SystemExit('the workspace ran')\n")
    done = runner.run(INSTALL, {}, {"python": sys.executable})
    if done.returncode and "from versions: none" in done.stderr:
        missing("pip cannot reach a package index")
    assert done.returncode == 0, done.stderr
    return runner


def test_the_steps_as_a_runner_runs_them(runner, hub, app):
    """One test, so that parallel workers do not each repeat the install."""
    schedule = {"github.api_url": hub.api_url, "github.repository": "acme/app"}

    def run(context=schedule, status=0, **inputs):
        done = runner.run(RUN, context, {key.replace("_", "-"): inputs[key] for key in inputs})
        assert done.returncode == status, done.stderr
        assert TOKEN not in done.stdout + done.stderr
        return done

    first, *_, last = run(dry_run="true").stdout.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert hub.writes() == []

    run()
    assert app.read(BRANCH, "model.py") == CORRECT

    pull = app.propose({"other.py": OTHER_FAULT})
    run(schedule | {"github.event.pull_request.number": str(pull.number)})
    assert len(pull.reviews) == 1

    assert "1 unchanged" in run(org="acme", shard="2/2", max_new="1", unsafe_fixes="false").stderr

    made = ROOT / "tests" / "released" / "made"
    shutil.copy(made / "trace.json", runner.workspace / "a trace.json")
    app.commit({"main.py": (made / "traced" / "main.py").read_text()})
    run(trace="a trace.json")
    assert "Proof" in app.pulls[0].body
    assert "runs devicefix itself" in run(fork="true").stderr

    text = "\"; touch ran; $(touch ran) `touch ran` '"
    assert "Unknown rule" in run(select=text, status=2).stderr
    assert "true or false" in run(dry_run=text, status=2).stdout
    assert "OWNER/REPO" in run(repository="--help", dry_run="true", status=2).stderr
    assert not (runner.temp / "ran").exists()

    if find_spec("torch"):
        run_tests_on_simulated_gpus(runner)


def run_tests_on_simulated_gpus(runner):
    assert (RUN["if"], PLACE["if"]) == ("inputs.place == ''", "inputs.place != ''")
    assert not any("token" in value or "key" in value for value in PLACE["env"].values())
    (runner.workspace / "lib.py").write_text("import torch\nshift = lambda x: x + torch.ones(2)\n")
    test = "import lib, torch\ndef test_shift():\n    lib.shift(torch.ones(2))\n"
    (runner.workspace / "test_lib.py").write_text(test)
    done = runner.run(PLACE, {}, {"python": sys.executable, "place": "-q\ntest_lib.py"})
    assert done.returncode == 1 and "1 passed" in done.stderr, done.stderr
    assert re.match(r"::\w+ .*file=lib.py,line=2", done.stdout), done.stdout
    assert (runner.temp / "devicefix-trace.json").exists()


def test_actionlint_passes_the_workflows_with_the_actions_real_inputs(tmp_path):
    actionlint, folder = require("actionlint", "conda-forge"), tmp_path / ".github" / "workflows"
    git(tmp_path, "init", "-q")
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)
    for workflow in WORKFLOWS:
        text, replaced = re.subn(r"uses: OWNER/devicefix@\w+", "uses: ./", workflow.read_text())
        assert replaced == 1
        (folder / workflow.name).write_text(text)
    done = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("step", [INSTALL, RUN, PLACE], ids=["install", "run", "place"])
def test_shellcheck_passes_the_steps_which_actionlint_does_not_read(step):
    command = [require("shellcheck", "conda-forge"), "--shell=bash", "-"]
    variables = "".join(f"export {name}=\n" for name in step["env"])
    done = subprocess.run(command, input=variables + step["run"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_zizmor_passes_the_action_and_the_workflows():
    command = [require("zizmor", "conda-forge"), "--offline", ROOT / "action.yml", *WORKFLOWS]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_manual_names_every_input_and_shows_the_real_workflow():
    manual = (ROOT / "docs" / "bot.md").read_text()
    assert [name for name in ACTION["inputs"] if f"`{name}`" not in manual] == []
    assert (ROOT / "docs" / "workflows" / "schedule.yml").read_text() in manual
