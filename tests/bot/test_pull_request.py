"""What the bot offers."""

import json

import pytest

from .support.programs import CACHED, CORRECT, FAULTY, OTHER_FAULT, UNSAFE
from .support.repository import BRANCH
from .support.tools import git


def test_opens_one_pull_request_with_a_commit_for_each_rule(hub, bot):
    app = hub.add({"model.py": FAULTY, "cached.py": CACHED, "README.md": "Hello\n"})
    base = app.tip("main")
    result = bot()
    (pull,) = app.pulls
    assert (pull.branch, pull.base, pull.state) == (BRANCH, "main", "open")
    assert app.tip("main") == base
    assert app.read(BRANCH, "model.py") == CORRECT
    assert len(app.log(f"main..{BRANCH}")) == 2
    assert app.changed_paths() == ["cached.py", "model.py"]
    assert f"opened {hub.url}/acme/app/pull/1 with 2 fixes" in result.stderr


def test_body_explains_links_lists_the_rest_and_says_how_to_opt_out(hub, bot):
    app = hub.add({"my model.py": FAULTY, "noise.py": UNSAFE, "old.py": "print 'x'\n"})
    result = bot()
    fixed, rest = app.pulls[0].body.split("### Found but not fixed")
    blob = f"{hub.url}/acme/app/blob/{app.tip('main')}"
    assert "`tensor-factory`" in fixed
    assert f"[`my model.py:7`]({blob}/my%20model.py#L7)" in fixed
    assert f"{blob}/my%20model.py#L8" in fixed  # where the tensor meets another
    assert f"{blob}/noise.py#L8" in rest
    assert "--unsafe-fixes" in rest
    assert "`old.py`" in rest
    assert "warning: old.py" in result.stderr
    assert "# devicefix: ignore" in rest
    assert app.changed_paths() == ["my model.py"]


def test_dry_run_shows_body_and_diff_and_changes_nothing(hub, app, bot, tmp_path):
    hub.read_only = True
    result = bot("acme/app", "--dry-run", status=1)
    assert hub.writes() == []
    assert "`tensor-factory`" in result.stdout
    git(tmp_path, "clone", "-q", app.bare, "work")
    git(tmp_path / "work", "apply", stdin=result.stdout_bytes)
    assert (tmp_path / "work" / "model.py").read_text() == CORRECT


def test_dry_run_closes_nothing(hub, app, bot, pull):
    app.commit({"model.py": CORRECT})
    assert "would close" in bot("acme/app", "--dry-run", status=1).stderr
    assert hub.writes() == []


@pytest.mark.parametrize(
    ("configuration", "flags", "changed"),
    [
        ("", ["--unsafe-fixes"], ["cached.py", "model.py", "noise.py"]),
        ("unsafe-fixes = true", [], ["cached.py", "model.py", "noise.py"]),
        ("unsafe-fixes = true", ["--no-unsafe-fixes"], ["cached.py", "model.py"]),
        ('ignore = ["module-cache", "a-rule-of-some-plugin"]', [], ["model.py"]),
        ('exclude = ["model.py"]', [], ["cached.py"]),
    ],
)
def test_configuration_and_flags_hold(hub, bot, configuration, flags, changed):
    files = {"model.py": FAULTY, "cached.py": CACHED, "noise.py": UNSAFE}
    app = hub.add(files | {"pyproject.toml": f"[tool.devicefix]\n{configuration}\n"})
    bot("acme/app", *flags)
    assert app.changed_paths() == changed


def test_a_repository_can_opt_out_whole(hub, bot):
    hub.add({"model.py": FAULTY, "devicefix.toml": 'exclude = ["*"]\n'})
    bot()
    assert hub.writes() == []


def test_the_baseline_holds(hub, bot):
    row = {"path": "model.py", "rule": "tensor-factory", "code": "torch.zeros(4)", "count": 1}
    files = {"model.py": FAULTY, "other.py": OTHER_FAULT}
    files["devicefix.toml"] = 'baseline = "./ci/known.json"\n'
    app = hub.add(files | {"ci/known.json": json.dumps({"version": 1, "findings": [row]})})
    bot()
    assert app.changed_paths() == ["other.py"]


def test_bad_configuration_is_named(hub, bot):
    app = hub.add({"model.py": FAULTY, "devicefix.toml": "exlude = []\n"})
    assert "error: devicefix.toml: unknown key 'exlude'" in bot(status=2).stderr
    app.commit({"devicefix.toml": None, "devicefix-baseline.json": "{}"})
    assert "error: devicefix-baseline.json: is not a devicefix baseline" in bot(status=2).stderr
    assert hub.writes() == []


def test_bytes_and_modes_stay_whatever_the_attributes_say(hub, bot):
    def stored(text):
        text = f"#!/bin/python\n# coding: latin-1\n# é $Id$\n{text}"
        return text.replace("\n", "\r\n").encode("latin-1")

    app = hub.add({"model.py": stored(FAULTY), ".gitattributes": "* text ident export-ignore\n"})
    bot()
    assert app.read(BRANCH, "model.py").encode(errors="surrogateescape") == stored(CORRECT)
    assert app.git("ls-tree", BRANCH, "model.py").startswith("100755")


def test_a_notebook_is_fixed_and_named_by_cell(hub, bot):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": FAULTY.splitlines(True)}
    app = hub.add({"a.ipynb": json.dumps({"nbformat": 4, "cells": [cell]}, indent=1)})
    bot()
    assert "".join(json.loads(app.read(BRANCH, "a.ipynb"))["cells"][0]["source"]) == CORRECT
    assert "`a.ipynb`, cell 1, line 7" in app.pulls[0].body


def test_another_base_gets_its_own_branch_and_pull_request(app, bot, pull):
    app.commit({"other.py": OTHER_FAULT}, "release")
    bot("acme/app", "--base", "release")
    assert [(pull.base, pull.branch) for pull in app.pulls] == [
        ("main", BRANCH),
        ("release", f"{BRANCH}-release"),
    ]


def test_a_shallow_checkout_is_used_but_neither_changed_nor_swept_in(app, bot, tmp_path):
    app.commit({"notes.txt": "1"})
    work = tmp_path / "work"
    git(tmp_path, "clone", "-q", "--depth=1", app.bare.as_uri(), work)
    (work / "model.py").write_text(OTHER_FAULT)
    app.commit({"notes.txt": "2"})
    before = {file: file.read_bytes() for file in work.rglob("*") if file.is_file()}
    bot("acme/app", "--checkout", work)
    assert app.read(BRANCH, "model.py") == CORRECT
    assert app.log(BRANCH, "%P")[0] == app.tip("main")
    assert {file: file.read_bytes() for file in work.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize(
    ("files", "traits", "status", "message"),
    [
        ({"model.py": CORRECT}, {}, 0, "nothing to offer"),
        ({}, {}, 0, "is empty"),
        ({"model.py": FAULTY}, {"archived": True}, 0, "is archived"),
        ({"model.py": FAULTY}, {"has_pull_requests": False}, 0, "pull requests turned off"),
        (
            {"model.py": FAULTY},
            {"permissions": {"admin": False, "push": False, "pull": True}},
            2,
            "Give it write access",
        ),
    ],
)
def test_nothing_is_pushed_where_no_pull_request_can_follow(
    hub, bot, files, traits, status, message
):
    hub.add(files, **traits)
    assert message in bot(status=status).stderr
    assert hub.writes() == []
