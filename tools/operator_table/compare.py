"""Hold the table and the simulator to torch: `python -m tools.operator_table.compare`.

Each OpInfo sample is called with its tensors on one GPU, and then with one of them on the CPU, on
another GPU, and 0-dim on the CPU. The reference is torch's compiled code (`devices.py`).
"""

from __future__ import annotations

import logging
import multiprocessing
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_leaves

from devicefix.facts.knowledge import operators
from devicefix.facts.knowledge.operators.entries import CPU, Placed, judge
from devicefix.sim import startup
from devicefix.sim.machine import Machine, Session

from . import probing, samples
from .devices import cuda_without_driver
from .functions import public_functions
from .probing import GPU, OTHER_GPU

REFUSED, NO_TENSOR = "refused", "no tensor"
Verdict = int | str | None  # the place of the result, one of the two words, or no answer
_CALLS_OF_A_FUNCTION = 4
_REFUSAL = re.compile(r"same device|expected device|two different devices|on (the )?cpu", re.I)


class Case(NamedTuple):
    name: str
    call: samples.Call
    moved: Tensor | None = None
    to: int = CPU

    def place(self, tensor: Tensor) -> int:
        return self.to if tensor is self.moved else GPU


_cases: list[Case] = []  # the judges run in forks, which inherit them


def _all_cases() -> Iterator[Case]:
    recorded = samples.record()
    for name, function in public_functions():
        operation = operators.function(name)
        for call in recorded.get(function, ())[:_CALLS_OF_A_FUNCTION] if operation else ():
            yield Case(name, call)
            for tensor in call.tensors if len(call.tensors) > 1 else ():
                yield Case(name, call, tensor, CPU)
                yield Case(name, call, tensor, OTHER_GPU)
                if operation and operation.is_elementwise and tensor.dim():
                    yield _with_scalar(name, call, tensor)


def _with_scalar(name: str, call: samples.Call, tensor: Tensor) -> Case:
    scalar = tensor.flatten()[0].clone()
    return Case(name, call.replacing(lambda each: scalar if each is tensor else each), scalar)


def _compiled_code() -> list[Verdict]:
    def verdict(outcome: probing.Outcome | None) -> Verdict:
        if outcome is None:
            return None
        return (
            REFUSED if outcome.refused_by else NO_TENSOR if outcome.place is None else outcome.place
        )

    with cuda_without_driver():
        return [verdict(probing.attempt(case.call, case.place)) for case in _cases]


def _table() -> list[Verdict]:
    return [_look_up(case) for case in _cases]


def _look_up(case: Case) -> Verdict:
    operation = operators.function(case.name)
    assert operation is not None
    tensors = [
        Placed(operand.role, case.place(tensor), not tensor.dim())
        for operand in operation.operands
        for tensor in probing.tensors_of(operation, case.call, operand)
    ]
    leader, stray = judge(tensors)
    if stray is not None or operation.result == "none":
        return NO_TENSOR if stray is None else REFUSED
    if operation.result in ("first", "each"):
        return tensors[0].place
    return tensors[leader].place if operation.result == "operands" and leader is not None else CPU


def _observe(
    case: Case, put: Callable[[Tensor, int], Tensor], mode: AbstractContextManager[Any]
) -> Verdict:
    try:
        placed = case.call.replacing(lambda tensor: put(tensor.clone(), case.place(tensor)))
        with mode:
            result = placed.run()
    except Exception as error:
        return REFUSED if _REFUSAL.search(str(error)) else None
    devices = [each.device for each in tree_leaves(result) if isinstance(each, Tensor)]
    if not devices:
        return NO_TENSOR
    return CPU if devices[0].type == "cpu" else devices[0].index or GPU


def _name(place: int) -> str:
    return "cpu" if place == CPU else f"cuda:{place}"


def _simulator() -> list[Verdict]:
    startup.start(Session(Machine(), os.getcwd(), os.devnull))
    return [_observe(case, lambda t, place: t.to(_name(place)), nullcontext()) for case in _cases]


def _fake_tensors() -> list[Verdict]:
    mode = FakeTensorMode()

    def put(tensor: Tensor, place: int) -> Tensor:
        with mode:
            return torch.empty(tensor.shape, dtype=tensor.dtype, device=_name(place))

    with cuda_without_driver():
        return [_observe(case, put, mode) for case in _cases]


def _meta_tensors() -> list[Verdict]:
    def put(tensor: Tensor, place: int) -> Tensor:
        return tensor if place == CPU else tensor.to("meta")

    return [None if c.to == OTHER_GPU else _observe(c, put, nullcontext()) for c in _cases]


def _in_fork(run: Callable[[], list[Verdict]]) -> list[Verdict]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(run).result()


def _report(title: str, found: Sequence[Verdict], reference: Sequence[Verdict]) -> int:
    """Print the functions that differ, and count the calls."""
    rows = [row for row in zip(_cases, found, reference, strict=True) if None not in row[1:]]
    kinds: dict[str, list[str]] = {}
    for case, seen, expected in rows:
        if seen != expected:
            kind = (
                "refuses" if seen == REFUSED else "allows" if expected == REFUSED else "misplaces"
            )
            kinds.setdefault(kind, []).append(case.name.removeprefix("torch."))
    differing = sum(map(len, kinds.values()))
    print(f"{title}: {len(rows) - differing} of {len(rows)} calls agree")
    for kind, names in kinds.items():
        print(f"  the first {kind} {len(names)}:", *dict.fromkeys(names))
    return differing


def main() -> int:
    warnings.simplefilter("ignore")
    logging.disable()
    _cases.extend(_all_cases())
    print(f"torch {torch.__version__}: {len({case.name for case in _cases})} functions and methods")
    compiled, table, simulator = _in_fork(_compiled_code), _table(), _in_fork(_simulator)
    # The reference runs every kernel on the CPU, and so cannot tell which ones CUDA lacks.
    compiled = [None if "histogram" in c.name else v for c, v in zip(_cases, compiled, strict=True)]
    differing = _report("simulator and compiled code", simulator, compiled)
    _report("table and compiled code", table, compiled)
    _report("table and simulator", table, simulator)
    for title, run in (("FakeTensorMode", _fake_tensors), ("meta tensors", _meta_tensors)):
        other = _in_fork(run)
        _report(f"table and {title}", table, other)
        rows = zip(table, other, compiled, strict=True)
        sides = [own == source for own, theirs, source in rows if theirs not in (own, None)]
        print(f"  the compiled code sides with the table in {sum(sides)} of {len(sides)}")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
