"""Costly work waits until the project's findings need it, and the findings stay the same."""

from pathlib import Path

import pytest

from devicefix.codemods import builtin_rules
from devicefix.config.settings import Settings
from devicefix.engine.scan import jobs, scan
from devicefix.facts.analyser import Analyser
from devicefix.facts.project_conditions import Conclusion
from devicefix.files.project import Project
from devicefix.model.findings import Condition, FileResult, PutOff
from devicefix.model.rules import AnalysisOptions

INPUTS = sorted((Path(__file__).parents[2] / "golden").glob("*/*/before"))

NET = """\
from transformers import AutoModel, PreTrainedModel


class Net(PreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.model = AutoModel.from_config(config)
        self.extra = AutoModel.from_config(config)

    def forward(self, input_ids):
        hidden = self.model(input_ids)[0].relu()
        return hidden + self.extra(hidden)[0].relu()
"""
SPLITTER = """\
from net import Net

net = Net.from_pretrained("m", device_map="auto")
"""
SHIFT = """\
import torch


def shift(x):
    return x + torch.ones(3)
"""
CALLER = """\
import torch
from shift import shift

shift(torch.zeros(3).cuda())
"""
DOUBTFUL_CALLER = """\
import elsewhere
from shift import shift

y = shift(elsewhere.load())
"""


def is_put_off(result, path):
    return result.state.records[path].result.put_off is not None


def findings_in(result, path):
    return [finding for finding in result.findings if finding.path == path]


def safety_of_fixes(result):
    return {finding.fix.safe for finding in findings_in(result, "shift.py")}


@pytest.mark.parametrize("root", INPUTS, ids=lambda root: "/".join(root.parts[-3:-1]))
def test_a_scan_finds_what_the_whole_analysis_finds(root):
    project = Project(root)
    analyser = Analyser(project, builtin_rules(), AnalysisOptions())
    whole = {path: analyser.analyse(path) for path in project.paths if analyser.wants(path)}
    scanned = scan(project, Settings(use_cache=False), project.paths)
    assert scanned.findings == Conclusion(whole).findings()


@pytest.mark.parametrize("processes", [1, 2])
def test_crossings_are_worked_out_once_another_file_splits_the_model(tree, monkeypatch, processes):
    monkeypatch.setattr(jobs, "BYTES_PER_JOB", 1)
    tree.write({"net.py": NET})
    unsplit = tree.scan(jobs=processes)
    assert unsplit.state.records["net.py"].result.put_off.findings_if
    assert findings_in(unsplit, "net.py") == []

    tree.write({"split.py": SPLITTER})
    for split in tree.scan(jobs=processes), tree.scan(jobs=processes, use_cache=False):
        assert not is_put_off(split, "net.py")
        assert [finding.rule for finding in findings_in(split, "net.py")] == ["cross-shard"]


def test_arguments_are_proved_only_for_a_function_with_a_finding(tree):
    on_cpu = CALLER.replace(".cuda()", "")
    tree.write({"shift.py": SHIFT, "caller.py": on_cpu, "doubtful.py": DOUBTFUL_CALLER})
    result = tree.scan()
    assert findings_in(result, "shift.py") == []
    assert is_put_off(result, "doubtful.py")

    tree.write({"caller.py": CALLER})
    result = tree.scan()
    assert not is_put_off(result, "doubtful.py")
    assert safety_of_fixes(result) == {False}

    (tree.root / "doubtful.py").unlink()
    assert safety_of_fixes(tree.scan()) == {True}


def test_a_stopped_scan_calls_no_fix_safe_that_a_missing_proof_could_undo(tree):
    earlier = tree.scan()
    new = {"shift.py": SHIFT, "caller.py": CALLER, "doubtful.py": DOUBTFUL_CALLER}
    tree.write(new)
    stopped = tree.scan(earlier=earlier, until=lambda: tree.checked > len(new))
    assert stopped.state.was_stopped
    assert is_put_off(stopped, "doubtful.py")
    assert safety_of_fixes(stopped) == {False}


@pytest.mark.parametrize(
    ("traits", "unfinished"), [((), set()), ((("Net", "spread"),), {"net.py"})]
)
def test_a_file_is_unfinished_only_if_its_condition_holds(traits, unfinished):
    put_off = PutOff(findings_if=((Condition("has", "Net", ("spread",)),),))
    results = {"net.py": FileResult(put_off=put_off), "main.py": FileResult(traits=traits)}
    assert Conclusion(results).unfinished() == unfinished
