"""What a `device_map` says about a model's placement."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..knowledge import name_hints
from .places import CPU, Place, place_named
from .values import Constant, Device, Entries, Guard, Value

if TYPE_CHECKING:
    from .frames import Site

STRATEGIES = frozenset({"auto", "balanced", "balanced_low_0", "sequential"})
_OFFLOADED = ("cpu", "disk")


class Dispatch(NamedTuple):
    """A placement made by accelerate."""

    site: Site
    layout: dict[str, str] | None = None  # module name -> device, for a map that is written out
    single: Device | None = None  # a map of one device
    offload: bool = False  # the call provides for offload to disk, or is nothing but offload
    spills: bool = False  # the call limits GPU memory, so that the last layers may be offloaded
    certain: bool = True  # on every path
    evident: bool = True  # a map is in sight, not just a variable that might hold one
    guard: Guard | None = None
    unsplit: frozenset[str] = frozenset()  # names of the classes that are kept whole

    @property
    def subject(self) -> str:
        return f"{self.site.path}:{self.site.node.lineno}"

    def device_of(self, path: str) -> str | None:
        """The device of a submodule that the layout keeps whole."""
        layout = self.layout or {}
        while path and path not in layout:
            path = path.rpartition(".")[0]
        return layout.get(path)

    @property
    def input_device(self) -> str | None:
        """The layout's device for the embedding, or else for its first entry."""
        if not self.layout:
            return None
        names = [name for name in self.layout if name_hints.EMBEDDING.search(name)] or list(
            self.layout
        )
        return self.layout[names[0]]

    @property
    def always_hooked(self) -> bool:
        """Whether hooks move the inputs on any machine that can load the model."""
        return self.certain and self.layout is not None and self.single is None

    def is_offloaded(self, path: str) -> bool:
        """Whether the parameters of a submodule (or the first ones, for "") are on `meta`."""
        if self.layout is None or self.single:
            return False
        return (self.device_of(path) if path else self.input_device) in _OFFLOADED


def read_device_map(site: Site, value: Value, offload: bool) -> Dispatch | None:
    """The placement for a `device_map` argument; None where it asks for none."""
    if isinstance(value, Constant):
        if value.value is None:
            return None
        if place := place_named(value.value):
            return Dispatch(site, single=Device(place, "literal"))
        return Dispatch(site, offload=offload)
    if isinstance(value, Device):
        return Dispatch(site, single=value)
    if isinstance(value, Entries) and value.others is None and value.known:
        return _read_layout(site, value, offload)
    return Dispatch(site, offload=offload)


def _read_layout(site: Site, entries: Entries, offload: bool) -> Dispatch:
    names = {str(key): _device_name(value) for key, value in entries.known.items()}
    if len(names) == 1 and None in names.values():
        only = next(iter(entries.known.values()))
        unknown = Device(Place("variable", site), "given")
        return Dispatch(site, single=only if isinstance(only, Device) else unknown)
    layout = {key: name for key, name in names.items() if name}
    if len(layout) < len(names):
        return Dispatch(site, offload=offload or any(n in _OFFLOADED for n in layout.values()))
    devices = set(layout.values())
    if len(devices) == 1 and devices != {"disk"}:
        return Dispatch(site, single=Device(place_named(devices.pop()), "literal"))
    return Dispatch(site, layout=layout)


def _device_name(value: Value) -> str | None:
    if isinstance(value, Constant) and value.value == "disk":
        return "disk"
    place = None
    if isinstance(value, Constant):
        place = place_named(value.value)
    elif isinstance(value, Device) and value.source == "literal":
        place = value.place
    if place == CPU:
        return "cpu"
    return str(place.key) if place and place.kind == "fixed" else None
