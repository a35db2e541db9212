"""Runs the golden cases that have a main.py and a case.json on simulated GPUs.

`pytest tests/sim/test_golden_runs.py --update-golden` writes their expected.txt.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from devicefix.sim.machine import DEFAULT_GPU_MEMORY

GOLDEN = Path(__file__).parents[2] / "golden"
CASES = sorted(
    spec.parent
    for spec in GOLDEN.glob("*/*/case.json")
    if (spec.parent / "before/main.py").exists() and "gpus" in json.loads(spec.read_text())
)
LIBRARIES = re.compile(r"^\s*(?:from|import) (transformers|accelerate|peft|numpy)\b", re.MULTILINE)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_before_crashes_and_after_prints_the_result(case, simulate, needs, tmp_path, request):
    sources = "\n".join(file.read_text("utf-8") for file in case.glob("before/**/*.py"))
    needs(*LIBRARIES.findall(sources))
    spec = json.loads((case / "case.json").read_text())

    def run(side):
        folder = shutil.copytree(case / side, tmp_path / side)
        memory = spec.get("gpu_memory") or DEFAULT_GPU_MEMORY
        return simulate(folder, "main.py", gpus=spec["gpus"], memory=memory)

    outcome, stdout, stderr = run("before")
    if (case / "after").is_dir():
        assert not outcome.passed, "before/ does not crash"
        assert outcome.mismatches, f"before/ crashes, but not over devices:\n{stderr}"
        outcome, stdout, stderr = run("after")
    assert outcome.passed, stderr
    if request.config.getoption("--update-golden"):
        (case / "expected.txt").write_text(stdout, "utf-8")
    assert stdout == (case / "expected.txt").read_text("utf-8")
