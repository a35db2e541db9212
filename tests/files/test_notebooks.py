import ast
import json

import pytest

from devicefix.files.source import Position, SourceFile
from devicefix.model.findings import FileError


def notebook(*cells, split=lambda text: text.splitlines(keepends=True), metadata=None, **style):
    """The bytes of a notebook with one Markdown cell, and then the given code cells."""
    output = {"output_type": "stream", "text": ["zeros(3) é"], "source": 1.10}
    code = [{"cell_type": "code", "outputs": [output], "source": split(cell)} for cell in cells]
    cells = [{"cell_type": "markdown", "source": ["zeros(3) isn't code"]}, *code]
    document = {"metadata": metadata or {}, "cells": cells, "nbformat": 4}
    return json.dumps(document, **{"indent": 1, "ensure_ascii": False, **style}).encode()


def read(*cells, **options):
    return SourceFile("a.ipynb", notebook(*cells, **options))


def rewritten(data, old, new):
    source = SourceFile("a.ipynb", data)
    start = source.text.index(old)
    return source.encode([(start, start + len(old), new)])


def place_of(source, name):
    (node,) = (node for node in ast.walk(source.parse()) if getattr(node, "id", "") == name)
    return source.locate(node.lineno, node.col_offset), source.shown_line(node.lineno)


@pytest.mark.parametrize(
    "magic",
    [
        "%matplotlib inline",
        "!pip install a \\\n    b",
        "!echo it's (",
        "files = !ls",
        "a, b = %sx ls",
        "model.to??",
        "?model",
        "pip install -q torch",
        "cd ..",
        "autoreload 2",
        "tensorboard --logdir runs",
        "config Completer.use_jedi = False",
        "if a:\n    !ls",
        "%timeit -n 3 f(x)",
        "%time for a in b: f(a)",
    ],
)
def test_magics_are_tolerated_and_kept(magic):
    cells = ("", f"{magic}\ny = zeros(3)\n{magic}")
    line = magic.count("\n") + 2
    assert place_of(read(*cells), "zeros") == (Position(line, 5, 3), "y = zeros(3)")
    expected = notebook(*(cell.replace("(3)", "(3, d)") for cell in cells))
    assert rewritten(notebook(*cells), "zeros(3)", "zeros(3, d)") == expected


@pytest.mark.parametrize(
    "code",
    [
        "a = (b\n% c\n!= d)",
        's = """\n!ls\n"""',
        "a = b \\\n% c",
        "cat = f(a)",
        "ls -= 1",
        "a # b?",
        "time - start",
        "run if a else b",
        '"""\n>>> a\n"""',
    ],
)
def test_python_that_looks_like_a_magic_is_left_in_view(code):
    assert read(code).text == f"{code}\n"


def test_names_that_a_magic_reads_stay_read():
    tree = read("!run --on {device} $rank plain\n%timeit -n 3 f(x.y)").parse()
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    assert {"device", "rank", "f", "x"} <= names
    assert not {"plain", "y"} & names


@pytest.mark.parametrize(
    ("cell", "position"),
    [
        ("%time y = zeros(3)", Position(1, 11, 2)),
        ("time y = zeros(3)", Position(1, 10, 2)),
        (">>> y = zeros(3)", Position(1, 9, 2)),
        (">>> if a:\n...     y = zeros(3)", Position(2, 13, 2)),
        ("In [1]: if a:\n   ...:     y = zeros(3)", Position(2, 17, 2)),
        ("%python\ny = zeros(3)", Position(2, 5, 2)),
        ("%%capture out\n%%time\ny = zeros(3)", Position(3, 5, 2)),
        ("  a = 'é'\n  y = zeros(3)", Position(2, 7, 2)),
        ("a = 1\r\ny = zeros(3)\r\n", Position(2, 5, 2)),
    ],
)
def test_code_that_ipython_runs_is_found_and_fixed(cell, position):
    assert place_of(read(cell), "zeros") == (position, cell.splitlines()[-1])
    assert rewritten(notebook(cell), "(3)", "(3, d)") == notebook(cell.replace("(3)", "(3, d)"))


def test_other_languages_are_left_out():
    assert read("%%bash\nfor a in b; do c; done", "%%writefile a.py\nb", "x").text == "x\n"
    assert read("a <- 1", metadata={"kernelspec": {"language": "R"}}).text == ""
    assert SourceFile("new.ipynb", b"").text == ""


def test_the_suffix_may_be_in_capitals():
    assert SourceFile("A.IPYNB", notebook("x")).text == "x\n"


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"indent": 2, "ensure_ascii": True},
        {"indent": "\t"},
        {"indent": None, "separators": (",", ":")},
        {"split": str},
    ],
)
@pytest.mark.parametrize(
    ("old", "new"),
    [("zeros(3)", "zeros(3, d)"), ("b = 2", "if c:\n    b = 2"), ("a = 1\n", ""), ("z", "q\nz")],
)
def test_only_changed_lines_are_rewritten_in_the_style_of_the_file(style, old, new):
    cells = ("a = 1\nzeros(3)  # é🙂\n!ls", "b = 2")

    def saved(cells):
        return b"\xef\xbb\xbf" + notebook(*cells, **style).replace(b"\n", b"\r\n")

    assert rewritten(saved(cells), old, new) == saved(cell.replace(old, new) for cell in cells)


def test_the_escapes_of_a_changed_line_stay():
    data = notebook("f(a < b)").replace(b"<", b"\\u003c")
    assert rewritten(data, "b)", "b, c)") == data.replace(b"b)", b"b, c)")


def test_lines_at_a_border_go_to_the_cell_that_they_are_meant_for():
    data = notebook("%%time\na", "b")
    assert rewritten(data, "a\n", "x\na\ny\n") == notebook("%%time\nx\na\ny", "b")
    assert rewritten(data, "b\n", "x\nb\n") == notebook("%%time\na", "x\nb")
    assert rewritten(data, "b\n", "") == notebook("%%time\na", "")


@pytest.mark.parametrize(
    ("old", "new"), [("; f()", ""), ("get_ipython(1)\n", ""), ("...  # end of cell\n", "")]
)
def test_an_edit_that_would_damage_a_magic_or_a_cell_is_refused(old, new):
    with pytest.raises(FileError, match="cannot be rewritten"):
        rewritten(notebook("%time f()\n!ls", "b"), old, new)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{\n<<<<<<< HEAD\n"cells": []\n=======\n>>>>>>> b\n}', "merge conflict in line 2"),
        (b'{\n"cells" []}', "not valid JSON in line 2"),
        (b"[1]", "not a Jupyter notebook"),
        (b'{"cells": [{"cell_type": "code", "source": 1}]}', "not a Jupyter notebook"),
        (b'{"cells": [{"cell_type": "Code"}]}', "unknown cell_type in cell 1: 'Code'"),
        (b'{"worksheets": []}', "notebook format 3"),
        (b"[" * 200_000, "nested too deeply"),
        (notebook("a" * 5_000_001), "too much code"),
    ],
    ids=range(8),
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(FileError, match=cause):
        SourceFile("a.ipynb", data).parse()


def test_new_lines_get_prompts():
    data = notebook(">>> a = 1\n>>> if a:\n...     b")
    expected = notebook(">>> a = 1\n>>> c = 2\n>>> if a:\n...     d\n...     b")
    assert rewritten(data, "if a:\n", "c = 2\nif a:\n    d\n") == expected


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("model.fit(x,", "has a syntax error in line 1: '(' was never closed"),
        ('%%time\n  a = 1\n  b = """\n', "has a syntax error in line 3"),
        ("print 'a'", "is Python 2"),
        ("%%writefile train.py\nimport torch", "only writes a Python file"),
        ("%sql\nSELECT * FROM t", None),
        ("%md\nIt's prose.", None),
    ],
)
def test_an_odd_cell_costs_only_itself(cell, cause):
    cells = ("a = 1", cell, "y = zeros(3)")
    source = read(*cells)
    assert place_of(source, "zeros") == (Position(1, 5, 4), "y = zeros(3)")
    assert [(cut.cell, cut.cause[: len(cause)]) for cut in source.cuts] == [(3, cause)] * bool(
        cause
    )
    assert rewritten(source.data, "zeros(3)", "ones(3)") == notebook("a = 1", cell, "y = ones(3)")


def test_names_in_a_broken_cell_stay_read():
    assert place_of(read("model.to(device"), "device")[1] == "model.to(device"


@pytest.mark.parametrize("magic", ["!pip install a", "%pip install a", "pip install a", "f = !ls"])
def test_an_exported_script_keeps_its_magics(magic):
    data = f"{magic}\r\nif a:\r\n    {magic}\r\n%time y = zeros(3)\r\n".encode()
    source = SourceFile("a.py", data)
    assert place_of(source, "zeros") == (Position(4, 11), "%time y = zeros(3)")
    start = source.text.index("(3)")
    assert source.encode([(start, start + 3, "(3, d)")]) == data.replace(b"(3)", b"(3, d)")


def test_a_script_that_is_python_is_never_masked():
    text = 'ls - 1\n"""\n!pip install a\n"""\n'
    assert SourceFile("a.py", text.encode()).text == text
