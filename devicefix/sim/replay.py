"""Replays the simulator's table of mixes on whatever GPUs torch has: `python -m` this module."""

from __future__ import annotations

import copy
import re
import sys
import warnings
from typing import Any

from .mixes import LAWS, REFUSED, SECOND_GPU

_ABOUT_PLACEMENT = re.compile(r"device|cuda|cpu|meta tensor", re.IGNORECASE)


def observe(code: str) -> str:
    """The device of a row's result, or REFUSED, or an error that is about something else."""
    import torch

    scope: dict[str, Any] = {"torch": torch, "copy": copy, "s": torch.tensor(2.0)}
    scope.update(nn=torch.nn, F=torch.nn.functional, rnn=torch.nn.utils.rnn)
    devices = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    for name, device in zip("cgh", devices, strict=False):
        scope[name] = torch.ones(2, 2, device=device)
        scope[f"{name}i"] = torch.tensor([0, 1], device=device)
    *statements, last = code.split("; ")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec("\n".join(statements), scope)
            result = eval(last, scope)
    except Exception as error:
        return REFUSED if _ABOUT_PLACEMENT.search(str(error)) else repr(error)
    return str(getattr(result, "device", "allowed"))


def main() -> int:
    import torch

    if not torch.cuda.is_available():
        print("The replay needs a CUDA GPU, and two for all its rows.", file=sys.stderr)
        return 2
    gpus = torch.cuda.device_count()
    rows = [(law, code, want) for law in LAWS for want, codes in law.rows.items() for code in codes]
    usable = [
        r for r in rows if gpus > 1 or not (r[2] == SECOND_GPU or re.search(r"\bhi?\b", r[1]))
    ]
    differing = 0
    for law, code, expected in usable:
        if (seen := observe(code)) != expected:
            differing += 1
            print(f"{code}\n    expected {expected}, saw {seen} ({law.source})")
    print(
        f"torch {torch.__version__} on {gpus} x {torch.cuda.get_device_name()}: "
        f"{len(usable) - differing} rows agree, {differing} differ, "
        f"{len(rows) - len(usable)} need a second GPU"
    )
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
