"""Following values through a project, and ending on any input."""

import pytest

import devicefix

LOADER = """
from transformers import AutoModel

def load():
    return AutoModel.from_pretrained("name", device_map="auto")
"""


def findings_in(tmp_path, files, *targets, **options):
    for name, text in {"pyproject.toml": "", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = devicefix.check_paths(*(tmp_path / t for t in targets or ["."]), **options)
    assert not result.problems
    return [(finding.rule, finding.line) for finding in result.findings]


@pytest.mark.parametrize(
    ("user", "code", "files"),
    [
        ("main.py", "from lib import load", {"lib.py": LOADER}),
        ("main.py", "from lib import *", {"lib.py": LOADER}),
        ("main.py", "import a.b as m; load = m.load", {"a/b.py": LOADER}),
        ("a/c/use.py", "from ..b import load", {"a/__init__.py": "", "a/b.py": LOADER}),
        (
            "main.py",
            "from a import load",
            {"a/__init__.py": "from .b import load", "a/b.py": LOADER},
        ),
        ("tools/run.py", "from a.b import load", {"src/a/__init__.py": "", "src/a/b.py": LOADER}),
        ("x/run.py", "from lib import load", {"x/lib.py": LOADER, "y/lib.py": "def load(): ..."}),
    ],
    ids=["absolute", "star", "namespace", "relative", "re-export", "src", "script folder"],
)
def test_a_model_is_followed_through_each_kind_of_import(tmp_path, user, code, files):
    found = findings_in(tmp_path, {**files, user: f"{code}\nload().cuda()\n"})
    assert found == [("dispatched-move", 2)]


def test_a_script_folder_does_not_borrow_its_neighbours_module(tmp_path):
    files = {
        "x/lib.py": LOADER,
        "y/lib.py": "def load(): ...",
        "y/run.py": "from lib import load\nload().cuda()\n",
    }
    assert findings_in(tmp_path, files) == []


def test_one_file_gets_the_findings_that_its_callers_cause(tmp_path):
    files = {
        "lib.py": LOADER,
        "helper.py": "def ask(model, ids):\n    return model(ids.cuda())\n",
        "main.py": "from helper import ask\nfrom lib import load\nask(load(), input())\n",
    }
    assert findings_in(tmp_path, files, "helper.py") == [("hardcoded-input", 2)]


def test_a_declared_loader_gives_a_dispatched_model(tmp_path):
    files = {"main.py": "from zoo import get\ntokenizer, model = get()\nmodel.cuda()\n"}
    assert findings_in(tmp_path, files) == []
    assert findings_in(tmp_path, files, loaders=["zoo.get"]) == [("dispatched-move", 3)]


def test_recursion_and_cycles_end(tmp_path):
    files = {
        "a.py": "import torch\nfrom b import *\nclass A(B): pass\n"
        "def f(x: torch.Tensor):\n    return g(x + torch.ones(3))\n",
        "b.py": "from a import *\nclass B(A): pass\ndef g(x):\n    return f(x) if x else g(x)\n",
    }
    assert findings_in(tmp_path, files) == [("tensor-factory", 5)]


def test_a_long_chain_of_calls_and_of_operators_ends(tmp_path):
    calls = "".join(f"def f{n}(x):\n    return f{n + 1}(x) + f{n + 1}(x)\n" for n in range(300))
    total = " + ".join(["x"] * 150)
    text = f"import torch\ndef g(x: torch.Tensor):\n    return f0({total} + torch.ones(3))\n{calls}"
    assert findings_in(tmp_path, {"main.py": text}) == [("tensor-factory", 3)]


HELPER = "import torch\ndef shift(x: torch.Tensor):\n    return x + torch.ones(3)\n"


@pytest.mark.parametrize(
    ("callers", "is_fault"),
    [
        ({}, True),
        ({"use.py": "torch.ones(3)"}, False),
        ({"use.py": "torch.ones(3)", "more.py": "torch.ones(3).cuda()"}, True),
        ({"tests/test_use.py": "torch.ones(3)"}, True),
    ],
    ids=["no caller", "on the CPU only", "one on a GPU", "tests say nothing"],
)
def test_callers_decide_whether_a_helpers_input_is_ever_on_a_gpu(tmp_path, callers, is_fault):
    files = {
        name: f"import torch\nfrom lib import shift\nshift({x})\n" for name, x in callers.items()
    }
    found = findings_in(tmp_path, {"lib.py": HELPER, **files})
    assert found == [("tensor-factory", 3)] * is_fault
