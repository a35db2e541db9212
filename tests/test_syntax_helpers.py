import ast
from pathlib import Path

import pytest

from devicefix.syntax import nodes_in, nodes_on_lines

ODD = """
import a.b as c
@decorated(x)
async def f(p, /, q=1, *r, s, t=None, **u) -> int:
    global g
    try: assert {**p, 1: q}, f"{p!r:>{q}}"
    except E as e: del p[1:2]
    match p:
        case None | [1, *rest] | {"k": v, **more} | C(w, k=2) as whole: yield [i for i in r if i]
"""
SKIPPED = (ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop)


@pytest.mark.parametrize("code", [ODD, Path(ast.__file__).read_text()], ids=["odd", "ast.py"])
def test_nodes_come_as_in_the_standard_walk(code):
    tree = ast.parse(code)
    assert nodes_in(tree) == [node for node in ast.walk(tree) if not isinstance(node, SKIPPED)]


def test_a_decorator_belongs_to_the_lines_of_its_definition():
    names = [node.id for node in nodes_on_lines(ast.parse(ODD), [3]) if type(node) is ast.Name]
    assert sorted(names) == ["decorated", "x"]
