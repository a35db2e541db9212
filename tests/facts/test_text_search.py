"""A search of the text may spare a walk of the tree only where the walk would find nothing."""

import ast
import re

import pytest

from devicefix.config.settings import Settings
from devicefix.engine.scan import scan
from devicefix.facts.project.search import TextSearch
from devicefix.files.project import Project

TEXT = """\
größe = 1
def first():
    return net(1)
@wrap(net)
def second():
    return subnet(2), net
net(3)"""


def test_only_whole_words_count():
    assert TextSearch("a.half(); behalf_of; é").words_among({b"half", b"behalf"}) == ["half"]


def test_lines_are_counted_from_one():
    assert TextSearch(TEXT).lines_with(["net(", "größe"]) == [1, 3, 6, 7]


def test_a_function_is_searched_from_its_decorator_to_its_last_line():
    tree, search = ast.parse(TEXT), TextSearch(TEXT)
    _, first, second, _ = tree.body
    called, last_argument = re.compile(r"\("), re.compile(r"\)")
    assert [search.has(each, "net", called) for each in (first, second, tree)] == [
        True,
        False,
        True,
    ]
    assert search.has(second, "net", last_argument)


@pytest.mark.parametrize(
    "call",
    ["net(x)", "net (x)", "(net)(x)", "net \\\n        (x)", "(net  # the model\n    )(x)"],
)
def test_a_module_is_known_by_its_call_however_that_is_laid_out(tmp_path, call):
    code = f"""\
import torch
from zoo import build

def run():
    net = build().to("cuda")
    x = torch.ones(2, 4)
    return {call}
"""
    project = Project(tmp_path, overlay={"a.py": code.encode()})
    found = scan(project, Settings(use_cache=False), ["a.py"])
    assert [finding.rule for finding in found.findings] == ["unmoved-input"]
