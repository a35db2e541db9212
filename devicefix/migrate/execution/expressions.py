"""Works out what expressions stand for."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from ...syntax import decorator_names
from . import registries
from .memory import ANY, SOURCE
from .things import (
    CPU,
    CURRENT_GPU,
    MARKS,
    NOTHING,
    NUMBERED_GPU,
    UNKNOWN,
    Definition,
    Kind,
    Thing,
    Value,
    just,
    only,
    union,
    without_marks,
)

if TYPE_CHECKING:
    from .tracer import Tracer

_GPU = re.compile(r"(cuda|mps|xpu)(:\d*)?")
_DEVICE_SETTING = re.compile(r"(\w*_)?device", re.IGNORECASE)
_SETTINGS = re.compile(
    r"\w*(args?|opts?|options|cfg|conf|config|params|settings|flags|hps?)\b", re.IGNORECASE
)
_FALSE = {"False", "None", "0", "''"}


class Expressions:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._memory = tracer.memory

    def evaluate(self, node: ast.expr) -> Value:
        tracer = self._tracer
        tracer.visit(node)
        value = self._compute(node)
        if not tracer.declaring and any(t.node is None for t in only(value, Kind.DEVICE)):
            # A device from the settings is chosen where it is first read.
            value = self._choice(node, value)
        if node in tracer.assumptions.sharded_iterables:
            value = self._sharded(node, value)
        key = (node, tracer.frame)
        known = tracer.trace.values.get(key)
        tracer.trace.values[key] = value if known is None else known | value
        return value

    def _sharded(self, node: ast.expr, whole: Value) -> Value:
        """One process's share of an iterable, which stands in for a sharded loader."""
        share = Thing(Kind.OBJECT, "share", node, self._tracer.frame, prepared=True)
        items = self._memory.elements(whole) | {Thing(Kind.BATCH, of=share)}
        return self.container(node, "share", [(ANY, items), (SOURCE, just(share))])

    def _compute(self, node: ast.expr) -> Value:
        tracer, memory = self._tracer, self._memory
        match node:
            case ast.Name(id=name):
                return tracer.look_up(name)
            case ast.Constant(value=str(text)) if text == "cpu" or _GPU.fullmatch(text):
                name = CPU if text == "cpu" else NUMBERED_GPU if ":" in text else CURRENT_GPU
                return self.device(node, name, text=True)
            case ast.JoinedStr(values=[ast.Constant(value="cuda:"), _]):
                return self.device(node, NUMBERED_GPU, text=True)
            case ast.BinOp(left=ast.Constant(value="cuda:" | "cuda:%d" | "cuda:%s")):
                return self.device(node, NUMBERED_GPU, text=True)
            case ast.Constant(value=constant):
                return just(Thing(Kind.CONSTANT, repr(constant)))
            case ast.Attribute(value=owner, attr="grad"):
                return memory.derived(self.evaluate(owner)) | {Thing(Kind.VARIES, "gradient")}
            case ast.Attribute(value=owner, attr=name):
                return self._read(node, name, self.attribute(self.evaluate(owner), name, node))
            case ast.Subscript(value=owner, slice=index):
                holder, key = self.evaluate(owner), self.key(index)
                marks = tracer.trace.marks(index, tracer.frame)
                # A counter that picks from the data stands for an item of it.
                picked = {mark._replace(name="item") for mark in only(marks, Kind.ITEM)}
                value = self.item(holder, key) | marks | picked
                return self._read(node, key.strip("'"), value)
            case ast.Call():
                return tracer.calls.call(node)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                marks = memory.marks(self.evaluate(test))
                return self._choice(node, self.evaluate(body) | self.evaluate(orelse)) | marks
            case ast.BoolOp(values=operands):
                return self._choice(node, union(map(self.evaluate, operands)))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                value = self.evaluate(operand)
                truth = self.truth(value)
                return memory.derived(value) if truth is None else _boolean(not truth)
            case ast.Compare(left=left, ops=[operator], comparators=[right]):
                return self._compare(self.evaluate(left), operator, self.evaluate(right))
            case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts):
                ordered = not any(isinstance(part, ast.Starred) for part in parts)
                items = [
                    (repr(i) if ordered else ANY, self.evaluate(p)) for i, p in enumerate(parts)
                ]
                return self.container(node, "list", items)
            case ast.Dict(keys=keys, values=values):
                with tracer.setting(declaring=True):
                    items = [
                        (self.key(index) if index else ANY, self.evaluate(part))
                        for index, part in zip(keys, values, strict=True)
                    ]
                return self.container(node, "dict", items)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Lambda():
                return just(Thing(Kind.FUNCTION, "", node, tracer.frame))
            case ast.NamedExpr(target=target, value=source):
                value = self.evaluate(source)
                tracer.statements.bind(target, value)
                return value
            case ast.Starred(value=source):
                return memory.elements(self.evaluate(source))
            case ast.Yield(value=ast.expr() as source) | ast.YieldFrom(value=source):
                value = self.evaluate(source)
                value = value if isinstance(node, ast.Yield) else memory.elements(value)
                generator = self.container(node, "list", [(ANY, value)])
                tracer.results[tracer.frame] = tracer.results.get(tracer.frame, NOTHING) | generator
                return UNKNOWN
        children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        return memory.derived(*map(self.evaluate, children))

    def device(self, node: ast.AST, name: str, text: bool) -> Value:
        if self._tracer.declaring:
            return just(Thing(Kind.DEVICE, name, text=text))
        return just(Thing(Kind.DEVICE, name, node, self._tracer.frame, text=text))

    def _choice(self, node: ast.expr, value: Value) -> Value:
        """One device for an expression that picks among several."""
        devices = list(only(value, Kind.DEVICE))
        if not devices:
            return value
        is_open = any(only(value, Kind.UNKNOWN, Kind.PART, Kind.OBJECT))
        name = NUMBERED_GPU if is_open else max(device.name for device in devices)
        others = value.difference(only(value, Kind.DEVICE, Kind.UNKNOWN, Kind.CONSTANT))
        return self.device(node, name, any(device.text for device in devices)) | others

    def _read(self, node: ast.Attribute | ast.Subscript, name: str, value: Value) -> Value:
        """Take `args.device` and its kin for a GPU."""
        if (
            _DEVICE_SETTING.fullmatch(name)
            and not any(only(value, Kind.DEVICE, Kind.BATCH, Kind.OUTPUT, Kind.PARAMETERS))
            and _SETTINGS.search(ast.unparse(node.value))
        ):
            return self.device(node, NUMBERED_GPU, text=True)
        if name == "device" and without_marks(value) == UNKNOWN:
            return value | {Thing(Kind.PART, name)}  # most likely a tensor's
        return value

    def container(self, node: ast.AST, name: str, items: list[tuple[str, Value]]) -> Value:
        container = Thing(Kind.CONTAINER, name, node, self._tracer.frame)
        for key, value in items:
            self._memory.add(container, key, value)
        return just(container)

    def key(self, index: ast.expr) -> str:
        things = list(self.evaluate(index))
        return things[0].name if len(things) == 1 and things[0].kind is Kind.CONSTANT else ANY

    def item(self, holder: Value, key: str) -> Value:
        found: set[Thing] = set()
        for thing in holder:
            if thing.kind is Kind.CONTAINER:
                found |= self._memory.item(thing, key)
            elif thing.kind in MARKS or thing.kind is Kind.PART:
                found.add(thing)
            elif thing.kind is Kind.OBJECT:
                found.add(Thing(Kind.PART, of=thing.plain))
        return frozenset(found) | (NOTHING if without_marks(frozenset(found)) else UNKNOWN)

    def attribute(self, holder: Value, name: str, node: ast.expr) -> Value:
        return union(self._attribute_of(thing, name, node) for thing in holder)

    def _attribute_of(self, thing: Thing, name: str, node: ast.expr) -> Value:
        tracer = self._tracer
        if thing.kind in MARKS:
            return just(thing)
        if thing.kind is Kind.EXTERNAL:
            return just(Thing(Kind.EXTERNAL, f"{thing.name}.{name}"))
        if thing.kind is Kind.MODULE and name == "__dict__":
            members = registries.members(tracer, thing)
            return self.container(node, "dict", [(ANY, members | UNKNOWN)])
        if thing.kind is Kind.MODULE:
            return tracer.member(thing, name)
        if thing.kind is Kind.CLASS:
            return self.inherited(thing, tracer.trace.lineage(thing), name, node) or UNKNOWN
        if thing.kind not in (Kind.OBJECT, Kind.PART):
            return UNKNOWN
        if name == "module" and (thing.parallel or thing.prepared):
            return just(thing.plain)
        stored = self._memory.slots(thing).get(name, NOTHING)
        if thing.kind is Kind.PART:
            return stored or just(thing._replace(name=name))
        part = just(Thing(Kind.PART, name, of=thing.plain))
        if stored:
            # A model's layers count as its parts, so that their parameters count as its own.
            is_layer = any(only(stored, Kind.OBJECT)) and tracer.calls.is_model(thing)
            return part if is_layer and tracer.trace.instances.get(tracer.frame) is None else stored
        return self.inherited(thing.plain, tracer.trace.lineage(thing.of), name, node) or part

    def inherited(self, owner: Thing, lineage: list[Thing], name: str, node: ast.expr) -> Value:
        """An attribute of the first class that has it, with methods bound to `owner`."""
        for cls in lineage:
            if found := self._memory.slots(cls).get(name):
                return union(self._bound(thing, owner, node) for thing in found)
        return NOTHING

    def _bound(self, member: Thing, owner: Thing, node: ast.expr) -> Value:
        if member.kind is not Kind.FUNCTION or not isinstance(member.node, Definition):
            return just(member)
        decorators = decorator_names(member.node)
        if "classmethod" in decorators:
            return just(member._replace(of=owner.of or owner))
        if "staticmethod" in decorators or owner.kind is Kind.CLASS:
            return just(member)
        if decorators & {"property", "cached_property"}:
            return self._tracer.calls.enter(member._replace(of=owner), node, indirect=True)
        return just(member._replace(of=owner))

    def truth(self, value: Value) -> bool | None:
        answers = {self._truth_of(thing) for thing in value}
        return answers.pop() if len(answers) == 1 else None

    def _truth_of(self, thing: Thing) -> bool | None:
        return thing.name not in _FALSE if thing.kind is Kind.CONSTANT else None

    def _compare(self, left: Value, operator: ast.cmpop, right: Value) -> Value:
        if isinstance(operator, ast.Is | ast.IsNot) and right == _NONE and left != _NONE:
            return UNKNOWN  # every process agrees on whether a value is there
        same = isinstance(operator, ast.Eq | ast.Is)
        if (same or isinstance(operator, ast.NotEq | ast.IsNot)) and all(
            len(side) == 1 and any(only(side, Kind.CONSTANT)) for side in (left, right)
        ):
            return _boolean((left == right) == same)
        return self._memory.derived(left, right)

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> Value:
        tracer = self._tracer
        outside = tracer.variables[tracer.frame]
        tracer.variables[tracer.frame] = dict(outside)
        for clause in node.generators:
            tracer.statements.bind(clause.target, self._memory.elements(self.evaluate(clause.iter)))
            for condition in clause.ifs:
                self.evaluate(condition)
        if isinstance(node, ast.DictComp):
            self.evaluate(node.key)
            result = self.container(node, "dict", [(ANY, self.evaluate(node.value))])
        else:
            result = self.container(node, "list", [(ANY, self.evaluate(node.elt))])
        tracer.variables[tracer.frame] = outside
        return result


_NONE = just(Thing(Kind.CONSTANT, "None"))


def _boolean(truth: bool) -> Value:
    return just(Thing(Kind.CONSTANT, repr(truth)))
