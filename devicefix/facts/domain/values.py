"""What the analysis knows of a value."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Literal, NamedTuple

from .places import CPU, Place

if TYPE_CHECKING:
    from ...model.libraries import LibraryClass
    from ...syntax import FunctionNode
    from ..project.modules import Import, Module
    from .classes import Attribute, Class
    from .dispatch import Dispatch
    from .frames import Arguments, Branch, Frame, Site


class Value:
    __slots__ = ()


UNKNOWN = Value()
NUMBER = Value()  # an int or float
SHAPE = Value()  # a torch.Size
ARRAY = Value()  # a numpy array
DTYPE = Value()


class Constant(Value):
    __slots__ = ("site", "value")

    def __init__(self, value: object, site: Site | None = None) -> None:
        self.value = value
        self.site = site  # kept for the name of a `device_map` strategy


NONE = Constant(None)


class Guard(NamedTuple):
    """A test of the program's own, as evaluated at `site`, and the outcome that is meant."""

    site: Site
    branch: Branch

    def negated(self) -> Guard:
        return Guard(self.site, self.branch._replace(taken=not self.branch.taken))


class Conditional(Value):
    """A value on some paths (those of `guard`, if known), and None or absent on the others."""

    __slots__ = ("guard", "value")

    def __init__(self, value: Value, guard: Guard | None) -> None:
        self.value, self.guard = value, guard


class Imported(Value):
    """A name imported inside a function, looked up only if it is used."""

    __slots__ = ("imported",)

    def __init__(self, imported: Import) -> None:
        self.imported = imported


class External(Value):
    """A name from outside the project, such as `torch.zeros`."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class Partial(Value):
    """What `functools.partial` returns."""

    __slots__ = ("arguments", "callee")

    def __init__(self, callee: Value, arguments: Arguments) -> None:
        self.callee, self.arguments = callee, arguments


class Lambda(Value):
    """`result` is what it gives for unknown arguments."""

    __slots__ = ("is_running", "result", "site")

    def __init__(self, site: Site, result: Value) -> None:
        self.site, self.result = site, result
        self.is_running = False


class Package(Value):
    """A module or package of the project; `stem` is its path without `.py`."""

    __slots__ = ("stem",)

    def __init__(self, stem: str) -> None:
        self.stem = stem


class Function(Value):
    __slots__ = ("closure", "module", "node", "owner", "receiver")

    def __init__(
        self,
        node: FunctionNode,
        module: Module,
        owner: Class | None = None,
        closure: Frame | None = None,
        receiver: Value | None = None,
    ) -> None:
        self.node, self.module, self.owner = node, module, owner
        self.closure, self.receiver = closure, receiver

    def bound_to(self, receiver: Value) -> Function:
        return Function(self.node, self.module, self.owner, self.closure, receiver)

    @property
    def subject(self) -> str:
        prefix = f"{self.owner.subject}." if self.owner else f"{self.module.path}:"
        return prefix + self.node.name


OriginKind = Literal[
    "factory",  # takes `device=`
    "constructor",  # does not: `torch.from_numpy`, `torch.LongTensor`
    "result",  # of a helper
    "part",  # of a helper's result
    "batch",  # of a tokenizer
    "loader",  # an item of a DataLoader
    "loaded",  # by `torch.load`
    "attribute",  # read from an object
    "loss",  # a loss module that holds weights
    "layer",  # built where it is used
    "move",  # `.to(device)` or `.cuda()`
    "default",  # a call that leaves out a `device` whose default is a GPU
    "legacy",  # `torch.cuda.FloatTensor` and its kin
]


class Origin:
    """The expression that leaves a tensor on the CPU (a stray) or sends it to a device (a pin)."""

    __slots__ = (
        "argument",
        "attribute",
        "contained",
        "created_here",
        "device",
        "earlier",
        "guessed",
        "inner",
        "is_index",
        "is_moved",
        "keyword",
        "kind",
        "maybe_moved_by_callee",
        "moved_again",
        "needed_in_place",
        "needs_cpu",
        "partners",
        "random",
        "reaches_module",
        "site",
    )

    def __init__(self, kind: OriginKind, site: Site, device: Device | None = None) -> None:
        self.kind, self.site, self.device = kind, site, device
        self.argument: ast.expr | None = None  # the device, as written
        self.attribute: Attribute | None = None
        self.inner: tuple[Origin, ...] = ()  # for a result: where the helper made it
        self.earlier: tuple[Origin, ...] = ()  # for a pin: those that the tensor had before
        self.partners: dict[Origin, None] = {}  # they must move if this one does
        self.needed_in_place = False  # some use needs it where it is
        self.created_here = True  # made here, not handed in
        self.is_moved = False  # a CPU tensor, or one computed from it, is moved somewhere
        self.is_index = False  # it picks rows of a tensor, which it can from the CPU
        self.random = False
        self.keyword = "device"  # the name of the parameter that a call left out
        self.guessed = False  # only a name says that it is a tensor
        self.reaches_module = (
            False  # a pinned tensor meets a module or a tensor that has been placed
        )
        self.contained = False  # an item of the attribute that is read, not the attribute
        self.maybe_moved_by_callee = False  # it went through a call that may have moved it
        self.moved_again = False  # a pinned tensor is moved again
        self.needs_cpu = False  # a pinned tensor goes where only the CPU will do


class Usage:
    """The evidence, gathered from its uses, that a value of unknown type is a tensor."""

    __slots__ = (
        "as_array",
        "as_tensor",
        "batch",
        "called",
        "is_output",
        "maybe_not_tensor",
        "nullable",
        "parts",
        "sources",
        "suggested",
    )

    def __init__(
        self, sources: tuple[Usage, ...] = (), as_tensor: bool = False, batch: bool = False
    ) -> None:
        self.sources = sources  # it is a tensor if any of these is
        self.as_tensor = as_tensor
        self.batch = batch  # came from a loader, so what it unpacks to are tensors
        self.as_array = False  # has a `.device`, as a model or a batch may too
        self.suggested = False  # by its name or position; arithmetic with a tensor then shows it
        self.called = False
        self.is_output = False  # of a model of transformers
        self.nullable = False
        self.maybe_not_tensor = False  # a tensor for some callers only
        self.parts: dict[object, Usage] = {}

    def holds(self, strictly: bool = False) -> bool:
        if self.as_tensor or not self.sources:
            return self.as_tensor or (self.as_array and not strictly)
        return any(
            usage.as_tensor or (usage.as_array and not strictly) for usage in self.ancestry()
        )

    def ancestry(self) -> list[Usage]:
        """This proof and its nearest sources."""
        found = [self]
        for usage in found:
            if len(found) < 64:
                found += usage.sources
        return found

    def part(self, key: object) -> Usage:
        """The proof for an attribute or a keyed item."""
        if key not in self.parts:
            self.parts[key] = Usage()
        return self.parts[key]


SCALAR = -1


class Tensor(Value):
    """A tensor or, while it has a `proof`, something that may turn out to be one."""

    __slots__ = (
        "holder",
        "moved",
        "not_none",
        "optional",
        "pins",
        "place",
        "rank",
        "role",
        "strays",
        "usage",
    )

    def __init__(
        self,
        place: Place | None = None,
        strays: tuple[Origin, ...] = (),
        pins: tuple[Origin, ...] = (),
        rank: int = 0,
        usage: Usage | None = None,
    ) -> None:
        self.place = place
        self.strays = strays  # it may be on the CPU, from any of these
        self.pins = pins
        self.rank = rank  # a lower bound, or SCALAR for a likely 0-dim tensor
        self.usage = usage
        self.moved: tuple[Origin, ...] = ()  # the strays that it was before a move
        self.optional = False  # may be None or unbound here
        self.holder: Instance | None = None  # the module whose parameter it is
        self.not_none = False  # known not to be None here
        self.role: Literal["bundle", "parameter", "relocated", None] = None

    def derive(self, rank: int, usage: Usage | None = None) -> Tensor:
        """A value computed from this one, in the same place."""
        derived = Tensor(self.place, self.strays, self.pins, rank, usage)
        derived.moved = self.moved
        return derived

    def copy(self) -> Tensor:
        twin = self.derive(self.rank, self.usage)
        twin.optional, twin.not_none, twin.role = self.optional, self.not_none, self.role
        return twin

    @property
    def seems_tensor(self) -> bool:
        return self.usage is None or self.usage.as_tensor or self.usage.holds()

    @property
    def is_used_as_tensor(self) -> bool:
        """Proven by more than a `.shape` or a `.device`, which an array has too."""
        return self.usage is None or self.usage.holds(strictly=True)

    @property
    def is_suggested(self) -> bool:
        """Proven, or a tensor by its name or position."""
        return self.usage is None or self.usage.suggested or self.usage.holds()

    @property
    def maybe_not_tensor(self) -> bool:
        """A tensor on some paths only, and a number or a list on the others."""
        return self.usage is not None and self.usage.maybe_not_tensor

    def hold_on_cpu(self) -> None:
        """Note a use that needs its strays where they are."""
        for stray in self.strays:
            stray.needed_in_place = True

    @property
    def has_device(self) -> bool:
        """Whether `.device` can be read from it on every path."""
        usage = self.usage
        if (
            self.optional
            or self.role == "bundle"
            or (usage and usage.called and not usage.as_array)
        ):
            return False
        if usage is None:
            return True
        return (
            usage.holds() and not usage.maybe_not_tensor and (self.not_none or not usage.nullable)
        )


class TypeName(Value):
    """What `tensor.type()` returns: it says CPU or GPU, but not which GPU."""

    __slots__ = ("tensor",)

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor


class Lookup(NamedTuple):
    """A device that was read from a model or one of its parameters."""

    site: Site
    model: Instance


class Device(Value):
    """
    `source` says how the code came by it:

    literal   written out, here or in a variable
    detected  a GPU if there is one
    default   a parameter or option whose default is a GPU
    given     a parameter or other unknown
    followed  read from a tensor or a module
    """

    __slots__ = ("lookup", "pins", "place", "source", "stored", "strays")

    def __init__(
        self,
        place: Place | None,
        source: Literal["literal", "detected", "default", "given", "followed"],
    ) -> None:
        self.place, self.source = place, source
        self.strays: tuple[Origin, ...] = ()
        self.pins: tuple[Origin, ...] = ()
        self.stored = False  # kept on an object since it was built
        self.lookup: Lookup | None = None

    @property
    def hardcoded(self) -> bool:
        return self.source in ("literal", "detected", "default")


class Items(Value):
    """A list, tuple or iterable. Unless it is `exact`, `values` only samples its items."""

    __slots__ = ("exact", "values")

    def __init__(self, values: list[Value], exact: bool = False) -> None:
        self.values, self.exact = values, exact


class Entries(Value):
    """A dict, or a namespace of options."""

    __slots__ = ("known", "others", "sites")

    def __init__(self, known: dict[object, Value], others: Value | None = None) -> None:
        self.known = known
        self.others = others  # under keys that are not known
        self.sites: dict[object, Site] = {}  # where keys were added later


UNSEEN_CLASS = "(unseen)"  # the name of a module that only its uses show to be one


class Instance(Value):
    """An object of a project class, or of the outside class called `name`."""

    __slots__ = (
        "attributes",
        "cls",
        "described",
        "dispatch",
        "generic",
        "handed_out",
        "history",
        "holds",
        "is_module",
        "is_split_inside",
        "kind",
        "label",
        "left_behind",
        "name",
        "parent",
        "pin",
        "place",
        "quantised",
        "registered",
        "site",
        "split",
        "wrapped",
    )

    def __init__(
        self,
        kind: Literal["object", "module", "pretrained"],
        name: str,
        site: Site | None,
        cls: Class | None = None,
    ) -> None:
        self.kind, self.name, self.cls = kind, name, cls
        self.is_module = kind != "object"
        self.site = site  # the constructor or `from_pretrained` call
        self.attributes: dict[str, Value] = {}
        self.generic = False  # a method's `self`, standing for any instance
        self.place: Place | None = None
        self.pin: Origin | None = None  # the move that gave it its place
        self.dispatch: Dispatch | None = None
        self.parent: Instance | None = None  # the module that it was last read from
        self.label = ""  # its name in the parent
        self.wrapped: Instance | None = None  # under DataParallel or DDP
        self.registered = False  # some module knows it as a submodule
        self.split: Dispatch | None = None  # on `self`: how its parts are spread over devices
        self.is_split_inside = False  # a part of a split model that is itself split
        self.holds: tuple[str, ...] = ()  # the project classes in a container of layers
        self.history: list[Site] = []  # every move, shared among copies
        self.handed_out: list[ast.expr] = []  # where code out of sight may get it; shared too
        self.described: LibraryClass | None = None  # what a library file says of its class
        self.left_behind: Instance | None = None  # what it is on a path that does not move it
        self.quantised = False  # it may have been loaded in 8 bits

    def copy(self) -> Instance:
        twin = Instance(self.kind, self.name, self.site, self.cls)
        twin.attributes, twin.history = dict(self.attributes), self.history
        twin.place, twin.pin, twin.dispatch = self.place, self.pin, self.dispatch
        twin.wrapped, twin.holds, twin.described = self.wrapped, self.holds, self.described
        twin.handed_out = self.handed_out
        twin.left_behind, twin.quantised = self.left_behind, self.quantised
        return twin

    def lineage(self) -> list[Instance]:
        """This module and those that hold it, innermost first."""
        chain = [self]
        while (parent := chain[-1].parent) is not None and parent not in chain:
            chain.append(parent)
        return chain

    @property
    def placed(self) -> Instance | None:
        """The nearest module in its lineage that has been given a place."""
        for module in self.lineage():
            if module.place or module.dispatch:
                return module
        return None

    @property
    def location(self) -> Place | None:
        placed = self.placed
        if placed is None:
            return None
        if placed.dispatch and placed.dispatch.single and placed.dispatch.single.place == CPU:
            return CPU
        return Place("model", placed.dispatch.site) if placed.dispatch else placed.place


def tensors_in(value: Value | None, depth: int = 3) -> list[Tensor]:
    """The value itself, or the tensors in a container."""
    if type(value) is Tensor:
        return [value]
    if type(value) is Items and depth:
        return [tensor for item in value.values for tensor in tensors_in(item, depth - 1)]
    if type(value) is Entries and depth:
        parts = (*value.known.values(), value.others)
        return [tensor for part in parts for tensor in tensors_in(part, depth - 1)]
    return []
