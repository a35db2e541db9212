"""No fix is made by half because another file is broken, elsewhere, or was never written."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from ..bot.support.programs import CACHED, CALLER, FAULTY, LOADER
from .support import notebook

CONFLICT = "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> other\n"
MOVE = 'model.to("cuda:0")'


def held_back(project, *flags):
    rows = json.loads(project.run("check", "--format=json", *flags).stdout)
    (row,) = (row for row in rows if row["rule"] == "dispatched-move")
    return row["held_back"]


@pytest.mark.parametrize(
    "files",
    [
        {"use.py": CALLER + CONFLICT},
        {"use.py": CALLER + "print 'done'\n"},
        {"use.py": CALLER.encode() + b"# \xff\n"},
        {"use.py": CALLER.encode("utf-16")},
        {"use.py": CALLER + f"# {'x' * 5_000_000}\n"},
        {"use.ipynb": notebook(CALLER) + CONFLICT},
        {"use.ipynb": notebook("from loader import model", "model(x.cuda()")},
        {"api.py": "from loader import *\n", "use.py": "import api\n" + CONFLICT},
        {"loader.py": f"import use\n{LOADER}use.ask(model)\n", "use.py": CONFLICT},
        {"main.py": "import loader, use\nuse.ask(loader.model)\n", "use.py": CONFLICT},
    ],
    ids=range(10),
)
@pytest.mark.parametrize("flags", [(), ("--exclude", "use.*")])
def test_a_partner_that_cannot_be_read_holds_the_fix_back(project, files, flags):
    for name, text in {"loader.py": LOADER, "layer.py": FAULTY, **files}.items():
        project.write(name, text)
    assert "use." in held_back(project, *flags)
    result = project.run("apply", *flags)
    assert "may take part in it" in result.stderr
    assert MOVE in project.read("loader.py")
    assert project.read("layer.py") != FAULTY


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("from layer import Cached\nCached().table.numpy()\n", "unsafe"),
        ("from layer import something_else\n", "safe"),
        ("other.table.numpy()\n", "safe"),
    ],
)
def test_a_broken_user_takes_away_the_proof_of_safety(project, text, fix):
    project.write("layer.py", CACHED)
    project.write("use.py", text + CONFLICT)
    for _ in range(2):  # The second is from the cache.
        (row,) = json.loads(project.run("check", "--format=json").stdout)
        assert (row["fix"], "use.py" in row["fix_summary"]) == (fix, fix == "unsafe")


def test_a_broken_file_that_has_nothing_to_do_with_it_does_not(project):
    project.write("loader.py", LOADER)
    project.write("old.py", "import os\nprint 'loader'\n")
    project.write("notes.ipynb", notebook("from loader import model", "print(model"))
    project.run("apply")
    assert MOVE not in project.read("loader.py")


@pytest.mark.parametrize(
    ("line", "is_held"),
    [
        ("from loader import model", True),
        ("import loader; loader.model", True),
        ("importlib.import_module('a.loader').model", True),
        ("from loader import something_else", False),
    ],
)
def test_an_import_that_cannot_be_resolved_holds_it_back(project, line, is_held):
    project.write("a/loader.py", LOADER)
    project.write("b/loader.py", "model = None\n")
    project.write("c/use.py", f"{line}\n")
    assert ("c/use.py" in (held_back(project) or "")) is is_held


@pytest.mark.parametrize(
    ("package", "user"),
    [
        ("libs/core/src/core", "apps/web/src/web/use.py"),
        ("libs/core/core", "libs/web/web/use.py"),
        ("core/python/core", "apps/use.py"),
        ("core/src/core", "use.py"),
    ],
)
@pytest.mark.parametrize("module", ["core.loader", "core"])
def test_imports_between_members_are_followed(project, package, user, module):
    project.write(f"{package}/__init__.py", "from .loader import model\n")
    project.write(f"{package}/loader.py", LOADER)
    project.write(f"{package}/../pyproject.toml", "")
    project.write(user, CALLER.replace("from loader", f"from {module}"))
    assert "outside the targets" in held_back(project, package)
    assert project.run("apply").exit_code == 0
    assert "cuda:0" not in project.read(f"{package}/loader.py") + project.read(user)


KILLED_APPLY = """
import os, sys
from devicefix.model.changes import Change
from devicefix.output.worktree import write_changes

left, rename = int(sys.argv[1]), os.replace

def replace(*paths):
    global left
    if left:
        rename(*paths)
    left -= 1
    if left <= 0:
        os._exit(9)

os.replace = replace
names = ("a.py", "pkg/b.py", "pkg/c.py")
write_changes(".", [Change(name, b"old\\n", b"new\\n", names) for name in names])
"""


def kill_after(project, renames):
    """Returns a function that gives the three files' first words."""
    names = ("a.py", "pkg/b.py", "pkg/c.py")
    for name in names:
        project.write(name, "old\n")
    assert subprocess.run([sys.executable, "-c", KILLED_APPLY, str(renames)]).returncode == 9
    assert scratch()
    return lambda: [project.read(name).split()[0] for name in names]


def scratch():
    return list(Path().rglob(".devicefix-*"))


@pytest.mark.parametrize(("renames", "word"), [(0, "old"), (1, "new"), (2, "new"), (3, "new")])
def test_the_next_run_settles_a_killed_one(project, renames, word):
    words = kill_after(project, renames)
    before = words(), scratch()
    for command in (["check"], ["apply", "--dry-run"]):
        assert "half made" in project.run(*command).stderr
    assert (words(), scratch()) == before
    assert project.run("apply", "pkg/c.py").exit_code == 0
    assert (words(), scratch()) == ([word] * 3, [])


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"pkg/c.py": "mine\n"}, ["old", "old", "mine"]),
        ({"a.py": "mine\n"}, ["mine", "new", "new"]),
        ({"a.py": "old\n"}, ["old", "old", "old"]),
    ],
    ids=["an unwritten file", "a written file", "git restore"],
)
def test_edits_since_the_kill_are_kept(project, edits, expected):
    words = kill_after(project, 1)
    for name, text in edits.items():
        project.write(name, text)
    assert project.run("apply").exit_code == 0
    assert (words(), scratch()) == (expected, [])


def test_a_fix_that_cannot_be_settled_is_reported(project):
    words = kill_after(project, 1)
    for name in ("a.py", "pkg/b.py"):
        project.write(name, "mine\n")
    result = project.run("apply")
    assert (result.exit_code, words()) == (2, ["mine", "mine", "old"])
    assert "half made" in result.stderr


def test_a_journal_cannot_reach_out_of_the_project(project):
    kill_after(project, 1)
    (project.root / "pkg").rename("../pkg")
    (journal,) = Path().glob("*.journal")
    journal.write_text(journal.read_text().replace("pkg/", "../pkg/"))
    project.run("apply")
    assert project.read("../pkg/b.py") == "old\n"
