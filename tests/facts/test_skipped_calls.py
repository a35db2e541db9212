"""A fix that rests on what callers pass answers to every call, also where the run does not go."""

import pytest

from devicefix.config.settings import Settings
from devicefix.engine.scan import scan
from devicefix.files.project import Project

SHIFT = """\
import torch


def shift(x, scale=1):
    return x + torch.ones(3)
"""
ON_GPU = """\
import torch
from lib.shifts import shift

y = shift(torch.zeros(3).cuda())
"""
METHOD = """\
import torch


class Shifter:
    def shift(self, x):
        return x + torch.ones(3)

    def on_gpu(self):
        return self.shift(torch.zeros(3).cuda())
"""
WITH_A_NUMBER = [
    "shift(2.0)",
    "shift(x=2.0)",
    "logger.info(f'{shift(2.0)}')",
    "assert shift(2.0).any()",
    "assert done, shift (2.0)",
    "isinstance(shift(2.0), int)",
    "raise ValueError(shift(2.0))",
    "def run(a=shift(2.0)): pass",
    "@wrap(shift(2.0))\ndef run(): pass",
    "class Table:\n    first = shift(2.0)",
    "class Outer:\n    class Inner:\n        def run(self):\n            return shift(2.0)",
    "def run(number):\n    shift(number)\nrun(2.0)",
    "other = shift\nother(2.0)",
]


@pytest.fixture
def is_safe(tmp_path):
    def is_safe(files):
        files = {"lib/__init__.py": "", "lib/shifts.py": SHIFT, "main.py": ON_GPU, **files}
        project = Project(tmp_path, overlay={path: text.encode() for path, text in files.items()})
        found = scan(project, Settings(use_cache=False), project.paths)
        assert found.findings and not found.problems
        return any(finding.fix and finding.fix.safe for finding in found.findings)

    return is_safe


@pytest.mark.parametrize("code", WITH_A_NUMBER)
def test_a_call_in_another_file(is_safe, code):
    assert not is_safe({"other.py": f"from lib.shifts import shift\n{code}\n"})


@pytest.mark.parametrize("code", WITH_A_NUMBER)
def test_a_call_in_the_same_file(is_safe, code):
    assert not is_safe({"lib/shifts.py": f"{SHIFT}\n{code}\n"})


@pytest.mark.parametrize(
    ("imports", "name"),
    [
        ("from lib.shifts import shift as move", "move"),
        ("from lib.shifts import *", "shift"),
        ("from lib import shifts", "shifts.shift"),
        ("import lib.shifts", "lib.shifts.shift"),
    ],
)
def test_each_way_to_import_the_function(is_safe, imports, name):
    assert not is_safe({"other.py": f"{imports}\nraise Error({name}(2.0))\n"})


@pytest.mark.parametrize(
    ("call", "expected"), [("self.other(2.0)", True), ("self.shift(2.0)", False)]
)
def test_a_call_of_an_inherited_method(is_safe, call, expected):
    heir = f"class Heir(Shifter):\n    def run(self):\n        raise Error({call})\n"
    files = {"lib/shifts.py": METHOD, "main.py": f"from lib.shifts import Shifter\n{heir}"}
    assert is_safe(files) is expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("fixture, 2", True), ("2.0", False), ("[1, 2, 3]", False), ("np.ones(3)", False)],
)
def test_of_a_test_only_what_is_surely_no_tensor_counts(is_safe, arguments, expected):
    test = f"import numpy as np\nfrom lib.shifts import shift\nassert done, shift({arguments})\n"
    assert is_safe({"tests/test_shift.py": test}) is expected


def test_another_function_of_that_name_does_not_count(is_safe):
    assert is_safe({"other.py": "def shift(x):\n    return x\nraise Error(shift(2.0))\n"})
