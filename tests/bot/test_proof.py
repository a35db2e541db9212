"""Fixes that a recorded run proves."""

import json
from pathlib import Path

import pytest

from devicefix.files.project import Project
from devicefix.sim.machine import Machine
from devicefix.sim.records import FailingTest, Mismatch, Operand, Origin, Site
from devicefix.sim.trace.file import read_trace, write_trace

from .support.programs import FAULTY, OTHER_FAULT
from .support.repository import BRANCH

MADE = Path(__file__).parents[1] / "released" / "made"
PROGRAM = (MADE / "traced" / "main.py").read_text()
TEST = FailingTest("tests/test_scores.py::test_bias[@someone]")
MOVED = 'tables["bias"].to(logits.device)'


@pytest.fixture
def record(tmp_path):
    root = tmp_path / "checkout"
    root.mkdir()

    def record(files, *mismatches):
        for name, text in files.items():
            (root / name).write_text(text)
        write_trace(tmp_path / "trace.json", mismatches, Machine(1), root)
        return tmp_path / "trace.json"

    return record


@pytest.fixture
def trace(record):
    (mismatch,) = read_trace(MADE / "trace.json", Project(MADE / "traced"))
    return record({"main.py": PROGRAM}, mismatch._replace(test=TEST))


def item(pull, path):
    return next(text for text in pull.body.split("\n- ") if text.startswith(f"[`{path}:"))


def test_a_fix_that_only_the_run_shows_comes_with_its_test_and_error(hub, bot, trace, tmp_path):
    ran = tmp_path / "ran"
    files = {"main.py": PROGRAM, "model.py": FAULTY, "conftest.py": f"open({str(ran)!r}, 'w')"}
    app = hub.add(files)
    bot("acme/app", "--trace", trace)
    (pull,) = app.pulls
    assert MOVED in app.read(BRANCH, "main.py")
    assert f"`{TEST.name}` fails with `RuntimeError: Expected all" in item(pull, "main.py")
    assert "Proof" not in item(pull, "model.py")
    assert not ran.exists()
    hub.writes()
    assert "is up to date" in bot("acme/app", "--trace", trace).stderr
    assert "only --trace updates it" in bot().stderr
    assert hub.writes() == []
    app.close(pull)
    assert "2 fixes declined before" in bot("acme/app", "--trace", trace).stderr


def test_a_static_fix_gets_the_proof_of_its_failure(hub, bot, record):
    made, met = Site("model.py", 7), Site("model.py", 8)
    operands = (Operand("cpu", "", Origin("made", (made,), None)), Operand("cuda:0", "", None))
    mismatch = Mismatch("RuntimeError: two devices", (met,), operands=operands)
    app = hub.add({"model.py": FAULTY, "other.py": OTHER_FAULT})
    bot("acme/app", "--trace", record({"model.py": FAULTY}, mismatch))
    assert "the program fails with `RuntimeError: two devices`" in item(app.pulls[0], "model.py")
    assert "Proof" not in item(app.pulls[0], "other.py")


def test_a_stale_trace_changes_nothing(hub, bot, trace):
    hub.add({"main.py": f"# Changed.\n{PROGRAM}", "model.py": FAULTY})
    assert "the trace is stale" in bot("acme/app", "--trace", trace, status=2).stderr
    assert hub.writes() == []


def test_a_review_takes_a_trace_too(app, bot, trace):
    pull = app.propose({"main.py": PROGRAM})
    bot("acme/app", "--review", pull.number, "--trace", trace)
    assert "test_bias" in json.dumps(pull.reviews)
