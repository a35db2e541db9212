import pytest

from devicefix.rewrite import formatting

FIXES = 40


@pytest.fixture
def formatter_runs(tree, monkeypatch):
    tree.write(a="".join(f"one({number})\n" for number in range(FIXES)))
    runs, run_ruff = [], formatting.run_ruff
    monkeypatch.setattr(formatting, "run_ruff", lambda *given: runs.append(1) or run_ruff(*given))
    return runs


def test_a_review_that_does_not_look_costs_no_preview(tree, formatter_runs):
    assert len(tree.plan(tree.rule("one"), review=lambda *_: True).fixed) == FIXES
    assert len(formatter_runs) == 1


def test_previews_share_the_formatter_and_show_one_fix_each(tree, formatter_runs):
    shown = []

    def review(finding, changes):
        (change,) = changes
        shown.append([line for line in change.after.decode().split() if "ONE" in line])
        return True

    tree.plan(tree.rule("one"), review=review)
    assert shown == [[f"ONE({number})"] for number in range(FIXES)]
    assert len(formatter_runs) <= 5
