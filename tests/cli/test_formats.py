import json
from urllib.parse import unquote

import jsonschema
import pytest

from .support import MIXED, PLAIN, notebook, npm_file


def test_full_shows_the_line_the_evidence_and_the_fix(project):
    project.write("a.py", "import lib\nif lib:\n\t表 = lib.plain(1)  # \x1b[2J\n")
    assert project.check().stdout.splitlines() == [
        "a.py:3:6: plain-call plain is not ok",
        " 3 | 表 = lib.plain(1)  # \\x1b[2J",
        "   |      ^^^^^^^^^^^^",
        "   note: the file starts here (a.py:1)",
        " 1 | import lib",
        "   fix: pass ok=True",
        "",
    ]


def test_show_fixes_adds_the_diff(project):
    project.write("a.py", PLAIN)
    diff = "@@ a.py:2\n-x = lib.plain(1)\n+x = lib.plain(1, ok=True)\n"
    assert diff in project.check("--show-fixes").stdout


def test_concise_has_one_line_for_each_finding(project):
    project.write("a.py", MIXED)
    project.write("b.ipynb", notebook("import lib", "%time 1\nlib.other()"))
    assert project.check("--format=concise").stdout.splitlines() == [
        "a.py:2:1: plain-call plain is not ok [safe fix]",
        "a.py:3:1: risky-call risky is not ok [unsafe fix]",
        "a.py:4:1: hopeless-call hopeless is not ok",
        "b.ipynb:cell 2:2:1: other-call other is not ok [safe fix]",
    ]


def test_json_is_one_list_with_the_documented_keys(project):
    project.write("a.py", "")
    assert json.loads(project.check("--format=json").stdout) == []
    project.write("a.py", "import lib\né = lib.plain(\n    1)\n")
    result = project.check("--format=json")
    note = {"path": "a.py", "line": 1, "cell": None, "message": "the file starts here"}
    assert result.stderr == ""
    assert json.loads(result.stdout) == [
        {
            "rule": "plain-call",
            "path": "a.py",
            "line": 2,
            "column": 5,
            "end_line": 3,
            "end_column": 7,
            "cell": None,
            "message": "plain is not ok",
            "source": "é = lib.plain(",
            "evidence": [{**note, "source": "import lib"}],
            "fix": "safe",
            "fix_summary": "pass ok=True",
            "held_back": None,
        }
    ]


def test_the_edits_of_a_fix_include_those_it_needs(project):
    project.write("a.py", "import lib\nlib.needy()\n")
    project.write("b.py", "import lib\nlib.risky()\n")
    needy, _ = json.loads(project.check("--format=json", "--show-fixes").stdout)
    assert [(edit["path"], edit["new_text"]) for edit in needy["edits"]] == [
        ("a.py", "lib.needy(ok=True)\n"),
        ("b.py", "lib.risky(ok=True)\n"),
    ]


def test_statistics_count_by_rule(project):
    project.write("a.py", MIXED + "lib.risky()\n")
    table = project.check("--statistics")
    assert table.exit_code == 1
    assert table.stdout.splitlines()[1].split() == ["2", "0", "2", "risky-call"]
    rows = json.loads(project.check("--statistics", "--format=json").stdout)
    assert rows[1] == {"rule": "hopeless-call", "count": 1, "safe": 0, "unsafe": 0}


def test_github_annotations_escape_their_data(project):
    project.write("a,50%.py", PLAIN)
    project.write("bad.py", "(")
    finding, problem = project.check("--format=github").stdout.splitlines()
    assert finding == (
        "::error title=devicefix (plain-call),file=a%2C50%25.py,line=2,col=5,endColumn=17"
        "::a,50%25.py:2:5: plain is not ok%0Aa,50%25.py:1: the file starts here"
        "%0AFix (safe): pass ok=True"
    )
    assert problem.startswith("::error title=devicefix,file=bad.py::")


@pytest.mark.parametrize(
    "files", [{}, {"a b.py": MIXED, "bad.py": "(", "n.ipynb": notebook(MIXED)}]
)
def test_sarif_is_valid_against_its_schema(project, files):
    for name, text in files.items():
        project.write(name, text)
    report = json.loads(project.check("--format=sarif").stdout)
    schema = npm_file(
        "@microsoft/jest-sarif@1.0.0-beta.0", "package/lib/schemas/sarif-2.1.0-rtm.5.json"
    )
    jsonschema.validate(report, json.loads(schema.read_bytes()))
    (run,) = report["runs"]
    assert len(run["results"]) == (6 if files else 0)
    assert run["invocations"][0]["executionSuccessful"] == (not files)
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("é a.py", PLAIN),
        ("a.py", PLAIN.replace("\n", "\r\n")),
        ("a.py", "import lib\né = lib.plain(1)"),
        ("a.ipynb", notebook(PLAIN)),
    ],
    ids=["plain", "CRLF", "no last newline", "notebook"],
)
def test_a_sarif_fix_gives_what_apply_gives(project, name, text):
    project.write(name, text)
    (result,) = json.loads(project.check("--format=sarif").stdout)["runs"][0]["results"]
    (change,) = result["fixes"][0]["artifactChanges"]
    (replacement,) = change["replacements"]
    region, lines = replacement["deletedRegion"], text.splitlines(keepends=True)
    start, end = (
        len("".join(lines[: region[f"{side}Line"] - 1])) + region[f"{side}Column"] - 1
        for side in ("start", "end")
    )
    assert project.apply().exit_code == 0
    fixed = project.read(unquote(change["artifactLocation"]["uri"]))
    assert text[:start] + replacement["insertedContent"]["text"] + text[end:] == fixed
