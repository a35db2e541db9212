import pytest

from devicefix.config.suppressions import read_suppressions, unused_suppressions
from devicefix.model.edits import Span
from devicefix.model.findings import Finding


def finding(line, rule="one"):
    return Finding(rule, "a.py", Span(line, 0, line, 1), "")


def covered_lines(text, rule="one"):
    comments = read_suppressions(text)
    lines = range(1, len(text.splitlines()) + 1)
    return [n for n in lines if any(comment.covers(finding(n, rule)) for comment in comments)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a = 1  # devicefix: ignore[one]\nb = 2\n", [1]),
        ("a = 1\nb = 2  #devicefix:ignore[two, one] why", [2]),
        ("a = 1  # noqa: E501  # devicefix: ignore\nb = 2\n", [1]),
        ("a = f(\n    1,\n)  # devicefix: ignore[one]\nb = 2\n", [1, 2, 3]),
        ("a = f(\n    # devicefix: ignore[one]\n    1,\n)\nb = 2\n", [1, 2, 3, 4]),
        ("a = 1 + \\\n    2  # devicefix: ignore[one]\nb = 2\n", [1, 2]),
        ("a = 1\n# devicefix: ignore[one]\n# why\nb = 2\nc = 3\n", [4]),
        ("if a:  # devicefix: ignore[one]\n    b = 2\n", [1]),
        ("if a:\n    b = 2\n# devicefix: ignore[one]\nc = 3\n", [4]),
        ("#!/bin/python\n# devicefix: ignore[one]\na = 1\nb = 2\n", [1, 2, 3, 4]),
        ('"""Doc."""\n# devicefix: ignore[one]\n\na = 1\nb = 2\n', [1, 2, 3, 4, 5]),
        ("a = 1\nb = 2\n# devicefix: ignore-file[one]\n", [1, 2, 3]),
        ("a = 1\n# devicefix: ignore[one]\n", []),
        ("a = 1  # devicefix: ignore[two]\n", []),
        ("a = 1  # devicefix: ignore[]\n", []),
        ("a = 1  # devicefix: ignore two\n", []),
        ("a = 1  # devicefix: ignore=two\n", []),
        ("a = 1  # devicefix: ignored\n", []),
        ('a = "# devicefix: ignore"\n', []),
        ("a = (  # devicefix: ignore\n", []),
    ],
)
def test_what_a_comment_covers(text, lines):
    assert covered_lines(text) == lines


def complaints(comment, findings, has_run=lambda rule: True):
    comments = read_suppressions(f'a = "é"  {comment}\n')
    return list(unused_suppressions("a.py", comments, findings, ["one", "two"], has_run))


@pytest.mark.parametrize(
    ("comment", "findings", "message"),
    [
        ("# devicefix: ignore", [], "hides no finding"),
        ("# devicefix: ignore[one]", [finding(2)], "no `one` finding"),
        ("# devicefix: ignore[one, two]", [finding(1)], "no `two` finding"),
        ("# devicefix: ignore[onee]", [finding(1)], "Did you mean 'one'?"),
        ("# devicefix: ignore[]", [finding(1)], "write `ignore[rule]`"),
    ],
)
def test_an_unused_comment_is_reported_at_its_place(comment, findings, message):
    (unused,) = complaints(comment, findings)
    assert message in unused.message
    assert unused.span == (1, 10, 1, 10 + len(comment))


def test_a_comment_in_use_or_for_a_rule_that_did_not_run_is_not_reported():
    assert not complaints("# devicefix: ignore[one]", [finding(1)])
    assert not complaints("# devicefix: ignore", [finding(1)])
    assert not complaints("# devicefix: ignore[one]", [], has_run=lambda rule: rule != "one")
