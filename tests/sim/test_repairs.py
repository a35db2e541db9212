"""Run-time evidence as input to the rewriter: `run --fix`, `run --trace` and `apply --trace`."""

import ast
import dis
import json
import textwrap

import pytest

from devicefix.sim.nodes import running_operation

# What it returns depends on a file, so no static analysis can tell where it is.
OPAQUE = """
import pickle, torch
from torch import nn

def stored(value):
    return pickle.loads(pickle.dumps(value))

def on_gpu(value, index=0):
    return stored(value.cuda(index))
"""
CALLS = ("CALL", "CALL_KW", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_METHOD")
HEAD = "import torch\nfrom torch import nn\nfrom opaque import on_gpu, stored\n"

# The program, and the text that its repair must contain.
UNDECIDABLE = {
    "table of tensors": (
        """
        tables = stored({"a": torch.ones(2)})
        def score(logits, name):
            return logits + tables[name]
        score(on_gpu(torch.ones(2)), "a")
        """,
        "logits + tables[name].to(logits.device)",
    ),
    "two GPUs, the smaller moves": (
        """
        logits, labels = on_gpu(torch.ones(2, 3), 1), on_gpu(torch.tensor([0, 1]))
        nn.functional.cross_entropy(
            logits,
            labels.view(-1),  # flat
        )
        """,
        "labels.view(-1).to(logits.device),  # flat",
    ),
    "no operand is a plain name": (
        """
        def blend(x):
            return x.exp() * (stored(torch.ones(2)) + 1)
        blend(on_gpu(torch.ones(2)))
        """,
        "x.exp() * (stored(torch.ones(2)) + 1).to(x.device)",
    ),
    "side effects are not repeated": (
        """
        def step(queue, like):
            return queue.pop() + queue.pop()
        queue = [on_gpu(torch.ones(2)), stored(torch.ones(2))]
        step(queue, on_gpu(torch.ones(2)))
        """,
        "queue.pop().to(like.device) + queue.pop()",
    ),
    "in place, the target stays": (
        """
        total, part = stored(torch.zeros(2)), on_gpu(torch.ones(2))
        total += part
        """,
        "total += part.to(total.device)",
    ),
    "indexed assignment": (
        """
        grid, rows = on_gpu(torch.zeros(2, 2)), stored(torch.ones(2, 2))
        grid[[1, 0]] = rows
        """,
        "= rows.to(grid.device)",
    ),
    "a table indexed from the GPU": (
        """
        table, ids = stored(torch.ones(3)), on_gpu(torch.tensor([1, 2]))
        table[ids]
        """,
        "table.to(ids.device)[ids]",
    ),
    "a list of parts": (
        """
        parts = [on_gpu(torch.ones(2)), stored(torch.ones(2))]
        torch.cat(parts)
        """,
        "torch.cat([tensor.to(parts[0].device) for tensor in parts])",
    ),
    "a factory takes the device": (
        """
        make, x = stored(torch.ones), on_gpu(torch.ones(2))
        torch.cat([x, make(1)])
        """,
        "make(1, device=x.device)",
    ),
    "an input is moved at the model's door": (
        """
        class Net(nn.Linear):
            def forward(self, x):
                return x + super().forward(x)
        net = getattr(Net(2, 2), stored("cuda"))()
        net(stored(torch.ones(2)))
        """,
        "net(stored(torch.ones(2)).to(net.weight.device))",
    ),
    "a batch in a dict": (
        """
        net, batch = on_gpu(nn.Sequential(nn.Linear(2, 2))), stored({"input": torch.ones(2)})
        net(**batch)
        """,
        "{key: tensor.to(next(net.parameters()).device) for key, tensor in batch.items()}",
    ),
    "a module left behind": (
        """
        loss = stored(nn.CrossEntropyLoss(torch.ones(2)))
        logits, labels = on_gpu(torch.ones(1, 2)), on_gpu(torch.tensor([1]))
        loss(logits, labels)
        """,
        "loss.to(logits.device)(logits, labels)",
    ),
    "an optional argument stays optional": (
        """
        def attend(x, mask=None):
            return nn.functional.scaled_dot_product_attention(x, x, x, attn_mask=mask)
        attend(on_gpu(torch.ones(1, 2, 2)))
        attend(on_gpu(torch.ones(1, 2, 2)), stored(torch.ones(2, 2)))
        """,
        "attn_mask=None if mask is None else mask.to(x.device)",
    ),
    "lengths go to the CPU": (
        """
        x, lengths = on_gpu(torch.ones(2, 2)), on_gpu(torch.tensor([1, 2]))
        stored(nn.utils.rnn.pack_padded_sequence)(x, lengths, enforce_sorted=False)
        """,
        "(x, lengths.cpu(), enforce_sorted=False)",
    ),
    "only the twin that failed": (
        """
        a, b = on_gpu(torch.ones(2)), 2
        first = a * b
        b = stored(torch.ones(2))
        second = a * b
        """,
        "first = a * b\nb = stored(torch.ones(2))\nsecond = a * b.to(a.device)",
    ),
}


def write_program(project, body, **others):
    return project({"opaque.py": OPAQUE, "main.py": HEAD + textwrap.dedent(body), **others})


@pytest.mark.parametrize(("body", "repair"), UNDECIDABLE.values(), ids=UNDECIDABLE)
def test_fix_repairs_what_static_analysis_cannot(body, repair, project, forking, devicefix):
    root = write_program(project, textwrap.dedent(body) + "print('done')\n")
    assert devicefix("check").exit_code == 0
    result = devicefix("run", "--fix", "main.py")
    assert (result.exit_code, result.stdout) == (0, "done\n"), result.stderr
    assert repair in (root / "main.py").read_text()


def test_without_a_trustworthy_device_nothing_is_written(project, forking, devicefix):
    body = (
        "queue = iter([on_gpu(torch.ones(2)), stored(torch.ones(2))])\nnext(queue) + next(queue)\n"
    )
    root = write_program(project, body)
    result = devicefix("run", "--fix", "main.py")
    assert result.exit_code == 1 and "no rule repairs this" in result.stderr
    assert (root / "main.py").read_text() == HEAD + body


@pytest.fixture
def traced(project, forking, devicefix):
    """A project whose faulty helper never mentions torch, and the trace of a run of it."""
    root = write_program(
        project,
        "from maths import f\nprint(f(on_gpu(torch.ones(1)), *stored([torch.ones(1)] * 2)).item())",
        **{"maths.py": "def f(x, a, b):\n    return x * a + b\n"},
    )
    assert devicefix("run", "--keep-going", "--trace", "trace.json", "main.py").exit_code == 1
    return root


def test_apply_repairs_every_site_of_a_trace(traced, devicefix):
    assert devicefix("apply", "--trace", "trace.json").exit_code == 0
    assert "x * a.to(x.device) + b.to(x.device)" in (traced / "maths.py").read_text()
    assert devicefix("run", "main.py").stdout == "2.0\n"


HIDDEN_LAYERS = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(2, 2)]
    def forward(self, x):
        return self.layers[0](x)
"""


@pytest.mark.parametrize("way", ["run --fix", "apply --trace"])
def test_a_crash_justifies_the_unsafe_fix_of_its_own_site_only(way, project, forking, devicefix):
    unused = HIDDEN_LAYERS.replace("Net", "Other") + "other = Other().cuda()\n"
    body = HIDDEN_LAYERS + "Net().cuda()(torch.ones(2).cuda())\n"
    root = write_program(project, body + unused)
    assert {item["fix"] for item in json.loads(devicefix("check", "--format=json").stdout)} == {
        "unsafe"
    }
    if way == "run --fix":
        devicefix("run", "--fix", "main.py")
    else:
        assert "rule hidden-layers" in devicefix("run", "--trace", "trace.json", "main.py").stderr
        devicefix("apply", "--trace", "trace.json")
    repaired = body.replace("[nn.Linear(2, 2)]", "nn.ModuleList([nn.Linear(2, 2)])")
    assert (root / "main.py").read_text() == HEAD + repaired + unused


def test_a_trace_yields_to_a_static_fix_of_the_same_operand_only(project, forking, devicefix):
    body = """
        x = torch.ones(2).cuda()
        known = torch.ones(2)
        hidden = stored(torch.ones(2))
        x * known + hidden
    """
    root = write_program(project, body)
    devicefix("run", "--keep-going", "--trace", "trace.json", "main.py")
    devicefix("apply", "--trace", "trace.json")
    text = (root / "main.py").read_text()
    assert "known = torch.ones(2, device=x.device)" in text
    assert "x * known + hidden.to(x.device)" in text


def test_a_stale_trace_is_refused(traced, devicefix):
    edited = "def f(x, b, a):\n    return x * a + b\n"
    (traced / "maths.py").write_text(edited)
    result = devicefix("apply", "--trace", "trace.json")
    assert result.exit_code == 2 and "stale: maths.py changed" in result.stderr
    assert (traced / "maths.py").read_text() == edited


def test_a_damaged_trace_is_refused(traced, devicefix):
    text = (traced / "trace.json").read_text()
    assert json.loads(text)["version"] == 1
    for damaged, cause in [
        (text[:40], "not a usable trace"),
        ("[]", "did not write it"),
        (text.replace('"version": 1', '"version": 2'), "has version 2"),
        (text.replace('"line": 2', '"line": "2"'), "expected int"),
        (text.replace('"anchor": "x"', '"anchor": "launch()"'), "not a plain reference"),
    ]:
        (traced / "trace.json").write_text(damaged)
        result = devicefix("apply", "--trace", "trace.json")
        assert result.exit_code == 2 and cause in result.stderr


def test_each_instruction_is_traced_to_its_operation():
    source = "f(a + b * c,\n  d[0])\\\n  .g(h(e), k=a < b)"
    tree, code = ast.parse(source), compile(source, "<test>", "exec")
    offsets = [
        each.offset
        for each in dis.get_instructions(code)
        if each.opname.startswith(("BINARY_", "COMPARE_")) or each.opname in CALLS
    ]
    assert [ast.unparse(running_operation(tree, code, offset)) for offset in offsets] == [
        *("b * c", "a + b * c", "d[0]", "f(a + b * c, d[0])", "h(e)", "a < b"),
        ast.unparse(tree),
    ]


SHARED_ORIGIN = """
x = on_gpu(torch.ones(2))
bias = stored(torch.ones(2))
x + bias
x * bias
known = torch.ones(2)
gpu = torch.ones(2).cuda()
gpu - known
"""


def test_check_lists_one_finding_for_each_origin_of_a_trace(project, forking, devicefix):
    root = write_program(project, SHARED_ORIGIN)
    devicefix("run", "--keep-going", "--trace", "trace.json", "main.py")
    document = json.loads((root / "trace.json").read_text())
    document["mismatches"][0]["test"] = {"name": "main.py::test_bias"}
    for mismatch in document["mismatches"][1:]:
        del mismatch["test"]  # as in the first traces
    (root / "trace.json").write_text(json.dumps(document))
    result = devicefix("check", "--trace", "trace.json", "--format=json")
    items = json.loads(result.stdout)
    assert [(item["rule"], item["line"], item["fix"]) for item in items] == [
        ("tensor-factory", 9, "safe"),
        ("runtime-mismatch", 5, "safe"),  # in opaque.py
    ]
    assert "main.py::test_bias fails with RuntimeError: Expected all" in result.stdout
    ignoring = devicefix("check", "--trace", "trace.json", "--ignore", "runtime-mismatch")
    assert "1 finding." in ignoring.stderr


LIBRARY = """
import torch
class Noise:
    def __init__(self):
        self.table = torch.ones(2)
    def add(self, x):
        return x + self.table
class Total(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.sum = torch.zeros(2)
    def _apply(self, move, recurse=True):
        self.sum = move(self.sum)
        return self
    def update(self, x):
        self.sum += x
def distance(x, rows):
    return x - torch.tensor(rows)
def shift(x):
    return x.sum(0) + torch.ones(2)
"""
BEYOND_THE_OPERANDS = {
    "an untaken branch is cured too": (
        """
        step, limit = on_gpu(torch.zeros(2)), on_gpu(torch.ones(()), 1)
        if step.norm() > limit:
            step = step * limit
        """,
        "limit = limit.to(step.device)\nif step.norm() > limit:\n    step = step * limit\n",
    ),
    "the origin, and not each use": (
        """
        def twice(x):
            bias = torch.ones(x.shape)
            return (x + bias) * bias
        stored(twice)(on_gpu(torch.ones(2)))
        """,
        "bias = torch.ones(x.shape, device=x.device)\n    return (x + bias) * bias\n",
    ),
    "a library's object keeps the tensor": (
        "noise, x = library.Noise(), on_gpu(torch.ones(2))\nnoise.add(x)\n",
        "noise.table = noise.table.to(x.device)\nnoise.add(x)",
    ),
    "metrics in a dict": (
        """
        x, totals = on_gpu(torch.ones(2)), {"a": library.Total()}
        for total in totals.values():
            total.update(x)
        """,
        "total.to(x.device).update(x)",
    ),
    "a library makes a tensor of an array": (
        "x, rows = on_gpu(torch.ones(2)), torch.ones(2).numpy()\nlibrary.distance(x, rows)\n",
        "library.distance(x, torch.as_tensor(rows, device=x.device))",
    ),
    "a generator": (
        "rng = torch.Generator('cuda')\ntorch.rand(2, generator=rng)\n",
        "torch.rand(2, generator=rng, device=rng.device)",
    ),
}
USES_LIBRARY = "import sys; sys.path.append('site-packages'); import library\n"


@pytest.mark.parametrize(("body", "repair"), BEYOND_THE_OPERANDS.values(), ids=BEYOND_THE_OPERANDS)
def test_fix_looks_beyond_the_operands(body, repair, project, forking, devicefix):
    body = USES_LIBRARY + textwrap.dedent(body)
    root = write_program(project, body, **{"site-packages/library.py": LIBRARY})
    result = devicefix("run", "--fix", "main.py")
    assert result.exit_code == 0, result.stderr
    assert repair in (root / "main.py").read_text()


def test_fix_writes_a_patch_for_a_dependency(project, forking, devicefix):
    body = f"{USES_LIBRARY}library.shift(on_gpu(torch.ones(2, 2)))\n"
    root = write_program(project, body, **{"site-packages/library.py": LIBRARY})
    assert devicefix("run", "--fix", "main.py").exit_code == 1
    assert (
        "+    return x.sum(0) + torch.ones(2, device=x.device)"
        in (root / "devicefix-library.patch").read_text()
    )
    assert (root / "site-packages/library.py").read_text() == LIBRARY.lstrip()


def test_a_fix_that_breaks_the_program_is_taken_back(project, forking, devicefix):
    body = """
        def add(x, extra):
            return x + extra
        add(on_gpu(torch.ones(2)), stored(torch.ones(2)))
        add(on_gpu(torch.ones(2)), stored(3))
    """
    root = write_program(project, body)
    result = devicefix("run", "--fix", "main.py")
    assert "taken back" in result.stderr
    assert "return x + extra\n" in (root / "main.py").read_text()


def test_a_report_shows_where_a_split_models_layers_landed(project, forking, devicefix, needs):
    needs("accelerate")
    body = """
        import accelerate
        net = nn.Sequential(*(nn.Linear(2, 2) for _ in range(3)))
        net = accelerate.dispatch_model(net, {"0": 0, "1": 1, "2": 1})
        net(torch.ones(2)) + net[2].bias
    """
    write_program(project, body)
    assert "landed on\n      cuda:0: 0\n      cuda:1: 1-2\n" in devicefix("run", "main.py").stderr


def test_a_baseline_or_a_comment_accepts_what_a_run_found(project, forking, devicefix):
    root = write_program(
        project,
        SHARED_ORIGIN.replace(
            "known = torch.ones(2)", "known = torch.ones(2)  # devicefix: ignore[tensor-factory]"
        ),
    )
    devicefix("run", "--keep-going", "--trace", "trace.json", "main.py")
    assert "1 finding." in devicefix("check", "--trace", "trace.json").stderr
    assert devicefix("check", "--trace", "trace.json", "--write-baseline").exit_code == 0
    devicefix("check", "--write-baseline")
    assert "runtime-mismatch" in (root / "devicefix-baseline.json").read_text()
    assert devicefix("check", "--trace", "trace.json").exit_code == 0
