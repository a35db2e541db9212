import pytest

import devicefix
from devicefix import api

from .support import DEMO_RULES, EXAMPLES, MIXED, PLAIN, PLAIN_FIXED


def test_the_package_offers_exactly_the_public_names():
    assert devicefix.__all__ == api.__all__
    assert all(getattr(devicefix, name) is getattr(api, name) for name in api.__all__)
    assert not hasattr(devicefix, "Settings")


def test_check_paths_follows_the_configuration_and_the_options(project):
    project.write("devicefix.toml", 'ignore = ["hopeless-call"]')
    project.write("a.py", MIXED)
    result = devicefix.check_paths("a.py", "missing.py", ignore="risky-call", plugins=[DEMO_RULES])
    assert [(f.rule, f.path, f.line, f.fix) for f in result.findings] == [
        ("plain-call", "a.py", 2, "safe")
    ]
    assert [problem.path for problem in result.problems] == ["missing.py"]


@pytest.mark.parametrize(("dry_run", "on_disk"), [(True, PLAIN), (False, PLAIN_FIXED)])
def test_fix_paths(project, dry_run, on_disk):
    project.write("a.py", PLAIN)
    result = devicefix.fix_paths(dry_run=dry_run, plugins=[DEMO_RULES])
    assert result.changes == {"a.py": PLAIN_FIXED.encode()}
    assert ([item.rule for item in result.fixed], result.findings) == (["plain-call"], [])
    assert project.read("a.py") == on_disk


def test_a_fix_that_cannot_be_written_stays_a_finding(project):
    project.write("a.py", PLAIN)
    (project.root / "a.py").chmod(0o444)
    result = devicefix.fix_paths(project.root, plugins=[DEMO_RULES])
    assert (len(result.findings), result.fixed, result.changes) == (1, [], {})
    assert result.problems == [("a.py", "is read-only")]


@pytest.mark.parametrize("head", ["", "\ufeff", "# coding: latin-1\né = 1\n", "# crlf\r\n"])
def test_fix_source_changes_only_the_fault(head):
    assert devicefix.fix_source(head + PLAIN, plugins=[DEMO_RULES]) == head + PLAIN_FIXED


def test_fix_source_with_the_built_in_rules():
    source = (EXAMPLES / "generate.py").read_text()
    fixed = devicefix.fix_source(source)
    assert "cuda:0" not in fixed
    assert devicefix.fix_source(fixed) == fixed
    assert devicefix.fix_source(source, select=["module-cache"]) == source


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        ("def f(:", {}, devicefix.FileError, "line 1"),
        ("# coding: ascii\né = 1", {}, devicefix.FileError, "cannot be encoded"),
        ("", {"select": ["tensor"]}, devicefix.UsageError, "Did you mean 'tensor-factory'"),
        ("", {"select": []}, devicefix.UsageError, "at least one rule"),
        ("", {"unsafe": True}, TypeError, "unknown option 'unsafe'"),
    ],
)
def test_mistakes_raise(source, options, error, message):
    with pytest.raises(error, match=message):
        devicefix.fix_source(source, **options)
