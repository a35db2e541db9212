"""What only a real process, pipe or terminal can show."""

import inspect
import io
import os
import subprocess
import sys

import pytest

from devicefix import __version__
from devicefix.cli import check, console
from devicefix.cli.checking import run_check
from devicefix.cli.group import COMMANDS
from devicefix.cli.start import plain_check

from .support import DEMO_RULES, DEVICEFIX, PLAIN, PLAIN_FIXED

ESCAPE = "\x1b["


def in_terminal(*arguments, **environment):
    if os.name != "posix":
        pytest.skip("needs a pseudo-terminal")
    pexpect = pytest.importorskip("pexpect")
    program, *rest = (*DEVICEFIX, *arguments, "--plugin", DEMO_RULES)
    environment = {**os.environ, "TERM": "xterm", **environment}
    return pexpect.spawn(program, rest, env=environment, encoding="utf-8", timeout=60)


def finish(child):
    output = child.read()
    child.close()
    return child.exitstatus, output


def test_python_m_and_version(project):
    done = subprocess.run([*DEVICEFIX, "--version"], capture_output=True, text=True, check=True)
    assert done.stdout == f"devicefix {__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(project, command):
    assert f"  {command} " in project.run("--help").stdout
    assert project.run(command, "-h").stdout.startswith(f"Usage: devicefix {command}")


def test_a_misspelt_command_gets_a_suggestion(project):
    result = project.run("aply")
    assert result.exit_code == 2
    assert "Did you mean 'apply'?" in result.stderr


def test_a_crash_is_not_mistaken_for_findings(project, monkeypatch):
    monkeypatch.setattr("devicefix.cli.checking.scan", None)
    result = project.run("check")
    assert result.exit_code == 2
    assert "TypeError" in result.stderr


def test_review_in_a_terminal(project):
    project.write("a.py", PLAIN)
    child = in_terminal("apply", "--interactive")
    child.expect_exact(f"{ESCAPE}32m+x = lib.plain(1, ok=True)")
    child.expect_exact("[q]uit: ")
    child.sendline("y")
    assert finish(child)[0] == 0
    assert project.read("a.py") == PLAIN_FIXED


def test_ctrl_c_in_a_review_changes_nothing(project):
    project.write("a.py", PLAIN + "lib.other()\n")
    child = in_terminal("apply", "--interactive")
    child.expect_exact("[q]uit: ")
    child.sendline("y")
    child.expect_exact("[q]uit: ")
    child.sendintr()
    status, output = finish(child)
    assert status == 130
    assert "Traceback" not in output
    assert "ok=True" not in project.read("a.py")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_no_color(project, no_color, coloured):
    project.write("a.py", PLAIN)
    status, output = finish(in_terminal("check", NO_COLOR=no_color))
    assert (status, ESCAPE in output) == (1, coloured)


@pytest.mark.parametrize("command", [["check"], ["apply", "--dry-run"]])
def test_a_closed_pipe_is_met_in_silence(project, command):
    project.write("a.py", PLAIN)
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*DEVICEFIX, *command, "--plugin", DEMO_RULES]
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_text_that_the_terminal_cannot_encode_is_escaped(project):
    project.write("a.py", "import lib\n表 = lib.plain()\n")
    environment = {**os.environ, "PYTHONIOENCODING": "latin-1"}
    arguments = [*DEVICEFIX, "check", "--plugin", DEMO_RULES]
    done = subprocess.run(arguments, capture_output=True, env=environment)
    assert done.returncode == 1
    assert rb"\u8868 = lib.plain()" in done.stdout


def test_the_progress_bar_waits_then_draws_then_clears(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    clock = [0.0]
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(console, "monotonic", lambda: clock[0])
    with console.progress_bar() as update:
        update(1, 10)
        assert terminal.getvalue() == ""
        clock[0] = 1.0
        update(5, 10)
    bar, blank = filter(None, terminal.getvalue().split("\r"))
    assert bar == f"[{'#' * 15:30}] 5/10 files"
    assert blank == " " * len(bar)


def test_a_check_imports_nothing_that_only_other_commands_need(project):
    project.write("a.py", "import torch\n")
    arguments = [sys.executable, "-X", "importtime", "-m", "devicefix", "check"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "devicefix.engine.scan" in imported
    assert not imported & {"click", "libcst", "git", "torch", "github", "importlib.metadata"}


@pytest.mark.parametrize(
    "words", ["", "a.py b=c", "--no-cache a.py --format json", "--format=sarif --jobs 2 --jobs=3 ."]
)
def test_a_plain_check_is_read_as_click_reads_it(words):
    def parsed_by_click(arguments):
        return check.command.make_context("check", arguments).params

    defaults = parsed_by_click([])
    assert defaults | plain_check(["check", *words.split()]) == parsed_by_click(words.split())
    for name, parameter in inspect.signature(run_check).parameters.items():
        assert parameter.default in (parameter.empty, defaults.get(name))


@pytest.mark.parametrize(
    "words",
    ["", "apply", "check -", "check -h", "check -- a", "check --format", "check --jobs=0 a.py"],
)
def test_all_else_is_left_to_click(words):
    assert plain_check(words.split()) is None


@pytest.mark.parametrize(
    ("words", "offer"),
    [
        ("devicefix ap", "apply"),
        ("devicefix check --stat", "--statistics"),
        ("devicefix check --select x,unused-i", "x,unused-ignore"),
        ("devicefix explain unused-i", "unused-ignore"),
    ],
)
def test_completion(project, words, offer):
    assert "_DEVICEFIX_COMPLETE=zsh_complete" in project.run("completion", "zsh").stdout
    environment = {
        "_DEVICEFIX_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    assert project.run(env=environment).stdout == f"plain,{offer}\n"


def test_python_m_never_imports_from_the_project(project):
    for name in ("typing", "click", "ast"):
        project.write(f"{name}.py", "raise SystemExit('the project ran')\n")
    done = subprocess.run([*DEVICEFIX, "check"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "Checked 3 files: no findings.\n")
