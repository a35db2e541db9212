"""Runs a command before and after a port, and says whether the port holds."""

from __future__ import annotations

import os
import re
import socket
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...model.findings import UsageError
from ..machine import Machine
from ..verify.outputs import differences
from ..verify.trials import Bench, Trial
from .probe import VARIABLE, Observation, read_observations

_ONE_GPU = Machine(gpus=1, seeded=True, one_random_stream=True)
_TWO_GPUS = _ONE_GPU._replace(gpus=2)
_TWO_RANKS = Machine(gpus=2)  # without fixed seeds, which would hide an unshared draw
_LAUNCHER = re.compile(r"torchrun|accelerate launch|\S+ -m (torch\.distributed|accelerate)\.\S+")


class Proof(NamedTuple):
    holds: bool
    reason: str


class _DisprovedError(Exception):
    pass


def prove(bench: Bench, trains: bool) -> Proof:
    """Raises `UsageError` if the command cannot show anything, as when it fails before the port."""
    bench = bench._replace(command=_on_one_device(bench.command))
    before, seen = _observed(bench, _ONE_GPU, patched=False)
    if not before.passed:
        raise UsageError(
            f"The command fails before the port, so it proves nothing: {before.failure}"
        )
    if not (any(each.has_learnt for each in seen) if trains else seen):
        lack = "changes no model's weights" if trains else "calls no model"
        raise UsageError(f"The command {lack}, so it proves nothing.")
    try:
        return Proof(True, _training(bench, seen) if trains else _split(bench, before, seen))
    except _DisprovedError as error:
        return Proof(False, str(error))


def _on_one_device(command: Sequence[str]) -> list[str]:
    """The command as it ran before the port, also if it was given with a launcher."""
    words = [os.path.basename(command[0]), *command[1:]]
    if _LAUNCHER.match(" ".join(words)):
        start = 3 if words[1:2] == ["-m"] and words[0] != "torchrun" else 1
        for index in range(start, len(words)):
            if words[index].endswith(".py") or words[index] == "-m":
                return [sys.executable, *words[index:]]
    return [sys.executable, *command] if command[0].endswith(".py") else list(command)


def _observed(bench: Bench, machine: Machine, patched: bool) -> tuple[Trial, list[Observation]]:
    with tempfile.TemporaryDirectory(prefix="devicefix-") as folder:
        trial = bench._replace(variables={VARIABLE: folder}).run(machine, patched=patched)
        return trial, read_observations(Path(folder))


def _gpus(observation: Observation) -> list[str]:
    return [device for device in observation.devices if device.startswith("cuda")]


def _passing(bench: Bench, machine: Machine, where: str) -> tuple[Trial, list[Observation]]:
    trial, seen = _observed(bench, machine, patched=True)
    if not trial.passed:
        raise _DisprovedError(f"the port fails {where}: {trial.failure}")
    return trial, seen


def _split(bench: Bench, before: Trial, original: list[Observation]) -> str:
    after, seen = _passing(bench, _TWO_GPUS, "on two GPUs")
    found = differences(
        before.stdout, after.stdout, lambda: bench.run(_ONE_GPU, patched=False).stdout
    )
    if found:
        raise _DisprovedError(f"on two GPUs, {found[0]}")
    if not any(map(_gpus, original)):
        raise UsageError("The command keeps its model on the CPU, so it cannot show a split.")
    if not any(each.widest_model > 1 for each in seen):
        raise _DisprovedError("no model that the command calls is split over the two GPUs")
    return "the output is the same, and the model is split over both GPUs"


def _training(bench: Bench, original: list[Observation]) -> str:
    uses_gpu = any(map(_gpus, original))
    _, alone = _passing(bench, _ONE_GPU, "in one process")
    if any(map(_gpus, alone)) != uses_gpu:
        raise _DisprovedError("in one process, the port trains on another kind of device")
    # A notebook launches its own processes.
    if not any(word.endswith(".ipynb") for word in bench.command):
        bench = bench._replace(command=_under_torchrun(bench.command))
    _, ranks = _passing(bench, _TWO_RANKS, "in two processes")
    ranks = [each for each in ranks if each.has_learnt]
    if [each.rank for each in ranks] != [0, 1]:
        raise _DisprovedError("the command did not train in two processes")
    for each in ranks:
        if _gpus(each) != [f"cuda:{each.rank}"] * uses_gpu:
            raise _DisprovedError(f"rank {each.rank} uses {', '.join(each.devices)}")
    if not _has_shared_out_equal_batches(original[0], ranks[0]):
        _check_data(*ranks)
    if unequal := (Counter(ranks[0].weights) - Counter(ranks[1].weights)).total():
        raise _DisprovedError(f"{unequal} of {len(ranks[0].weights)} weights differ between ranks")
    place = "each use their own GPU" if uses_gpu else "stay on the CPU, as the command asks"
    return f"two ranks see different data, end with equal weights, and {place}"


def _under_torchrun(command: Sequence[str]) -> list[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    python = command[0] if os.path.basename(command[0]).startswith("python") else sys.executable
    options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    return [python, "-m", "torch.distributed.run", *options, "--no-python", *command]


def _has_shared_out_equal_batches(original: Observation, rank: Observation) -> bool:
    """Where all batches are the same, as in a dummy data set, only their number can show it."""
    batches = [digest for calls in original.inputs.values() for digest in calls]
    return len(set(batches)) == 1 and sum(map(len, rank.inputs.values())) < len(batches)


def _check_data(first: Observation, second: Observation) -> None:
    """Noise may differ while the batches do not, so each line that calls a model is compared."""
    same = [line for line, calls in first.inputs.items() if calls == second.inputs.get(line)]
    if len(same) == len(first.inputs):
        raise _DisprovedError("both ranks train on the same data")
    # A line that always gets the same, such as a fixed image, is not fed the batches.
    for line in (line for line in same if len(set(first.inputs[line])) > 1):
        raise _DisprovedError(f"both ranks feed the same data to the model at {line}")
