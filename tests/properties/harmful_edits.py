"""Prints the machines on which the safety benchmark notices each of some edits."""

import json
import sys
from pathlib import Path

from benchmarks.safety.observer import prepare
from benchmarks.safety.programs import SCRIPT, Program
from benchmarks.safety.trials import try_programs

TEXT = """
import torch
device = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
net = torch.nn.Linear(1, 1)
net.bank = torch.ones(2)
torch.rand(1)
count = torch.ones(1, dtype=torch.float64).int()
print(torch.tensor(0.1) * 3)
"""
EDITS = {
    "harmless": ("int()", "int().to(device)"),
    "a result": ("* 3", "* 3.000001"),
    "an error": ("* 3", "* (3).to(device)"),
    "a key of the state dict": ("bank = torch.ones(2)", "register_buffer('bank', torch.ones(2))"),
    "a dtype": ("int()", "long()"),
    "the next draw": ("rand(1)", "rand(1, device=device)"),
    "a deliberate placement": ("ones(2)", "ones(2, device=device)"),
    "float64": ("float64", "float64, device=device"),
}


def edit(trial, folder):
    trial.fixed_files[SCRIPT] = TEXT.replace(*EDITS[trial.program.family])


if __name__ == "__main__":
    workspace = Path(sys.argv[1])
    prepare(workspace)
    programs = [
        Program(seed, name, {SCRIPT: TEXT}, ["net.bank.device"]) for seed, name in enumerate(EDITS)
    ]
    noticed = {
        trial.program.family: [line.split(":")[0].removeprefix("on ") for line in trial.differences]
        for trial in try_programs(programs, workspace, edit)
    }
    print(json.dumps(noticed))
