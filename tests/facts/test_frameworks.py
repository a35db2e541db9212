import pytest

from devicefix.facts.project.frameworks import may_use_torch


@pytest.mark.parametrize(
    ("line", "expected"),
    [(b"import os, trl", True), (b"import gpytorch", True), (b"from a import strlines", False)],
)
def test_a_short_name_inside_a_word_is_no_sign_of_torch(line, expected):
    assert may_use_torch(line) is expected
