"""What an attribute of a project class holds, judged from every method that assigns it."""

from __future__ import annotations

import ast

from ...syntax import dotted_name, last_name, nodes_in, words_in
from ..domain.classes import AttributeSummary, Class, Store
from ..domain.joins import join_all
from ..domain.places import AT_CONSTRUCTION, OWN
from ..domain.values import NONE, UNKNOWN, Device, Instance, Items, Tensor, Value, tensors_in
from ..knowledge import name_hints


def attribute_summary(cls: Class, name: str) -> AttributeSummary | None:
    if name in cls.attribute_summaries:
        return cls.attribute_summaries[name]
    if (getter := cls.method(name)) and "property" in map(last_name, getter.node.decorator_list):
        return None  # an assignment runs the property's code
    stores: list[Store] = []
    finished = True
    writers = cls.writers(name)
    if writers and cls.kind != "object" and (constructor := cls.method("__init__")):
        cls.analysis.summary(constructor)  # it shows which of the writers run at construction
    for writer in writers:
        if (frame := cls.analysis.summary(writer)) is not None:
            stores += frame.stores.get(name, ())
        finished = finished and frame is not None and frame.finished
    found = _combine(cls, name, stores) if stores else None
    if finished:
        cls.attribute_summaries[name] = found
    return found


def _combine(cls: Class, name: str, stores: list[Store]) -> AttributeSummary:
    if len(stores) == 1 and _is_plain(stores[0]):
        return AttributeSummary(stores[0].value, (*stores,), _moves_itself(cls, name), False)
    live = [
        store for at, store in enumerate(stores) if not _replaced(store, stores[at + 1 : at + 9])
    ]
    values = [store.value for store in live]
    registered = next((store for store in stores if is_registered(store.value)), None)
    if registered:
        # `nn.Parameter(w) if trainable else w` leaves a plain tensor on the other path.
        plain = [s.value for s in live if s.site.frame is registered.site.frame and s.site.branches]
        values = [
            value for value in plain if isinstance(value, Tensor) and not (value.role or value.pins)
        ]
        if values and registered.site.branches:  # a report leads with the store that is at fault
            stores = sorted(stores, key=lambda store: store.value is not values[0])
        if rebuilt := [s.value for s in live if _is_rebuilt_on_cpu(cls, s)]:
            return AttributeSummary(rebuilt[0], tuple(stores), managed=False, lazy=False)
        if not (values and registered.site.branches):
            return AttributeSummary(registered.value, tuple(stores), managed=True, lazy=False)
    if any(isinstance(value, Instance) for value in values):
        dispatched = any(isinstance(value, Instance) and value.dispatch for value in values)
        values = [value for value in values if dispatched or isinstance(value, Instance)]
    elif any(isinstance(value, Device) for value in values):
        return AttributeSummary(_stored_device(cls, live), tuple(stores), managed=False, lazy=False)
    later = [store for store in stores if not is_construction(store.site.frame.name)]
    if cls.kind != "object" and not later and _is_moved_if_asked(live):
        values = values[:1]
    managed = any(_follows_input(store) for store in later) or _moves_itself(cls, name)
    managed = managed or (_holds_placeholders(stores[0]) and len(cls.writers(name)) > 1)
    # What is reset or extended is the state of one sequence, not a cache.
    is_reset = any(store.value is NONE or _reads_itself(store, name) for store in later)
    lazy = (
        cls.kind != "object"
        and not is_reset
        and any(_is_lazy(store, name) or _is_also_built(store) for store in later)
    )
    if len(values) > 1 and any(isinstance(value, Tensor) for value in values):
        values = [value for value in values if value is not UNKNOWN] if not later else values
    return AttributeSummary(join_all(values), tuple(stores), managed, lazy and not managed)


def _is_plain(store: Store) -> bool:
    """Most attributes are a layer or an option that the constructor sets once."""
    return type(store.value) not in (Tensor, Device, Items) and store.site.frame.name == "__init__"


def _is_rebuilt_on_cpu(cls: Class, store: Store) -> bool:
    """A buffer that `forward` replaces with a new CPU tensor."""
    value, method = store.value, store.site.frame.name
    if is_construction(method) or not (isinstance(value, Tensor) and value.strays) or value.place:
        return False
    forward = cls.method("forward")
    return forward is not None and (method == "forward" or method in words_in(forward.node))


def is_registered(value: Value) -> bool:
    return isinstance(value, Tensor) and value.role == "parameter"


def is_construction(method: str) -> bool:
    return method in ("__init__", "__post_init__", "__new__")


def _replaced(store: Store, later: list[Store]) -> bool:
    """Whether the same method, or a subclass's constructor, always assigns it again."""
    site = store.site
    for other in (store.site for store in later):
        if other.frame is site.frame and site.branches[: len(other.branches)] == other.branches:
            return True
        if other.frame.name == site.frame.name == "__init__" and other.frame is not site.frame:
            return not other.branches
    return False


def _stored_device(cls: Class, stores: list[Store]) -> Value:
    device = join_all(store.value for store in stores if store.value is not NONE)
    if not isinstance(device, Device):
        return device
    if any(not is_construction(store.site.frame.name) for store in stores):
        return Device(None, "followed")  # the class keeps it up to date
    if any(isinstance(store.value, Device) and store.value.lookup for store in stores[1:]):
        return Device(None, "followed")  # that of a dispatched model, which stays where it is
    if device.source == "followed" and cls.kind != "object" and device.place in (OWN, None):
        device = Device(AT_CONSTRUCTION, "default")
    kept = Device(device.place, device.source)
    kept.stored, kept.lookup = device.source != "followed", device.lookup
    return kept


def _tests(store: Store) -> set[str]:
    return {word for branch in store.site.branches for word in words_in(branch.test)}


def _follows_input(store: Store) -> bool:
    """A method moves the attribute, or rebuilds it when the device differs."""
    frame, tested = store.site.frame, _tests(store)
    assigned = frame.module.assigned_in(frame.function.node) if frame.function and tested else {}
    keys = [key for name in tested for key in assigned.get(name, ()) if isinstance(key, ast.Tuple)]
    if any(name_hints.MENTIONS_DEVICE.search(word) for word in tested.union(*map(words_in, keys))):
        return True
    told = [frame.parameters.get(name) for name, v in frame.bound.items() if isinstance(v, Device)]
    if any(
        t.place and t.place.key in told for t in tensors_in(store.value) if t.place and t.place.key
    ):
        return True  # its callers have it rebuilt for the device that they choose
    return any(
        origin.kind == "attribute" for tensor in tensors_in(store.value) for origin in tensor.moved
    ) or _moves_own_value(store)


def _holds_placeholders(store: Store) -> bool:
    """`[torch.zeros(1)] * n`, whose items other methods replace."""
    assigned = getattr(store.site.statement, "value", None)
    if assigned is None or not isinstance(store.value, Items):
        return False
    return any(
        isinstance(call, ast.Call)
        and last_name(call) in ("zeros", "empty")
        and [getattr(size, "value", None) for size in call.args] in ([0], [1])
        for call in nodes_in(assigned)
    )


def _moves_own_value(store: Store) -> bool:
    statement, target = store.site.statement, store.site.node
    value = getattr(statement, "value", None)
    if value is None or not isinstance(target, ast.Attribute):
        return False
    words = words_in(value)
    return target.attr in words and bool(words & {"to", "cuda", "type_as", "fn"})


def _moves_itself(cls: Class, name: str) -> bool:
    """The class overrides `to` or `_apply`, and that method touches its attributes."""
    touching = (name, "setattr", "__dict__", "vars")
    return any(not words_in(method.node).isdisjoint(touching) for method in cls.own_moves)


def _is_also_built(store: Store) -> bool:
    """A method that the constructor calls has filled it once before any move."""
    frame, value = store.site.frame, store.value
    callers = frame.analysis.callers_of(frame.function.node) if frame.function else ()
    is_own = isinstance(value, Tensor) and value.place == OWN and not value.usage
    return is_own and any(is_construction(caller.name) for caller in callers)


def _is_moved_if_asked(stores: list[Store]) -> bool:
    """`if device is not None: self.table = self.table.to(device)` does not follow later moves."""
    made = stores[0].value
    return (
        isinstance(made, Tensor)
        and bool(made.strays)
        and len(stores) == 2
        and _moves_own_value(stores[1])
    )


def _reads_itself(store: Store, name: str) -> bool:
    statement = store.site.statement
    value = getattr(statement, "value", None)
    own = f"{store.site.frame.receiver_name}.{name}"
    reads = value is not None and any(dotted_name(node) == own for node in nodes_in(value))
    return reads or isinstance(statement, ast.AugAssign)


def _is_lazy(store: Store, name: str) -> bool:
    """Stored under a test of the module's own state, and not computed from its old value."""
    site = store.site
    placed = any(t.place and (t.place.portable or t.pins) for t in tensors_in(store.value))
    if not placed or not site.branches or site.frame.receiver_name not in _tests(store):
        return False
    cached = name_hints.CACHE.search(name)
    return bool(cached or (name in _tests(store) and _made_here(store)))


def _made_here(store: Store) -> bool:
    value = getattr(store.site.statement, "value", None)
    words = words_in(value) if value else ()
    return any(
        word == "device" or word.endswith("_like") or word.startswith("new_") for word in words
    )
