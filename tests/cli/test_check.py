import json

import pytest

from .support import MIXED, PLAIN, PLAIN_FIXED, places


def test_a_clean_project_passes(project):
    project.write("a.py", PLAIN_FIXED)
    result = project.check()
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr == "Checked 1 file: no findings.\n"


def test_findings_fail_and_nothing_is_written(project):
    project.write("a.py", MIXED)
    result = project.check()
    assert result.exit_code == 1
    assert "3 findings. `devicefix apply` fixes 1, and 1 more with --unsafe-fixes." in result.stderr
    assert sorted(path.name for path in project.root.iterdir()) == ["a.py", "pyproject.toml"]
    assert project.read("a.py") == MIXED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def f(:\n", "line 1"),
        (b"x = '\xff'\n", "utf-8"),
        ("import lib\nlib.crash()\n", "crash-call"),
        (None, "No such file"),
    ],
    ids=["syntax", "encoding", "rule crashes", "missing"],
)
def test_a_bad_file_gives_2_and_the_others_are_reported(project, text, message):
    project.write("good.py", PLAIN)
    if text is not None:
        project.write("bad.py", text)
    result = project.check("--format=json", "bad.py", "good.py")
    assert result.exit_code == 2
    assert result.stderr.startswith("error: bad.py: ")
    assert message in result.stderr
    assert places(result) == [("plain-call", "good.py", 2)]


def test_paths_are_relative_to_the_current_folder(project, monkeypatch):
    project.write("one/a.py", PLAIN)
    project.write("two/b.py", PLAIN)
    monkeypatch.chdir("one")
    assert [path for _, path, _ in places(project.check("--format=json"))] == ["a.py"]
    both = places(project.check("--format=json", ".."))
    assert [path for _, path, _ in both] == ["a.py", "../two/b.py"]


@pytest.mark.parametrize(
    ("configuration", "flags", "lines"),
    [
        ("", ["--select", "plain-call, risky-call"], [2, 3]),
        ("", ["--select=plain-call", "--select=hopeless-call"], [2, 4]),
        ("", ["--ignore", "plain-call"], [3, 4]),
        ("", ["--exclude", "src/"], []),
        ('select = ["risky-call"]', [], [3]),
        ('select = ["risky-call"]', ["--select=plain-call"], [2]),
        ('ignore = ["risky-call"]', ["--ignore=plain-call"], [4]),
        ('exclude = ["src"]', ["src/a.py"], []),
        ('per-file-ignores = { "src/*.py" = ["plain-call"] }', [], [3, 4]),
    ],
)
def test_choosing_rules_and_files(project, configuration, flags, lines):
    project.write("pyproject.toml", f"[tool.devicefix]\n{configuration}")
    project.write("src/a.py", MIXED)
    assert [line for *_, line in places(project.check("--format=json", *flags))] == lines


@pytest.mark.parametrize(
    ("configuration", "flags", "message"),
    [
        ("", ["--select=plain_call"], "Did you mean 'plain-call'?"),
        ('ignore = ["tensor-factor"]', [], "Did you mean 'tensor-factory'?"),
        ("exlude = []", [], "Did you mean 'exclude'?"),
        ("", ["--select="], "at least one rule"),
        ("", ["--jobs=0"], "--jobs"),
        ("", ["--pin-device=gpu"], "such as cuda:0"),
        ("", ["--statistics", "--format=sarif"], "--format json"),
        ("", ["-", "a.py"], "either paths or stdin"),
        ("", ["--baseline=none.json"], "--write-baseline"),
        ("", ["--baseline=none.json", "--no-baseline"], "cannot be combined"),
    ],
)
def test_wrong_usage_gives_2_and_a_remedy(project, configuration, flags, message):
    project.write("devicefix.toml", configuration)
    project.write("a.py", PLAIN)
    result = project.check(*flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_ignore_comments_hide_findings_and_unused_ones_are_reported(project):
    comment = "  # devicefix: ignore[plain-call]"
    project.write("a.py", f"import lib\nlib.plain(){comment}\nlib.other(){comment}\n")
    found = places(project.check("--format=json"))
    assert found == [("other-call", "a.py", 3), ("unused-ignore", "a.py", 3)]
    assert project.check("--ignore=other-call,unused-ignore").exit_code == 0


def test_a_fix_is_only_as_good_as_those_it_needs(project):
    project.write("a.py", "import lib\nlib.needy()\nlib.risky()\n")
    needy, _ = json.loads(project.check("--format=json").stdout)
    assert needy["fix"] == "unsafe"
    (needy,) = json.loads(project.check("--format=json", "--ignore=risky-call").stdout)
    assert needy["fix"] is None
    assert "`risky-call` at a.py:3" in needy["held_back"]


def test_stdin_stands_in_for_the_named_file(project):
    project.write("src/a.py", PLAIN_FIXED)
    project.write("src/b.py", PLAIN)
    named = project.check("--format=json", "--stdin-filename=src/a.py", input=PLAIN)
    assert places(named) == [("plain-call", "src/a.py", 2)]
    nameless = project.check("--format=json", "-", input=PLAIN)
    assert places(nameless) == [("plain-call", "<stdin>.py", 2)]


def test_a_baseline_lets_only_new_findings_fail(project):
    project.write("a.py", PLAIN)
    assert project.check("--write-baseline").exit_code == 0
    project.write("a.py", f"# moved\n\n{PLAIN}")
    assert project.check().exit_code == 0
    project.write("a.py", f"# moved\n\n{PLAIN}y = lib.plain(2)\n")
    assert places(project.check("--format=json")) == [("plain-call", "a.py", 5)]
    assert len(places(project.check("--format=json", "--no-baseline"))) == 2


def test_writing_a_baseline_keeps_what_the_run_did_not_look_at(project):
    for name in ("fixed.py", "kept.py", "gone.py"):
        project.write(name, PLAIN)
    flags = ("--baseline=ci/old.json", "--write-baseline")
    project.check(*flags)
    project.write("fixed.py", PLAIN_FIXED)
    (project.root / "gone.py").unlink()
    project.check(*flags, "fixed.py")
    project.check(*flags, "--select=other-call")
    entry = {"path": "kept.py", "rule": "plain-call", "code": "lib.plain(1)", "count": 1}
    assert json.loads(project.read("ci/old.json")) == {"version": 1, "findings": [entry]}


def test_a_baseline_never_overwrites_another_file(project):
    project.write("a.py", PLAIN)
    assert project.check("--write-baseline", "--baseline", "a.py").exit_code == 2
    assert project.read("a.py") == PLAIN
