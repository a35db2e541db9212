import ast
import warnings

import pytest

from devicefix.files.source import SourceFile
from devicefix.files.syntax import parse
from devicefix.model.findings import FileError

NEWER = [
    "def f[T: (int, str), *Ts, **P](x: T = probe(1)): pass",
    "async def f[\n    T = int,  # é ]\n](\n    x,\n): probe(1)",
    "class Größe[T](Base[T]): x = probe(1)",
    "class C[T = 'é]']: x = probe(1)",
    "type Größe = probe(1)",
    "if a: type Pair[\n    T\n] = probe(1)",
    "try: pass\nexcept* A as e: probe(1)",
    "try: pass\nexcept A, f(a, b), C,: probe(1)",
    'x = f"é{d["é"]!r:>{w}}" "{"; probe(1)',
    'x = f"{\n    probe(1)  # }"\n}"',
    'x = f"{"\\n".join(f"{probe(1)=}" for a in b)}"',
    'x = f"\\N{DASH}{{{d["k"]}}}" + rf"\\{probe(1)}"',
    'def g(): return f"{yield d["k"]}{a, *probe(1)}"',
    'x = t"é{probe(1):{a}.{b}}" T""',
    "def f(*args: *Ts) -> tuple[int, *Ts]: probe(1)",
]


@pytest.mark.parametrize("code", NEWER)
def test_newer_syntax_keeps_true_positions(code):
    text = f"type = lazy = 1\n{code}\nprobe(2)\n"
    tree = parse(text)
    probes = [
        ast.get_source_segment(text, node)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "probe"
    ]
    assert sorted(probes) == ["probe(1)", "probe(2)"]
    assert [ast.get_source_segment(text, node) for node in tree.body[:2]] == [
        "type = lazy = 1",
        code.removesuffix("; probe(1)"),
    ]
    SourceFile("a.py", text.encode()).check_syntax()


def test_a_newer_f_string_means_what_its_older_spelling_means():
    newer = parse('x = f"cuda:\\t{c["gpu"]!s:>{w}}{{" "é" f"{n = }"').body[0].value
    namespace = {"c": {"gpu": 1}, "w": 2, "n": "a"}
    assert eval(compile(ast.Expression(newer), "", "eval"), namespace) == "cuda:\t 1{én = 'a'"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = 1\nprint 'a'\n", "syntax error in line 2: Missing parentheses"),
        ("def f[T](x): pass\nx = = 1\n", "syntax error in line 2"),
        ("def f[1 2](x): pass\n", "syntax error in line"),
        ("def f[T(x): pass\n", "syntax error in line 1"),
        ('x = f"{a"\n', "syntax error in line 1"),
        ('x = f"{}"\n', "syntax error in line 1"),
        ('x = f"{a!x}"\n', "syntax error in line 1"),
        ("x = 'open\n", "syntax error in line 1"),
        ("a = 1\nb = 2\0", "null byte in line 2"),
        ("x = " + "(" * 5000 + ")" * 5000, "nested too deeply"),
        ("x = " + "-" * 50_000 + "1", "nested too deeply"),
        ("".join(" " * depth + "if a:\n" for depth in range(200)), "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("method", [SourceFile.parse, SourceFile.check_syntax])
def test_refusals_name_the_place_and_cause(text, cause, method):
    with pytest.raises(FileError, match=cause):
        method(SourceFile("a.py", text.encode()))


@pytest.mark.parametrize(
    "text",
    ["nonlocal a", "def f(a, a): from b import *", "a = 1\nfrom __future__ import b", r"'\d'", ""],
)
def test_the_quick_check_accepts_in_silence_what_parses(text):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        SourceFile("a.py", text.encode()).check_syntax()
        assert isinstance(parse(text), ast.Module)
    assert not caught


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = 1\n<<<<<<< HEAD\n=======\n>>>>>>> b\n", "has an unresolved merge conflict in line 2"),
        ('a = 1\nprint "hello"\n', "is Python 2 .syntax error in line 2"),
        ("try:\n  pass\nexcept A, e:\n  print e\n", "is Python 2"),
        ("raise ValueError, 'no'", "is Python 2"),
        ("mode = 0755", "is Python 2"),
        ("import {{ cookiecutter.name }}", "is a template"),
        ("{% if gpu %}\nimport torch\n{% endif %}", "is a template"),
        ("class ${name}: pass", "is a template"),
        ("version https://git-lfs.github.com/spec/v1\n", "is a Git LFS pointer"),
        ("a = = '{{ b }} `c`'  # <>", "has a syntax error"),
    ],
)
def test_what_is_not_python_3_is_named(text, cause):
    with pytest.raises(FileError, match=f"^{cause}"):
        parse(text)
