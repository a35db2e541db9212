import pytest

from devicefix.files.source import SourceFile
from devicefix.model.edits import Editor
from devicefix.rewrite.apply import apply_edits

REMOVED = {
    "between others": ("a()\nm()\nb()", "a()\nb()"),
    "comments stay": ("# above\nm(  # inside\n)  # after\nb()", "# above\n# inside\n# after\nb()"),
    "first of a line": ("m(); b()  # why", "b()  # why"),
    "middle of a line": ("a(); m(); b()", "a(); b()"),
    "last of a line": ("a(); m();", "a();"),
    "one-line if": ("if c: m()\nb()", "b()"),
    "one-line if with more": ("if c: m(); a()", "if c: a()"),
    "one-line loop": ("for i in r: m()  # why", "for i in r: pass  # why"),
    "pointless if": ("if torch.cuda.is_available():\n    m()\nb()", "b()"),
    "pointless if with comments": ("if c:  # one\n    # two\n    m()\nb()", "# one\n# two\nb()"),
    "nested ifs": ("if c:\n    if hasattr(a, 'b'):\n        m()\nb()", "b()"),
    "test with an effect": ("if ask():\n    m()", "if ask():\n    pass"),
    "test that binds": ("if n := c:\n    m()", "if n := c:\n    pass"),
    "else": ("if ask():\n    a()\nelse:\n    m()\nb()", "if ask():\n    a()\nb()"),
    "one-line else": ("if c: a()\nelse: m()", "if c: a()"),
    "else of a try": (
        "try:\n    a()\nexcept E:\n    b()\nelse:\n    m()",
        "try:\n    a()\nexcept E:\n    b()",
    ),
    "last elif": ("if c:\n    a()\nelif e:\n    m()\nb()", "if c:\n    a()\nb()"),
    "if before elif": ("if c:\n    m()\nelif e:\n    a()", "if c:\n    pass\nelif e:\n    a()"),
    "if before else": ("if c:\n    m()\nelse:\n    a()", "if not c:\n    a()"),
    "negated if": ("if not (c or e):\n    m()\nelse:\n    a()", "if c or e:\n    a()"),
    "compound test": ("if c or e:\n    m()\nelse:\n    a()", "if not (c or e):\n    a()"),
    "comparison": (
        "if c is None:\n    m()\nelse:  # why\n    a()",
        "if c is not None:  # why\n    a()",
    ),
    "elif before else": (
        "if c:\n    b()\nelif e:\n    m()\nelse:\n    a()",
        "if c:\n    b()\nelif not e:\n    a()",
    ),
    "function": ("def f():\n    m()", "def f():\n    pass"),
    "handler": ("try:\n    a()\nexcept E:\n    m()", "try:\n    a()\nexcept E:\n    pass"),
    "case": ("match c:\n    case 1:\n        m()", "match c:\n    case 1:\n        pass"),
    "paragraph": ("a()\n\nm()\n\nb()", "a()\n\nb()"),
    "end of a paragraph": ("a()\nm()\n\nb()", "a()\n\nb()"),
    "start of a paragraph": ("a()\n\nm()\nb()", "a()\n\nb()"),
    "before a function": ("a()\n\nm()\n\n\ndef f(): ...", "a()\n\n\ndef f(): ..."),
    "after a function": ("def f(): ...\n\n\nm()\n\nb()", "def f(): ...\n\n\nb()"),
    "start of a block": ("if c:\n    m()\n\n    a()", "if c:\n    a()"),
    "end of a block": ("if c:\n    a()\n\n    m()\nb()", "if c:\n    a()\nb()"),
}


@pytest.mark.parametrize(("before", "after"), REMOVED.values(), ids=REMOVED)
def test_remove_statement(bench, before, after):
    bench.check(before, [("remove_statement", "m(")], after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("m()\n\na()", "a()"),
        ("a()\n\nm()", "a()"),
        ("m()", ""),
        ("a()\n\f\nm()\nb()", "a()\n\f\nb()"),
    ],
)
def test_removal_at_the_edges_of_a_file(bench, before, after):
    bench.check(before, [("remove_statement", "m(")], after, top_level=True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a()\n\nm()\n\nn()\n\nb()", "a()\n\nb()"),
        ("if c:\n    m()\nelse:\n    n()\nb()", "b()"),
        ("if c:\n    m()\nelif e:\n    n()\nb()", "b()"),
        ("if ask():\n    m()\nelse:\n    n()", "if ask():\n    pass"),
        ("while c:\n    m()\n\n    n()", "while c:\n    pass"),
        ("m(); n()\nb()", "b()"),
    ],
)
def test_remove_several(bench, before, after):
    bench.check(before, [("remove_statement", "m("), ("remove_statement", "n(")], after)


GUARD = ("guard", "m(", "g")
BEFORE, AFTER = ("insert_before", "m(", "b()"), ("insert_after", "m(", "a()")
CHANGED = {
    "guard": (
        "# why\nm(\n    1,\n)  # so",
        [GUARD],
        "# why\nif g:\n    m(\n        1,\n    )  # so",
    ),
    "guard in a shared line": ("x(); m()  # why", [GUARD], "x()\nif g:\n    m()  # why"),
    "guard in a one-line if": ("if c: m()", [GUARD], "if c:\n    if g:\n        m()"),
    "guard after a backslash": ("if c: \\\n    m()", [GUARD], "if c:\n    if g:\n        m()"),
    "two guards": ("m()", [GUARD, ("guard", "m(", "a or b")], "if (a or b) and g:\n    m()"),
    "guard of neighbours": ("m()\nn()", [GUARD, ("guard", "n(", "g")], "if g:\n    m()\n    n()"),
    "guard that its neighbour changes": (
        "g = n()\nm()",
        [GUARD, ("guard", "g =", "g")],
        "if g:\n    g = n()\nif g:\n    m()",
    ),
    "everything at once": (
        "m(x)",
        [AFTER, GUARD, BEFORE, ("append", "x", ".t()"), ("insert_before", "m(", "a()")],
        "b()\na()\nif g:\n    m(x.t())\na()",
    ),
    "insert in a one-line else": (
        "if c: x()\nelse: m()",
        [AFTER],
        "if c: x()\nelse:\n    m()\n    a()",
    ),
    "insert beside a removal": (
        "if c:\n    m()",
        [("remove_statement", "m("), AFTER],
        "if c:\n    a()",
    ),
    "insert keeps a directive attached": (
        "# why\n# pylint: disable=all\nm()",
        [BEFORE],
        "# why\nb()\n# pylint: disable=all\nm()",
    ),
    "insert before decorators": (
        "@one\n@two\ndef f(): ...",
        [("insert_before", "def f", "b()")],
        "b()\n@one\n@two\ndef f(): ...",
    ),
    "insert after a block": (
        "for i in r:\n    m()",
        [("insert_after", "for i", "z()"), AFTER],
        "for i in r:\n    m()\n    a()\nz()",
    ),
    "replace": ("m(1)  # why", [("replace_statement", "m(", "a()\nb()")], "a()\nb()  # why"),
    "replace in a shared line": (
        "if c: m()",
        [("replace_statement", "m(", "for i in r:\n    a()")],
        "if c:\n    for i in r:\n        a()",
    ),
    "unwrap a with": (
        "with (\n    c() as x,  # one\n):  # two\n    # three\n    m(x)\n\n    n()",
        [("replace_statement", "with", "x = c()"), GUARD],
        "# one\n# two\nx = c()\n# three\nif g:\n    m(x)\n\nn()",
    ),
    "unwrap into nothing": (
        "if e:\n    with c(): m()",
        [("replace_statement", "with", "")],
        "if e:\n    m()",
    ),
    "guard a with": (
        "with c():\n    m(x)",
        [("guard", "with", "g"), ("insert_before", "with", "b()"), ("append", "x", ".t()"), AFTER],
        "b()\nif g:\n    with c():\n        m(x.t())\n        a()",
    ),
}


@pytest.mark.parametrize(("before", "edits", "after"), CHANGED.values(), ids=CHANGED)
def test_statement_edits(bench, before, edits, after):
    bench.check(before, edits, after)


@pytest.mark.parametrize("step", ["\t", "  "])
def test_new_blocks_are_indented_like_the_file(bench, step):
    edits = [GUARD, ("insert_after", "m(", "if h:\n    a()")]
    after = "if c:\n>if g:\n>>m()\n>if h:\n>>a()".replace(">", step)
    bench.check(f"if c:\n{step}m()", edits, after, top_level=True)
    before = f"def f():\n{step}pass\n"
    bench.check(f"{before}m()", [GUARD], f"{before}if g:\n{step}m()", top_level=True)


def test_indenting_leaves_the_inside_of_strings(bench):
    before, after = 'm("""\n  text\n""",\n  1)', 'if g:\n    m("""\n  text\n""",\n      1)'
    bench.check(before, [GUARD], after, top_level=True)


def test_mixed_line_ends_stay(bench):
    before = "with c():\r\n    a()\n    b()\r\n    m(x)\n    d()\r"
    edits = [("replace_statement", "with", "c()")]
    assert bench.unformatted(before, edits) == "c()\r\na()\nb()\r\nm(x)\nd()\r"


@pytest.mark.parametrize("filler", ["", "a()\n" * 400], ids=["short", "long"])
def test_syntax_newer_than_the_interpreter(filler):
    code = filler + 'type T = int\ndef f[U](m, d):\n    print(f"{d["#"]}")\n    m.to(d)  # why\n'
    source = SourceFile("a.py", code.encode())
    move = source.parse().body[-1].body[-1]
    result = apply_edits(source, [Editor("a.py").guard(move, "d")]).decode()
    assert result == code.replace("    m.to", "    if d:\n        m.to")
