"""python -m benchmarks.safety --programs 2000"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from .observer import prepare
from .programs import FAMILIES
from .trials import Trial, run_trials

_PROGRESS_STEP = 250


def summarise(trials: list[Trial]) -> dict[str, Any]:
    fixed = [trial for trial in trials if trial.fixed_files]
    return {
        "working programs": len(trials),
        "seeds": [trials[0].program.seed, trials[-1].program.seed],
        "with a safe fix": len(fixed),
        "fixed, by family": Counter(trial.program.family for trial in fixed),
        "fixed, by rule": Counter(rule for trial in fixed for rule in trial.rules),
        "compared, by machine": Counter(machine for trial in fixed for machine in trial.before),
        "changed by a fix": [trial.program.seed for trial in trials if trial.differences],
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.safety")
    parser.add_argument("--programs", type=int, default=2000, help="how many working programs")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--family", choices=list(FAMILIES), help="draw from this grammar alone")
    parser.add_argument("--show", action="store_true", help="print every program with its fixes")
    options = parser.parse_args()
    if options.programs < 1:
        parser.error("--programs must be at least 1")
    trials = []
    with tempfile.TemporaryDirectory(prefix="devicefix-safety-") as folder:
        workspace = Path(folder).resolve()
        prepare(workspace)
        for trial in run_trials(options.programs, options.seed, options.family, workspace):
            trials.append(trial)
            if len(trials) % _PROGRESS_STEP == 0:
                changed = sum(bool(each.differences) for each in trials)
                print(f"{len(trials)} programs, {changed} changed", file=sys.stderr, flush=True)
            if trial.differences or options.show:
                print(trial.report(), end="\n\n", file=sys.stderr, flush=True)
    print(json.dumps(summarise(trials), indent=2))
    return int(any(trial.differences for trial in trials))


if __name__ == "__main__":
    sys.exit(main())
