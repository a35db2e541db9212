"""A safe fix changes nothing that a working program does. benchmarks/safety makes the programs.

DEVICEFIX_FIRST_SEED=5000 draws other programs.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAMS = 150

pytestmark = pytest.mark.skipif(
    not hasattr(os, "fork") or not all(map(find_spec, ["torch", "transformers", "accelerate"])),
    reason="needs fork, torch, transformers and accelerate",
)


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)


def test_safe_fixes_leave_working_programs_as_they_were():
    seed = os.environ.get("DEVICEFIX_FIRST_SEED", "0")
    done = python("-m", "benchmarks.safety", "--programs", PROGRAMS, "--seed", seed)

    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert summary["working programs"] == PROGRAMS
    assert summary["changed by a fix"] == []
    # Fixing nothing would pass too.
    assert summary["with a safe fix"] >= PROGRAMS // 5
    assert summary["fixed, by family"].keys() >= {"operands", "caches", "layers", "scripts"}
    assert summary["compared, by machine"].keys() == {"cpu", "cuda", "mps"}


def test_each_kind_of_harm_is_noticed(tmp_path):
    done = python("-m", "tests.properties.harmful_edits", tmp_path)

    assert done.returncode == 0, done.stderr
    noticed = json.loads(done.stdout)
    assert noticed.pop("harmless") == []
    assert noticed == {
        "a result": ["cpu", "cuda", "mps"],
        "an error": ["cpu", "cuda", "mps"],
        "a key of the state dict": ["cpu", "cuda", "mps"],
        "a dtype": ["cpu", "cuda", "mps"],
        "the next draw": ["cuda", "mps"],
        "a deliberate placement": ["cuda", "mps"],
        "float64": ["mps"],
    }
