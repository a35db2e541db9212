"""What the walk back yields: where a value got its device, and the way there."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .bindings import Parts
from .program import File, Function

Kind = Literal[
    "factory",  # made by torch without a device
    "data",  # from a DataLoader, a tokenizer, a transform or a file
    "array",
    "host",  # sent to the CPU on purpose
    "module",  # built and never moved
    "cached",  # kept in a module's plain attribute by an earlier call, perhaps before a move
    "moved",
    "dispatched",  # placed by a device map or by quantisation
    "moved-again",  # a dispatched model after a move
    "given",  # an argument or a module's own state, from outside the code that can be seen
    "unknown",
]
_ON_CPU = ("factory", "data", "array", "host", "module", "cached")
_MOST_SOURCES = 12


@dataclass(frozen=True, eq=False)
class Ref:
    """An expression, with the calls through which the functions around it were entered."""

    file: File
    node: ast.expr
    callers: Mapping[Function, Caller] = field(default_factory=dict)

    def at(self, node: ast.expr) -> Ref:
        return Ref(self.file, node, self.callers)

    @property
    def code(self) -> str:
        return self.file.code(self.node)


class Caller(NamedTuple):
    call: Ref | None  # None if a library stood between, so that the arguments are others
    receiver: Ref | None = None


class Step(NamedTuple):
    """An expression on the way back. `parts` of it are the value; with none, it is the value."""

    ref: Ref
    parts: Parts = ()
    is_joint: bool = False  # other tensors meet it here, so nothing beyond may move alone


class Source(NamedTuple):
    kind: Kind
    ref: Ref
    route: tuple[Step, ...] = ()  # from the operand to `ref`
    device: Ref | None = None  # of a move; None for a bare `.cuda()`
    is_sure: bool = True  # False if the way led through code that cannot be read
    is_scalar: bool = False
    is_kept: bool = False  # in a plain attribute or container, which `Module.to` passes over
    built: Ref | None = None  # for a module: the call that made it
    dropped: Ref | None = None  # a move of it whose result was not kept

    @property
    def on_cpu(self) -> bool:
        return self.kind in _ON_CPU

    @property
    def on_gpu(self) -> bool:
        return self.kind in ("moved", "dispatched", "moved-again")


def either(*alternatives: Iterable[Source]) -> list[Source]:
    found = {(each.kind, each.ref.node): each for some in reversed(alternatives) for each in some}
    return sorted(found.values(), key=lambda each: not each.on_cpu)[:_MOST_SOURCES]


def together(operands: Sequence[list[Source]]) -> list[Source]:
    """The result of an operation that did not fail, so that its operands were on one device."""
    tensors = [each for each in operands if each]
    shaped = [each for each in tensors if not all(source.is_scalar for source in each)]
    on_gpu = [each for each in tensors if all(source.on_gpu for source in each)]
    on_cpu = [each for each in shaped if all(s.on_cpu and s.is_sure for s in each)]
    found = either(*(on_gpu or on_cpu or shaped or tensors))
    return [joint(each) for each in found] if len(tensors) > 1 else found


def joint(source: Source) -> Source:
    """Mark that the first step of the route is one operand of several."""
    route = tuple(step._replace(is_joint=True) for step in source.route[:1]) + source.route[1:]
    return source._replace(route=route)


def doubtful(sources: Iterable[Source]) -> list[Source]:
    return [each._replace(is_sure=False) for each in sources]


def container_at(source: Source, index: int = 0) -> ast.expr | None:
    """The display, comprehension or distribution that a step holds in place of a tensor."""
    for step in source.route[index:]:
        node = step.ref.node
        if step.parts or (step.is_joint and step is not source.route[index]):
            return None
        if isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.DictComp):
            return node
        if isinstance(node, ast.Call) and is_distribution(step.ref.file.resolve(node.func)):
            return node
    return None


def is_distribution(dotted: str) -> bool:
    return dotted.startswith("torch.distributions.") and dotted.rpartition(".")[2][0].isupper()
