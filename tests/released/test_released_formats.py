"""What commit 6e5d6c3 wrote or read still works.

The files under `made/` come from that commit and are never made again: a failure here means that
users' baselines, comments or closed pull requests would stop covering what they cover.
"""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from ..bot.conftest import bot, description, hub, no_ambient_login, waits
from ..bot.support.repository import BRANCH
from ..cli.conftest import project

__all__ = ["bot", "description", "hub", "no_ambient_login", "project", "waits"]  # fixtures

MADE = Path(__file__).with_name("made")
FINDINGS = json.loads((MADE / "findings.json").read_text())


@pytest.fixture
def programs(project):
    shutil.copytree(MADE / "programs", project.root, dirs_exist_ok=True)
    return project


def report(folder, *flags):
    result = folder.run("check", "--format=json", "--jobs=1", *flags)
    assert result.exit_code in (0, 1), result.stderr
    return json.loads(result.stdout)


def test_the_findings_keep_their_rules_and_json_keys(programs):
    rows = report(programs)
    found = {(row["path"], row["rule"]) for row in rows}
    assert {(row["path"], row["rule"]) for row in FINDINGS} - found == set()
    assert all(FINDINGS[0].keys() <= row.keys() for row in rows)


def test_a_baseline_still_covers_its_findings(programs):
    shutil.copy(MADE / "baseline.json", "devicefix-baseline.json")
    assert report(programs) == []


def test_ignore_comments_still_cover_their_findings(programs):
    rules = defaultdict(set)
    for row in FINDINGS:
        rules[row["path"], row["line"]].add(row["rule"])
    for (path, line), names in rules.items():
        lines = programs.read(path).split("\n")
        lines[line - 1] += f"  # devicefix: ignore[{', '.join(sorted(names))}]"
        programs.write(path, "\n".join(lines))
    assert report(programs) == []


def test_a_closed_pull_request_still_covers_its_fixes(hub, bot):
    app = hub.add({file.name: file.read_text() for file in (MADE / "programs").glob("*.py")})
    pull = app.add_pull("Fixes", (MADE / "marker.txt").read_text(), BRANCH, "main")
    pull.state, pull.final_head = "closed", app.tip("main")
    result = bot("acme/app", "--unsafe-fixes", "--dry-run")
    assert "nothing to offer" in result.stderr
    assert "declined before" in result.stderr


def test_every_key_of_a_configuration_still_acts(programs):
    shutil.copy(MADE / "configuration.toml", "pyproject.toml")
    baseline = json.loads((MADE / "baseline.json").read_text())
    baseline["findings"] = [row for row in baseline["findings"] if row["rule"] == "dropped-move"]
    programs.write("accepted.json", json.dumps(baseline))
    programs.write("loaded.py", "import hub\nmodel = hub.load()\nmodel.cuda()\n")
    left = {"dispatched_move.py", "hardcoded_input.py", "loaded.py", "tensor_factory.py"}
    assert {row["path"] for row in report(programs)} == left
    assert programs.run("apply", "--jobs=1").exit_code == 0


def test_a_trace_still_repairs_its_mismatch(project):
    shutil.copy(MADE / "traced" / "main.py", "main.py")
    assert project.run("apply", "--trace", MADE / "trace.json").exit_code == 0
    assert 'scores = logits + tables["bias"].to(logits.device)\n' in project.read("main.py")


@pytest.mark.parametrize(
    ("plugin", "before", "after"),
    [
        ("native_rule.py", "torch.load(name)", 'torch.load(name, map_location="cpu")'),
        ("libcst_transformer.py", "kind = torch.half", "kind = torch.float16"),
        ("bowler_query.py", "get_device()", "pick_device()"),
    ],
)
def test_a_plugin_still_runs(project, plugin, before, after):
    if plugin.startswith("bowler"):
        pytest.importorskip("bowler")
    project.write("a.py", f"import torch\n{before}\n")
    result = project.run("apply", "--unsafe-fixes", "--plugin", MADE / plugin)
    assert result.exit_code == 0, result.stderr
    assert project.read("a.py") == f"import torch\n{after}\n"
