import pytest

from devicefix.plugins.registry import load_plugins

from .support import DEMO_RULES, EXAMPLES, PLAIN, PLAIN_FIXED, git, notebook, places

RULE, TRANSFORMER, QUERY = (
    f"--plugin={EXAMPLES / 'plugins' / name}.py"
    for name in ("native_rule", "libcst_transformer", "bowler_query")
)
BEFORE = "import torch\nw = torch.load(get_device(), weights_only=True).to(torch.half)  # é\n"
AFTER = (
    "import torch\n"
    'w = torch.load(pick_device(), weights_only=True, map_location="cpu").to(torch.float16)  # é\n'
)


@pytest.fixture(autouse=True)
def fresh_plugins():
    load_plugins.cache_clear()
    yield
    load_plugins.cache_clear()


def test_each_kind_of_plugin_gets_its_own_commit(project):
    project.write("a.py", BEFORE)
    project.commit()
    result = project.run("apply", RULE, TRANSFORMER, QUERY, "--unsafe-fixes", "--branch=fixes")
    assert result.exit_code == 0
    subjects = git(project.root, "log", "--reverse", "--format=%s", "main..fixes").splitlines()
    names = [subject.split()[-1] for subject in subjects]
    assert names == ["load-without-map", "spell-out-half", "rename-get-device"]
    assert git(project.root, "show", "fixes:a.py") == AFTER


@pytest.mark.parametrize(
    ("name", "dress"),
    [
        ("a.py", lambda text: "\ufeff" + text.replace("\n", "\r\n", 1).removesuffix("\n")),
        ("a.ipynb", lambda text: notebook("%load_ext autoreload", text)),
    ],
    ids=["BOM and mixed line ends", "notebook"],
)
def test_steps_keep_every_other_byte(project, name, dress):
    project.write(name, dress(BEFORE))
    assert project.run("apply", RULE, TRANSFORMER, QUERY, "--unsafe-fixes").exit_code == 0
    assert project.read(name) == dress(AFTER)


def test_steps_are_unsafe_and_can_be_turned_off(project):
    project.write("a.py", BEFORE)
    assert "only with --unsafe-fixes: spell-out-half" in project.run("apply", TRANSFORMER).stderr
    project.run("apply", TRANSFORMER, "--unsafe-fixes", "--ignore=spell-out-half")
    assert project.read("a.py") == BEFORE

    opted_out = f"# devicefix: ignore-file[spell-out-half]\n{BEFORE}"
    project.write("a.py", opted_out)
    assert project.run("apply", TRANSFORMER, "--unsafe-fixes").exit_code == 0
    assert project.read("a.py") == opted_out


def test_a_file_that_bowler_cannot_parse_is_left_to_the_other_rules(project):
    newer = "match get_device():\n    case _:\n        pass\n"
    project.write("new.py", PLAIN + newer)
    project.write("old.py", "get_device()\n")
    result = project.apply(QUERY, "--unsafe-fixes")
    assert result.exit_code == 2
    assert "new.py" in result.stderr
    assert "Bowler cannot parse" in result.stderr
    assert project.read("new.py") == PLAIN_FIXED + newer
    assert project.read("old.py") == "pick_device()\n"


@pytest.mark.parametrize(
    "script",
    [
        "Query('.').select_function('old').rename('new').write()",
        "def main():\n    Query('.').select_function('old').rename('new').execute(write=True)",
    ],
    ids=["on import", "in main"],
)
def test_an_existing_bowler_script_cannot_write_or_print_by_itself(project, tmp_path, script):
    (tmp_path / "team.py").write_text(f"from bowler import Query\nprint('noise')\n{script}\n")
    project.write("a.py", "old(1)\n")
    result = project.run("apply", "--plugin", tmp_path / "team.py", "--unsafe-fixes", "--dry-run")
    assert result.stdout.startswith("diff --git")
    assert result.stdout.endswith("-old(1)\n+new(1)\n")
    assert project.read("a.py") == "old(1)\n"


CODEMOD = """
import libcst as cst
from libcst.codemod import SkipFile, VisitorBasedCodemodCommand
from libcst.codemod.visitors import AddImportsVisitor
from libcst.metadata import PositionProvider

class Base(VisitorBasedCodemodCommand):
    METADATA_DEPENDENCIES = (PositionProvider,)

class NumberLines(Base):
    def leave_Integer(self, node, _):
        print("noise")
        if self.context.filename == "skipped.py":
            raise SkipFile
        AddImportsVisitor.add_needed_import(self.context, "os")
        line = self.get_metadata(PositionProvider, node).start.line
        return cst.Integer(str(line // int(node.value)))
"""


def test_a_libcst_codemod_gets_metadata_and_imports_and_may_skip_or_crash(project, tmp_path):
    (tmp_path / "mod.py").write_text(CODEMOD)
    files = {"a.py": "pass\nx = 1\n", "skipped.py": "pass\nx = 1\n", "crash.py": "x = 0\n"}
    for name, text in files.items():
        project.write(name, text)
    result = project.run("apply", "--plugin", tmp_path / "mod.py", "--unsafe-fixes")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "crash.py" in result.stderr
    assert "number-lines" in result.stderr
    assert {name: project.read(name) for name in files} == files | {
        "a.py": "import os\n\npass\nx = 2\n"
    }


def install(folder, target):
    (folder / "team-1.dist-info").mkdir(parents=True)
    declaration = f"[console_scripts]\nx = y:z\n\n[devicefix.plugins]\nteam = {target}\n"
    (folder / "team-1.dist-info" / "entry_points.txt").write_text(declaration)


@pytest.mark.parametrize("target", ["demo_rules", "demo_rules:RULES"])
def test_an_installed_plugin_needs_no_flag(project, tmp_path, monkeypatch, target):
    install(tmp_path / "site", target)
    monkeypatch.syspath_prepend(DEMO_RULES.removesuffix("demo_rules.py"))
    project.write("a.py", PLAIN)
    assert places(project.run("check", "--format=json")) == [("plain-call", "a.py", 2)]
    assert "A call of plain lacks ok." in project.run("rules").stdout


def test_the_checked_project_cannot_bring_a_plugin(project, monkeypatch):
    install(project.root, "missing_module")
    monkeypatch.syspath_prepend(project.root)
    assert project.run("check").exit_code == 0


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "defines no devicefix.Rule"),
        ("def f(:", "SyntaxError"),
        ("import missing_module", "missing_module"),
        ("raise SystemExit(0)", "SystemExit"),
        ("from devicefix import Rule\nR = Rule('unused-ignore', '', list)", "taken by devicefix"),
        ("from devicefix import Rule\nR = Rule('My Rule', '', list)", "like 'my-rule'"),
    ],
)
def test_a_broken_plugin_is_named(project, tmp_path, code, message):
    (tmp_path / "broken.py").write_text(code)
    result = project.run("check", "--plugin", tmp_path / "broken.py")
    assert result.exit_code == 2
    assert "broken.py" in result.stderr
    assert message in result.stderr
