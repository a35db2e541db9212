"""What a scan checks again, and what it takes from an earlier one."""

import json
import os
import time
from types import SimpleNamespace

import pytest

from devicefix.engine.scan import fingerprints
from devicefix.engine.scan.cache import key
from devicefix.files.project import Project

DISPATCHED, PLAIN = 'device_map="auto"', 'revision="latest"'


@pytest.fixture
def an_hour_later(monkeypatch):
    clock = SimpleNamespace(time_ns=lambda: time.time_ns() + 3600 * 10**9)
    monkeypatch.setattr(fingerprints, "time", clock)


def test_a_warm_scan_checks_nothing_and_finds_the_same(tree):
    cold = tree.scan()
    assert tree.checked == 3
    warm = tree.scan()
    assert tree.checked == 0
    assert cold.findings
    assert repr(warm[:3]) == repr(cold[:3])


def test_editing_a_loader_updates_its_users_and_no_other_file(tree):
    assert tree.faulty() == ["user.py"]
    tree.edit("loader.py", DISPATCHED, PLAIN)
    assert tree.faulty() == []
    assert tree.checked == 2
    tree.edit("loader.py", PLAIN, DISPATCHED)
    assert tree.faulty("user.py") == ["user.py"]


def test_an_edit_reaches_users_through_a_module_in_between(tree):
    tree.write({"middle.py": "from loader import load\n"})
    tree.edit("user.py", "from loader", "from middle")
    tree.write({"user_too.py": tree.read("user.py")})
    assert tree.faulty() == ["user.py", "user_too.py"]
    tree.edit("loader.py", DISPATCHED, PLAIN)
    assert tree.faulty() == []


def test_removing_and_adding_a_file_updates_its_importers(tree):
    loader = tree.read("loader.py")
    tree.scan()
    (tree.root / "loader.py").unlink()
    assert tree.faulty() == []
    tree.write({"loader.py": loader})
    assert tree.faulty() == ["user.py"]


def test_mending_a_broken_loader_updates_its_users(tree):
    tree.edit("loader.py", "def load():", "def load(:")
    assert tree.faulty("user.py") == []
    tree.edit("loader.py", "def load(:", "def load():")
    assert tree.faulty("user.py") == ["user.py"]


def test_a_touched_file_is_not_checked_again(tree):
    tree.scan()
    os.utime(tree.root / "loader.py", (1, 1))
    tree.scan()
    assert tree.checked == 0


def test_old_files_are_not_even_read(tree, an_hour_later, monkeypatch):
    tree.scan()
    read, original = [], Project.read
    monkeypatch.setattr(Project, "read", lambda *call: read.append(call[1]) or original(*call))
    assert tree.faulty() == ["user.py"]
    assert set(read) == {"user.py"}


def test_an_edit_within_one_tick_of_the_clock_is_seen(tree, monkeypatch):
    start = time.time_ns()
    monkeypatch.setattr(fingerprints, "time", SimpleNamespace(time_ns=lambda: start))
    monkeypatch.setattr(fingerprints, "stamp_of", lambda status: "always the same")
    assert tree.faulty() == ["user.py"]
    tree.edit("loader.py", DISPATCHED, PLAIN)
    assert tree.faulty() == []


def test_an_edit_that_keeps_size_and_modification_time_is_seen(tree, an_hour_later):
    loader = tree.root / "loader.py"
    before = loader.stat()
    assert tree.faulty() == ["user.py"]
    while loader.stat().st_ctime_ns == before.st_ctime_ns:
        loader.write_text(loader.read_text().replace(DISPATCHED, PLAIN))
        os.utime(loader, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert loader.stat().st_size == before.st_size
    assert tree.faulty() == []


def test_a_file_edited_during_a_scan_does_not_poison_the_cache(tree):
    user = tree.read("user.py")
    assert tree.faulty(progress=lambda *_: tree.write({"user.py": "x = 1\n"})) == []
    tree.write({"user.py": user})
    assert tree.faulty() == ["user.py"]


def test_an_overlay_uses_the_cache_and_leaves_it_alone(tree):
    tree.scan()
    unsaved = tree.read("loader.py").replace(DISPATCHED, PLAIN).encode()
    assert tree.faulty(overlay={"loader.py": unsaved}) == []
    assert tree.checked == 2
    assert tree.faulty() == ["user.py"]
    assert tree.checked == 0


def test_an_earlier_scan_saves_work_without_a_cache(tree):
    first = tree.scan(use_cache=False)
    assert tree.faulty(overlay={"user.py": b"x = 1\n"}, earlier=first, use_cache=False) == []
    assert tree.checked == 1
    assert tree.faulty(earlier=first, use_cache=False) == ["user.py"]
    assert not tree.cache.exists()


def test_selection_shares_the_cache_and_options_split_it(tree):
    tree.edit("loader.py", DISPATCHED, PLAIN)
    assert tree.faulty(select=("tensor-factory",)) == []
    assert tree.faulty() == []
    assert tree.checked == 0
    assert tree.faulty(loaders=("loader.load",)) == ["user.py"]


def test_rules_passed_in_bypass_the_cache(tree):
    assert tree.faulty(rules=[]) == []
    assert tree.faulty() == ["user.py"]
    assert tree.faulty(rules=[]) == []


def test_other_code_or_another_python_starts_afresh(tree, monkeypatch):
    tree.scan()
    monkeypatch.setattr(key, "sys", SimpleNamespace(version="4.0"))
    tree.scan()
    assert tree.checked == 3
    monkeypatch.setattr(key, "_code_stamps", lambda plugins: "upgraded")
    tree.scan()
    assert tree.checked == 3


def test_editing_the_helper_of_a_plug_in_starts_afresh(tree, tmp_path):
    plugin = tmp_path / "plugins" / "shout.py"
    plugin.parent.mkdir()
    plugin.write_text(
        "from devicefix.model.edits import Span\n"
        "from devicefix.model.findings import Finding\n"
        "from devicefix.model.rules import Rule\n"
        "import wording\n"
        "def check(file):\n"
        "    yield Finding('shout', file.path, Span(1, 0, 1, 1), wording.TEXT)\n"
        "RULE = Rule('shout', 'Shouts.', check)\n"
    )
    command = ["-m", "devicefix", "check", "--format=json", "--select=shout", "--plugin", plugin]
    for text in "first", "the second":
        plugin.with_name("wording.py").write_text(f"TEXT = {text!r}\n")
        assert {item["message"] for item in json.loads(tree.python(*command))} == {text}


def test_a_warm_run_imports_neither_the_analysis_nor_the_rules(tree):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from devicefix.cli import main; main()"
    )
    heavy = {"devicefix.facts.analyser", "devicefix.codemods.dispatched_move"}
    cold, warm = (set(tree.python("-c", script, "check").split()) for _ in range(2))
    assert heavy <= cold
    assert not heavy & warm
    assert not {"multiprocessing", "libcst", "git", "pickle"} & cold


@pytest.mark.parametrize(
    ("old", "new", "checked"),
    [
        ("def make", "# A comment.\n\ndef make", 1),
        ("    return 1", "    # Why.\n    return 1  # So.", 1),
        ("return 2", "return 3", 1),
        ("return 1", "return 1  # An apostrophe that's never closed, and then a long way to go", 2),
        ("return 1", "return 1, '# no comment'", 2),
        ("return 1", "return 3", 2),
        ("return 1", "return other()", 2),
    ],
)
def test_a_file_depends_only_on_the_code_that_it_uses(tree, old, new, checked):
    parts = "def make():\n    return 1\ndef other():\n    return 2\n"
    tree.write({"parts.py": parts, "main.py": "from parts import make\nx = make()\n"})
    tree.scan()
    tree.edit("parts.py", old, new)
    tree.scan()
    assert tree.checked == checked


def test_evidence_in_another_file_follows_its_line(tree):
    def lines():
        return [each.line for each in tree.scan().findings[0].evidence if each.path == "loader.py"]

    assert lines() == [5]
    tree.edit("loader.py", "def load", "# A comment.\ndef load")
    assert lines() == [6]


def test_a_new_file_costs_only_itself_and_those_that_looked_for_it(tree):
    tree.write({"hopeful.py": "import later\nlater.start()\n"})
    tree.scan()
    tree.write({"unrelated.py": "x = 1\n"})
    tree.scan()
    assert tree.checked == 1
    tree.write({"later.py": "x = 1\n"})
    tree.scan()
    assert tree.checked == 2


def test_a_project_without_torch_is_only_checked_for_its_syntax(tree):
    helper = "import numpy as np\ndef show(logits):\n    return logits.detach().numpy()\n"
    tree.write({"loader.py": "# like torch\n", "user.py": helper, "plain.py": "def (:\n"})
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from devicefix.cli import main; main()"
    )
    assert "devicefix.facts.analyser" not in tree.python("-c", script, "check").split()
    assert [problem.path for problem in tree.scan().problems] == ["plain.py"]
    tree.write({"loader.py": "import torch\n"})
    tree.scan()
    assert tree.checked == 3
