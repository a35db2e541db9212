import pytest

from devicefix.files.source import SourceFile
from devicefix.model.edits import Edit, Span
from devicefix.model.findings import FileError
from devicefix.rewrite import region
from devicefix.rewrite.apply import apply_edits
from devicefix.rewrite.draft import Draft

CODE = "y = m.to(d, k=x)\n"
CALL = "m.to(..."


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("replace", "d", "a"), ("replace", "d", "b")),
        (("replace", CALL, "a"), ("append", "x", ".t()")),
        (("replace", CALL, "a"), ("add_keyword", CALL, "z", "1")),
        (("drop_call", CALL), ("replace", "d", "a")),
        (("drop_call", CALL), ("replace", CALL, "a")),
        (("add_keyword", CALL, "z", "1"), ("add_keyword", CALL, "z", "2")),
        (("remove_argument", CALL, "d"), ("append", "d", ".t()")),
        (("rewrap", CALL, "m", "f(", ")"), ("replace", "x", "a")),
        (("remove_statement", "y ="), ("append", "x", ".t()")),
        (("remove_statement", "y ="), ("guard", "y =", "g")),
        (("replace_statement", "y =", "a()"), ("remove_statement", "y =")),
    ],
)
def test_the_earlier_of_two_conflicting_fixes_wins(bench, one, other):
    for first, second in (one, other), (other, one):
        rejections = bench.draft(CODE, [first], [second])
        assert {index: each.rival for index, each in rejections.items()} == {1: 0}


def test_a_rejected_fix_blocks_no_other(bench):
    first, second, third = ("replace", "d", "a"), ("replace", CALL, "b"), ("replace", "x", "c")
    assert list(bench.draft(CODE, [first], [second], [third])) == [1]


def test_a_removal_inside_a_removal_is_no_conflict(bench):
    draft = bench.draft(CODE + "a()\n", [("remove_statement", "y =")], [("drop_call", CALL)])
    assert draft.text == "a()\n"


def test_a_fix_at_odds_with_itself_is_an_error(bench):
    with pytest.raises(FileError, match="two of its edits change the same code"):
        bench.apply({"a.py": CODE}, ("replace", "d", "a"), ("drop_call", CALL))


def test_the_result_must_parse(bench):
    with pytest.raises(FileError, match="the result has a syntax error"):
        bench.apply({"a.py": CODE}, ("append", "x", ".to("))


@pytest.mark.parametrize("span", [Span(1, 5, 1, 7), Span(9, 0, 9, 1)])
def test_an_edit_must_lie_on_a_node(span):
    with pytest.raises(FileError, match="does not suit `replace`"):
        apply_edits(SourceFile("a.py", CODE.encode()), [Edit("replace", "a.py", span, "a")])


FILLER = "def other():\n    return 1\n" * 200


def test_only_the_edited_function_of_a_long_file_is_parsed(bench, monkeypatch):
    parsed, parse = [], region.parse
    monkeypatch.setattr(region, "parse", lambda text: parsed.append(text) or parse(text))
    code = (
        "import torch\n"
        + FILLER
        + "def f(\n    a,\n):\n    d = 0\n    m(torch.ones(1), d)\n"
        + FILLER
    )
    edits = [("replace", "d", "a"), ("drop_unused", "d"), ("ensure_import", "d", "import torch")]
    draft = bench.draft(code, edits)
    assert isinstance(draft, Draft)
    assert "):\n    m(torch.ones(1), a)\n" in draft.text
    assert parsed
    assert not any("other" in text for text in parsed)


@pytest.mark.parametrize(
    "function",
    [
        'def f():\n    if c:\n        s = """\n    def fake():\n"""\n        m(x)\n',
        'def f():\n    if c:\n        s = """\n    def fake():\n        """\n        m(x)\n',
        'def f():\n    m(x)\n    s = """\ntext\n"""\n',
        "def f():\n    m(x) + [\n1]\n",
        "def f():\n    m(x) + \\\n1\n",
    ],
)
def test_misleading_indentation_falls_back_to_the_whole_file(bench, function):
    after = bench.unformatted(FILLER + function + FILLER, [("append", "x", ".t()")])
    assert after == FILLER + function.replace("m(x)", "m(x.t())") + FILLER
