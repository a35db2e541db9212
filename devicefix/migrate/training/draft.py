"""The port of one script while it is being worked out."""

from __future__ import annotations

import ast
import re

from ...model.edits import Edit, Editor
from ..execution.program import Program
from ..execution.record import Trace, Visit
from ..port import Item

# Stands for the accelerator in an edit, until its name in that place is known.
ACCELERATOR = "<accelerator>"


class RefusalError(Exception):
    """The script cannot be ported as a whole, so none of it is."""

    def __init__(self, place: Visit | tuple[str, int], reason: str) -> None:
        super().__init__(reason)
        path, line = (place.frame.path, place.node.lineno) if isinstance(place, Visit) else place
        self.item = Item(path, line, reason)


class Draft:
    def __init__(self, program: Program, trace: Trace) -> None:
        self.program, self.trace = program, trace
        self.edits: list[tuple[Visit, Edit]] = []
        self.checklist: list[Item] = []
        self.options: dict[str, str] = {}  # the arguments of `Accelerator`
        self.option_imports: list[str] = []
        self.cpu_condition: tuple[ast.expr, Visit] | None = None
        self.must_follow: list[Visit] = []  # what has to run after the accelerator is made
        self.reseed = False
        self.collectives: list[Visit] = []  # where every process must arrive
        self.main_only: set[ast.stmt] = set()

    def editor(self, visit: Visit) -> Editor:
        return Editor(visit.frame.path)

    def add(self, visit: Visit, edit: Edit) -> None:
        self.edits.append((visit, edit))

    def note(self, visit: Visit, text: str) -> None:
        self.checklist.append(Item(visit.frame.path, visit.node.lineno, text))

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

    def imported(self, visit: Visit, module: str, name: str) -> str:
        """Import a name for use at `visit`, under an alias if the file has its own."""
        text = self.program.text(visit.frame.path)
        ours = re.search(rf"^from {module} import .*\b{name}\b(?! as)", text, re.MULTILINE)
        taken = not ours and name in identifiers(self.program.tree(visit.frame.path))
        alias = f"Hf{name}" if name[0].isupper() else f"hf_{name}"
        code = f"from {module} import {name}" + (f" as {alias}" if taken else "")
        self.add(visit, self.editor(visit).ensure_import(visit.node, code))
        return alias if taken else name


def identifiers(tree: ast.AST) -> set[str]:
    """Every name that is read or bound in a tree."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            found.add(node.id)
        elif isinstance(node, ast.arg):
            found.add(node.arg)
        elif isinstance(node, ast.alias):
            found.add(node.asname or node.name)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            found.add(node.name)
    return found
