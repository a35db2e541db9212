"""Which findings and problems a scan reports."""

from collections import Counter

import pytest

from devicefix.config.baseline import Baseline, entries_of
from devicefix.model.edits import Span
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

MOVE = 'model.to("cuda:0")'


def check_user(file):
    if file.path == "user.py":
        yield Finding("needed", "user.py", Span(4, 0, 4, 5), "Others need this.", provides=("k",))
        yield Finding("needed", "user.py", Span(4, 6, 4, 8), "Nothing needs this.")


def reasons(tree, *targets, **settings):
    result = tree.scan(*targets, rules=[Rule("needed", "A test.", check_user)], **settings)
    assert result.findings == []
    return [withheld.reason for withheld in result.withheld]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"select": ("other",)}, "unselected"),
        ({"ignore": ("needed",)}, "ignored"),
        ({"select": ("other",), "ignore": ("needed",)}, "ignored"),
        ({"per_file_ignores": (("use*.py", ("needed",)),)}, "ignored"),
    ],
)
def test_settings_withhold_findings(tree, settings, reason):
    assert reasons(tree, **settings) == [reason]


def test_a_comment_withholds_findings(tree):
    tree.edit("user.py", MOVE, f"{MOVE}  # devicefix: ignore[needed]")
    assert reasons(tree) == reasons(tree, select=("other",)) == ["suppressed"]


def test_findings_outside_the_targets_are_withheld(tree):
    assert reasons(tree, "loader.py") == ["outside the targets"]


def test_generated_files_are_skipped_even_if_broken(tree):
    tree.write({"broken.py": "# @generated\ndef (:\n"})
    tree.edit("user.py", "from loader import load\n", "# @generated\nfrom loader import load")
    assert reasons(tree) == ["generated"]
    assert tree.faulty() == []


def test_the_baseline_accepts_old_findings_only(tree):
    accepted = Counter(entries_of(tree.scan().findings, tree.read))
    tree.write({"baseline.json": Baseline(accepted).dump()})
    tree.add_users(1)
    assert tree.faulty(baseline="baseline.json") == ["user_00.py"]


def test_a_comment_is_unused_once_another_file_removes_the_fault(tree):
    tree.edit("user.py", MOVE, f"{MOVE}  # devicefix: ignore[dispatched-move]")
    assert tree.faulty() == []
    tree.edit("loader.py", ', device_map="auto"', "")
    for _ in "cold", "warm":
        assert [finding.rule for finding in tree.scan().findings] == ["unused-ignore"]
    assert tree.faulty(ignore=("unused-ignore",)) == []
    assert tree.faulty("loader.py") == []
    assert tree.faulty(rules=[]) == []


def test_comments_in_a_broken_file_are_not_blamed(tree):
    tree.write({"broken.py": "x = 1  # devicefix: ignore\nx = = 2\n"})
    result = tree.scan("broken.py")
    assert result.findings == []
    assert [problem.path for problem in result.problems] == ["broken.py"]


@pytest.mark.parametrize("data", [b"def (:\n", b"import torch\ndef (:\n", b"x = '\xff'\n"])
def test_a_bad_file_is_a_problem_only_as_a_target_cold_or_warm(tree, data):
    (tree.root / "bad.py").write_bytes(data)
    assert tree.faulty("user.py") == ["user.py"]
    cold, warm = tree.scan(), tree.scan()
    assert tree.checked == 0
    assert [problem.path for problem in cold.problems] == ["bad.py"]
    assert [finding.path for finding in cold.findings] == ["user.py"]
    assert warm[:3] == cold[:3]
    assert tree.faulty("user.py") == ["user.py"]


@pytest.mark.parametrize("use_cache", [False, True])
def test_one_file_gets_the_findings_that_its_callers_cause(tree, use_cache):
    tree.write(
        {
            "helper.py": f"def prepare(model):\n    {MOVE}\n",
            "main.py": "import helper, loader\nhelper.prepare(loader.load())\n",
        }
    )
    alone = tree.scan("helper.py", use_cache=use_cache).findings
    whole = tree.scan(use_cache=use_cache).findings
    assert alone
    assert alone == [finding for finding in whole if finding.path == "helper.py"]
