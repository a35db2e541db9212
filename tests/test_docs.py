"""Holds the manual to the product."""

import re
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import devicefix
from devicefix.cli import main
from devicefix.codemods import builtin_rules
from devicefix.config.file import KEYS
from devicefix.config.settings import load_settings
from devicefix.plugins.registry import require_known_rules
from devicefix.report.items import Item

REPOSITORY = Path(__file__).parent.parent
DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))]


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL)


def run(*arguments):
    return CliRunner().invoke(main, arguments)


def test_the_rules_page_is_current(request):
    page = run("rules", "--format=markdown").stdout
    if request.config.getoption("--update-golden"):
        (DOCS / "rules.md").write_bytes(page.encode())
    assert read("rules.md") == page, "run `pytest tests/test_docs.py --update-golden`"


@pytest.mark.parametrize("rule", builtin_rules(), ids=lambda rule: rule.name)
def test_a_rule_is_listed_and_explained(rule):
    assert re.search(rf"^{rule.name} +{re.escape(rule.summary)}$", run("rules").stdout, re.M)
    assert {"Cause", "Before", "After", "Safety"} <= {*run("explain", rule.name).stdout.split("\n")}


def test_explain_suggests_a_rule():
    result = run("explain", "unused")
    assert result.exit_code == 2
    assert "Did you mean 'unused-ignore'?" in result.stderr


def test_every_flag_is_in_the_manual():
    manual = "".join(map(read, PAGES))
    context = click.Context(main)
    commands = [main.get_command(context, name) for name in main.list_commands(context)]
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    assert {flag for flag in flags if flag.startswith("--") and flag not in manual} == set()


@pytest.mark.parametrize(
    ("page", "names"),
    [("configuration.md", KEYS), ("commands.md", Item._fields), ("api.md", devicefix.__all__)],
)
def test_every_public_name_is_in_the_manual(page, names):
    assert [name for name in names if not re.search(rf"`{name}\b", read(page))] == []


def test_the_sample_configuration_is_valid(tmp_path):
    (tmp_path / "pyproject.toml").write_text(code_blocks("configuration.md", "toml")[0])
    settings = load_settings(tmp_path)
    require_known_rules(settings)
    assert settings.per_file_ignores


def test_the_api_sample_runs(monkeypatch, capsys):
    monkeypatch.chdir(REPOSITORY)
    exec(code_blocks("api.md", "python")[0], {})
    assert "examples/generate.py" in capsys.readouterr().out


def test_the_sample_rule_is_the_example_file():
    assert code_blocks("plugins.md", "python")[0] in read("../examples/plugins/native_rule.py")


def test_the_readme_shows_the_real_diff(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    diff = run("apply", "--dry-run", "examples/generate.py").stdout.splitlines()
    shown = code_blocks("../README.md", "diff")[0].splitlines()
    changed = re.compile(r"[-+] ").match
    assert list(filter(changed, shown)) == list(filter(changed, diff))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", read(page), flags=re.DOTALL)
    links = re.findall(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)", prose)
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
    assert page.name == "README.md" or f"(docs/{page.name})" in read(PAGES[0])
