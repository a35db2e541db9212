import pytest

from .support import MIXED, PLAIN, PLAIN_FIXED, git

TWO_RULES = "import lib\nlib.plain(1)\nlib.plain(2)\nlib.other(3)\nlib.other(4)\n"


def test_all_fixed_gives_0(project):
    project.write("a.py", PLAIN)
    result = project.apply()
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr == "Fixed 1 finding in 1 file.\n"
    assert project.read("a.py") == PLAIN_FIXED
    assert project.apply().stderr == "Nothing was changed.\n"


@pytest.mark.parametrize(
    ("configured", "flags", "fixes"),
    [
        ("false", [], 1),
        ("false", ["--unsafe-fixes"], 2),
        ("true", [], 2),
        ("true", ["--no-unsafe-fixes"], 1),
    ],
)
def test_unsafe_fixes_must_be_asked_for(project, configured, flags, fixes):
    project.write("devicefix.toml", f"unsafe-fixes = {configured}")
    project.write("a.py", MIXED)
    result = project.apply(*flags)
    assert result.exit_code == 1
    assert project.read("a.py").count("ok=True") == fixes
    assert "a.py:4:1: hopeless-call" in result.stderr


def test_what_is_left_is_placed_in_the_text_that_the_user_has(project):
    project.write("a.py", "import lib\nlib.plain(); lib.hopeless()\n")
    assert "a.py:2:14: hopeless-call" in project.apply("--dry-run").stderr
    assert "a.py:2:21: hopeless-call" in project.apply().stderr


def test_a_fix_that_is_held_back_says_why(project):
    text = "import lib\nlib.needy()\nlib.risky()  # devicefix: ignore[risky-call]\n"
    project.write("a.py", text)
    result = project.apply("--unsafe-fixes")
    assert (result.exit_code, project.read("a.py")) == (1, text)
    assert "held back, because it needs the fix of `risky-call` at a.py:3" in result.stderr


@pytest.mark.parametrize("text", [PLAIN + "(", PLAIN + "lib.crash()\n"], ids=["syntax", "crash"])
def test_a_bad_file_is_untouched_and_the_rest_go_on(project, text):
    project.write("bad.py", text)
    project.write("good.py", PLAIN)
    result = project.apply()
    assert result.exit_code == 2
    assert "error: bad.py: " in result.stderr
    assert (project.read("bad.py"), project.read("good.py")) == (text, PLAIN_FIXED)


def test_a_file_that_cannot_be_written_is_not_counted_as_fixed(project):
    project.write("a.py", PLAIN)
    (project.root / "a.py").chmod(0o444)
    result = project.apply()
    assert result.exit_code == 2
    assert result.stderr == "error: a.py: is read-only\nNothing was changed.\n"


def test_every_destination_gives_the_same_tree(project, tmp_path):
    project.write("a.py", TWO_RULES)
    project.write("sub/b é.py", PLAIN.replace("\n", "\r\n"))
    project.commit()
    root = project.root

    def take_tree():
        git(root, "add", "--all")
        tree = git(root, "write-tree")
        git(root, "reset", "--hard", start)
        return tree

    start = git(root, "rev-parse", "HEAD").strip()
    dry_run = project.apply("--dry-run", env={"FORCE_COLOR": "1"})
    assert dry_run.exit_code == 1
    assert project.apply("--patch-dir", tmp_path / "patches").exit_code == 0
    assert project.apply("--branch", "fixes").exit_code == 0
    assert git(root, "status", "--porcelain") == ""
    assert git(root, "rev-list", "--count", "main..fixes") == "2\n"
    on_branch = git(root, "rev-parse", "fixes^{tree}")

    git(root, "apply", stdin=dry_run.stdout_bytes)
    assert take_tree() == on_branch
    git(root, "am", *sorted((tmp_path / "patches").iterdir()))
    assert take_tree() == on_branch
    assert project.apply().exit_code == 0
    assert project.apply("--dry-run").exit_code == 0
    assert take_tree() == on_branch


def test_a_branch_leaves_out_uncommitted_edits_and_says_so(project):
    project.write("a.py", PLAIN)
    project.commit()
    project.write("a.py", PLAIN + "mine = 1\n")
    assert "without your edits to a.py" in project.apply("--branch=fixes").stderr
    assert git(project.root, "show", "fixes:a.py") == PLAIN_FIXED
    assert project.read("a.py") == PLAIN + "mine = 1\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dry-run", "--branch=x"], "only one of"),
        (["--branch=x"], "git repository"),
        (["--patch-dir=out", "-"], "not stdin"),
        (["--interactive", "--stdin-filename=a.py"], "not stdin"),
        (["--trace=a.py"], "a.py"),
    ],
)
def test_wrong_usage_changes_nothing(project, flags, message):
    project.write("a.py", PLAIN)
    result = project.apply(*flags)
    assert (result.exit_code, project.read("a.py")) == (2, PLAIN)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("name", "text", "output", "status"),
    [
        ("a.py", PLAIN, PLAIN_FIXED, 0),
        ("unsaved/new.py", PLAIN, PLAIN_FIXED, 0),
        ("a.py", PLAIN_FIXED, PLAIN_FIXED, 0),
        ("a.py", PLAIN + "(", PLAIN + "(", 2),
        ("vendor/a.py", PLAIN, PLAIN, 0),
    ],
    ids=["fixed", "not on disk", "clean", "broken", "excluded"],
)
def test_stdin_always_comes_back_on_stdout(project, name, text, output, status):
    project.write("a.py", "on_disk = 1\n")
    result = project.apply("--exclude=vendor", "--stdin-filename", name, input=text)
    assert (result.stdout, result.exit_code) == (output, status)
    assert project.read("a.py") == "on_disk = 1\n"


@pytest.mark.parametrize(
    ("answers", "taken"),
    [
        ("y\nn\nn\nyes\n", [1, 4]),
        ("a\nn\nn\n", [1, 2]),
        ("y\nq\n", [1]),
        ("what\n\nY\n", [1]),
        ("", []),
    ],
    ids=["yes and no", "all of a rule", "quit", "asks again", "end of input"],
)
def test_review_takes_only_what_is_accepted(project, answers, taken):
    project.write("a.py", TWO_RULES)
    result = project.apply("--interactive", input=answers)
    assert [n for n in range(1, 5) if f"({n}, ok=True)" in project.read("a.py")] == taken
    assert result.exit_code == 1
    assert "plain is not ok" in result.stderr
    assert "-lib.plain(1)\n+lib.plain(1, ok=True)\n" in result.stderr
