import pytest

from devicefix.facts.project.frameworks import may_use_torch


@pytest.mark.parametrize(
    ("line", "expected"),
    [(b"import os, trl", True), (b"import gpytorch", True), (b"from a import strlines", False)],
)
def test_a_short_name_inside_a_word_is_no_sign_of_torch(line, expected):
    assert may_use_torch(line) is expected


@pytest.mark.parametrize(
    "line",
    [
        b"from timm.models import create",
        b"import os, peft",
        b"import_module('torch')",
        b'importorskip("trl")',
        b"y = torch.zeros(3)",
    ],
)
def test_each_way_to_reach_torch_is_a_sign(line):
    assert may_use_torch(line)
