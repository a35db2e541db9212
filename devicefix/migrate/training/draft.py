"""The port of one script while it is being worked out."""

from __future__ import annotations

import ast
from typing import Literal

from ...model.edits import Edit, Editor
from ..execution.program import Program
from ..execution.record import Trace, Visit
from ..port import Item

Target = Literal["accelerate", "ddp"]

# Edits are drafted in Accelerate's words. `ACCELERATOR` stands for the accelerator, and
# `helper(name)` for a function, until it is known how each is written in that place.
ACCELERATOR = "\0accelerator\0"


def helper(name: str) -> str:
    """A function of `support.py`, or a builtin or module whose name the file may have taken."""
    return f"\0{name}\0"


class RefusalError(Exception):
    """The script cannot be ported as a whole, so none of it is."""

    def __init__(self, place: Visit | tuple[str, int], reason: str, remedy: str) -> None:
        super().__init__(reason)
        path, line = (place.frame.path, place.node.lineno) if isinstance(place, Visit) else place
        self.item = Item(path, line, f"{reason} To lift this, {remedy}")


class NotWrappableError(Exception):
    """A parallel wrapper might miss some gradients, so they must be averaged at each step."""


class Draft:
    def __init__(self, program: Program, trace: Trace, target: Target) -> None:
        self.program, self.trace, self.target = program, trace, target
        self.edits: list[tuple[Visit, Edit]] = []
        self.checklist: list[Item] = []
        self.options: dict[str, str] = {}  # the arguments of `Accelerator`
        self.option_imports: list[str] = []
        self.cpu_conditions: list[tuple[ast.expr, Visit]] = []  # the first that can be is used
        self.must_follow: list[Visit] = []  # what has to run after the processes have joined
        self.shares_random_state = False
        self.collectives: list[Visit] = []  # where every process must arrive
        self.main_only: set[ast.stmt] = set()

    def editor(self, visit: Visit) -> Editor:
        return Editor(visit.frame.path)

    def add(self, visit: Visit, edit: Edit) -> None:
        self.edits.append((visit, edit))

    def note(self, visit: Visit, text: str) -> None:
        self.checklist.append(Item(visit.frame.path, visit.node.lineno, text))

    def wrap(self, visit: Visit, node: ast.expr, function: str, prefix: str = "") -> None:
        """Pass an expression through a helper."""
        self.add(visit, self.editor(visit).wrap(node, f"{helper(function)}({prefix}", ")"))

    def insert_before(self, visit: Visit, statement: ast.stmt, code: str) -> None:
        while self.program.is_elif(statement):
            parent = self.program.parent(statement)
            assert isinstance(parent, ast.If)
            statement = parent
        self.add(visit, self.editor(visit).insert_before(statement, code))

    def remove(self, visit: Visit, statement: ast.stmt) -> None:
        """Remove a statement, and an `if` that held nothing else."""
        parent = self.program.parent(statement)
        if isinstance(parent, ast.If) and parent.body == [statement] and not parent.orelse:
            statement = statement if self.program.is_elif(parent) else parent
        self.add(visit, self.editor(visit).remove_statement(statement))


def code_of(node: ast.AST) -> str:
    """A node as code for an edit, which is written with double quotes."""
    text = ast.unparse(node)
    return text if '"' in text else text.replace("'", '"')
