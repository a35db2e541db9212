"""The generated table of operators, and its reader."""

import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest

from devicefix.facts.knowledge import operators
from devicefix.facts.knowledge.operators import functions
from devicefix.facts.knowledge.operators.entries import CPU, Placed, judge, write_operation


def roles(name):
    return " ".join(f"{each.name}={each.role}" for each in operators.function(name).operands)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("torch.add", "input=cpu_scalar other=cpu_scalar"),
        ("torch.Tensor.__iadd__", "self=same other=cpu_scalar"),
        ("torch.logaddexp", "input=same other=same"),
        ("torch.addcmul", "input=same tensor1=same tensor2=cpu_scalar"),
        ("torch.Tensor.masked_fill", "self=same mask=same value=scalar"),
        ("torch.allclose", "input=cpu_scalar other=cpu_scalar"),
        ("torch.stack", "tensors=same"),
        ("torch.linalg.solve_triangular", "input=same B=same"),
        ("torch.sparse_coo_tensor", "indices=same values=same"),
        ("torch.tensor_split", "input=same tensor_indices_or_sections=host"),
        ("torch.Tensor.expand_as", "self=same other=any"),
        ("torch.Tensor.type_as", "self=any other=same"),
        ("torch.Tensor.__getitem__", "self=same index=index"),
        ("torch.nn.functional.cross_entropy", "input=same target=same weight=same"),
        ("torch.distributed.all_gather", "tensor_list=same tensor=same"),
    ],
)
def test_roles(name, expected):
    assert roles(name) == expected


def test_factories_and_results():
    factories = ["zeros", "linspace", "tensor", "fft.rfftfreq", "signal.windows.hann", "randperm"]
    assert all(operators.function(f"torch.{name}").is_factory for name in factories)
    assert not operators.function("torch.zeros_like").is_factory
    assert operators.function("torch.randperm").is_random
    assert operators.function("torch.distributed.all_reduce").is_collective
    assert operators.method("item").result == "none"
    assert operators.function("torch.no_such_function") is None


def test_arguments_are_bound_by_position_and_keyword():
    pairs = operators.function("torch.gather").bind(["x", 1], {"index": "i"})
    assert [(operand.name, value) for operand, value in pairs] == [("input", "x"), ("index", "i")]
    assert len(operators.function("torch.meshgrid").bind(["a", "b", "c"], {})) == 3


@pytest.mark.parametrize(
    ("tensors", "expected"),
    [
        ([("cpu_scalar", CPU, True), ("cpu_scalar", 1, False)], (1, None)),
        ([("cpu_scalar", 0, True), ("cpu_scalar", 1, False)], (0, 1)),
        ([("scalar", 0, True), ("scalar", 1, False)], (1, None)),
        ([("same", CPU, False), ("scalar", 0, True)], (1, 0)),
        ([("same", CPU, False), ("number", 0, True)], (0, None)),
        ([("same", CPU, False), ("index", 0, False)], (0, 1)),
        ([("same", 0, False), ("index", CPU, False), ("any", 1, False)], (0, None)),
        ([("same", 0, False), ("host", 0, False)], (0, 1)),
    ],
)
def test_judging_a_call(tensors, expected):
    assert judge([Placed(*each) for each in tensors]) == expected


def test_every_entry_reads_back():
    lines = [f"{name} {write_operation(operators.function(name))}" for name in operators.names()]
    assert lines == functions.TABLE.strip().splitlines()


def test_the_table_loads_without_torch_or_the_analysis():
    code = (
        "import sys; from devicefix.facts.knowledge import operators; operators.method('add');"
        "print(*(m for m in sys.modules if m.startswith(('torch', 'devicefix.facts.'))))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert all(name.startswith("devicefix.facts.knowledge") for name in loaded)


GENERATE = """
import torch
from devicefix.facts.knowledge import operators
from tools.operator_table import devices, kernels, probing, samples, schemas

assert all(operators.kernel(name) == roles for name, roles in kernels.kernel_roles().items())
x = torch.rand(2, 2)
calls = {"addcmul": (x, x + 1, x + 2), "isclose": (x, x + 1), "tensor_split": (x, torch.arange(2))}
with devices.cuda_without_driver():
    for name, args in calls.items():
        call = samples.Call(getattr(torch, name), args, {})
        found, _ = probing.probe(schemas.signature(name, is_method=False), [call])
        assert found == operators.function(f"torch.{name}"), found
"""


def test_the_generator_gives_what_the_table_holds():
    """A sample only: `python -m tools.operator_table --check` takes a minute."""
    if find_spec("torch") is None or version("torch").partition("+")[0] not in functions.__doc__:
        pytest.skip("needs the torch that the table was written from")
    subprocess.run([sys.executable, "-c", GENERATE], cwd=Path(__file__).parents[2], check=True)
