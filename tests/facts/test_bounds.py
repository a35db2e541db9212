"""Long and deep code is followed to its end, or the result says where it was not."""

import pytest

from devicefix.config.settings import Settings
from devicefix.engine.scan import scan
from devicefix.files.project import Project


@pytest.fixture
def check(tmp_path):
    def check(*lines):
        code = "\n".join(["import torch", *lines, ""])
        project = Project(tmp_path, overlay={"a.py": code.encode()})
        found = scan(project, Settings(use_cache=False), ["a.py"])
        assert found.problems == []
        return found

    return check


def test_stacked_diamonds(check):
    base = "class C0(torch.nn.Module):\n def forward(self, x): return x.relu() + torch.zeros(4)"
    diamond = "class A{0}(C{0}): pass\nclass B{0}(C{0}): pass\nclass C{1}(A{0}, B{0}): pass"
    found = check(base, *(diamond.format(n, n + 1) for n in range(60)), "C60().cuda()")
    assert (len(found.findings), found.cuts) == (1, [])


def test_a_fault_behind_the_thousandth_call_of_a_helper(check):
    harmless = (f'def f{n}(): return put(torch.ones(3), "cuda")' for n in range(1000))
    last = 'def last(): return put(torch.ones(4), "cuda") + torch.zeros(4)'
    found = check("def put(t, d): return t.to(d)", *harmless, last)
    assert ([finding.span.line for finding in found.findings], found.cuts) == ([1003], [])


def chain(depth):
    calls = (f"def f{n}(x): return f{n + 1}(x)" for n in range(depth))
    return *calls, f"def f{depth}(x): return x + torch.zeros(4)", "f0(torch.ones(4).cuda())"


def test_a_fault_thirty_calls_deep(check):
    found = check(*chain(30))
    assert (len(found.findings), found.cuts) == (1, [])


def test_deeper_calls_are_named(check):
    assert {cut.cause for cut in check(*chain(100)).cuts} == {"calls nest more than 40 deep"}


def test_calls_that_double_at_each_level_end_and_are_named(check, monkeypatch):
    monkeypatch.setattr("devicefix.facts.runs.analysis._MOST_STATEMENTS", 100)
    calls = (f"def f{n}(x): return f{n + 1}(x) * f{n + 1}(x)" for n in range(30))
    [cut] = check(*calls, "def f30(x): return x", "f0(torch.ones(4))").cuts
    assert cut.line == 33


@pytest.mark.parametrize(("branches", "findings", "is_cut"), [(150, 150, False), (210, 200, True)])
def test_many_branches(check, branches, findings, is_cut):
    tests = (f" {'el' if n else ''}if k == {n}: e = torch.zeros({n + 2})" for n in range(branches))
    found = check("def f(x: torch.Tensor, k):", *tests, " return x + e")
    assert (len(found.findings), bool(found.cuts)) == (findings, is_cut)
