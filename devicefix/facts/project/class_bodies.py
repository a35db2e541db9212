"""What a class statement says by itself, worked out once for all the files that use it."""

from __future__ import annotations

import ast
from functools import cached_property

from ...syntax import FunctionNode, last_name, statements_in, statements_of, targets_of

REGISTERING = ("register_buffer", "register_parameter", "add_module", "add_state")


class ClassBody:
    def __init__(self, node: ast.ClassDef) -> None:
        self.methods: dict[str, FunctionNode] = {}
        self.constants: dict[str, ast.expr] = {}
        self.classes: dict[str, ast.ClassDef] = {}
        self.other_methods: list[FunctionNode] = []  # setters, and those that a later one replaces
        for statement in statements_in(node.body):
            if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef)):
                if any(last_name(d) in ("setter", "deleter") for d in statement.decorator_list):
                    self.other_methods.append(statement)
                    continue
                if replaced := self.methods.get(statement.name):
                    self.other_methods.append(replaced)
                self.methods[statement.name] = statement
            elif isinstance(statement, ast.ClassDef):
                self.classes[statement.name] = statement
            elif isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
                for target in targets_of(statement):
                    self.constants[last_name(target)] = statement.value

    @cached_property
    def writers(self) -> dict[str, list[FunctionNode]]:
        """The methods that assign or fill each attribute."""
        writers: dict[str, list[FunctionNode]] = {}
        for method in self.methods.values():
            for name in _attributes_written(method):
                writers.setdefault(name, []).append(method)
        return writers


def _attributes_written(method: FunctionNode) -> set[str]:
    receiver = method.args.args[0].arg if method.args.args else ""
    names = set()
    for statement in statements_of(method):
        if type(statement) is ast.Expr:
            if type(call := statement.value) is ast.Call and call.args:
                if type(first := call.args[0]) is ast.Constant and last_name(call) in REGISTERING:
                    names.add(str(first.value))
        elif type(statement) is not ast.If:
            for target in targets_of(statement):
                attribute = target.value if type(target) is ast.Subscript else target
                if type(attribute) is ast.Attribute:
                    owner = attribute.value
                    if type(owner) is ast.Name and owner.id == receiver:
                        names.add(attribute.attr)
    return names
