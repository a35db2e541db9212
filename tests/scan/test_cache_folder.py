"""The cache on disk, when it is damaged, foreign, read-only, shared or full."""

import json
import os
import shutil
import subprocess

import pytest

from devicefix.engine.scan.cache import folder
from devicefix.engine.scan.cache.folder import CacheFolder, cache_home

KEY = "0" * 32


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(range(256)),
        lambda data: data.replace(b"dispatched-move", b"dispatched-mole"),
    ],
    ids=["empty", "cut short", "noise", "one letter"],
)
def test_a_damaged_cache_is_rebuilt(tree, damage):
    expected = tree.scan().findings
    [file] = tree.cache_files()
    file.write_bytes(damage(file.read_bytes()))
    assert tree.scan().findings == expected
    assert tree.checked == 3
    assert tree.scan().findings == expected
    assert tree.checked == 0


def test_a_cache_made_elsewhere_is_not_believed_even_with_its_secret(tree, monkeypatch):
    tree.scan()
    planted = tree.root / "planted"
    shutil.copytree(tree.cache, planted)
    monkeypatch.setenv("DEVICEFIX_CACHE_DIR", str(planted))
    assert tree.faulty() == ["user.py"]
    assert tree.checked == 3


def test_files_of_another_user_are_not_believed(tmp_path, monkeypatch):
    cache = CacheFolder(str(tmp_path), tmp_path)
    cache.write(KEY, b"content")
    assert cache.read(KEY) == b"content"
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert cache.read(KEY) is None


def test_a_read_only_cache_is_used_and_never_goes_stale(tree, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(30, "Read-only file system")

    tree.scan()
    with monkeypatch.context() as patch:  # Permissions would not stop root.
        for name in "open", "utime", "mkdir", "replace", "remove":
            patch.setattr(os, name, refuse)
        assert tree.faulty() == ["user.py"]
        assert tree.checked == 0
        tree.edit("user.py", 'model.to("cuda:0")', "")
        assert tree.faulty() == tree.faulty() == []
        assert tree.checked == 1


def test_a_file_in_place_of_the_cache_is_left_alone(tree):
    tree.cache.write_text("mine")
    assert tree.faulty() == ["user.py"]
    assert tree.cache.read_text() == "mine"


def test_a_folder_in_place_of_a_cache_file_leaves_no_litter(tree):
    tree.scan()
    [file] = tree.cache_files()
    file.unlink()
    file.mkdir()
    assert tree.faulty() == ["user.py"]
    assert not list(tree.cache.glob("*/*.partial"))


def test_runs_at_once_agree(tree):
    tree.add_users(10)
    runs = [tree.start("-m", "devicefix", "check", "--format=json") for _ in range(3)]
    [output] = {run.communicate(timeout=120)[0] for run in runs}
    assert [item["path"] for item in json.loads(output)] == tree.faulty()
    assert len(tree.faulty()) == 11


def test_the_project_is_not_written_to(tree):
    before = sorted(tree.root.rglob("*"))
    tree.scan()
    assert sorted(tree.root.rglob("*")) == before


def test_a_cache_inside_a_repository_hides_itself_and_nothing_else(tree, monkeypatch):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=tree.root)

    git("init", "--quiet")
    before = git("status", "--porcelain")
    monkeypatch.setenv("DEVICEFIX_CACHE_DIR", str(tree.root))
    tree.scan()
    assert list(tree.root.glob("*/*.cache"))
    assert git("status", "--porcelain") == before


def test_the_cache_is_a_seal_and_then_json(tree):
    tree.scan()
    [file] = tree.cache_files()
    _, header, *rest = map(bytes.decode, file.read_bytes().splitlines())
    assert json.loads(header)[0] == 3
    assert all(json.loads(line) for line in rest)


def test_where_the_cache_lives(monkeypatch):
    monkeypatch.delenv("DEVICEFIX_CACHE_DIR", raising=False)
    monkeypatch.setenv("HOME", "/home/someone")
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert cache_home() == "/home/someone/.cache/devicefix"
    monkeypatch.setenv("XDG_CACHE_HOME", "/xdg")
    assert cache_home() == "/xdg/devicefix"
    monkeypatch.setenv("DEVICEFIX_CACHE_DIR", "/chosen")
    assert cache_home() == "/chosen"


def age_everything(home):
    for path in home.rglob("*"):
        if path.name != "secret":
            os.utime(path, (0, path.stat().st_mtime - 10))


def test_a_project_keeps_the_files_that_were_used_last(tmp_path):
    cache = CacheFolder(str(tmp_path), tmp_path)
    keys = [str(number) * 32 for number in range(6)]
    for key in keys:
        cache.write(key, b"content")
        age_everything(tmp_path)
        cache.read(keys[0])
    assert [key[0] for key in keys if cache.read(key)] == ["0", "3", "4", "5"]


@pytest.mark.parametrize(("limit", "value"), [("MOST_PROJECTS", 2), ("MOST_BYTES", 2500)])
def test_old_projects_are_pruned_and_other_files_stay(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(folder, limit, value)
    (tmp_path / "project-notes").mkdir()
    caches = [CacheFolder(str(tmp_path), tmp_path / name) for name in "abcd"]
    for cache in caches:
        age_everything(tmp_path)
        cache.write(KEY, b"x" * 1000)
    assert [bool(cache.read(KEY)) for cache in caches] == [False, False, True, True]
    assert len(list(tmp_path.iterdir())) == 3
    assert (tmp_path / "project-notes").exists()
