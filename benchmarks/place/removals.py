"""Takes one `device=` out of each function of a library that has any."""

from __future__ import annotations

import ast
import random
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

_FACTORIES = {
    f"torch.{name}"
    for name in "zeros ones empty full arange linspace eye rand randn randint tensor".split()
}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
TEST_FILE = re.compile(r"(^|/)(tests?|testing|examples?)/|(^|/)(test_|conftest)")


class Removal(NamedTuple):
    path: str
    statement: range  # its lines
    line: int  # of the call
    start: tuple[int, int]
    end: tuple[int, int]


def remove_devices(root: Path, package: str, seed: int) -> list[Removal]:
    """Edit the package's files so that every statement stays on its line."""
    dice, removals = random.Random(seed), []
    for file in sorted((root / package).rglob("*.py")):
        path, data = file.relative_to(root).as_posix(), file.read_bytes()
        chosen = [] if TEST_FILE.search(path) else list(_choose(path, ast.parse(data), dice))
        offsets = [0]
        for line in data.splitlines(keepends=True):
            offsets.append(offsets[-1] + len(line))
        for each in reversed(chosen):
            start, end = (offsets[line - 1] + column for line, column in (each.start, each.end))
            data = data[:start] + b"\n" * (each.end[0] - each.start[0]) + data[end:]
        with suppress(SyntaxError):  # the argument before `device=` was in brackets
            ast.parse(data)
            file.write_bytes(data)
            removals += chosen
    return removals


def _choose(path: str, tree: ast.Module, dice: random.Random) -> Iterator[Removal]:
    for top in tree.body:
        for function in top.body if isinstance(top, ast.ClassDef) else [top]:
            nodes = ast.walk(function) if isinstance(function, _FUNCTIONS) else ()
            found = [
                removal
                for node in nodes
                if isinstance(node, ast.stmt) and not hasattr(node, "body")
                if not isinstance(node, ast.Match)
                for removal in _candidates(path, node)
            ]
            if found:
                yield dice.choice(found)


def _candidates(path: str, statement: ast.stmt) -> Iterator[Removal]:
    if re.search(r"\.(to|type_as|cuda)\(", ast.unparse(statement)):
        return  # it is moved anyway
    lines = range(statement.lineno, statement.end_lineno + 1)
    for call in ast.walk(statement):
        if not isinstance(call, ast.Call) or ast.unparse(call.func) not in _FACTORIES:
            continue
        parts = sorted([*call.args, *call.keywords], key=lambda p: (p.lineno, p.col_offset))
        for before, part in [] if _may_be_scalar(call) else pairwise(parts):
            if getattr(part, "arg", None) == "device" and ast.unparse(part).endswith("device"):
                start, end = ((each.end_lineno, each.end_col_offset) for each in (before, part))
                yield Removal(path, lines, call.lineno, start, end)


def _may_be_scalar(call: ast.Call) -> bool:
    """A 0-dim CPU tensor mixes freely with tensors on a GPU."""
    first = call.args[0] if call.args else None
    if first is not None and ast.unparse(call.func) == "torch.tensor":
        return not isinstance(first, ast.List | ast.ListComp | ast.Tuple)
    return isinstance(first, ast.Tuple | ast.List) and not first.elts
