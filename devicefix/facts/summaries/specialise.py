"""Whether a call passes something that the callee's summary could not assume."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...syntax import words_in
from ..domain.frames import Argument, Arguments, Frame
from ..domain.values import (
    UNKNOWN,
    Constant,
    Device,
    Entries,
    Function,
    Instance,
    Items,
    Lambda,
    Tensor,
    Value,
)


def needs_specialising(
    function: Function, summary: Frame, given: dict[str, Argument], arguments: Arguments
) -> bool:
    if "device_map" in given or "device_map" in summary.bound or _holds_dispatch(summary.returned):
        return True
    receiver = function.receiver
    if isinstance(receiver, Instance) and not receiver.generic:
        if function.node.name in ("to", "cuda") and receiver.attributes:
            return True
        if (
            receiver.dispatch
            or receiver.is_split_inside
            or any(map(differs_from_summary, receiver.attributes.values()))
        ):
            return True
    extra = arguments.positional[len(given) :]
    if any(_holds_own_module(value) for _, value in extra):
        return True
    shards = set()
    is_kept = function.node.name == "__init__" and not (
        function.owner and function.owner.kind != "object"
    )
    for name, argument in given.items():
        value = argument.value
        if differs_from_summary(value):
            return True
        if _holds_own_module(value) and (is_kept or words_in(function.node) & {"to", "cuda"}):
            return True  # the callee may place it, now or later
        if isinstance(value, Tensor) and value.place:
            shards.add(value.place.shards)
            parameter = summary.parameters.get(name)
            if parameter and parameter.depends_on_callers and value.seems_tensor:
                assumed = summary.bound.get(name)
                if isinstance(assumed, Tensor) and not assumed.seems_tensor:
                    return True
    return len(shards) > 1 or any(
        differs_from_summary(argument.value) for argument in arguments.spread
    )


def arguments_differ(arguments: Arguments) -> bool:
    """Whether a constructor's arguments make this instance differ from its class's summary."""
    return "device_map" in arguments.keywords or any(
        differs_from_summary(value)
        or (isinstance(value, Instance) and value.is_module and not value.parent)
        for _, value in arguments.all()
    )


def modules_among(arguments: Arguments) -> Iterator[Instance]:
    """The modules that a call is given, also in a list or a dict."""
    for _, value in arguments.all():
        parts: Iterable[Value | None] = (value,)
        if isinstance(value, (Items, Entries)):
            parts = (
                value.values if isinstance(value, Items) else (*value.known.values(), value.others)
            )
        yield from (part for part in parts if isinstance(part, Instance) and part.is_module)


def _holds_own_module(value: Value) -> bool:
    if isinstance(value, Items):
        return any(_holds_own_module(item) for item in value.values if isinstance(item, Instance))
    return isinstance(value, Instance) and value.is_module and not value.lineage()[-1].generic


def differs_from_summary(value: Value | None, depth: int = 2) -> bool:
    if value is UNKNOWN or type(value) is Constant:
        return False
    if isinstance(value, Tensor):
        return bool(value.strays) or bool(value.pins and value.place and not value.place.parameter)
    if isinstance(value, Instance):
        if value.generic or (value.lineage()[-1].generic and not value.dispatch):
            return False
        parts = value.attributes.values() if depth else ()
        return bool(value.dispatch or value.place) or any(
            differs_from_summary(p, depth - 1) for p in parts
        )
    if isinstance(value, Lambda):
        return differs_from_summary(value.result, depth)
    if isinstance(value, Items) and depth:
        return any(differs_from_summary(item, depth - 1) for item in value.values)
    if isinstance(value, Entries) and depth:
        entries = (*value.known.values(), value.others)
        return "device_map" in value.known or any(
            differs_from_summary(e, depth - 1) for e in entries
        )
    return isinstance(value, Device) and value.lookup is not None


def _holds_dispatch(value: Value | None) -> bool:
    if isinstance(value, Items):
        return any(isinstance(item, Instance) and item.dispatch for item in value.values)
    return isinstance(value, Instance) and value.dispatch is not None
