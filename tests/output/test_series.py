import os

import pytest

from devicefix.files.project import Project
from devicefix.model.changes import Change, Step
from devicefix.model.findings import UsageError
from devicefix.output.series import as_committed, commit_branch, write_patches
from devicefix.output.worktree import write_changes

FAULTY = b"mask = zeros(3)\nx = 1\n"
FIXED = b"mask = zeros(3, device=d)\nx = 1\n"


@pytest.fixture
def patches(tmp_path):
    return tmp_path / "out" / "patches"


def one_step(changes):
    return [Step("tensor-factory", "Add devices\n\nThe reason.", tuple(changes))]


def two_steps(folder):
    first = folder.changes()
    second = [Change(c.path, c.after, c.after.replace(b"x = 1", b"x = 2")) for c in first]
    return [*one_step(first), Step("my/rule", "Größe\n\n--- is\ndiff -u no diff", tuple(second))]


def tree(folder, commit):
    return folder.git("rev-parse", f"{commit}^{{tree}}")


@pytest.mark.parametrize(
    ("autocrlf", "attributes"),
    [("false", b""), ("true", b""), ("input", b""), ("false", b"* text=auto eol=crlf -diff")],
)
@pytest.mark.parametrize("committed_raw", [True, False])
def test_patches_branch_and_plain_apply_give_one_tree(
    folder, awkward_files, patches, autocrlf, attributes, committed_raw
):
    if committed_raw:
        folder.commit(awkward_files)
    folder.git("init")
    folder.git("config", "core.autocrlf", autocrlf)
    folder.commit({**awkward_files, ".gitattributes": attributes})
    for name in awkward_files:
        os.unlink(name)
    folder.git("checkout", ".")
    steps = two_steps(folder)

    assert as_committed(Project(folder.path)).overlay == {}
    assert commit_branch(folder.path, steps, "fixes").problems == []
    written, problems = write_patches(folder.path, steps, patches)
    assert problems == []
    for step in steps:
        assert write_changes(folder.path, step.changes) == []
    folder.git("commit", "--all", "--message", "In place")
    assert tree(folder, "HEAD") == tree(folder, "fixes")
    folder.git("reset", "--hard", "HEAD~")
    folder.git("am", *written, cwd="sub")
    assert tree(folder, "HEAD") == tree(folder, "fixes")


def test_each_step_is_one_commit_with_its_message(folder, patches):
    folder.commit({"a.py": FAULTY})
    folder.git("config", "user.name", "Zoë O, Test")
    folder.git("config", "user.email", "z@example.com")
    steps = [*two_steps(folder), Step("idle", "Nothing", ())]
    commits = commit_branch(folder.path, steps, "fixes").written
    assert folder.git("rev-list", "--reverse", "HEAD..fixes").decode().split() == commits
    written = write_patches(folder.path, steps, patches).written
    assert sorted(os.listdir(patches)) == ["0001-tensor-factory.patch", "0002-my-rule.patch"]
    folder.git("am", *written)
    for tip in ("HEAD", "fixes"):
        assert folder.git("log", "-2", "--format=%an %B", tip).decode().split() == (
            f"Zoë O, Test {steps[1].message} Zoë O, Test {steps[0].message}".split()
        )


def test_the_user_s_own_edits_stay_out_and_stay_put(folder, patches):
    folder.commit({"staged.py": FAULTY, "edited.py": FAULTY, "deleted.py": FIXED})
    folder.write(dict.fromkeys(("staged.py", "edited.py", "new.py"), b"mine = 1\n" + FAULTY))
    folder.git("add", "staged.py")
    os.unlink("deleted.py")
    state = folder.files(), (folder.path / ".git/index").read_bytes()

    project = as_committed(Project(folder.path))
    assert project.overlay == {"staged.py": FAULTY, "edited.py": FAULTY, "deleted.py": FIXED}
    steps = one_step(Change(path, project.read(path), FIXED) for path in project.paths)
    on_branch = commit_branch(folder.path, steps, "fixes")
    in_patches = write_patches(folder.path, steps, patches)

    assert (folder.files(), (folder.path / ".git/index").read_bytes()) == state
    assert on_branch.problems == in_patches.problems
    assert [(path, cause[:16]) for path, cause in on_branch.problems] == [
        ("new.py", "is not committed")
    ]
    folder.git("reset", "--hard")
    folder.git("am", *in_patches.written)
    assert tree(folder, "HEAD") == tree(folder, "fixes")
    assert folder.git("show", "--format=", "--numstat") == b"1\t1\tedited.py\n1\t1\tstaged.py\n"


def test_a_fix_planned_on_edited_text_is_left_out_with_its_group(folder):
    folder.commit({"a.py": FAULTY, "b.py": FAULTY, "c.py": FAULTY})
    folder.write({"a.py": FAULTY + b"mine = 1\n"})
    a, b, c = folder.changes()
    problems = commit_branch(folder.path, one_step([a, b._replace(linked=("a.py",)), c]), "x")[1]
    assert [problem.path for problem in problems] == ["a.py", "b.py"]
    assert folder.git("diff", "--name-only", "HEAD", "x") == b"c.py\n"


def test_needs_no_identity_runs_no_hooks_and_keeps_modes(folder):
    folder.write({"service/a.py": FAULTY})
    os.chmod("service/a.py", 0o755)
    folder.commit({})
    folder.git("config", "user.useConfigOnly", "true")
    for hook in ("pre-commit", "post-commit", "reference-transaction", "post-index-change"):
        folder.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch '{folder.path}/ran'".encode()})
        os.chmod(f".git/hooks/{hook}", 0o755)
    commit_branch(folder.path / "service", one_step([Change("a.py", FAULTY, FIXED)]), "fixes")
    assert folder.files() == {"service/a.py": FAULTY}
    assert folder.git("show", "fixes:service/a.py") == FIXED
    assert folder.git("show", "--format=%an", "--summary", "fixes").strip() == b"devicefix"


def test_in_a_linked_work_tree_of_a_sha256_repository(folder):
    folder.git("init", "--object-format=sha256")
    folder.commit({"a.py": FAULTY})
    folder.git("worktree", "add", "--detach", "../linked")
    commit_branch(folder.path / "../linked", one_step(folder.changes()), "fixes")
    assert folder.git("show", "fixes:a.py") == FIXED


def test_patches_outside_a_repository(folder, awkward_files, patches):
    folder.write(awkward_files)
    steps = two_steps(folder)
    written = write_patches(folder.path, steps, patches).written
    assert folder.files() == awkward_files
    assert not os.path.exists(".git")
    folder.commit({})
    folder.git("am", *written)
    assert folder.files() == {change.path: change.after for change in steps[1].changes}


def test_nothing_to_fix_makes_no_branch(folder):
    folder.commit({"a.py": FIXED})
    assert commit_branch(folder.path, [], "fixes") == ([], [])
    assert folder.git("branch", "--list", "fixes") == b""


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("old/fix", "already exists"),
        ("old", "already exists"),
        ("a b", "not a valid name"),
        ("--force", "not a valid name"),
        ("HEAD", "not a valid name"),
    ],
)
def test_a_branch_that_cannot_be_made(folder, name, message):
    folder.commit({"a.py": FAULTY})
    folder.git("branch", "old/fix")
    with pytest.raises(UsageError, match=message):
        commit_branch(folder.path, one_step(folder.changes()), name)


@pytest.mark.parametrize("command", ["version", "init"])
def test_a_branch_needs_a_commit(folder, command):
    folder.git(command)
    with pytest.raises(UsageError, match="needs a git repository"):
        commit_branch(folder.path, [], "fixes")


def test_earlier_patches_are_neither_overwritten_nor_mixed_in(folder):
    folder.write({"a.py": FAULTY, "out/0001-mine.patch": b"mine"})
    for directory, message in [("out", "already holds"), ("a.py", "not a folder")]:
        with pytest.raises(UsageError, match=message):
            write_patches(folder.path, one_step(folder.changes()), folder.path / directory)
    assert folder.files() == {"a.py": FAULTY, "out/0001-mine.patch": b"mine"}
