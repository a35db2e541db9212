import errno
import os
import signal
import subprocess
import sys

import pytest

from devicefix.model.changes import Change
from devicefix.model.findings import Problem
from devicefix.output.worktree import write_changes

OLD = {"a.py": b"old", "b.py": b"old", "c.py": b"old", "other.py": b"old"}
NEW = dict.fromkeys(OLD, b"new")
CHANGES = [
    Change("a.py", b"old", b"new", linked=("b.py",)),
    Change("b.py", b"old", b"new"),
    Change("c.py", b"old", b"new", linked=("b.py",)),
    Change("other.py", b"old", b"new"),
]


@pytest.fixture(autouse=True)
def old_files(folder):
    folder.write(OLD)


def at_call(monkeypatch, name, number, action):
    """Run an action just before the given call of a function in `os`."""
    real, calls = getattr(os, name), []

    def wrapper(*arguments):
        calls.append(arguments)
        if len(calls) == number:
            action()
        return real(*arguments)

    monkeypatch.setattr(os, name, wrapper)


def disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_keeps_the_mode_and_leaves_nothing_behind(folder):
    os.chmod("a.py", 0o751)
    assert write_changes(folder.path, CHANGES) == []
    assert folder.files() == NEW
    assert os.stat("a.py").st_mode & 0o7777 == 0o751


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_keeps_the_owner(folder):
    os.chown("a.py", 1234, 5678)
    write_changes(folder.path, CHANGES)
    assert (os.stat("a.py").st_uid, os.stat("a.py").st_gid) == (1234, 5678)


def test_a_read_only_file_holds_back_its_group_and_no_other_file(folder):
    os.chmod("c.py", 0o444)
    knock_on = "was left as it is, because it shares a fix with c.py"
    assert write_changes(folder.path, CHANGES) == [
        Problem("a.py", knock_on),
        Problem("b.py", knock_on),
        Problem("c.py", "is read-only"),
    ]
    assert folder.files() == OLD | {"other.py": b"new"}


@pytest.mark.parametrize(("function", "number"), [("fsync", 1), ("fsync", 5), ("replace", 3)])
def test_a_full_disk_leaves_no_half_of_a_group(folder, monkeypatch, function, number):
    at_call(monkeypatch, function, number, disk_full)
    problems = write_changes(folder.path, CHANGES)
    assert [problem.path for problem in problems] == ["a.py", "b.py", "c.py"]
    assert "cannot be written: No space left on device" in dict(problems).values()
    assert folder.files() == OLD | {"other.py": b"new"}


def test_an_edit_made_during_the_run_is_not_overwritten(folder, monkeypatch):
    at_call(monkeypatch, "replace", 1, lambda: folder.write({"b.py": b"mine"}))
    assert "changed while" in dict(write_changes(folder.path, CHANGES))["b.py"]
    assert folder.files() == OLD | {"b.py": b"mine", "other.py": b"new"}


def test_a_deleted_file_does_not_come_back(folder):
    os.unlink("other.py")
    assert [problem.path for problem in write_changes(folder.path, CHANGES)] == ["other.py"]
    assert "other.py" not in folder.files()


def test_a_link_is_not_replaced(folder):
    os.symlink("a.py", "link.py")
    (problem,) = write_changes(folder.path, [Change("link.py", b"old", b"new")])
    assert "symbolic link" in problem.cause
    assert os.path.islink("link.py")
    assert folder.files()["a.py"] == b"old"


def test_ctrl_c_waits_for_the_group(folder, monkeypatch):
    at_call(monkeypatch, "replace", 2, lambda: signal.raise_signal(signal.SIGINT))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write_changes(folder.path, CHANGES)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert folder.files() == NEW | {"other.py": b"old"}


@pytest.mark.parametrize(
    ("number", "expected"), [(signal.SIGKILL, OLD), (signal.SIGTERM, NEW | {"other.py": b"old"})]
)
def test_a_kill_in_mid_write_leaves_whole_files(folder, number, expected):
    script = f"""
import os, pathlib
from devicefix.output.worktree import Change, write_changes
os.fsync = lambda _: os.kill(os.getpid(), {int(number)})
write_changes(pathlib.Path.cwd(), {CHANGES!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -number
    assert {name: data for name, data in folder.files().items() if name.endswith(".py")} == expected
