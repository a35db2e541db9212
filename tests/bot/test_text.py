"""Markdown, the stored marker, and the lines of a suggestion."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from devicefix.bot.errors import BotError
from devicefix.bot.fingerprints import Fingerprints
from devicefix.bot.hunks import Suggestion, added_lines, suggest
from devicefix.bot.markdown import fenced, prose
from devicefix.bot.marker import Marker, read_marker
from devicefix.files.project import Project
from devicefix.model.changes import Change
from devicefix.model.edits import Span
from devicefix.model.findings import Finding

from .support.programs import FAULTY

PIECES = [
    *"`` \n\\()*_.,a",
    "```",
    "@a",
    "#1",
    "GH-1",
    "<b>",
    "[a](b)",
    "&#64;",
    "www.a.b",
    "a://b",
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
repeatably = settings(derandomize=True, deadline=None, database=None, max_examples=100)
MARKDOWN = MarkdownIt()


@repeatably
@given(texts)
def test_prose_is_only_harmless_words_and_code(message):
    _, inline, _ = MARKDOWN.parse(f"Fix: {prose(message)}")
    assert {span.type for span in inline.children} <= {"text", "code_inline"}
    words = " ".join(span.content for span in inline.children if span.type == "text")
    assert not any(sign in words for sign in ("@", "#", "GH-1", "www.", "://", "`"))


def test_ordinary_prose_stays_as_it_is():
    message = "`torch.zeros(4, 2)` is made on the CPU (by default), but `x`'s device isn't known."
    assert prose(message) == message


@repeatably
@given(texts)
def test_no_text_breaks_out_of_a_fence(text):
    (block,) = MARKDOWN.parse(fenced(f"{text}\n", "diff"))
    assert block.content == f"{text}\n"


def test_markers_and_fingerprints_of_version_1_stay_readable(tmp_path):
    project = Project(tmp_path, overlay={"model.py": FAULTY.encode()})
    name = Fingerprints(project).of(Finding("tensor-factory", "model.py", Span(7, 16, 7, 30), ""))
    stored = "<!-- devicefix:1 head=abc rest=def findings=0123456789a,d0a4d98ae6f -->"
    marker = Marker(frozenset({"0123456789a", name}), "abc", "def")
    assert read_marker(f"A maintainer's note.\r\n{stored}\r\n\r\nText") == marker
    assert str(marker) == stored
    assert read_marker("<!-- devicefix:1 withdrawn=yes -->") == Marker(withdrawn=True)


def test_a_marker_of_a_later_version_is_not_guessed_at():
    with pytest.raises(BotError, match="Upgrade devicefix"):
        read_marker("<!-- devicefix:2 anything -->")


def test_added_lines_are_counted_in_the_new_file():
    patch = (
        "@@ -1,2 +1,3 @@\n a\n-b\n+++c\n+@@ -1 +9 @@\n@@ -9 +10 @@ def f():\n-x\n\\ No newline\n+y"
    )
    assert added_lines(patch) == {2, 3, 10}


@pytest.mark.parametrize(
    ("after", "allowed", "expected"),
    [
        (b"a\nB\nc\n", {2}, Suggestion(range(2, 3), "B\n")),
        (b"a\nc\n", {2}, Suggestion(range(2, 3), "")),
        (b"a\nnew\nb\nc\n", {1}, Suggestion(range(1, 2), "a\nnew\n")),
        (b"a\nnew\nb\nc\n", {2}, Suggestion(range(2, 3), "new\nb\n")),
        (b"a\nnew\nb\nc\n", {3}, None),
        (b"A\nb\nC\n", {1, 2, 3}, Suggestion(range(1, 4), "A\nb\nC\n")),
        (b"A\nb\nC\n", {1, 3}, None),
    ],
)
def test_a_suggestion_is_the_whole_change_on_allowed_lines(after, allowed, expected):
    assert suggest(Change("a.py", b"a\nb\nc\n", after), allowed) == expected
