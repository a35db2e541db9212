import random

import pytest

from devicefix.model.changes import Change
from devicefix.output.diff import apply_folder, unified_diff


def test_the_form_of_a_diff():
    assert unified_diff([Change("a b.py", b"1\n2", b"1\n3"), Change("same.py", b"", b"")]) == (
        b"diff --git a/a b.py b/a b.py\n--- a/a b.py\t\n+++ b/a b.py\t\n@@ -1,2 +1,2 @@\n 1\n"
        b"-2\n\\ No newline at end of file\n+3\n\\ No newline at end of file\n"
    )


def test_git_applies_random_edits_of_repetitive_text(folder):
    rng = random.Random(0)

    def line():
        return rng.choice([b"\n", b"same\n", b"%d\n" % rng.randrange(40)])

    changes = []
    for number in range(200):
        old = [line() for _ in range(rng.randrange(1, 40))]
        new = [rng.choice([kept] * 7 + [b"", line(), kept + line()]) for kept in old]
        changes.append(Change(f"{number}.py", b"".join(old), b"".join(new)))
    folder.write({change.path: change.before for change in changes})
    folder.git("apply", stdin=unified_diff(changes))
    assert folder.files() == {change.path: change.after for change in changes}


@pytest.mark.parametrize("cwd", [".", "sub"])
@pytest.mark.parametrize("in_repository", [True, False])
def test_git_applies_it_where_it_was_made(folder, awkward_files, in_repository, cwd):
    (folder.commit if in_repository else folder.write)(awkward_files)
    changes = [change for change in folder.changes() if cwd == "." or change.path.startswith(cwd)]
    folder.git("apply", cwd=cwd, stdin=unified_diff(changes, folder.path, folder.path / cwd))
    assert folder.files() == awkward_files | {change.path: change.after for change in changes}


@pytest.mark.parametrize("cwd", [".", "service"])
def test_for_a_project_inside_a_repository(folder, cwd):
    folder.commit({"service/a.py": b"a\n"})
    diff = unified_diff(
        [Change("a.py", b"a\n", b"b\n")], folder.path / "service", folder.path / cwd
    )
    folder.git("apply", cwd=cwd, stdin=diff)
    assert folder.files() == {"service/a.py": b"b\n"}


def test_a_checkout_with_autocrlf(folder, awkward_files):
    folder.commit({"a.py": awkward_files["plain.py"]})
    folder.git("config", "core.autocrlf", "true")
    (folder.path / "a.py").unlink()
    folder.git("checkout", ".")
    (change,) = folder.changes()
    assert b"\r\n" in change.before
    folder.git("apply", stdin=unified_diff([change], folder.path, folder.path))
    assert folder.files() == {"a.py": change.after}


def test_files_outside_the_current_folder_are_applied_from_the_root(folder, awkward_files):
    folder.write(awkward_files)
    changes, cwd = folder.changes(), folder.path / "sub"
    assert apply_folder(changes[1:], folder.path, cwd) == cwd
    assert apply_folder(changes, folder.path, cwd) == folder.path
    folder.git("apply", stdin=unified_diff(changes, folder.path, cwd))
    assert folder.files() == {change.path: change.after for change in changes}
