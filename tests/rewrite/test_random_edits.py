"""Random edits of real code must give the tree that the same edits give on the tree itself."""

import ast
import random
from pathlib import Path

import pytest

import devicefix
from devicefix.files.source import SourceFile
from devicefix.model.edits import Editor
from devicefix.model.splices import Shift, Splice, compose, spliced
from devicefix.rewrite.apply import apply_edits

MODULES = sorted(Path(devicefix.__file__).parent.glob("rewrite/*.py"))
OPERANDS = (ast.Call, ast.BinOp, ast.IfExp, ast.BoolOp, ast.Compare, ast.Subscript, ast.Lambda)


def expression(code):
    return ast.parse(code, mode="eval").body


class Mutator(ast.NodeTransformer):
    """Changes the tree, and notes the edits that should do the same to the text."""

    def __init__(self, seed, rate):
        self.random, self.rate = random.Random(seed), rate
        self.editor, self.edits = Editor("a.py"), []

    def happens(self):
        return self.random.random() < self.rate

    def visit(self, node):
        if isinstance(node, ast.JoinedStr | ast.pattern):
            return node
        if isinstance(node, ast.Call) and self.happens():
            return self.change_call(node)
        is_elif = isinstance(node, ast.If)  # or may be
        self.generic_visit(node)
        if isinstance(node, ast.stmt) and not is_elif and self.happens():
            return self.change_statement(node)
        if isinstance(node, OPERANDS) and not isinstance(
            getattr(node, "ctx", 0), ast.Store | ast.Del
        ):
            return self.change_operand(node) if self.happens() else node
        return node

    def change_call(self, call):
        if call.keywords and self.random.random() < 0.5:
            keyword = call.keywords.pop(self.random.randrange(len(call.keywords)))
            self.edits.append(self.editor.remove_argument(call, keyword))
        self.generic_visit(call)
        self.edits.append(self.editor.add_keyword(call, "extra", "1"))
        place = len(call.keywords)
        while place and call.keywords[place - 1].arg is None:
            place -= 1
        call.keywords.insert(place, ast.keyword("extra", expression("1")))
        return call

    def change_operand(self, node):
        if self.random.random() < 0.5:
            self.edits.append(self.editor.append(node, ".to(d)"))
            return ast.Call(ast.Attribute(node, "to", ast.Load()), [expression("d")], [])
        self.edits.append(self.editor.wrap(node, "moved(", ") or d"))
        return ast.BoolOp(ast.Or(), [ast.Call(expression("moved"), [node], []), expression("d")])

    def change_statement(self, node):
        if isinstance(node, ast.ImportFrom) or isinstance(getattr(node, "value", 0), ast.Constant):
            return node
        self.edits.append(self.editor.guard(node, f"g{node.lineno}_{node.col_offset}"))
        self.edits.append(self.editor.insert_after(node, "done()"))
        guarded = ast.If(expression(f"g{node.lineno}_{node.col_offset}"), [node], [])
        return [guarded, ast.Expr(expression("done()"))]


def shape(tree):
    """The formatter indents docstrings anew."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return ast.dump(tree)


@pytest.mark.parametrize("module", MODULES, ids=lambda path: path.stem)
def test_text_and_tree_agree(module, comments):
    text = module.read_text("utf-8")
    mutator = Mutator(module.name, rate=0.25)
    expected = mutator.visit(ast.parse(text))
    result = apply_edits(SourceFile("a.py", text.encode()), mutator.edits).decode()
    assert shape(ast.parse(result)) == shape(expected)
    assert comments(result) == comments(text)


def random_splices(generator, text):
    cuts = sorted(generator.choices(range(len(text) + 1), k=2 * generator.randrange(4)))
    pairs = zip(cuts[::2], cuts[1::2], strict=True)
    return [Splice(start, end, "XYZ"[: generator.randrange(4)]) for start, end in pairs]


def test_composed_splices_do_what_both_do():
    generator, text = random.Random(0), "abcdefghij"
    for _ in range(2000):
        first = random_splices(generator, text)
        second = random_splices(generator, spliced(text, first))
        result = spliced(spliced(text, first), second)
        both = compose(first, second, result)
        assert spliced(text, both) == result
        for letter in set(text) & set(result):
            if not any(letter in splice.text for splice in both):
                assert Shift(both).forward(text.index(letter)) == result.index(letter)
