import ast
import io
import textwrap
import tokenize
from collections import Counter

import pytest

from devicefix.files.project import Project
from devicefix.files.source import SourceFile
from devicefix.model.edits import Editor
from devicefix.rewrite.apply import Rewriter, apply_edits
from devicefix.rewrite.draft import Draft

ON_STATEMENTS = {"remove_statement", "replace_statement", "insert_before", "insert_after", "guard"}
FILLER = "def other():\n    return 1\n\n\n" * 80


def node_at(text, snippet, statement=False, inside=None):
    """The first expression spelt like the snippet, or statement that starts with it.

    A snippet that ends in `...` stands for the longest expression that starts with it.
    """
    kinds = ast.stmt if statement else ast.expr | ast.keyword
    found = []
    for node in ast.walk(inside or ast.parse(text)):
        if isinstance(node, kinds) and not isinstance(getattr(node, "ctx", None), ast.Store):
            found.append(
                (node.lineno, node.col_offset, -node.end_lineno, -node.end_col_offset, node)
            )
    lines = text.encode().split(b"\n")
    for *_, node in sorted(found, key=lambda entry: entry[:4]):
        rows = lines[node.lineno - 1 : node.end_lineno]
        rows[-1] = rows[-1][: node.end_col_offset]
        code = b"\n".join(rows)[node.col_offset :].decode()
        if statement or snippet.endswith("..."):
            if code.startswith(snippet.removesuffix("...")):
                return node
        elif "".join(code.split()) == "".join(snippet.split()):
            return node
    raise AssertionError(f"no {snippet!r} in the code")


def make_edit(source, method, snippet, *arguments):
    """An edit from a recipe such as `("append", "a + b", ".to(d)")`."""
    statement = method in ON_STATEMENTS or method == "add_parameter" or snippet.endswith(" =")
    node = node_at(source.text, snippet, statement)
    if method in ("remove_argument", "rewrap"):
        arguments = (node_at(source.text, arguments[0], inside=node), *arguments[1:])
    return getattr(Editor(source.path), method)(node, *arguments)


def comments_of(text):
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return Counter(token.string for token in tokens if token.type == tokenize.COMMENT)


class Bench:
    def __init__(self, root):
        self.root = root

    def edits(self, source, recipes):
        return [make_edit(source, *recipe) for recipe in recipes]

    def draft(self, text, *fixes):
        source = SourceFile("a.py", text.encode())
        return Rewriter().draft(source, [self.edits(source, fix) for fix in fixes])

    def unformatted(self, text, recipes):
        draft = self.draft(text, recipes)
        assert isinstance(draft, Draft), draft
        return draft.source.encode(draft.splices()).decode()

    def check(self, before, recipes, after, top_level=False):
        """The edits give `after`: also twice over, with CRLF, and deep inside a long file."""
        before, after = (textwrap.dedent(text).lstrip("\n") for text in (before, after))
        before, after = (text.rstrip("\n") + "\n" if text else "" for text in (before, after))
        assert self.unformatted(before, recipes) == after
        assert not comments_of(before) - comments_of(after)
        assert self.unformatted(before, recipes * 2) == after
        assert self.unformatted(before.replace("\n", "\r\n"), recipes) == after.replace(
            "\n", "\r\n"
        )
        if "\n" in before[:-1] or "\n" not in after[:-1]:
            assert self.unformatted(before[:-1], recipes) == after[:-1]
        if not top_level:
            assert self.unformatted(_buried(before), recipes) == _buried(after)

    def apply(self, files, *recipes, path="a.py"):
        """Rewrite one file of a project, formatter included."""
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        project = Project(self.root)
        source = project.source(path)
        return apply_edits(source, self.edits(source, recipes), project).decode()


def _buried(text):
    body = textwrap.indent(f"begin()\n{text}end()\n", " " * 8)
    return f"{FILLER}class Outer:\n    def method(self):\n{body}\n\n{FILLER}"


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def comments():
    return comments_of
