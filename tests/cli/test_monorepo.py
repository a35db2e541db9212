"""A file's settings do not depend on how it was named."""

import json
import shutil
from pathlib import Path

import pytest

from devicefix.files.project import Project

from .support import MIXED, PLAIN, PLAIN_FIXED, git, places

WAYS = [(".", "."), (".", "svc/a"), (".", "svc/a/m.py"), ("svc/a", "."), ("svc/a", "m.py")]


@pytest.fixture(params=WAYS, ids=" ".join)
def named(request, project, monkeypatch):
    """Runs a command that names svc/a/m.py in one of the possible ways."""
    folder, path = request.param
    project.write("svc/a/setup.py", "")
    project.write("svc/a/m.py", PLAIN)

    def run(command, *flags):
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            return getattr(project, command)(path, *flags)

    return run


def rules(result):
    return [rule for rule, _, _ in places(result)]


@pytest.mark.parametrize("inner", ["", "standalone = true", 'exclude = ["!m.py"]'])
def test_an_outer_exclude_always_holds(project, named, inner):
    project.write("devicefix.toml", 'exclude = ["svc/a/"]')
    project.write("svc/a/devicefix.toml", inner)
    assert named("apply").exit_code == 0
    assert project.read("svc/a/m.py") == PLAIN


def test_an_outer_exclude_holds_in_a_submodule(project, named):
    project.write("devicefix.toml", 'exclude = ["svc/"]')
    project.write("svc/a/.git", "gitdir: ../../.git/modules/a\n")
    assert named("apply").exit_code == 0
    assert project.read("svc/a/m.py") == PLAIN


@pytest.mark.parametrize(
    "setting",
    [
        'exclude = ["/m.py"]',
        'ignore = ["plain-call"]',
        'select = ["risky-call"]',
        'per-file-ignores = { "/m.py" = ["plain-call"] }',
    ],
)
def test_inner_settings_hold(project, named, setting):
    project.write("svc/a/pyproject.toml", f"[tool.devicefix]\n{setting}")
    assert named("apply").exit_code == 0
    assert project.read("svc/a/m.py") == PLAIN


@pytest.mark.parametrize(
    ("inner", "text"),
    [
        ({"pyproject.toml": "[tool.ruff]"}, PLAIN),
        ({"pyproject.toml": "[tool.devicefix]"}, PLAIN_FIXED),
        ({"devicefix.toml": ""}, PLAIN_FIXED),
    ],
)
def test_only_the_nearest_settings_count(project, named, inner, text):
    project.write("devicefix.toml", 'per-file-ignores = { "svc/a/m.py" = ["plain-call"] }')
    for name, content in inner.items():
        project.write(f"svc/a/{name}", content)
    named("apply")
    assert project.read("svc/a/m.py") == text


def test_unsafe_fixes_stay_in_their_project_and_flags_reach_all(project):
    for folder in ("bold", "plain"):
        project.write(f"{folder}/m.py", "import lib\nlib.risky()\n")
    project.write("bold/devicefix.toml", "unsafe-fixes = true")
    assert {row["fix"] for row in json.loads(project.check("--format=json").stdout)} == {"unsafe"}
    assert project.apply("--dry-run", "--no-unsafe-fixes").stdout == ""
    diff = project.apply("--dry-run").stdout
    assert "bold/m.py" in diff
    assert "plain/m.py" not in diff


@pytest.mark.parametrize("written_in", [".", "svc/a"])
@pytest.mark.parametrize("inner", ["", "standalone = true"])
def test_every_baseline_above_a_file_holds(project, named, written_in, inner):
    project.write("svc/a/devicefix.toml", inner)
    project.check("--write-baseline", written_in)
    assert Path(written_in, "devicefix-baseline.json").exists()
    project.write("svc/a/m.py", PLAIN + "lib.risky()\n")
    assert rules(named("check", "--format=json")) == ["risky-call"]
    assert len(rules(named("check", "--format=json", "--no-baseline"))) == 2
    named("check", "--write-baseline")
    assert project.check().exit_code == 0


def test_writing_inside_keeps_the_rest_of_an_outer_baseline(project):
    project.write("top.py", MIXED)
    project.write("inner/devicefix.toml", "standalone = true")
    project.check("--write-baseline")
    project.write("inner/m.py", PLAIN)
    project.check("--write-baseline", "inner")
    rows = json.loads(project.read("devicefix-baseline.json"))["findings"]
    assert {row["path"] for row in rows} == {"top.py", "inner/m.py"}


def test_flags_may_count_their_paths_from_the_inner_project(project, monkeypatch):
    project.write("inner/setup.py", "")
    project.write("inner/pkg/m.py", PLAIN)
    project.check("--write-baseline", "inner")
    monkeypatch.chdir("inner")
    Path("devicefix-baseline.json").rename("old.json")
    assert project.check().exit_code == 1
    assert project.check("--baseline", "old.json").exit_code == 0
    assert project.check("--exclude", "pkg/m.py").exit_code == 0


def test_a_trace_may_count_its_paths_from_the_inner_project(project):
    made = Path(__file__).parents[1] / "released" / "made"
    project.write("inner/setup.py", "")
    shutil.copy(made / "traced" / "main.py", "inner")
    assert project.run("apply", "inner", "--trace", made / "trace.json").exit_code == 0
    assert ".to(logits.device)" in project.read("inner/main.py")


@pytest.mark.parametrize("mistake", ["selct = []", 'ignore = ["no-such-rule"]'])
def test_a_mistake_in_inner_settings_costs_only_that_folder(project, mistake):
    project.write("inner/devicefix.toml", mistake)
    for path in ("top.py", "inner/m.py"):
        project.write(path, PLAIN)
    result = project.apply()
    assert result.exit_code == 2
    assert "inner/devicefix.toml: " in result.stderr
    assert (project.read("top.py"), project.read("inner/m.py")) == (PLAIN_FIXED, PLAIN)
    assert project.check("top.py").exit_code == project.check("--exclude=inner").exit_code == 0
    assert project.check("inner").exit_code == 2


def test_an_ignored_project_is_analysed_whole_and_keeps_its_settings(project):
    project.write(".gitignore", "scratch/")
    project.write("scratch/p/devicefix.toml", 'loaders = ["hub.load"]')
    project.write("scratch/p/models.py", "import hub\nmodel = hub.load()\n")
    project.write("scratch/p/use.py", "from models import model\nmodel.cuda()\n")
    assert rules(project.check("--format=json", "scratch/p/use.py")) == ["dispatched-move"]


def test_a_linked_work_tree_shares_the_excludes_of_its_repository(project, monkeypatch):
    project.commit()
    git(project.root, "worktree", "add", "../linked")
    project.write(".git/info/exclude", "/local.py\n")
    for name in ("local.py", "seen.py"):
        project.write(f"../linked/{name}", PLAIN)
    monkeypatch.chdir("../linked")
    assert places(project.check("--format=json")) == [("plain-call", "seen.py", 2)]


@pytest.mark.parametrize(
    ("name", "text", "installable"),
    [
        ("setup.py", "", True),
        ("pyproject.toml", "[project]\nname = 'a'", True),
        ("pyproject.toml", "[tool.poetry.dependencies]", True),
        ("setup.cfg", "[metadata]", True),
        ("a-1.0.dist-info/METADATA", "", True),
        ("pyproject.toml", "[tool.ruff]", False),
        ("setup.cfg", "[flake8]", False),
    ],
)
def test_what_makes_a_folder_installable(project, name, text, installable):
    project.write(f"lib/{name}", text)
    assert Project(project.root).is_installable("lib/a/m.py") is installable
    assert not Project(project.root).is_installable("train.py")
