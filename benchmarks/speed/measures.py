"""The figures of docs/speed.md, with their targets."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from . import programs
from .bench import (
    CHECK,
    CHECK_TWO_JOBS,
    DRY_RUN,
    PARSE,
    PARSE_WITHOUT_GC,
    RUFF,
    TORCHFIX,
    Bench,
)
from .downloads import OTHER_LIBRARIES
from .timing import BenchmarkError, Cost, best

_MODEL_FILE = "transformers/models/llama/modeling_llama.py"
_SMALL_FILE = "transformers/activations.py"
_BASE_CLASS_FILE = "torchmetrics/metric.py"
_RUNS_OF_A_SHORT_COMMAND = 20
_CHECK = ("devicefix", "check")


class Figure(NamedTuple):
    what: str
    value: float
    limit: float
    unit: str = "x"
    at_least: bool = False

    @property
    def is_met(self) -> bool:
        return self.value >= self.limit if self.at_least else self.value <= self.limit


def cold(bench: Bench) -> Iterator[Figure]:
    parse, _, check, dry_run = bench.cold("transformers", PARSE, PARSE_WITHOUT_GC, CHECK, DRY_RUN)
    against = "of transformers against `ast.parse`, CPU time"
    yield Figure(f"Cold `check` {against}", check.cpu / parse.cpu, 3)
    yield Figure(f"Cold `apply --dry-run` {against}", dry_run.cpu / parse.cpu, 3.5)


def libraries(bench: Bench) -> Iterator[Figure]:
    def ratio(corpus: str) -> float:
        parse, check = bench.cold(corpus, PARSE, CHECK)
        return check.cpu / parse.cpu

    against = "against `ast.parse`, CPU time"
    yield Figure(f"Cold `check` of torchmetrics {against}", ratio("torchmetrics"), 5)
    worst = max(OTHER_LIBRARIES, key=ratio)
    what = f"Cold `check` of the worst of ten other libraries ({worst}) {against}"
    yield Figure(what, ratio(worst), 7)
    yield Figure(f"Cold `check` of sympy, which has no use of torch, {against}", ratio("sympy"), 1)


def torchfix(bench: Bench) -> Iterator[Figure]:
    *_, theirs, ours = bench.cold("peft", PARSE, RUFF, TORCHFIX, CHECK)
    what = "TorchFix against a cold `check` of peft, one job, wall time"
    yield Figure(what, theirs.wall / ours.wall, 75, at_least=True)


def jobs(bench: Bench) -> Iterator[Figure]:
    one, two = bench.cold("transformers", CHECK, CHECK_TWO_JOBS)
    _require_same_output(one, two, "one job and two")
    what = "One job against two on transformers, wall time"
    yield Figure(what, one.wall / two.wall, 1.5, at_least=True)


def warm(bench: Bench) -> Iterator[Figure]:
    one_job, ruff = bench.cold("transformers", CHECK, RUFF)
    folder, cache = bench.corpus("transformers"), bench.new_folder()
    bench.run(_CHECK, folder, cache)
    file = folder / _MODEL_FILE
    original = file.read_bytes()
    costs = []
    for number in range(bench.runs):
        file.write_bytes(original + f"EDITED = {number}\n".encode())
        costs.append(bench.run(_CHECK, folder, cache))
    file.write_bytes(original)
    edited = best(costs)
    _require_same_output(one_job, edited, "a cold run and a warm one")
    what = "Warm `check` of transformers after one edit"
    yield Figure(f"{what} against a cold one, wall time", 100 * edited.wall / one_job.wall, 10, "%")
    yield Figure(f"{what} against ruff, wall time", edited.wall / ruff.wall, 1)


def meaning(bench: Bench) -> Iterator[Figure]:
    [cold_run] = bench.cold("torchmetrics", CHECK)
    folder, cache = bench.corpus("torchmetrics"), bench.new_folder()
    bench.run(_CHECK, folder, cache)
    base = folder / _BASE_CLASS_FILE
    original = base.read_bytes()
    new_files = [base.with_name(f"new_{number}.py") for number in range(bench.runs)]
    costs = []
    for number, new_file in enumerate(new_files, 1):
        comments = b"    # A comment.\n" * number
        base.write_bytes(original.replace(b"    def __init__", comments + b"    def __init__", 1))
        new_file.write_text(programs.small_file()["small.py"])
        costs.append(bench.run(_CHECK, folder, cache))
    _require_same_output(costs[-1], bench.run(_CHECK, folder), "a warm run and a cold one")
    base.write_bytes(original)
    for new_file in new_files:
        new_file.unlink()
    what = "`check` of torchmetrics after a comment in `metric.py` and a new file, against cold"
    yield Figure(f"{what}, CPU time", 100 * best(costs).cpu / cold_run.cpu, 20, "%")


def typing(bench: Bench) -> Iterator[Figure]:
    [cold_run] = bench.cold("kornia", CHECK)
    with bench.editor("kornia") as editor:
        answer = median(editor.edit_at_random(files=30, edits_in_each=3))
    what = "From an edit in kornia to its diagnostics, median, against a cold `check`, CPU time"
    yield Figure(what, 100 * answer / cold_run.cpu, 3, "%")


def session(bench: Bench) -> Iterator[Figure]:
    with bench.editor("transformers") as editor:
        edits = len(list(editor.edit_at_random(files=50, edits_in_each=20)))
        what = f"The server's memory on transformers after {edits:,} edits"
        yield Figure(what, editor.megabytes, 700, " MB")


def startup(bench: Bench) -> Iterator[Figure]:
    def against_python(command: Sequence[str], folder: Path, cache: Path | None) -> float:
        pairs = [
            (bench.run(command, folder, cache), bench.run(["python", "-c", "pass"], folder))
            for _ in range(_RUNS_OF_A_SHORT_COMMAND)
        ]
        ours, python = map(best, zip(*pairs, strict=True))
        return ours.wall / python.wall

    alone = against_python([*_CHECK, "small.py"], bench.project(programs.small_file()), None)
    inside = against_python(
        [*_CHECK, _SMALL_FILE], bench.corpus("transformers"), bench.new_folder()
    )
    against = "against `python -c pass`, wall time"
    yield Figure(f"Cold `check` of a small file alone {against}", alone, 10)
    yield Figure(f"Warm `check` of a small file in transformers {against}", inside, 10)


def memory(bench: Bench) -> Iterator[Figure]:
    folder = bench.corpus("transformers")
    commands = [_CHECK, ("devicefix", "apply", "--dry-run")]
    peak = max(bench.run(command, folder).megabytes for command in commands)
    yield Figure("Peak memory on transformers, all processes, default jobs", peak, 500, " MB")


def scaling(bench: Bench) -> Iterator[Figure]:
    command = ["devicefix", "apply", "--dry-run", "--jobs", "1"]
    for what, make, size in [
        ("Ten times the files", programs.many_files, 200),
        ("A file ten times as long", programs.long_file, 300),
        ("A function ten times as long", programs.long_function, 500),
        ("Ten times the fixes in one function", programs.many_fixes, 300),
    ]:
        folders = bench.project(make(size)), bench.project(make(10 * size))
        pairs = [[bench.run(command, folder) for folder in folders] for _ in range(bench.runs)]
        small, large = map(best, zip(*pairs, strict=True))
        if not small.output or not large.output:
            raise BenchmarkError(f"{what}: nothing was fixed")
        yield Figure(f"{what} ({size} to {10 * size}), CPU time", large.cpu / small.cpu, 12)


def _require_same_output(first: Cost, second: Cost, which: str) -> None:
    if first.output != second.output:
        raise BenchmarkError(f"{which} gave different findings")


MEASURES: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    measure.__name__: measure
    for measure in (
        *(cold, libraries, torchfix, jobs, warm, meaning),
        *(typing, session, startup, memory, scaling),
    )
}
