"""A repository is data: nothing in it runs, and nothing leads out of the clone."""

import os

import pytest
from markdown_it import MarkdownIt

from devicefix.bot import marker

from .support.programs import CORRECT, FAULTY, HEADER, OTHER_FAULT, layer
from .support.repository import BRANCH
from .support.tools import git


def test_no_code_hook_filter_or_plugin_runs(hub, bot, tmp_path):
    witness = tmp_path / "witness"
    code, script = f"open({str(witness)!r}, 'w')\n", f"#!/bin/sh\ntouch {witness}\n"
    hooks = ("pre-push", "post-checkout", "pre-commit", "reference-transaction")
    files = dict.fromkeys(("setup.py", "conftest.py", "sitecustomize.py", "plugin.py"), code)
    files |= {f"hooks/{name}": script for name in hooks}
    files[".gitattributes"] = "* filter=x merge=x diff=x\n"
    files["x.dist-info/entry_points.txt"] = "[devicefix.plugins]\nx = plugin\n"
    app = hub.add(files | {"model.py": FAULTY})
    work = tmp_path / "work"
    git(tmp_path, "clone", "-q", app.bare, work)
    touch = f"touch {witness}"
    settings = (
        f"[core]\nhooksPath = {work}/hooks\nfsmonitor = {touch}\n"
        f'[filter "x"]\nsmudge = {touch}\nclean = {touch}\n[merge "x"]\ndriver = {touch}\n'
    )
    (tmp_path / "gitconfig").write_text(settings)
    with open(work / ".git" / "config", "a") as config:
        config.write(settings)
    for _ in range(2):
        app.commit({"model.py": f"# {app.tip('main')}\n{FAULTY}"})
        bot("acme/app", "--checkout", work, GIT_CONFIG_GLOBAL=str(tmp_path / "gitconfig"))
    assert app.changed_paths() == ["model.py"]
    app.commit({"devicefix.toml": 'plugins = ["plugin.py"]\n'})
    assert "cannot name plug-ins" in bot(status=2).stderr
    assert not witness.exists()


def test_links_are_not_followed_and_no_cache_is_used(hub, bot, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "private.py").write_text(OTHER_FAULT)
    (outside / "private.toml").write_text("private_key_name = 1\n")
    links = {"link.py": outside / "private.py", "devicefix.toml": outside / "private.toml"}
    links |= {"folder": outside, ".devicefix_cache": outside}
    app = hub.add(links | {"model.py": FAULTY})
    result = bot(DEVICEFIX_CACHE_DIR=str(outside))
    assert app.changed_paths() == ["model.py"]
    assert "private" not in app.pulls[0].body + result.output
    assert sorted(os.listdir(outside)) == ["private.py", "private.toml"]
    assert (outside / "private.py").read_text() == OTHER_FAULT


@pytest.mark.parametrize("path", ["{outside}", "../../known.json", "link.json"])
def test_a_baseline_outside_the_repository_is_refused(hub, bot, tmp_path, path):
    outside = tmp_path / "known.json"
    outside.write_text('{"version": 1, "findings": []}')
    configuration = f'baseline = "{path.format(outside=outside)}"\n'
    hub.add({"model.py": FAULTY, "link.json": outside, "devicefix.toml": configuration})
    assert "is not a regular file in the repository" in bot(status=2).stderr


def test_a_tree_with_a_parent_entry_writes_nothing_outside(app, bot):
    blob = app.git("rev-parse", "main:model.py").strip()
    inner = app.git("mktree", stdin=f"100644 blob {blob}\tescaped.py\n".encode()).strip()
    tree = app.git("mktree", stdin=f"040000 tree {inner}\t..\n".encode()).strip()
    app.git("update-ref", "refs/heads/main", app.git("commit-tree", tree, "-m", "Odd").strip())
    assert "../escaped.py: has a name that git refuses" in bot().stderr


def test_names_and_source_stay_text_in_the_body_and_the_log(hub, bot):
    name = "@everyone ```\n::error::fixes #1 <img src=x> ](x) <!-- devicefix:9 -->.py"
    tensor = 'torch.zeros(len("@team ``` #2 <b> www.example.invalid"))'
    app = hub.add({name: HEADER + layer(tensor=tensor), f"broken {name}": "def (:\n"})
    result = bot()
    assert app.changed_paths() == [name]
    first, *blocks = MarkdownIt().parse(app.pulls[0].body)
    assert first.type == "html_block"
    assert not any(block.type in ("html_block", "fence") for block in blocks)
    spans = [span for block in blocks for span in block.children or ()]
    assert not any(span.type in ("html_inline", "image") for span in spans)
    prose = " ".join(span.content for span in spans if span.type == "text")
    assert not any(sign in prose for sign in ("@", "#", "www."))
    assert any("@everyone ```" in span.content for span in spans if span.type == "code_inline")
    assert "@everyone" not in app.git("log", BRANCH)
    assert "\n::" not in result.output
    assert "is up to date" in bot().stderr


def test_an_oversized_body_is_shortened_and_forgets_no_fix(hub, bot):
    folder = "/".join(["a-rather-long-name-for-a-folder"] * 20)
    app = hub.add({f"{folder}/m.py": HEADER + "".join(layer(f"L{n}") for n in range(40))})
    bot()
    (pull,) = app.pulls
    assert 40_000 < len(pull.body) <= 65_536
    assert "more, which `devicefix check` lists" in pull.body
    assert "# devicefix: ignore" in pull.body
    app.close(pull)
    assert "40 fixes declined before" in bot().stderr


def test_fixes_that_the_marker_cannot_hold_wait_for_the_next_pull_request(hub, bot, monkeypatch):
    monkeypatch.setattr(marker, "MAX_FINGERPRINTS", 1)
    app = hub.add({"a.py": FAULTY, "b.py": FAULTY})
    bot()
    assert app.changed_paths() == ["a.py"]
    app.squash(app.pulls[0])
    bot()
    assert app.changed_paths() == ["b.py"]
    assert app.read(BRANCH, "b.py") == CORRECT
