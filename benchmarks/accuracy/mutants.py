"""Takes one `device=` or `register_buffer` out of each function of a library."""

from __future__ import annotations

import ast
import itertools
import random
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .checker import Finding, Span

FACTORIES = {
    f"torch.{name}"
    for name in "zeros ones empty full arange linspace eye rand randn randint tensor".split()
}
NOT_LIBRARY = re.compile(r"(^|/)(tests?|testing|examples?)/|(^|/)test_")
MOVE = re.compile(r"\.(to|type_as|cuda)\(")

Position = tuple[int, int]  # A line, and a column in bytes.


@dataclass(frozen=True)
class Removal:
    kind: str
    statement: ast.stmt
    start: Position
    end: Position
    replacement: str


@dataclass(frozen=True)
class Mutant:
    kind: str
    span: Span

    def is_answered_by(self, finding: Finding) -> bool:
        return any(map(self.span.overlaps, (finding.span, *finding.evidence)))


def mutate_tree(tree: Path, seed: int) -> list[Mutant]:
    """Rewrite the library in place. The seed chooses the site in each function."""
    chooser = random.Random(seed)
    paths = sorted(file.relative_to(tree).as_posix() for file in tree.rglob("*.py"))
    return [
        Mutant(removal.kind, Span(path, removal.statement.lineno, _end(removal.statement)[0]))
        for path in paths
        if not NOT_LIBRARY.search(path)
        for removal in _mutate_file(tree / path, chooser)
    ]


def _mutate_file(file: Path, chooser: random.Random) -> list[Removal]:
    """Every statement keeps its first line, so findings before and after can be compared."""
    code = file.read_bytes()
    module = _parse(code)
    removals = list(_choose_removals(module, chooser)) if module else []
    line_starts = [0, *itertools.accumulate(map(len, code.splitlines(keepends=True)))]
    for removal in sorted(removals, key=lambda removal: removal.start, reverse=True):
        start, end = (line_starts[line - 1] + at for line, at in (removal.start, removal.end))
        padding = b"\n" * (removal.end[0] - removal.start[0])
        code = code[:start] + removal.replacement.encode() + padding + code[end:]
    if not removals or not _parse(code):
        return []
    file.write_bytes(code)
    return removals


def _parse(code: bytes) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Such as the library's invalid escapes.
        try:
            return ast.parse(code)
        except SyntaxError:
            return None


def _choose_removals(module: ast.Module, chooser: random.Random) -> Iterator[Removal]:
    for top in module.body:
        for function in top.body if isinstance(top, ast.ClassDef) else [top]:
            if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
                removals = [
                    removal
                    for statement in _simple_statements(function)
                    for removal in (*_without_device(statement), *_without_buffer(statement))
                ]
                if removals:
                    yield chooser.choice(removals)


def _simple_statements(function: ast.stmt) -> Iterator[ast.stmt]:
    for node in ast.walk(function):
        is_compound = hasattr(node, "body") or isinstance(node, ast.Match)
        if isinstance(node, ast.stmt) and not is_compound:
            yield node


def _without_device(statement: ast.stmt) -> Iterator[Removal]:
    for call in ast.walk(statement):
        if not isinstance(call, ast.Call) or ast.unparse(call.func) not in FACTORIES:
            continue
        if _may_be_scalar(call) or MOVE.search(ast.unparse(statement)):
            continue
        arguments: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        for before, argument in itertools.pairwise(sorted(arguments, key=_start)):
            if isinstance(argument, ast.keyword) and argument.arg == "device":
                if ast.unparse(argument.value).endswith("device"):
                    yield Removal("factory", statement, _end(before), _end(argument), "")


def _without_buffer(statement: ast.stmt) -> Iterator[Removal]:
    match statement:
        case ast.Expr(ast.Call(function, [ast.Constant(str(name)), value, *_]) as call):
            if ast.unparse(function) == "self.register_buffer":
                if not isinstance(value, ast.Constant) and not _may_be_scalar(value):
                    assignment = f"self.{name} = {ast.unparse(value)}"
                    yield Removal("buffer", statement, _start(call), _end(call), assignment)


def _may_be_scalar(node: ast.expr) -> bool:
    """A 0-dim CPU tensor mixes freely with tensors on a GPU, so it needs no device."""
    if not isinstance(node, ast.Call) or not node.args:
        return False
    first = node.args[0]
    if ast.unparse(node.func) == "torch.tensor":
        return not isinstance(first, ast.List | ast.ListComp | ast.Tuple)
    return isinstance(first, ast.Tuple | ast.List) and not first.elts


def _start(node: ast.expr | ast.keyword) -> Position:
    return node.lineno, node.col_offset


def _end(node: ast.expr | ast.keyword | ast.stmt) -> Position:
    assert node.end_lineno is not None and node.end_col_offset is not None
    return node.end_lineno, node.end_col_offset
