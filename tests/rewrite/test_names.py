import json

import pytest

DROP = [("drop_call", "m.to(device)"), ("drop_unused", "device")]


@pytest.mark.parametrize(
    "binding",
    [
        'device = "cuda:0"',
        'device: str = f"cuda:{rank}"',
        'device = torch.device("cuda" if torch.cuda.is_available() else "cpu")',
        "device = x.device",
        "device = next(m.parameters()).device",
        "from settings import device",
        'gpu = torch.cuda.is_available()\ndevice = "cuda" if gpu else "cpu"',
        'if torch.cuda.is_available():\n    device = "cuda"\nelse:\n    device = "cpu"',
    ],
)
def test_a_name_without_readers_goes(bench, binding):
    bench.check(f"{binding}\na()\nm.to(device)", DROP, "a()")


@pytest.mark.parametrize(
    "code",
    [
        "device = pick()",
        "device = next(cards)",
        "device = other = 0",
        "device, n = 0, 1",
        "device = 0\nprint(f'{device}')",
        "device = 0\ndevice += 1",
        "device = 0\ndel device",
        "device = 0\nshow(locals())",
        "device = 0\nf = lambda: device",
        "device = 0\ndef f(device=device): ...",
        "device = 0\nclass C:\n    device = device",
        "device = 0\ndef f():\n    return [device for device in r], device",
        "device = 0\nfor device in r: ...",
        "try:\n    device = torch.device(name)\nexcept E:\n    raise",
        "from settings import device  # noqa: F401",
        "from settings import device as device",
    ],
)
def test_a_name_that_matters_stays(bench, code):
    bench.check(f"{code}\nm.to(device)", DROP, code)


IN_MODULES = {
    "parameter": (
        "device = 0\ndef f(device):\n    device = 1\n    m.to(device)",
        "device = 0\ndef f(device):\n    device = 1",
    ),
    "global": (
        "device = 0\ndef f():\n    a()\n    m.to(device)\ndef g(device):\n    return device",
        "def f():\n    a()\ndef g(device):\n    return device",
    ),
    "declared global": (
        "def f():\n    global device\n    device = 0\n    m.to(device)",
        "def f():\n    global device\n    device = 0",
    ),
    "exported": (
        '__all__ = ["device"]\ndevice = 0\nm.to(device)',
        '__all__ = ["device"]\ndevice = 0',
    ),
    "import of the dropped code": (
        "import os\n\nimport torch\n\ndevice = torch.device(0)\nm.to(device)\na()",
        "import os\n\na()",
    ),
    "import in an annotation": (
        "import torch\ndevice = torch.device(0)\nm.to(device)\nx: 'torch.Tensor' = 1",
        "import torch\nx: 'torch.Tensor' = 1",
    ),
    "one of several names": ("from s import a, device, b\nm.to(device)", "from s import a, b"),
    "stacked names": (
        "from s import (\n    a,\n    device,  # why\n)\nm.to(device)",
        "from s import (\n    a,\n    # why\n)",
    ),
    "name in a dropped test": (
        "import torch\ngpu = torch.cuda.is_available()\na()\nif gpu:\n    m.to(device)",
        "a()",
    ),
}


@pytest.mark.parametrize(("before", "after"), IN_MODULES.values(), ids=IN_MODULES)
@pytest.mark.parametrize("tail", ["", "\nb()" * 400], ids=["short", "long"])
def test_names_of_a_module(bench, before, after, tail):
    bench.check(before + tail, DROP, after + tail, top_level=True)


def test_only_imports_go_unasked(bench):
    before = "from s import pick\nn = 0\na()\nm.to(pick(n))"
    bench.check(before, [("drop_call", "m.to(...")], "n = 0\na()")


@pytest.mark.parametrize(
    ("other", "stays"),
    [
        ("from pkg.a import device", True),
        ("from .a import (\n    x,  # (why)\n    device,\n)", True),
        ("from .a import x, \\\n    device", True),
        ("from .a import *", True),
        ("from . import a", True),
        ("import pkg.a as alias", True),
        ("importlib.import_module('pkg.a')", True),
        ("from .a import x\ndevice = 1", False),
        ("from .data import device\na = 1", False),
    ],
)
def test_a_name_that_another_file_may_use_stays(bench, other, stays):
    files = {"pkg/a.py": "device = 0\nx = m.to(device)\n", "pkg/b.py": other + "\n"}
    assert bench.apply(files, *DROP, path="pkg/a.py") == "device = 0\n" * stays + "x = m\n"


def test_a_package_keeps_its_names(bench):
    files = {"pkg/__init__.py": "device = 0\nx = m.to(device)\n"}
    assert bench.apply(files, *DROP, path="pkg/__init__.py") == "device = 0\nx = m\n"


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": code, "nbformat": 4}, indent=1)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["a()\n\ndevice = 0", "m.to(device)\n\nb()"], ["a()", "b()"]),
        (["device = 0", "m.to(device)", "b()"], ["", "", "b()"]),
        (["device = 0", "m.to(device)\n%time f(device)"], ["device = 0", "%time f(device)"]),
    ],
)
def test_names_across_cells(bench, before, after):
    assert bench.apply({"a.ipynb": notebook(*before)}, *DROP, path="a.ipynb") == notebook(*after)


IMPORTS = {
    "in force": ("import torch", "import torch", None),
    "through a submodule": ("import torch.nn", "import torch", None),
    "optional": ("if ok():\n    import torch", "import torch", None),
    "sorted": (
        "import numpy\nimport yaml",
        "import torch",
        "import numpy\nimport torch\nimport yaml",
    ),
    "own section": ("import os", "import torch", "import os\n\nimport torch"),
    "standard library": ("import torch", "import os", "import os\n\nimport torch"),
    "after the future": (
        "from __future__ import annotations",
        "import os",
        "from __future__ import annotations\n\nimport os",
    ),
    "from after plain": (
        "import torch\nfrom yaml import load",
        "from torch import nn",
        "import torch\nfrom torch import nn\nfrom yaml import load",
    ),
    "joined": (
        "from torch import Tensor, optim",
        "from torch import nn",
        "from torch import Tensor, nn, optim",
    ),
    "joined to a stack": (
        "from torch import (\n    optim,\n)",
        "from torch import nn",
        "from torch import (\n    nn,\n    optim,\n)",
    ),
    "beside an optional one": (
        "import os\nif ok():\n    import torch",
        "from torch import nn",
        "import os\nif ok():\n    import torch\n    from torch import nn",
    ),
    "only for types": (
        "import numpy\nif TYPE_CHECKING:\n    import torch",
        "import torch",
        "import numpy\nimport torch\nif TYPE_CHECKING:\n    import torch",
    ),
    "in another function": (
        "def g():\n    import torch",
        "import torch",
        "import torch\n\n\ndef g():\n    import torch",
    ),
    "after the docstring": ('"""Doc."""', "import torch", '"""Doc."""\n\nimport torch'),
    "after the header": (
        "#!/bin/python\n\nx = 1",
        "import torch",
        "#!/bin/python\n\nimport torch\n\nx = 1",
    ),
    "above a comment on the code": ("# why\nx = 1", "import torch", "import torch\n\n# why\nx = 1"),
    "several": ("import yaml", "from a import c, b", "import yaml\nfrom a import b, c"),
}


@pytest.mark.parametrize(("head", "code", "new_head"), IMPORTS.values(), ids=IMPORTS)
@pytest.mark.parametrize("tail", ["", "\nb()" * 400], ids=["short", "long"])
def test_ensure_import(bench, head, code, new_head, tail):
    body = "\n\n\ndef f():\n    use()" + tail
    edits = [("ensure_import", "use()", code)]
    bench.check(head + body, edits, (new_head or head) + body, top_level=True)


def test_an_import_after_its_user_does_not_count(bench):
    edits = [("ensure_import", "use()", "import torch")]
    bench.check("use()\nimport torch", edits, "import torch\n\nuse()\nimport torch", top_level=True)


@pytest.mark.parametrize(
    "code", ["nn = 1\nuse()\n", "def f(nn):\n    use()\n", "from jax import nn\nuse()\n"]
)
def test_an_import_never_takes_a_name_in_use(bench, code):
    rejections = bench.draft(code, [("ensure_import", "use()", "from torch import nn")])
    assert "`nn` already stands for something else" in rejections[0].reason
