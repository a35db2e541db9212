"""Enters the project's own functions, and makes instances of its classes."""

from __future__ import annotations

import ast
from collections import Counter
from typing import TYPE_CHECKING

from ...syntax import decorator_names, last_name
from .draws import draw_of
from .library import Arguments, Library
from .memory import ANY
from .things import NOTHING, UNKNOWN, Definition, Kind, Thing, Value, just, only, union

if TYPE_CHECKING:
    from .tracer import Tracer

_DEEPEST_CALL = 14
_MOST_LAYERS_BUILT = 2  # of one class; the rest would tell nothing new
_NO_ARGUMENTS = Arguments([], {})


class Calls:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._memory = tracer.memory
        self._library = Library(tracer)
        self._instances: dict[Thing, None] = {}
        self._built: Counter[Thing] = Counter()

    def call(self, node: ast.Call) -> Value:
        tracer = self._tracer
        callee = self._callee(node.func)
        arguments = self._arguments(node)
        results = []
        for thing in only(callee, Kind.FUNCTION, Kind.CLASS, Kind.OBJECT):
            if thing.kind is Kind.FUNCTION:
                results.append(self.enter(thing, node, arguments))
            elif thing.kind is Kind.CLASS:
                results.append(self._instantiate(thing, node, arguments))
            elif not self.is_model(thing):
                methods = self._method(thing, "__call__", node)
                results += [self.enter(each, node, arguments, indirect=True) for each in methods]
        if not results or any(only(callee, Kind.EXTERNAL)):
            results.append(self._library.call(node, callee, arguments))
        value = union(results)
        watched = tracer.assumptions.watched_loops
        if watched and any(entry.statement in watched for entry in tracer.within):
            if draw := draw_of(tracer.trace, node, tracer.frame):
                value |= {Thing(Kind.DRAW, draw, node, tracer.frame)}
        if node in tracer.assumptions.prepared_calls:
            value = frozenset(t._replace(prepared=t.kind is Kind.OBJECT) for t in value)
        return value

    def is_model(self, thing: Thing) -> bool:
        lineage = self._tracer.trace.lineage(thing.of)
        return any(
            cls.last_name in ("Module", "Sequential") or "forward" in self._memory.slots(cls)
            for cls in lineage
        )

    def _callee(self, function: ast.expr) -> Value:
        tracer = self._tracer
        value = tracer.expressions.evaluate(function)
        instance = tracer.trace.instances.get(tracer.frame)
        match function:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr=name) if instance:
                lineage = tracer.trace.lineage(instance.of)
                while lineage and tracer.frame.scope not in getattr(lineage[0].node, "body", ()):
                    del lineage[0]
                return tracer.expressions.inherited(instance, lineage[1:], name, function)
            case ast.Attribute(value=receiver, attr="forward") if not instance or (
                ast.unparse(receiver) != "self"
            ):
                return tracer.trace.value(receiver, tracer.frame)
        return value

    def _arguments(self, node: ast.Call) -> Arguments:
        evaluate = self._tracer.expressions.evaluate
        positional = [evaluate(argument) for argument in node.args]
        named = {}
        for keyword in node.keywords:
            value = evaluate(keyword.value)
            if keyword.arg:
                named[keyword.arg] = value
                continue
            for mapping in only(value, Kind.CONTAINER):
                named.update({k.strip("'"): v for k, v in self._memory.slots(mapping).items()})
            named[ANY] = self._memory.derived(value)
        spread = any(isinstance(argument, ast.Starred) for argument in node.args)
        return Arguments(
            positional, named, union(positional) if spread else named.get(ANY, NOTHING)
        )

    def _method(self, instance: Thing, name: str, node: ast.expr) -> list[Thing]:
        lineage = self._tracer.trace.lineage(instance.of)
        found = self._tracer.expressions.inherited(instance.plain, lineage, name, node)
        return list(only(found, Kind.FUNCTION))

    def _instantiate(self, cls: Thing, node: ast.Call, arguments: Arguments) -> Value:
        tracer = self._tracer
        instance = Thing(Kind.OBJECT, cls.name, node, tracer.frame, of=cls)
        if instance not in self._instances:
            holder = tracer.trace.instances.get(tracer.frame)
            is_layer = holder and self.is_model(holder) and self.is_model(instance)
            if is_layer and self._built[cls] >= _MOST_LAYERS_BUILT:
                return just(instance)
            self._built[cls] += 1
            self._instances[instance] = None
        if any(name.endswith("DataLoader") for name in tracer.trace.library_types(instance)):
            self._memory.loaders.add(instance)
        initialisers = self._method(instance, "__init__", node)
        for initialiser in initialisers:
            self.enter(initialiser, node, arguments)
        if not initialisers:
            self._fill_fields(instance, node, arguments)
        return just(instance)

    def _fill_fields(self, instance: Thing, node: ast.Call, arguments: Arguments) -> None:
        """Do what the `__init__` of a dataclass does."""
        assert instance.of and isinstance(instance.of.node, ast.ClassDef)
        declared = (s.target for s in instance.of.node.body if isinstance(s, ast.AnnAssign))
        fields = dict(zip(map(ast.unparse, declared), arguments.positional, strict=False))
        for name, value in {**fields, **arguments.named}.items():
            self._memory.add(instance, name, value)
        for method in self._method(instance, "__post_init__", node):
            self.enter(method, node, indirect=True)

    def enter(
        self,
        function: Thing,
        call: ast.AST,
        arguments: Arguments = _NO_ARGUMENTS,
        indirect: bool = False,
    ) -> Value:
        tracer = self._tracer
        scope, chain = function.node, tracer.frame.chain()
        assert isinstance(scope, Definition | ast.Lambda)
        if len(chain) > _DEEPEST_CALL or any(frame.scope is scope for frame in chain):
            return self._memory.derived(*arguments.values)
        frame = tracer.program.function_frame(function, tracer.frame, call, indirect)
        tracer.trace.frames.setdefault(frame, tracer.trace.visits.get((call, tracer.frame)))
        if function.of and function.of.kind is Kind.OBJECT:
            tracer.trace.instances[frame] = function.of
        if function.of:
            arguments = arguments._replace(positional=[just(function.of), *arguments.positional])
        tracer.variables[frame] = {}
        tracer.results[frame] = NOTHING
        with tracer.setting(frame=frame):
            self._bind(scope.args, arguments, indirect)
            if isinstance(scope, ast.Lambda):
                return tracer.expressions.evaluate(scope.body)
            tracer.statements.run(scope.body)
        result = tracer.results[frame] or UNKNOWN
        devices = list(only(result, Kind.DEVICE))
        if len(devices) == len(result) and all(device.frame is frame for device in devices):
            name = max(device.name for device in devices)
            return tracer.expressions.device(call, name, any(device.text for device in devices))
        return result

    def _bind(self, signature: ast.arguments, arguments: Arguments, indirect: bool) -> None:
        tracer = self._tracer
        ordered = [*signature.posonlyargs, *signature.args]
        defaults: dict[ast.arg, ast.expr | None] = {
            **dict(zip(reversed(ordered), reversed(signature.defaults), strict=False)),
            **dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True)),
        }
        given = {p.arg: value for p, value in zip(ordered, arguments.positional, strict=False)}
        given.update(arguments.named)
        variables = {}
        for parameter in [*ordered, *signature.kwonlyargs]:
            value = given.pop(parameter.arg, None)
            if value is None:
                value = arguments.spread | (UNKNOWN if indirect else NOTHING)
                if default := defaults.get(parameter):
                    with tracer.setting(declaring=True):
                        value |= tracer.expressions.evaluate(default)
            variables[parameter.arg] = value or UNKNOWN
        for rest, kind, items in (
            (signature.vararg, "list", [(ANY, v) for v in arguments.positional[len(ordered) :]]),
            (signature.kwarg, "dict", [(repr(name), value) for name, value in given.items()]),
        ):
            if rest:
                variables[rest.arg] = tracer.expressions.container(rest, kind, items)
        tracer.variables[tracer.frame] = variables

    def decorate(self, definition: Definition | ast.ClassDef, defined: Value) -> None:
        """Run the project's decorators for what they store: a registry is filled this way."""
        for decorator in definition.decorator_list:
            if "regist" in ast.unparse(decorator).lower():
                for function in only(self._tracer.expressions.evaluate(decorator), Kind.FUNCTION):
                    self.enter(function, decorator, Arguments([defined], {}), indirect=True)

    def run_commands(self) -> None:
        """Enter what a command-line library or a console script would call."""
        tracer = self._tracer
        for name, value in list(tracer.variables[tracer.trace.entry].items()):
            for function in only(value, Kind.FUNCTION):
                node = function.node
                if not isinstance(node, Definition) or function.frame is not tracer.trace.entry:
                    continue
                is_main = name == "main" or "parse_args" in map(last_name, ast.walk(node))
                is_command = is_main or decorator_names(node) & {"command", "automain"}
                if is_command and not self._was_entered(function):
                    self.enter(function, node, indirect=True)

    def run_uncalled_methods(self) -> None:
        """Enter `forward`, `__getitem__` and the other methods that libraries call."""
        tracer = self._tracer
        tracer.uncalled = True
        entered = {frame.scope for frame in tracer.trace.frames}
        for instance in list(self._instances):
            for cls in tracer.trace.lineage(instance.of):
                for name in ("forward", "__call__", "__getitem__", "__iter__", "__next__"):
                    for method in only(self._memory.slots(cls).get(name, NOTHING), Kind.FUNCTION):
                        if isinstance(method.node, Definition) and method.node not in entered:
                            entered.add(method.node)
                            self.enter(method._replace(of=instance), method.node, indirect=True)

    def _was_entered(self, function: Thing) -> bool:
        return any(frame.scope is function.node for frame in self._tracer.trace.frames)
