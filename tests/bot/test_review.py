"""`--review`: suggestions on other people's pull requests."""

import json
import re

import pytest

from devicefix.bot import review

from .support.programs import (
    CACHED,
    CALLER,
    CORRECT,
    FAULTY,
    FIXED,
    HEADER,
    LOADER,
    LOADER_AND_CALLER,
    OTHER_FAULT,
    UNSAFE,
    layer,
)
from .support.server import reply

REVIEW = ("acme/app", "--review", 1)


def comments(pull):
    return [comment for review in pull.reviews for comment in review["comments"]]


def suggestions(pull):
    return [comment for comment in comments(pull) if "`suggestion\n" in comment["body"]]


def accept(text, *accepted):
    """Click "Commit suggestion", as GitHub carries it out."""
    lines = re.findall(r".*\n|.+", text)
    for comment in sorted(accepted, key=lambda comment: -comment["line"]):
        code = re.search(r"^(`{3,})suggestion\n(.*?)^\1$", comment["body"], re.M | re.S)[2]
        lines[comment.get("start_line", comment["line"]) - 1 : comment["line"]] = [code]
    return "".join(lines)


def test_suggests_on_changed_lines_only_and_pushes_nothing(hub, app, bot):
    text = FAULTY + layer("New")
    pull = app.propose({"model.py": text})
    app.commit({"model.py": f"# The base moves on.\n{FAULTY}"})
    bot(*REVIEW)
    assert hub.writes() == ["POST /repos/acme/app/pulls/1/reviews"]
    assert accept(text, *comments(pull)) == FAULTY + layer("New", FIXED)


def test_never_twice_even_after_lines_shift(hub, app, bot):
    pull = app.propose({"other.py": OTHER_FAULT})
    bot(*REVIEW)
    app.commit({"other.py": f"# Shifted.\n{OTHER_FAULT}"}, "feature")
    assert "nothing new" in bot(*REVIEW).stderr
    app.commit({"third.py": FAULTY}, "feature")
    hub.page_size = 1
    bot(*REVIEW)
    bot(*REVIEW)
    assert len(pull.reviews) == 2
    assert [comment["path"] for comment in comments(pull)] == ["other.py", "third.py"]


@pytest.mark.parametrize(
    "text",
    [
        CACHED,
        LOADER_AND_CALLER,
        HEADER + layer(tensor="torch.zeros(4) * x + torch.ones(4)"),
        HEADER + layer(tensor='torch.zeros(\n            len("````"),\n        )'),
        f"\f\n{HEADER}{layer(tensor='x')}".replace("x + extra\n", "x + torch.ones(4)"),
    ],
    ids=["statement", "linked fixes", "two on a line", "several lines", "no final newline"],
)
def test_one_click_leaves_nothing_to_fix(hub, bot, text):
    app = hub.add({"README.md": "Hello\n"})
    pull = app.propose({"new.py": text})
    bot(*REVIEW)
    (suggestion,) = comments(pull)
    app.commit({"new.py": accept(text, suggestion)})
    assert bot().stderr == "acme/app: nothing to offer\n"


def test_a_fix_across_files_is_shown_whole_and_not_suggested(app, bot):
    pull = app.propose({"loader.py": LOADER, "caller.py": CALLER})
    bot(*REVIEW)
    assert suggestions(pull) == []
    (comment,) = comments(pull)
    assert "+++ b/loader.py" in comment["body"]
    assert "+++ b/caller.py" in comment["body"]


def test_a_fix_that_reaches_unchanged_lines_is_not_suggested(hub, bot):
    app = hub.add({"run.py": LOADER_AND_CALLER.replace('model.to("cuda:0")\n', "")})
    pull = app.propose({"run.py": LOADER_AND_CALLER})
    bot(*REVIEW)
    assert suggestions(pull) == []
    assert [comment["line"] for comment in comments(pull)] == [4]


def test_an_unsafe_fix_is_suggested_only_if_asked_for(app, bot):
    careful, bold = app.propose({"a.py": UNSAFE}, "a"), app.propose({"a.py": UNSAFE}, "b")
    bot(*REVIEW)
    bot("acme/app", "--review", 2, "--unsafe-fixes")
    assert (len(comments(careful)), len(suggestions(careful))) == (1, 0)
    assert len(suggestions(bold)) == 1


def test_lines_are_those_of_the_stored_file(app, bot):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": FAULTY.splitlines(True)}
    notebook = json.dumps({"nbformat": 4, "cells": [cell]}, indent=1)
    pull = app.propose({"a.ipynb": notebook, "b.py": FAULTY.replace("\n", "\r\n")})
    bot(*REVIEW)
    in_notebook, in_script = comments(pull)
    assert "".join(json.loads(accept(notebook, in_notebook))["cells"][0]["source"]) == CORRECT
    assert accept(FAULTY, in_script) == CORRECT


def test_text_that_markdown_cannot_carry_is_not_suggested(app, bot):
    text = "# coding: latin-1\n" + FAULTY.replace("(4)", "(4)  # é")
    pull = app.propose({"a.py": text.encode("latin-1"), "b.py": FAULTY.replace("\n", "\r")})
    bot(*REVIEW)
    assert (len(comments(pull)), suggestions(pull)) == (2, [])


def test_a_read_only_token_falls_back_to_annotations(hub, app, bot):
    app.propose({"sub/other.py": OTHER_FAULT})
    hub.read_only = True
    (annotation,) = bot(*REVIEW).stdout.splitlines()
    assert re.match(r"::\w+ .*file=sub/other\.py,line=7,", annotation)


def test_dry_run_prints_the_review(hub, app, bot):
    app.propose({"new.py": FAULTY})
    assert FIXED in bot(*REVIEW, "--dry-run", status=1).stdout
    assert hub.writes() == []


def test_findings_past_the_cap_are_listed_in_the_review_itself(app, bot, monkeypatch):
    monkeypatch.setattr(review, "MAX_COMMENTS", 1)
    pull = app.propose({"a.py": FAULTY, "b.py": FAULTY})
    bot(*REVIEW)
    bot(*REVIEW)
    (posted,) = pull.reviews
    assert [comment["path"] for comment in posted["comments"]] == ["a.py"]
    assert "b.py" in posted["body"]


def test_a_file_whose_diff_github_withholds_is_named(hub, app, bot):
    hub.largest_patch = 10
    pull = app.propose({"big.py": FAULTY})
    assert "big.py: GitHub shows no diff" in bot(*REVIEW).stderr
    assert pull.reviews == []


def test_a_push_during_the_run_restarts_the_review(hub, app, bot):
    pull = app.propose({"new.py": FAULTY})

    def push():
        app.commit({"new.py": f"# Shifted.\n{FAULTY}"}, "feature")

    hub.stage("GET .*/files", push)
    bot(*REVIEW)
    assert pull.reviews[0]["commit_id"] == app.tip("feature")
    assert comments(pull)[0]["line"] == 8


def test_closed_absent_and_refused(hub, app, bot):
    pull = app.propose({"new.py": FAULTY})
    hub.stage("POST .*/reviews", reply(422, "Line could not be resolved"))
    assert "changed during the run" in bot(*REVIEW, status=2).stderr
    app.close(pull)
    assert "is closed" in bot(*REVIEW).stderr
    assert "Check the name, the number" in bot("acme/app", "--review", 2, status=2).stderr
