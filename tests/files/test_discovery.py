import os
import pickle
import random

import pytest

from devicefix.files.project import Project
from devicefix.model.changes import Change
from devicefix.model.findings import FileError, Problem


def found(root):
    return list(Project(root).paths)


def test_finds_modules_and_notebooks_whatever_their_folders_are_called(lay_out):
    sources = [".ci/a.py", "build/lib/b.py", "data/c.py", "env/d.py", "ré sumé.ipynb", "venv/e.py"]
    assert found(lay_out(*sources, "notes.txt", "types.pyi", "._f.py")) == sources


def test_skips_what_tools_keep(lay_out):
    base = lay_out(
        *("setup.py", "build/lib/pkg/a.py", "build/lib.linux-x86_64/a.py", "build/make.py"),
        *("anything/pyvenv.cfg", "anything/bin/a.py", "conda/conda-meta/history", "conda/a.py"),
        *("cache/CACHEDIR.TAG", "cache/a.py", ".ipynb_checkpoints/a.ipynb", "node_modules/a.py"),
    )
    assert found(base) == ["build/make.py", "setup.py"]


def test_a_project_may_live_in_its_own_environment(lay_out):
    assert found(lay_out("pyvenv.cfg", "lib/site-packages/a.py", "train.py")) == ["train.py"]


def test_gitignore_holds_outside_a_repository(lay_out):
    ignores = {".gitignore": "\ufeffout/\r\n*_old.py\r\n", "sub/.gitignore": "!keep_old.py\n/b.py"}
    base = lay_out(ignores, "out/a.py", "a_old.py", "b.py", "sub/b.py", "sub/keep_old.py")
    assert found(base) == ["b.py", "sub/keep_old.py"]


PIECES = ["a", "b", "ab", "*", "**", "?", "a*", "*b", "[ab]", "[!a]", "[a-c]b", "[[:alpha:]]"]
LEAVES = [
    "a.py",
    "*.py",
    "?b.py",
    "b*",
    "[!b].py",
    r"\#x.py",
    "#x.py",
    "a.py  ",
    r"a\ b.py",
    "[.py",
]


@pytest.mark.parametrize("seed", range(4))
def test_ignores_just_what_git_ignores(lay_out, git, seed):
    rng = random.Random(seed)
    folders = ["", "a/", "b/", "ab/", "a/b/", "a/ab/", "a/b/a/", "b/a/"]
    names = ["a.py", "b.py", "ab.py", "#x.py", "a b.py"]
    base = lay_out(*(folder + name for folder in folders for name in names))

    def pattern():
        parts = rng.choices(PIECES, k=rng.randrange(3)) + rng.choices(PIECES + LEAVES)
        return rng.choice(["", "", "/", "!", "!/"]) + "/".join(parts) + rng.choice(["", "", "/"])

    for _ in range(15):
        files = (".gitignore", "a/.gitignore", ".git/info/exclude")
        ignores = {name: "\n".join(pattern() for _ in range(rng.randrange(4))) for name in files}
        lay_out(ignores)
        listed = git("ls-files", "-z", "--others", "--exclude-standard", "*.py").split("\0")[:-1]
        assert found(base) == sorted(listed), ignores


def test_a_tracked_file_is_never_ignored(lay_out, git):
    base = lay_out({".gitignore": "models/"}, "models/net.py", "models/gone.py", "models/dump.py")
    git("add", "--force", "models/net.py", "models/gone.py")
    (base / "models/gone.py").unlink()
    assert found(base) == ["models/net.py"]


def test_the_repository_s_ignores_reach_a_project_inside_it(lay_out, git):
    base = lay_out({".gitignore": "*_old.py\n/svc/out"}, "svc/a.py", "svc/a_old.py", "svc/out/b.py")
    assert found(base / "svc") == ["a.py"]


@pytest.mark.parametrize("pattern", ["vendor/", "vendor/*", "vendor/**", "*"])
def test_naming_an_ignored_folder_overrides_the_ignore(lay_out, git, pattern):
    base = lay_out({".gitignore": pattern}, "vendor/lib/a.py", "vendor/b.py")
    assert Project(base).select(["vendor/lib"]) == (["vendor/lib/a.py"], [])
    assert Project(base).select(["vendor"])[0] == ["vendor/b.py", "vendor/lib/a.py"]
    assert found(base / "vendor") == ["b.py", "lib/a.py"]


def test_a_root_that_ignores_all_but_a_few_files_is_honoured(lay_out, git):
    base = lay_out({".gitignore": "*\n!train.py"}, "train.py", "scratch.py")
    assert Project(base).select(["."])[0] == ["train.py"]


def test_a_named_file_joins_the_project(lay_out):
    project = Project(lay_out({".gitignore": "old.py"}, "old.py", "bin/train", "other.py"))
    assert project.select(["old.py", "bin/train"]) == (["bin/train", "old.py"], [])
    assert list(project.paths) == ["bin/train", "old.py", "other.py"]


def test_a_submodule_is_another_project(lay_out, git):
    base = lay_out("a.py", {"third/.git": "gitdir: ../.git/modules/third"}, "third/b.py")
    assert Project(base).select(["."])[0] == ["a.py"]
    assert Project(base).select(["third"])[0] == ["third/b.py"]


def test_clones_in_a_plain_folder_are_walked_only_when_a_name_covers_them(lay_out):
    project = Project(lay_out("a.py", "one/.git/HEAD", "one/b.py"))
    project.select(["a.py"])
    assert list(project.paths) == ["a.py"]
    assert project.select(["."])[0] == ["a.py", "one/b.py"]


def test_one_script_in_a_home_folder_does_not_bring_in_all_of_it(lay_out, monkeypatch):
    base = lay_out("train.py", "utils/__init__.py", "Downloads/x.py")
    monkeypatch.setenv("HOME", str(base))
    project = Project(base)
    assert list(project.paths) == ["train.py", "utils/__init__.py"]
    assert "Downloads/x.py" in project.select(["."])[0]


def test_an_installed_file_brings_in_only_its_own_package(lay_out):
    base = lay_out(*(f"site-packages/{name}.py" for name in ("a/__init__", "a/x", "b/__init__")))
    project = Project(base / "site-packages")
    assert project.select(["site-packages/a/x.py"])[0] == ["a/x.py"]
    assert list(project.paths) == ["a/__init__.py", "a/x.py"]


def test_links_are_not_followed(lay_out):
    root = lay_out("outside/b.py", "root/a.py") / "root"
    links = {"loop": ".", "out": "../outside", "b.py": "../outside/b.py", "alias.py": "a.py"}
    for name, target in {**links, "self.py": "self.py", "dangling.py": "nothing"}.items():
        (root / name).symlink_to(target)
    project = Project(root)
    assert project.select([root, root / "alias.py"]) == (["a.py"], [])
    targets, problems = project.select([root / "b.py", root / "self.py"])
    assert targets == []
    assert [problem.path for problem in problems] == ["b.py", "self.py"]
    assert "outside the project" in problems[0].cause


def test_bad_paths_are_reported_and_the_rest_selected(lay_out):
    base = lay_out("root/a.py", "b.py")
    os.mkfifo(base / "root/pipe.py")
    assert Project(base / "root").select(["root", "root/no.py", "root/pipe.py", "b.py"]) == (
        ["a.py"],
        [
            Problem("no.py", "cannot be read: No such file or directory"),
            Problem("pipe.py", "is not a regular file"),
            Problem("../b.py", f"is outside the project in {base / 'root'}"),
        ],
    )


def test_a_folder_that_cannot_be_listed_matters_only_under_the_targets(lay_out, monkeypatch):
    base = lay_out("a.py", "secret/b.py")
    scandir = os.scandir

    def refuse(path):
        if str(path).endswith("secret/"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    problem = Problem("secret", "cannot be listed: Permission denied")
    assert Project(base).select(["."]) == (["a.py"], [problem])
    assert Project(base).select(["a.py"]) == (["a.py"], [])
    assert Project(base, exclude=["secret"]).select(["."]) == (["a.py"], [])


def test_excluded_files_are_read_but_never_selected(lay_out):
    base = lay_out("a.py", "vendor/b.py", "src/vendor/c.py", "src/d_old.py")
    project = Project(base, exclude=["./vendor", "*_old.py"])
    assert project.select([".", "vendor/b.py"])[0] == ["a.py", "src/vendor/c.py"]
    assert "vendor/b.py" in project.paths


def test_an_overlay_changes_only_the_new_project(lay_out):
    project = Project(lay_out({"a.py": "old = 1\n"}))
    assert project.text("a.py") == "old = 1\n"
    changed = project.with_overlay([Change("a.py", b"old = 1\n", b"new = 1\r\n")])
    changed = pickle.loads(pickle.dumps(changed.with_overlay({"unsaved.py": b""})))
    assert (project.text("a.py"), changed.text("a.py")) == ("old = 1\n", "new = 1\n")
    assert (list(project.paths), list(changed.paths)) == (["a.py"], ["a.py", "unsaved.py"])
    assert changed.select(["unsaved.py"]) == (["unsaved.py"], [])


def test_a_huge_file_is_refused_without_being_read(lay_out):
    project = Project(lay_out("table.py"))
    os.truncate("table.py", 50_000_000_000)
    with pytest.raises(FileError, match=r"is too large: 50000\.0 MB, and the limit is 5 MB"):
        project.parse("table.py")
