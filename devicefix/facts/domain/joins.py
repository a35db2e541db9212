"""The value of something that is one thing on one path and another on the other."""

from __future__ import annotations

from collections.abc import Iterable

from .places import CPU, Place, may_be_gpu, place_named
from .values import (
    ARRAY,
    NONE,
    NUMBER,
    SCALAR,
    UNKNOWN,
    Conditional,
    Constant,
    Device,
    Entries,
    External,
    Guard,
    Instance,
    Items,
    Lambda,
    Origin,
    Tensor,
    Usage,
    Value,
)

MOST_ORIGINS = 200
MOST_ITEMS = 8
_DEEPEST = 4


def union(first: tuple[Origin, ...], second: tuple[Origin, ...]) -> tuple[Origin, ...]:
    if not second or first is second:
        return first
    if not first:
        return second
    both = tuple(dict.fromkeys(first + second))
    if len(both) > MOST_ORIGINS:
        dropped = both[MOST_ORIGINS]
        cause = f"a tensor may come from more than {MOST_ORIGINS} places"
        dropped.site.frame.analysis.add_cut(dropped.site, cause)
    return both[:MOST_ORIGINS]


def join_all(values: Iterable[Value]) -> Value:
    joined = None
    for value in values:
        joined = value if joined is None else join(joined, value)
    return joined or UNKNOWN


def join(a: Value | None, b: Value | None, guard: Guard | None = None, depth: int = 0) -> Value:
    """`a` holds where `guard` does. None stands for an unbound name."""
    if a is b or depth > _DEEPEST:
        return a if a is b and a else UNKNOWN
    if a is None or (a is NONE and b is not None):
        return _or_nothing(b or UNKNOWN, guard and guard.negated(), unbound=a is None)
    if b is None or b is NONE:
        return _or_nothing(a, guard, unbound=b is None)
    if isinstance(a, Lambda) != isinstance(b, Lambda):
        # `d() if callable(d) else d`
        a, b = (side.result if isinstance(side, Lambda) else side for side in (a, b))
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return _join_tensors(a, b, guard)
    if isinstance(a, Instance) or isinstance(b, Instance):
        return _join_instances(a, b, guard)
    if strategy := _strategy_among(a, b):
        return strategy
    if isinstance(a, Device) or isinstance(b, Device):
        return _join_devices(a, b)
    if isinstance(a, Tensor):
        return _tensor_or_other(a, b, guard)
    if isinstance(b, Tensor):
        return _tensor_or_other(b, a, guard)
    if isinstance(a, Items) and isinstance(b, Items):
        if a.exact and b.exact and len(a.values) == len(b.values):
            pairs = zip(a.values, b.values, strict=True)
            return Items([join(x, y, guard, depth + 1) for x, y in pairs], exact=True)
        return Items([*a.values, *(v for v in b.values if v not in a.values)][-MOST_ITEMS:])
    if isinstance(a, Entries) and isinstance(b, Entries):
        known = {
            key: join(a.known.get(key, NONE), b.known.get(key, NONE), guard, depth + 1)
            for key in {**a.known, **b.known}
        }
        return Entries(known, a.others or b.others)
    if isinstance(a, Constant) and isinstance(b, Constant):
        if a.value == b.value:
            return a
        if isinstance(a.value, str) or isinstance(b.value, str):
            return _join_devices(a, b)
    if isinstance(a, External) and isinstance(b, External) and a.name.endswith("Tensor"):
        return next((kind for kind in (a, b) if ".cuda." in kind.name), UNKNOWN)
    if is_number(a) and is_number(b):
        return NUMBER
    return UNKNOWN


def _strategy_among(a: Value, b: Value) -> Value | None:
    """`"auto"` on one path, and some other `device_map` on the other."""
    for one, other in ((a, b), (b, a)):
        named = one.value if isinstance(one, Conditional) else one
        if isinstance(named, Constant) and named.site:
            return one if isinstance(other, Constant) and other.site else Conditional(named, None)
    return None


def is_number(value: Value | None) -> bool:
    if isinstance(value, Constant):
        return isinstance(value.value, (int, float))
    return value is NUMBER


def _or_nothing(value: Value, guard: Guard | None, unbound: bool) -> Value:
    if isinstance(value, Tensor):
        value = value.copy()
        value.optional = True
    elif isinstance(value, (Constant, Entries, Device)) and not unbound:
        return Conditional(value, guard)
    elif isinstance(value, Conditional):
        return Conditional(value.value, None)
    elif isinstance(value, Device):
        return Conditional(value, None)
    return value


def _tensor_or_other(tensor: Tensor, other: Value, guard: Guard | None) -> Tensor:
    usage = Usage((tensor.usage,)) if tensor.usage else Usage(as_tensor=True)
    usage.maybe_not_tensor = True
    joined = tensor.derive(tensor.rank, usage)
    if other is UNKNOWN or other is ARRAY:
        # The other path may well be a move that is out of sight.
        joined.strays = _made_under(guard, tensor.strays) if other is UNKNOWN else ()
    return joined


def _join_tensors(a: Tensor, b: Tensor, guard: Guard | None) -> Tensor:
    moved = union(a.moved, b.moved)
    strays = tuple(stray for stray in union(a.strays, b.strays) if stray not in moved)
    if a.pins or b.pins or "relocated" in (a.role, b.role):
        # The program picks the device itself, unless its test is about something else.
        is_fixed = any(pin.device and pin.device.hardcoded for pin in (*a.pins, *b.pins))
        strays = () if is_fixed else _made_under(guard, strays)
        if any(side.place and side.place.kind == "input" for side in (a, b)):
            for pin in (*a.pins, *b.pins):  # a fallback for callers that give no tensor
                if pin.device and not (pin.device.hardcoded or pin.device.stored):
                    pin.created_here = False
    usages = tuple(usage for usage in (a.usage, b.usage) if usage)
    usage = None
    if len(usages) == 2 and usages[0] is usages[1]:
        usage = usages[0]
    elif usages:
        usage = Usage(usages, as_tensor=len(usages) == 1)
        usage.maybe_not_tensor = any(p.maybe_not_tensor for p in usages)
    if (a.strays or b.strays) and not (a.strays and b.strays):
        rank = a.rank if a.strays else b.rank
    else:
        rank = a.rank if a.rank == b.rank else max(min(a.rank, b.rank), SCALAR + 1)
    joined = Tensor(_join_places(a.place, b.place), strays, union(a.pins, b.pins), rank, usage)
    if (
        "relocated" in (a.role, b.role)
        and a.usage is b.usage
        and a.place != b.place
        and not joined.pins
        and a.usage
    ):
        joined.place = None  # the program moves it when it has to
    joined.moved, joined.role = moved, a.role if a.role == b.role else None
    joined.optional = _may_be_none(a) or _may_be_none(b)
    joined.not_none = (
        not joined.optional and (a.not_none or not a.usage) and (b.not_none or not b.usage)
    )
    return joined


def _made_under(guard: Guard | None, strays: tuple[Origin, ...]) -> tuple[Origin, ...]:
    """The CPU tensors that one side of the test makes anew."""
    return tuple(
        stray
        for stray in strays
        if guard
        and stray.kind == "factory"
        and any(branch.test is guard.branch.test for branch in stray.site.branches)
    )


def _may_be_none(tensor: Tensor) -> bool:
    return tensor.optional or bool(tensor.usage and tensor.usage.nullable and not tensor.not_none)


def _join_places(a: Place | None, b: Place | None) -> Place | None:
    if a == b:
        return a
    if CPU in (a, b):
        return None
    if a is None or b is None:
        return a or b
    if a.portable and b.portable:
        return b if len(b.shards) > len(a.shards) else a
    return a if b.portable else b if a.portable or a.kind == "fixed" else a


def _join_devices(a: Value, b: Value) -> Value:
    first, second = _as_device(a), _as_device(b)
    if first is None or second is None:
        known = first or second
        if known is None or not (isinstance(a, Device) or isinstance(b, Device)):
            return UNKNOWN
        return Device(Place("variable", known), "given")
    places = [device.place for device in (first, second) if device.place != CPU]
    if not places or (first.place == second.place and first.source == second.source):
        return first
    if first.hardcoded and second.hardcoded:
        return Device(places[0], "detected")
    followed = [device for device in (first, second) if device.source == "followed"]
    if len(followed) == 2:
        return Device(_join_places(first.place, second.place), "followed")
    if followed:
        return Device(followed[0].place if len(places) == 2 else None, "followed")
    return Device(places[0] if first.source == "given" else places[-1], "given")


def _as_device(value: Value) -> Device | None:
    if isinstance(value, Conditional):
        return _as_device(value.value)
    if isinstance(value, Constant) and (place := place_named(value.value)):
        return Device(place, "literal")
    return value if isinstance(value, Device) else None


def _join_instances(a: Value, b: Value, guard: Guard | None) -> Value:
    if not isinstance(a, Instance) or (isinstance(b, Instance) and b.dispatch and not a.dispatch):
        a, b, guard = b, a, guard and guard.negated()
    assert isinstance(a, Instance)
    other = b if isinstance(b, Instance) else None
    if other and (other.wrapped is a or a.wrapped is other):
        return other if other.wrapped else a
    if not a.dispatch and (other is None or other.is_module != a.is_module):
        return b if isinstance(b, Tensor) else UNKNOWN
    joined = a.copy()
    joined.registered = a.registered or bool(other and other.registered)
    if other is None or other.kind != a.kind:
        joined.kind = "module" if a.is_module else a.kind
    if other is None or other.cls is not a.cls:
        joined.cls, joined.attributes = None, {}
    if other is None or other.name != a.name:
        joined.name = f"{a.name}|{other.name if other else ''}"[:400]
    joined.quantised = a.quantised or bool(other and other.quantised)
    if other is None or other.place != a.place:
        joined.place = joined.pin = joined.left_behind = None
        for moved, unmoved in ((a, other), (other, a)) if other else ():
            if moved.pin and may_be_gpu(moved.place) and not (unmoved.history or unmoved.placed):
                joined.left_behind, joined.history = unmoved, moved.history
    if a.dispatch and not (other and other.dispatch):
        sure = a.dispatch.certain
        joined.dispatch = a.dispatch._replace(certain=False, guard=guard if sure else None)
    elif a.dispatch and other and other.dispatch and a.dispatch != other.dispatch:
        x, y = a.dispatch, other.dispatch
        spread = y if x.single else x
        joined.dispatch = spread._replace(
            layout=None,
            offload=x.offload or y.offload or x.is_offloaded("") or y.is_offloaded(""),
            certain=x.certain and y.certain and bool(x.single) == bool(y.single),
            guard=None,
        )
    return joined
