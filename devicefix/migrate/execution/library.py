"""What calls into Python, PyTorch and other libraries return."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, NamedTuple

from . import registries
from .memory import ANY, SOURCE
from .things import (
    CPU,
    CURRENT_GPU,
    NOTHING,
    NUMBERED_GPU,
    UNKNOWN,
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

DATA_PARALLEL = ("torch.nn.DataParallel", "torch.nn.parallel.DataParallel")
RETURN_SELF = frozenset(
    {"to", "cuda", "cpu", "train", "eval", "float", "double", "half", "bfloat16", "apply"}
    | {"requires_grad_", "share_memory"}
)
_CLOCKS = frozenset(
    {"time.time", "time.perf_counter", "time.monotonic", "time.strftime", "datetime.datetime.now"}
    | {"uuid.uuid4", "os.getpid", "os.urandom", "torch.seed", "time.time_ns", "time.process_time"}
    | {"datetime.datetime.today", "datetime.datetime.utcnow", "timeit.default_timer"}
)
_PRIVATE_PLACES = (
    "tempfile.mk",
    "tempfile.Named",
    "tempfile.Temporary",
    "io.BytesIO",
    "io.StringIO",
)
_DEVICE_MAKERS = ("torch.device", "torch.accelerator.current_accelerator")


class Arguments(NamedTuple):
    positional: list[Value]
    named: dict[str, Value]
    spread: Value = NOTHING  # what `*` and `**` may pass to any parameter

    @property
    def values(self) -> list[Value]:
        return [*self.positional, *self.named.values()]

    @property
    def first(self) -> Value:
        return next(iter(self.values), UNKNOWN)


class Library:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._memory = tracer.memory

    def call(self, node: ast.Call, callee: Value, arguments: Arguments) -> Value:
        name = min((thing.name for thing in only(callee, Kind.EXTERNAL)), default="")
        known = self._function(node, name, arguments) if name else self._method(node, arguments)
        if known is not None:
            return known
        self._call_back(node, name, arguments)
        made = Thing(Kind.OBJECT, name, node, self._tracer.frame)
        if name.endswith("DataLoader"):
            self._memory.loaders.add(made)
            return just(made)
        if name.endswith("Namespace"):
            for attribute, value in arguments.named.items():
                self._memory.add(made, attribute, value)
        called = {
            Thing(Kind.OUTPUT, node=node, frame=self._tracer.frame, of=thing)
            for thing in only(callee, Kind.OBJECT)
        }
        if not called and any(self._is_layer(part) for part in only(callee, Kind.PART)):
            called = {Thing(Kind.OUTPUT, "layer", of=part.of) for part in only(callee, Kind.PART)}
        inputs = arguments.values if called else [callee, *arguments.values]
        return just(made) | called | self._memory.marks(*inputs)

    def _is_layer(self, part: Thing) -> bool:
        return bool(part.of and self._tracer.calls.is_model(part.of)) and not (
            part.name.endswith("dict") or part.name.endswith("modules")
        )

    def _function(self, node: ast.Call, name: str, arguments: Arguments) -> Value | None:
        expressions, memory, first = self._tracer.expressions, self._memory, arguments.first
        if name in _DEVICE_MAKERS:
            kinds = [t.name if t.kind is Kind.DEVICE else NUMBERED_GPU for t in first]
            kind = max(kinds, default=NUMBERED_GPU) if arguments.values else CURRENT_GPU
            is_numbered = kind != CPU and len(arguments.values) > 1
            return expressions.device(node, NUMBERED_GPU if is_numbered else kind, text=False)
        if (found := registries.look_up(self._tracer, node, name, arguments)) is not None:
            return found
        if name in _CLOCKS:
            return UNKNOWN | {Thing(Kind.VARIES, node=node, frame=self._tracer.frame)}
        if name.startswith(_PRIVATE_PLACES):
            return UNKNOWN | {Thing(Kind.VARIES, "private")}
        if name in DATA_PARALLEL:
            return frozenset(t._replace(parallel=t.kind is Kind.OBJECT) for t in first)
        if name == "torch.compile":
            return first
        if name == "len":
            lengths = {Thing(Kind.LENGTH, of=t) for t in only(first, Kind.OBJECT, Kind.PART)}
            return UNKNOWN | lengths | set(only(first, Kind.BATCH))
        if name in ("isinstance", "hasattr"):
            return UNKNOWN
        if name == "next":
            return memory.elements(first)
        if name in ("dict", "collections.defaultdict", "collections.OrderedDict"):
            items = [(repr(key), value) for key, value in arguments.named.items()]
            items += [(ANY, memory.derived(value)) for value in arguments.positional]
            return expressions.container(node, "dict", items)
        sources = union(map(memory.sources, arguments.values))
        if name in ("enumerate", "zip"):
            columns = [memory.elements(value) for value in arguments.positional]
            columns = [UNKNOWN, memory.elements(first)] if name == "enumerate" else columns
            row = expressions.container(node, "row", [(repr(i), c) for i, c in enumerate(columns)])
            return expressions.container(node, "list", [(ANY, row), (SOURCE, sources)])
        if name in ("list", "tuple", "iter", "sorted") or (sources and is_iterator_wrapper(name)):
            elements = union(map(memory.elements, arguments.positional or arguments.values))
            return expressions.container(node, "list", [(ANY, elements), (SOURCE, sources)])
        return None

    def _method(self, node: ast.Call, arguments: Arguments) -> Value | None:
        if not isinstance(node.func, ast.Attribute):
            return None
        tracer, method = self._tracer, node.func.attr
        receiver = tracer.trace.value(node.func.value, tracer.frame)
        if method in RETURN_SELF:
            return receiver
        if method == "format" and ast.unparse(node.func.value).startswith("'cuda:"):
            return tracer.expressions.device(node, NUMBERED_GPU, text=True)
        if method.endswith("parameters"):
            owners = {t.of if t.kind is Kind.PART else t.plain for t in without_marks(receiver)}
            objects = (owner for owner in owners if owner and owner.kind is Kind.OBJECT)
            return UNKNOWN | {Thing(Kind.PARAMETERS, of=owner) for owner in objects}
        containers = list(only(receiver, Kind.CONTAINER))
        if containers:
            results = [self._container_method(node, method, c, arguments) for c in containers]
            return union(results) | (self._memory.marks(receiver - set(containers)))
        return None

    def _container_method(
        self, node: ast.Call, method: str, container: Thing, arguments: Arguments
    ) -> Value:
        memory, expressions = self._memory, self._tracer.expressions
        if method in ("append", "add", "insert", "setdefault"):
            memory.add(container, ANY, union(arguments.positional[-1:]) | self._tracer.control)
        elif method == "extend":
            memory.add(container, ANY, memory.elements(arguments.first))
        elif method == "update":
            for other in only(union(arguments.positional), Kind.CONTAINER):
                for key, value in list(memory.slots(other).items()):
                    memory.add(container, key, value)
            for key, value in arguments.named.items():
                memory.add(container, repr(key), value)
        contents = memory.item(container, ANY)
        if method == "items":
            contents = expressions.container(node, "row", [("0", UNKNOWN), ("1", contents)])
        if method in ("items", "values"):
            return expressions.container(node, "list", [(ANY, contents)])
        if method in ("get", "pop", "setdefault") and node.args:
            return memory.item(container, expressions.key(node.args[0])) | UNKNOWN
        return just(container) if method == "copy" else memory.derived(contents)

    def _call_back(self, node: ast.Call, name: str, arguments: Arguments) -> None:
        """A library that is handed one of the project's functions will call it."""
        passed = Arguments([], {})
        if name == "functools.partial":
            passed = arguments._replace(positional=arguments.positional[1:])
        for function in only(union(arguments.values), Kind.FUNCTION):
            self._tracer.calls.enter(function, node, passed, indirect=True)


def is_iterator_wrapper(name: str) -> bool:
    """Whether the function hands on the items of the iterable that it is given."""
    return name.partition(".")[0] in ("tqdm", "itertools", "rich", "fastprogress", "progressbar")
