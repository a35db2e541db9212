from hypothesis import given
from hypothesis import strategies as st

from devicefix.server.text import Text

texts = st.lists(st.sampled_from(["a", "b", "é", "😀", "\f", "\n", "\r\n"])).map("".join)


@given(texts, texts, st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_the_edits_turn_one_text_into_the_other(old, new, encoding):
    for edit in reversed(Text(old, encoding).edits_to(new)):
        old = Text(old, encoding).edited(edit.range, edit.new_text)
    assert old == new
