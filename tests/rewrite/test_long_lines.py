"""Their cost is measured by `benchmarks.projects`."""

import pytest

from devicefix.model.edits import Span
from devicefix.rewrite.document import Document
from devicefix.rewrite.line_width import line_lengths


def test_a_line_of_a_megabyte_is_measured():
    line = "f(" + "[1,2]," * 200_000 + ")"  # A pattern that backtracks would take hours.
    assert line_lengths(f"\n{line}\n{line.replace(',', ', ', 1)}\n") == {len(line) + 1: 1}


@pytest.mark.parametrize(("offset", "column"), [(2, 0), (3, 2), (4, 3), (5, 7), (6, 8)])
def test_byte_columns_of_wide_characters(offset, column):
    document = Document("a\néb🙂c\n")
    assert document.offset(2, column) == offset
    assert document.span(offset, offset) == Span(2, column, 2, column)
