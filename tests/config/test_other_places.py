"""What covers a fault at one of its places covers it at all of them."""

import pytest

from devicefix.bot.fingerprints import Fingerprints
from devicefix.config.settings import Settings
from devicefix.engine.scan import scan
from devicefix.files.project import Project
from devicefix.model.edits import Span
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

STORE = Finding("cache", "store.py", Span(2, 0, 2, 5), "")
USES = [
    Finding("cache", "use.py", Span(line, 0, line, 3), "", also_at=(("store.py", STORE.span),))
    for line in (1, 2)
]
BASELINE = """{"version": 1,
"findings": [{"path": "store.py", "rule": "cache", "code": "table", "count": 1}]}"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "store.py").write_text("import torch\ntable\n")
    (tmp_path / "use.py").write_text("one\ntwo\n")
    (tmp_path / "baseline.json").write_text(BASELINE)
    return tmp_path


def reported(root, **settings):
    rule = Rule("cache", "", lambda facts: USES if facts.path == "use.py" else [])
    return scan(Project(root), Settings(jobs=1, **settings), ["use.py"], rules=[rule]).findings


def test_an_ignore_comment(root):
    assert reported(root) == USES
    (root / "store.py").write_text("import torch\ntable  # devicefix: ignore[cache]\n")
    assert reported(root) == []


def test_a_baseline(root):
    assert reported(root, baseline="baseline.json") == []


def test_a_closed_pull_request(root):
    names = Fingerprints(Project(root))
    assert names.recognise(USES, {names.of(STORE)}) == set(map(names.of, USES))
