"""Holds each built-in library file against the installed library."""

import importlib
import inspect
import os
import warnings

import pytest

from devicefix.facts.knowledge.catalogue import (
    built_in,
    built_in_names,
    catalogue,
    matches,
)
from devicefix.model.libraries import EVERY_ARGUMENT, RESULTS, ROLES

torch = pytest.importorskip("torch")

# Where a library keeps the names that its top level does not export.
HOMES = {
    "lightning": ["", "pytorch"],
    "torchmetrics": ["", "classification", "text", "image.fid", "image.inception", "image.kid"],
    "sklearn.metrics": ["", "pairwise"],
}
HOMES["torchmetrics"].append("image.lpip")
# Keywords of transformers 4, which version 5 takes only inside `quantization_config`.
OLDER_KEYWORDS = {"load_in_8bit", "load_in_4bit"}


def installed(package):
    return (
        importlib.import_module(package) if os.environ.get("CI") else pytest.importorskip(package)
    )


def members(package, pattern):
    """The public objects that a name of a file stands for."""
    installed(package)
    module, _, last = f"{package}.{pattern}".rpartition(".")
    found = []
    for home in HOMES.get(module, [""]):
        holder = importlib.import_module(f"{module}.{home}".rstrip("."))
        names = [name for name in dir(holder) if matches((last,), name) and name[0] != "_"]
        found += [getattr(holder, name) for name in names]
    found = [member for member in found if callable(member)]
    assert found, f"{package} has no {pattern}"
    return found


def classes_of(name, entry):
    return [cls for pattern in entry.names for cls in members(name, pattern)]


def methods_of(classes, pattern):
    names = {name for cls in classes for name in dir(cls) if matches((pattern,), name)}
    assert names, f"none of {classes} has {pattern}"
    return [getattr(cls, name) for cls in classes for name in names if hasattr(cls, name)]


def check_signature(call, function):
    if isinstance(function, property):
        return
    listed = {*call.same_device, *call.host, *call.collective, *call.places} - {EVERY_ARGUMENT}
    assert listed <= set(call.parameters)
    if call.parameters or call.tensor_if:
        real = [name for name in inspect.signature(function).parameters if name != "self"]
        assert real[: len(call.parameters)] == list(call.parameters), function
        assert not call.tensor_if or call.tensor_if in real
    for keyword in set(call.placed_by) - OLDER_KEYWORDS:
        assert f'"{keyword}"' in inspect.getsource(function)
    if call.returns and call.returns not in RESULTS:
        assert catalogue().class_named(call.returns)


def test_names_and_signatures():
    """One test for all, as the libraries share their slow imports."""
    for name in sorted(built_in_names()):
        check_library(name)


def check_library(name):
    library = built_in(name)
    assert library.packages[0] == name
    for call in library.functions:
        for pattern in call.names:
            for function in members(name, pattern):
                check_signature(call, function)
    for entry in library.classes:
        classes = classes_of(name, entry)
        for cls in classes:
            assert issubclass(cls, torch.nn.Module) == (entry.kind == "module"), cls
            assert issubclass(cls, torch.utils.data.DataLoader) == (entry.kind == "loader"), cls
            assert entry.kind != "batch" or hasattr(cls, "to")
            assert not entry.placed or "device" in inspect.signature(cls.__init__).parameters
        for hook in (*entry.hooks, *entry.gathered):
            methods_of(classes, hook)
        for call in entry.methods:
            for pattern in call.names:
                for method in methods_of(classes, pattern):
                    check_signature(call, method)
        for attribute, role in entry.attributes:
            assert role in ROLES or catalogue().class_named(role)
            assert all(has_attribute(cls, attribute) for cls in classes), attribute


def has_attribute(cls, name):
    sources = (inspect.getsource(inspect.getmodule(base)) for base in cls.__mro__[:-1])
    is_given = name in inspect.signature(cls.__init__).parameters
    return is_given or hasattr(cls, name) or any(f"self.{name} = " in source for source in sources)


def argument_lists(device):
    row = torch.tensor([0.0, 1.0, 1.0, 0.0]).to(device)
    square = torch.tensor([[2.0, 1.0], [1.0, 3.0]]).to(device)
    return [
        *([row], [square], [row, row], [square, square], [row, 1], [row, row, row]),
        *([[row, row]], [row.long()], [os.devnull, row]),
    ]


def reads_host_memory(function):
    """Some call works on the CPU, and fails in the conversion to numpy on another device."""
    for on_cpu, elsewhere in zip(argument_lists("cpu"), argument_lists("meta"), strict=True):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                function(*on_cpu)
            except Exception:
                continue
            try:
                function(*elsewhere)
            except Exception as error:
                if "meta" in f"{error}{error.__context__}".lower():
                    return True
    return False


@pytest.mark.parametrize("name", ["numpy", "pandas", "scipy", "sklearn", "matplotlib"])
def test_host_functions_refuse_a_tensor_on_another_device(name, monkeypatch, tmp_path):
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(os, "devnull", str(tmp_path / "saved"))
    patterns = [p for call in built_in(name).functions if call.host for p in call.names]
    assert [p for p in patterns if not any(map(reads_host_memory, members(name, p)))] == []


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("torch_geometric.nn.GCNConv", True),
        ("torch_geometric.nn.conv.gcn_conv.GCNConv", True),
        ("pytorch_lightning.LightningModule", True),
        ("lightning.pytorch.core.LightningModule", True),
        ("torch_geometric.transforms.GCNConv", False),
        ("torch_geometric.nn.GCNConv.Inner", False),
        ("my_geometric.nn.GCNConv", False),
    ],
)
def test_a_class_is_found_through_any_of_its_modules(name, found):
    assert (catalogue().class_named(name) is not None) == found
