import ast
from collections import Counter

import pytest

from devicefix.config.baseline import Baseline, entries_of, load_baseline
from devicefix.model.edits import span_of
from devicefix.model.findings import Finding, UsageError

ACCEPTED = 'a = zeros(2, "#é")\n'


def calls(text):
    nodes = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call))
    return [Finding("one", "a.py", span_of(node), "") for node in nodes]


@pytest.mark.parametrize(
    ("text", "new_lines"),
    [
        (ACCEPTED, []),
        (f"import os\n\nif os:\n    é = 1; {ACCEPTED}", []),
        ("b = zeros(\n    2,  # rows\n    '#é',\n)\n", []),
        (ACCEPTED * 2, [2]),
        (f'a = zeros(3, "#é")\n{ACCEPTED}', [1]),
        ('a = zeros(2, "#è")\n', [1]),
    ],
    ids=["same", "moved", "reformatted", "copied", "other argument", "other string"],
)
def test_only_new_code_is_new(tmp_path, text, new_lines):
    path = tmp_path / "baseline.json"
    path.write_text(Baseline(Counter(entries_of(calls(ACCEPTED), lambda _: ACCEPTED))).dump())
    new, _ = load_baseline(path).split(calls(text), lambda _: text)
    assert [finding.span.line for finding in new] == new_lines


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be read"),
        ("<<<<<<< HEAD", "is not a devicefix baseline"),
        ("[]", "is not a devicefix baseline"),
        ('{"version": 1, "findings": [{"path": "a.py"}]}', "is not a devicefix baseline"),
        ('{"version": 2}', "has version 2"),
    ],
)
def test_a_bad_baseline_is_refused(tmp_path, text, message):
    path = tmp_path / "baseline.json"
    if text is not None:
        path.write_text(text)
    with pytest.raises(UsageError, match=rf"baseline\.json: .*{message}"):
        load_baseline(path)
