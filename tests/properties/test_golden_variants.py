"""The way a golden input is written or saved changes neither its findings nor its fix.

The names of parameters are the one exception: see `with_other_parameter_names`.
DEVICEFIX_SEEDS=20 tries twenty variants of each case instead of one.
"""

import ast
import json
import os
import random
import re
import tokenize
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from devicefix.config.settings import load_settings
from devicefix.engine.plan.planner import plan_fixes
from devicefix.files.project import Project
from devicefix.files.source import SourceFile
from devicefix.files.syntax import parse

from .parameter_names import rename_parameters
from .variations import FILLER, VARIATIONS, Draft, tokens

GOLDEN = Path(__file__).parents[2] / "golden"
CASES = sorted(folder.parent.relative_to(GOLDEN).as_posix() for folder in GOLDEN.glob("*/*/before"))
SEEDS = range(int(os.environ.get("DEVICEFIX_SEEDS", "1")))
ENCODINGS = {"utf-8": "🙂", "utf-8-sig": "é", "latin-1": "é", "gbk": "张量", "shift_jis": "表ソ"}


def texts_of(tree):
    return {path: SourceFile(path, data).text for path, data in tree.items()}


def plan_for(case, tree, folder):
    spec_file = GOLDEN / case / "case.json"
    spec = json.loads(spec_file.read_text()) if spec_file.exists() else {}
    overrides = {"unsafe_fixes": spec.get("unsafe"), "pin_device": spec.get("pin_device")}
    settings = load_settings(GOLDEN / case / "before", jobs=1, use_cache=False, **overrides)
    project = Project(folder, settings.exclude, overlay=tree)
    plan = plan_fixes(project, settings, project.select([folder])[0])
    assert not plan.problems
    return plan


def fix(case, tree, folder):
    """What is found in a project that holds just `tree`, and the tree after the fixes."""
    return outcome_of(plan_for(case, tree, folder), tree)


def outcome_of(plan, tree):
    found = Counter(
        (Path(finding.path).with_suffix(""), finding.rule, finding in plan.fixed)
        for finding in (*plan.fixed, *plan.remaining)
    )
    return found, tree | {change.path: change.after for change in plan.changes}


@cache
def reference_plan(case, folder):
    project = Project(GOLDEN / case / "before")
    tree = {path: project.read(path) for path in project.paths}
    return tree, plan_for(case, tree, folder)


def reference(case, folder):
    tree, plan = reference_plan(case, folder)
    return tree, *outcome_of(plan, tree)


@pytest.fixture(scope="module")
def empty_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


def meaning(text, renamed=()):
    """The code in one layout, with its original names and without what only takes up room."""

    def matters(statement):
        code = ast.unparse(statement)
        idle = code == "pass" or code.lstrip("'\"").startswith((FILLER, "get_ipython(", "..."))
        return not idle and "Newer" not in code

    tree = parse(text)
    for node in reversed(list(ast.walk(tree))):
        if isinstance(node, ast.alias) and dict(renamed).get(node.asname) == node.name:
            node.asname = None
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                block[:] = filter(matters, block)
                block[:] = (s for s in block if not isinstance(s, ast.If) or s.body or s.orelse)
    return with_original_names(ast.unparse(tree), renamed)


def with_original_names(code, renamed):
    for new, old in dict(renamed).items():
        code = re.sub(rf"\b{new}(?=\b|_device\b)", old, code)  # a fix names `model_device`
    return code


def comments_in(text):
    return Counter(token.string for token in tokens(text) if token.type == tokenize.COMMENT)


def is_plain_python(path, data):
    """Whether the variations can work on the file. Some cases are themselves about odd files."""
    try:
        ast.parse(data.decode())
    except (SyntaxError, ValueError):
        return False
    return path.endswith(".py") and not re.search(rb"\r|\A.*\n?.*coding[:=]", data)


def each_variant(test):
    return pytest.mark.parametrize("case", CASES)(pytest.mark.parametrize("seed", SEEDS)(test))


def safety_by_place(plan):
    places = {}
    for finding in (*plan.fixed, *plan.remaining):
        place = (finding.path, finding.span.line, finding.rule)
        places.setdefault(place, []).append(bool(finding.fix and finding.fix.safe))
    return {place: sorted(safety) for place, safety in places.items()}


def evidence_in(plan, renamed=()):
    notes = (note for finding in (*plan.fixed, *plan.remaining) for note in finding.evidence)
    return {(*note[:2], with_original_names(note[2], renamed)) for note in notes}


def with_other_parameter_names(case, folder, rng):
    """As `reference`, after a renaming.

    A name may raise or quiet a suspicion, so a finding may come or go, or blame another operand.
    But a finding that both versions have at a line is safe in both or in neither. And if they have
    the same findings with the same evidence, they get the same edits.
    """
    tree, plan = reference_plan(case, folder)
    texts = texts_of(tree)
    plain = {path: texts.pop(path) for path in tree if is_plain_python(path, tree[path])}
    new_texts, originals = rename_parameters(plain, texts.values(), rng)
    for path, text in new_texts.items():
        assert meaning(text, originals) == meaning(plain[path]), "a faulty renaming"
        print(f"--- {path}, with {originals}\n{text}")
    new_tree = tree | {path: text.encode() for path, text in new_texts.items()}
    new_plan = plan_for(case, new_tree, folder)
    found, fixed = outcome_of(new_plan, new_tree)

    old, new = safety_by_place(plan), safety_by_place(new_plan)
    shared = [place for place in old if len(old[place]) == len(new.get(place, ()))]
    assert {place: new[place] for place in shared} == {place: old[place] for place in shared}
    if old == new and evidence_in(plan) == evidence_in(new_plan, originals):
        expected = outcome_of(plan, tree)[1]
        for path in plain:
            assert meaning(fixed[path].decode(), originals) == meaning(expected[path].decode())
    return new_tree, found, fixed


@each_variant
def test_written_differently(case, seed, empty_folder):
    rng = random.Random(f"{case} {seed}")
    if rng.random() < 0.4:
        tree, found, fixed = with_other_parameter_names(case, empty_folder, rng)
    else:
        tree, found, fixed = reference(case, empty_folder)
    texts, drafts = texts_of(tree), {}
    chosen = sorted(rng.sample(VARIATIONS, 4), key=VARIATIONS.index)
    for path in (path for path in tree if is_plain_python(path, tree[path])):
        draft = drafts[path] = Draft(texts[path], [texts[p] for p in tree if p != path], rng)
        for vary in chosen:
            draft.text = vary(draft)
        assert meaning(draft.text, draft.renamed) == meaning(texts[path]), "a faulty variation"
        print(f"--- {path}, with {', '.join(vary.__name__ for vary in chosen)}\n{draft.text}")

    variant = tree | {path: draft.text.encode() for path, draft in drafts.items()}
    found_in_variant, fixed_variant = fix(case, variant, empty_folder)

    assert found_in_variant == found
    for path, draft in drafts.items():
        text = fixed_variant[path].decode()
        assert meaning(text, draft.renamed) == meaning(fixed[path].decode())
        assert not comments_in(draft.text) - comments_in(text)
    if fixed_variant != variant:
        assert fix(case, fixed_variant, empty_folder)[1] == fixed_variant


@each_variant
def test_saved_differently(case, seed, empty_folder):
    tree, found, fixed = reference(case, empty_folder)
    rng = random.Random(f"{case} {seed}")
    encoding, line_end = rng.choice(sorted(ENCODINGS)), rng.choice(["\n", "\r\n", "\r"])
    header = f"# coding: {encoding.removesuffix('-sig')} {ENCODINGS[encoding]}\n\n"
    ending = rng.choice(["\n", ""])
    paths = [
        p for p in tree if is_plain_python(p, tree[p]) and tree[p].strip() and tree[p].isascii()
    ]

    def saved(files):
        texts = {path: header + files[path].decode().removesuffix("\n") + ending for path in paths}
        return files | {
            p: text.replace("\n", line_end).encode(encoding) for p, text in texts.items()
        }

    assert fix(case, saved(tree), empty_folder) == (found, saved(fixed))


def as_notebook(text, rng):
    """The script cut into cells between its top-level statements, with magics among them."""
    lines, statements = text.split("\n"), ast.parse(text).body
    cuts = [s.end_lineno for s in statements[:-1] if rng.random() < 0.5]
    cells = []
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        magic = rng.choice(["", "", "%%time\n", "!nvidia-smi\n", "%load_ext autoreload\n"])
        source = magic + "\n".join(lines[start:end]).strip("\n")
        cells.append({"cell_type": "code", "outputs": [], "source": source.splitlines(True)})
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1).encode()


@each_variant
def test_as_a_notebook(case, seed, empty_folder):
    tree, found, fixed = reference(case, empty_folder)
    texts = texts_of(tree)
    scripts = [
        path
        for path in tree
        if is_plain_python(path, tree[path])
        and "/" not in path
        and not any(re.search(rf"(from|import) \.*{path[:-3]}\b", text) for text in texts.values())
    ]
    variant = {path: data for path, data in tree.items() if path not in scripts}
    for path in scripts:
        variant[f"{path[:-3]}.ipynb"] = as_notebook(texts[path], random.Random(f"{case} {seed}"))

    found_in_variant, fixed_variant = fix(case, variant, empty_folder)

    assert found_in_variant == found
    for path in scripts:
        notebook = texts_of(fixed_variant)[f"{path[:-3]}.ipynb"]
        assert meaning(notebook) == meaning(fixed[path].decode())
