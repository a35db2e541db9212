from pathlib import Path

import pytest

from devicefix.files.root import find_root, nearest_project


def root_of(base, *paths, cwd="."):
    return find_root([Path(path) for path in paths], base / cwd).relative_to(base).as_posix()


@pytest.mark.parametrize("marker", ["pyproject.toml", "setup.py", "devicefix.toml"])
@pytest.mark.parametrize("outer", [".git/HEAD", "pyproject.toml", "devicefix-baseline.json"])
def test_the_outermost_marker_wins(lay_out, outer, marker):
    base = lay_out(outer, f"a/{marker}", "a/b/c/train.py")
    assert root_of(base, "a/b/c/train.py") == "."
    assert root_of(base, "train.py", cwd="a/b/c") == "."
    assert nearest_project([], base / "a/b") == base / "a"


@pytest.mark.parametrize("marker", ["a/.git/HEAD", {"a/devicefix.toml": "standalone = true"}])
def test_a_repository_or_a_standalone_project_ends_the_search(lay_out, marker):
    base = lay_out("pyproject.toml", marker, "a/b/setup.py", "a/b/train.py")
    assert root_of(base, "a/b/train.py") == "a"


def test_a_stray_pyproject_at_home_joins_no_projects(lay_out, monkeypatch):
    base = lay_out("pyproject.toml", "code/setup.py")
    monkeypatch.setenv("HOME", str(base))
    assert root_of(base, "code") == "code"


def test_the_root_holds_every_path(lay_out):
    base = lay_out(".git/HEAD", "a/setup.py", "a/x.py", "b/setup.py", "b/y.py")
    assert root_of(base, "a/x.py", "b") == "."


def test_a_setup_module_in_a_package_is_no_marker(lay_out):
    base = lay_out("setup.py", "pkg/__init__.py", "pkg/setup.py")
    assert root_of(base, "pkg/setup.py") == "."


def test_without_a_marker_it_is_the_current_folder_or_the_one_above_the_package(lay_out):
    base = lay_out("src/pkg/__init__.py", "src/pkg/sub/__init__.py", "elsewhere/x.py")
    assert root_of(base, "src/pkg/sub") == "."
    assert root_of(base, "../src/pkg/sub", cwd="elsewhere") == "src"
    assert root_of(base, ".", cwd="src/pkg/sub") == "src"


def test_a_missing_path_does_not_move_the_root(lay_out):
    base = lay_out("a/setup.py", "a/x.py")
    assert root_of(base, "a/x.py", "no/such/file.py") == "a"


def test_a_home_folder_under_git_is_not_the_project(lay_out, monkeypatch):
    base = lay_out(".git/HEAD", "code/experiment/train.py")
    monkeypatch.setenv("HOME", str(base))
    assert root_of(base, "code/experiment/train.py") == "code/experiment"
    assert root_of(base, "experiment/train.py", cwd="code") == "code"


def test_a_checkout_that_serves_as_home_is_the_project(lay_out, monkeypatch):
    base = lay_out("pyproject.toml", "scripts/train.py")
    monkeypatch.setenv("HOME", str(base))
    assert root_of(base, "scripts/train.py") == "."


def test_an_installed_package_is_not_part_of_the_project_around_it(lay_out):
    base = lay_out("pyproject.toml", ".venv/lib/site-packages/peft/__init__.py")
    assert root_of(base, ".venv/lib/site-packages/peft") == ".venv/lib/site-packages"


def test_a_named_link_to_a_folder_leads_to_that_project(lay_out):
    base = lay_out("here/setup.py", "there/setup.py", "there/src/x.py")
    (base / "here/link").symlink_to(base / "there/src")
    assert root_of(base, "link", cwd="here") == "there"
