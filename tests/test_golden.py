"""Runs every rule on every case in golden/. docs/contributing.md describes the layout.

`pytest tests/test_golden.py --update-golden` rewrites the after/ trees that exist. For a new case,
make an empty after/ folder first.
"""

import ast
import json
import shutil
from pathlib import Path

import pytest

from devicefix.codemods import rule_names
from devicefix.config.settings import load_settings
from devicefix.engine.plan.planner import plan_fixes
from devicefix.files.project import Project
from devicefix.files.source import SourceFile

GOLDEN = Path(__file__).parent.parent / "golden"
CASES = sorted(folder.parent for folder in GOLDEN.glob("*/*/before"))
KEYS = {"unsafe", "pin_device", "findings", "gpus", "gpu_memory"}

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parts[-2]}/{case.name}")


def read_spec(case):
    path = case / "case.json"
    spec = json.loads(path.read_text()) if path.exists() else {}
    assert spec.keys() <= KEYS, f"unknown keys in {path}"
    return spec


def read_tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(files)}


def fix(case, tree):
    """The plan for the case's project when it holds `tree`, and the tree that the plan leaves."""
    spec, root = read_spec(case), case / "before"
    settings = load_settings(
        root, unsafe_fixes=spec.get("unsafe"), pin_device=spec.get("pin_device"), jobs=1
    )._replace(use_cache=False)
    project = Project(root, settings.exclude)
    project = project.with_overlay({path: tree[path] for path in project.paths})
    targets, problems = project.select([root])
    plan = plan_fixes(project, settings, targets)
    assert targets
    assert not problems
    assert not plan.problems
    return plan, tree | {change.path: change.after for change in plan.changes}


def readable(tree):
    return {path: data.decode(errors="backslashreplace") for path, data in tree.items()}


def with_crlf(tree):
    return {path: b"\r\n".join(data.split(b"\n")) for path, data in tree.items()}


def write_tree(folder, tree):
    shutil.rmtree(folder)
    for path, data in tree.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


@each_case
def test_case(case, request):
    before, after = read_tree(case / "before"), case / "after"
    plan, fixed = fix(case, before)
    if after.exists() and request.config.getoption("--update-golden"):
        write_tree(after, fixed)

    expected = read_tree(after) if after.exists() else before
    assert fixed.keys() == expected.keys()
    for path, text in readable(fixed).items():
        assert text == readable(expected)[path], path
    left = [f"{f.path}:{f.span.line}: {f.rule} {f.message}" for f in plan.remaining]
    assert len(left) == read_spec(case).get("findings", 0), left
    if after.exists():
        assert case.parent.name in {finding.rule for finding in plan.fixed}
        for path, _, data, *_ in plan.changes:
            text = SourceFile(path, data).text
            compile(text, path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        assert readable(fix(case, fixed)[1]) == readable(fixed), "a second run changed more"
    if not any(b"\r" in data for data in before.values()):
        from_crlf = fix(case, with_crlf(before))[1]
        assert readable(from_crlf) == readable(with_crlf(fixed)), "CRLF gave another edit"


def test_each_rule_has_a_folder_of_cases_and_each_folder_a_rule():
    assert sorted({case.parent.name for case in CASES}) == rule_names()
