"""What is simulated, and how that is handed to other processes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import NamedTuple

DEFAULT_GPU_MEMORY = 16 * 2**30
ACCELERATORS = ("cuda", "mps")
PLACEMENTS = ("whole", "device-map", "after-call")
VARIABLE = "DEVICEFIX_SIMULATION"
_BOOT_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "boot")


class Machine(NamedTuple):
    gpus: int = 2
    memory: int = DEFAULT_GPU_MEMORY  # free bytes on each GPU
    tiny: bool = False
    keep_going: bool = False
    accelerator: str = "cuda"  # one of ACCELERATORS
    seeded: bool = False  # start from fixed seeds, so that two runs can be compared
    one_random_stream: bool = False  # GPUs draw from the CPU's generator
    placement: str | None = None  # one of PLACEMENTS, if test code acts as a GPU user


def choose_machine(gpus: int | None, memory: int, tiny: bool, accelerator: str) -> Machine:
    """The machine that the flags describe; raise ValueError if there is none."""
    if accelerator not in ACCELERATORS:
        raise ValueError(
            f"{accelerator!r} is no accelerator; choose from {', '.join(ACCELERATORS)}"
        )
    if gpus is None:
        gpus = Machine().gpus if accelerator == "cuda" else 1
    if accelerator == "mps" and gpus > 1:
        raise ValueError("MPS has one device; leave out the number of GPUs")
    return Machine(gpus, memory, tiny, accelerator=accelerator)


class Session(NamedTuple):
    """All that a simulated process needs to know. Paths are absolute, with links resolved."""

    machine: Machine
    root: str  # the user's code lies below; all else is a dependency
    journal: str  # the file that every process appends its events to
    original: str | None = None  # the work tree, when `root` is a copy of it

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """The variables under which every Python process joins this session."""
        variables = dict(base)
        variables.pop("CUDA_VISIBLE_DEVICES", None)  # it speaks of the real GPUs
        variables[VARIABLE] = json.dumps(self)
        search_path = filter(None, [_BOOT_FOLDER, base.get("PYTHONPATH")])
        variables["PYTHONPATH"] = os.pathsep.join(search_path)
        if self.machine.seeded:
            variables.setdefault("PYTHONHASHSEED", "0")
        return variables

    @classmethod
    def from_environment(cls) -> Session | None:
        if VARIABLE not in os.environ:
            return None
        machine, *paths = json.loads(os.environ[VARIABLE])
        return cls(Machine(*machine), *paths)


def parse_size(text: str) -> int:
    """The bytes in a size such as `16000`, `120KB` or `1.5GiB`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?", text.strip().lower())
    if match is None:
        raise ValueError(f"{text!r} is not a size; write bytes, or for example 500MB or 24GiB")
    number, prefix, binary = match.groups()
    power = "kmgt".index(prefix) + 1 if prefix else 0
    return int(float(number) * (1024 if binary else 1000) ** power)
