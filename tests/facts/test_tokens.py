"""Large sets of tokens, which are kept as bits, behave as plain ones."""

from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devicefix.config.settings import Settings
from devicefix.engine.scan import scan
from devicefix.facts.evidence import tokens
from devicefix.files.project import Project

INPUTS = sorted((Path(__file__).parents[2] / "golden").glob("*/*/before"))
SETS = st.frozensets(st.integers(0, 9) | st.sampled_from("abc"))


def always_as_bits():
    return patch.object(tokens, "_MOST_IN_A_PLAIN_SET", 0)


def in_every_form(plain, relative):
    """Plain, with a numbering of its own, and with that of another set."""
    with always_as_bits():
        return [plain, tokens.compact(plain), (relative | plain) & tokens.compact(plain)]


@given(SETS, SETS)
def test_bits_behave_as_a_plain_set(first, second):
    with always_as_bits():
        relative = tokens.compact(first | {"other"})
    for a in in_every_form(first, relative):
        assert (set(a), len(a), hash(a), bool(a)) == (first, len(first), hash(first), bool(first))
        assert [each in a for each in second] == [each in first for each in second]
        for b in in_every_form(second, relative):
            assert set(a | b) == first | second
            assert set(a & b) == first & second
            assert (a == b) == (first == second)


@pytest.mark.parametrize("root", INPUTS, ids=lambda root: "/".join(root.parts[-3:-1]))
def test_findings_do_not_depend_on_the_form(root):
    def findings():
        project = Project(root)
        return scan(project, Settings(use_cache=False), project.paths)[:2]

    plain = findings()
    with always_as_bits():
        assert findings() == plain
