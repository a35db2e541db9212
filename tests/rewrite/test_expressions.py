import pytest

APPENDED = [
    ("y = x", "x", "y = x.to(d)"),
    ("y = x[0].t()", "x[0]", "y = x[0].to(d).t()"),
    ("y = a + b", "a + b", "y = (a + b).to(d)"),
    ("y = c * (a + b)", "a + b", "y = c * (a + b).to(d)"),
    ("y = f(a + b)", "a + b", "y = f((a + b).to(d))"),
    ("y = (f)(a + b)", "a + b", "y = (f)((a + b).to(d))"),
    ("y = f(k=(a + b))", "a + b", "y = f(k=(a + b).to(d))"),
    ("y = (a) + (b)", "(a) + (b)", "y = ((a) + (b)).to(d)"),
    ("y = -a", "-a", "y = (-a).to(d)"),
    ("y = a if c else b", "a if c else b", "y = (a if c else b).to(d)"),
    ("y = 1_0", "1_0", "y = (1_0).to(d)"),
    ("y = a, b", "a, b", "y = (a, b).to(d)"),
    ("y = (a, b)", "(a, b)", "y = (a, b).to(d)"),
    ("y = (  # why (\n    a\n    + b\n)", "a + b", "y = (  # why (\n    a\n    + b\n).to(d)"),
    ("y = a + \\\n    b", "a +...", "y = (a + \\\n    b).to(d)"),
    ("y = f(\n    a,\n)  # why", "f(...", "y = f(\n    a,\n).to(d)  # why"),
    ("y = (\n    a\n    .b()\n)", "a.b()", "y = (\n    a\n    .b()\n    .to(d)\n)"),
    ("y = f'{x:>3}'", "x", "y = f'{x.to(d):>3}'"),
]


@pytest.mark.parametrize(("before", "snippet", "after"), APPENDED)
def test_append(bench, before, snippet, after):
    bench.check(before, [("append", snippet, ".to(d)")], after)


REPLACED = [
    ("f(x)", "a or b", "f(a or b)"),
    ("x.y", "a or b", "(a or b).y"),
    ("(x).y", "a or b", "(a or b).y"),
    ("2 * x", "a + b", "2 * (a + b)"),
    ("x == 1", "a + b", "a + b == 1"),
    ("1 if x else 2", "a if b else c", "1 if (a if b else c) else 2"),
    ("f(k=x)", "a if b else c", "f(k=a if b else c)"),
    ("f(x, 'a', 'b')", 'g("cpu", "it\'s")', "f(g('cpu', \"it's\"), 'a', 'b')"),
    ('f(x, "a")', 'g("cpu")', 'f(g("cpu"), "a")'),
    ('f"{x}"', 'b["k"]', "f\"{b['k']}\""),
    ("f'{x}'", "b['k']", "f'{b[\"k\"]}'"),
    ("if c:\n    y = x", "g(\n    1,\n)", "if c:\n    y = g(\n        1,\n    )"),
]


@pytest.mark.parametrize(("before", "code", "after"), REPLACED)
def test_replace(bench, before, code, after):
    bench.check(before, [("replace", "x", code)], after)


DROPPED = [
    ("m = load().to(d)", "load().to(d)", "m = load()"),
    ("m.to(d).eval()", "m.to(d)", "m.eval()"),
    ("n = m.to(d)", "m.to(d)", "n = m"),
    ("load().to(d)", "load().to(d)", "load()"),
    ("n = (a or b).to(d)", "(a or b).to(d)", "n = a or b"),
    ("(a or b).to(d).eval()", "(a or b).to(d)", "(a or b).eval()"),
    ("m = load(\n    p,\n).to(d)  # why", "load(p,).to(d)", "m = load(\n    p,\n)  # why"),
    ("m = load().to(\n    d  # why\n)", "load()...", "# why\nm = load()"),
    ("m = load() \\\n    .to(d)", "load()...", "m = load()"),
    (
        "m = (\n    load()\n    .to(d)\n    .eval()\n)",
        "load().to(d)",
        "m = (\n    load()\n    .eval()\n)",
    ),
    (
        "m = (\n    load()  # why\n    .to(d)\n    .eval()\n)",
        "load() # why .to(d)",
        "m = (\n    load()  # why\n    .eval()\n)",
    ),
    ("a()\nm.to(d)", "m.to(d)", "a()"),
    ("class C:\n    m = m.to(d)", "m.to(d)", "class C:\n    m = m"),
    ("a()\nself.m = self.m.to(d)", "self.m.to(d)", "a()"),
    ("a()\nm = m.to(d) if gpu else m", "m.to(d)", "a()"),
    ("m = m.to(d) if ask() else m", "m.to(d)", "m = m if ask() else m"),
]


@pytest.mark.parametrize(("before", "snippet", "after"), DROPPED)
def test_drop_call(bench, before, snippet, after):
    bench.check(before, [("drop_call", snippet)], after)


BUFFER = ('self.register_buffer("t", ', ", persistent=False)")
COMBINED = {
    "wrap": ("y = a + b", [("wrap", "a + b", "f(", ")")], "y = f(a + b)"),
    "wrap in an operator": ("y = (a or b)[0]", [("wrap", "a or b", "-", "")], "y = (-(a or b))[0]"),
    "wrap a tuple": ("y = a, b", [("wrap", "a, b", "f(", ")")], "y = f((a, b))"),
    "wrap a generator": ("f(x for x in y)", [("wrap", "(x...", "g(", ")")], "f(g((x for x in y)))"),
    "rewrap": ("y = T(a + b)", [("rewrap", "T(...", "a + b", "", ".t()")], "y = (a + b).t()"),
    "rewrap a statement": (
        "self.t = f(\n    1,\n)  # why",
        [("rewrap", "self.t =", "f(...", *BUFFER), ("add_keyword", "f(...", "k", "2")],
        'self.register_buffer("t", f(\n    1,\n    k=2,\n), persistent=False)  # why',
    ),
    "rewrap drops idle parentheses": (
        "self.t = (a + b)",
        [("rewrap", "self.t =", "a + b", *BUFFER)],
        'self.register_buffer("t", a + b, persistent=False)',
    ),
    "append around a keyword": (
        "y = f(1) + b",
        [
            ("append", "f(1) + b", ".to(d)"),
            ("add_keyword", "f(1)", "k", "2"),
            ("append", "b", ".t"),
        ],
        "y = (f(1, k=2) + b.t).to(d)",
    ),
    "all on one call": (
        "y = f(1)",
        [("append", "f(1)", ".b"), ("wrap", "f(1)", "g(", ")"), ("add_keyword", "f(1)", "k", "2")],
        "y = g(f(1, k=2)).b",
    ),
    "append to a replacement": (
        "y = x.z",
        [("append", "x", ".t()"), ("replace", "x", "a + b")],
        "y = (a + b).t().z",
    ),
    "two appends": ("y = x", [("append", "x", ".b()"), ("append", "x", ".a()")], "y = x.a().b()"),
    "swap a call": (
        "x = x.cuda()",
        [("drop_call", "x.cuda()"), ("append", "x.cuda()", ".to(d)")],
        "x = x.to(d)",
    ),
    "two dropped links": (
        "a()\nm = m.to(d).cuda()",
        [("drop_call", "m.to(d)"), ("drop_call", "m.to(d).cuda()")],
        "a()",
    ),
}


@pytest.mark.parametrize(("before", "edits", "after"), COMBINED.values(), ids=COMBINED)
def test_edits_nest_in_any_order(bench, before, edits, after):
    bench.check(before, edits, after)
    bench.check(before, edits[::-1], after)


def test_code_that_an_f_string_prints_is_left(bench):
    rejections = bench.draft("print(f'{x = }')\n", [("append", "x", ".to(d)")])
    assert "prints this code" in rejections[0].reason
