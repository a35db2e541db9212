"""Translates what a function returns into its caller's terms."""

from __future__ import annotations

import ast

from ...syntax import last_name
from ..domain.frames import Argument, Frame, Site
from ..domain.places import CPU, FIRST_GPU, Parameter, Place, place_named
from ..domain.values import (
    NONE,
    NUMBER,
    UNKNOWN,
    Constant,
    Device,
    Entries,
    Instance,
    Items,
    Origin,
    Tensor,
    Usage,
    Value,
    tensors_in,
)


def as_seen_by_caller(
    site: Site, callee: Frame, given: dict[str, Argument], receiver: Value | None
) -> Value:
    if not callee.finished:
        return UNKNOWN
    returned = callee.returned or UNKNOWN
    if isinstance(returned, Tensor) and returned.maybe_not_tensor:
        if callee.function and last_name(callee.function.node.returns) in ("int", "float"):
            return NUMBER
    if isinstance(returned, Items) and returned.exact and len(returned.values) > 1:
        whole = _Translation(site, callee, given, receiver, whole=False)
    else:
        whole = _Translation(site, callee, given, receiver, whole=isinstance(returned, Tensor))
    return whole.of(returned, 3)


class _Translation:
    def __init__(
        self,
        site: Site,
        callee: Frame,
        given: dict[str, Argument],
        receiver: Value | None,
        whole: bool,
    ) -> None:
        self.site, self.callee, self.given, self.receiver = site, callee, given, receiver
        self.whole = whole  # the call's value is the tensor itself, so `.to()` can follow it

    def of(self, value: Value, depth: int) -> Value:
        if isinstance(value, Tensor):
            return self._tensor(value)
        if isinstance(value, Instance):
            if value is self.callee.receiver:
                return self.receiver or UNKNOWN
            if value.dispatch and not value.dispatch.evident and "device_map" not in self.given:
                value = value.copy()
                value.dispatch = None  # the loader takes a map, but this caller gives none
            shared = self.callee.caller or value.parent or value.generic
            return value if shared else value.copy()
        if isinstance(value, Device) and value.place and not self.callee.caller:
            if value.place.parameter or value.place.portable:
                return Device(self._place(value.place), "followed")
        if isinstance(value, Items):
            return (
                Items([self.of(v, depth - 1) for v in value.values], value.exact)
                if depth
                else UNKNOWN
            )
        if isinstance(value, Entries) and depth:
            known = {key: self.of(item, depth - 1) for key, item in value.known.items()}
            entries = Entries(known, value.others and self.of(value.others, depth - 1))
            entries.sites = dict(value.sites)
            return entries
        return UNKNOWN if value is NONE else value

    def _tensor(self, tensor: Tensor) -> Tensor:
        usage = tensor.usage
        result = tensor.copy()
        if usage and not self.callee.caller:
            source = self._argument_behind(tensor.place)
            assumed = self._assumed_behind(tensor.place)
            passed_on = assumed and assumed.usage and assumed.usage in usage.ancestry()
            known = usage.holds(strictly=True) or bool(passed_on and source and source.seems_tensor)
            result.usage = Usage(as_tensor=known)
            result.usage.maybe_not_tensor = usage.maybe_not_tensor
        if tensor.place and not self.callee.caller:
            result.place = self._place(tensor.place)
            if self._is_callees(tensor.place.parameter):
                source = self._argument_behind(tensor.place)
                result.pins = source.pins if source else ()
                if source is None and (pin := self._pin(tensor.place)):
                    result.pins = (pin,)
                    result.place = pin.device.place if pin.device else None
                is_new = tensor.pins and all(pin.created_here for pin in tensor.pins)
                if source is None and is_new and self._left_on_cpu(tensor.place):
                    result.strays = (self._origin(tensor.pins),)
                    return result
        made = [o for o in tensor.strays if o.kind != "attribute" and self._is_inside(o)]
        repaired = [m.second for o in made for m in self.callee.conflicts.get(o.site.node, ())]
        if made and not self.callee.caller and any(other.tensor.seems_tensor for other in repaired):
            result.strays = tuple(o for o in tensor.strays if o not in made)  # reported inside
        elif made:
            others = [origin for origin in tensor.strays if origin not in made]
            # Where other paths return a placed tensor, this one is for some empty case.
            result.strays = (*others, *([] if tensor.place else [self._origin(tuple(made))]))
        return result

    def _pin(self, place: Place) -> Origin | None:
        """The call itself names the device, as in `encode(text, "cuda")`."""
        argument = self.given.get(place.parameter.name) if place.parameter else None
        device = argument and _device_of(argument.value)
        default = self.callee.bound.get(place.parameter.name) if place.parameter else None
        if argument is None and isinstance(default, Device) and default.source == "default":
            omitted = Origin("default", self.site, Device(FIRST_GPU, "literal"))
            omitted.keyword = place.parameter.name if place.parameter else omitted.keyword
            return omitted
        if not argument or not device or device.source == "followed" or device.place in (CPU, None):
            return None
        pin = Origin("move", self.site, device)
        pin.argument = None if isinstance(argument.node, ast.Starred) else argument.node
        return pin

    def _origin(self, inner: tuple[Origin, ...]) -> Origin:
        origin = Origin("result" if self.whole else "part", self.site)
        origin.inner, origin.guessed = inner, any(made.guessed for made in inner)
        return origin

    def _is_inside(self, origin: Origin) -> bool:
        return origin.site.frame is self.callee or origin.site.frame.function is None

    def _is_callees(self, parameter: Parameter | None) -> bool:
        """False for a parameter of an enclosing function."""
        return (
            parameter is not None and self.callee.parameters.get(parameter.name) is parameter.whole
        )

    def _assumed_behind(self, place: Place | None) -> Tensor | None:
        parameter = place and place.parameter
        assumed = self.callee.bound.get(parameter.name) if parameter else None
        return assumed if isinstance(assumed, Tensor) else None

    def _argument_behind(self, place: Place | None) -> Tensor | None:
        parameter = place and place.parameter
        argument = self.given.get(parameter.name) if parameter else None
        tensors = tensors_in(argument.value) if argument else []
        return tensors[0] if tensors else None

    def _left_on_cpu(self, place: Place) -> bool:
        """The callee takes a `device` that defaults to the CPU, and this call gives none."""
        parameter = place.parameter
        if not parameter or not parameter.defaults_to_cpu or parameter.name in self.given:
            return False
        keywords = getattr(self.site.node, "keywords", ())
        return place.kind == "variable" and all(keyword.arg for keyword in keywords)

    def _place(self, place: Place) -> Place | None:
        if place.kind == "own":
            found = self.receiver.location if isinstance(self.receiver, Instance) else None
        elif place.parameter is None:
            return place
        elif not self._is_callees(place.parameter):
            return (
                place
                if self.callee.function and self.callee.function.closure is self.site.frame
                else None
            )
        else:
            argument = self.given.get(place.parameter.name)
            found = _place_of(argument.value) if argument else None
        if found and place.shards and self.receiver is self.site.frame.receiver is not None:
            return found._replace(shards=found.shards | place.shards)
        return found


def _device_of(value: Value) -> Device | None:
    if isinstance(value, Constant) and isinstance(value.value, str):
        return Device(place_named(value.value), "literal")
    return value if isinstance(value, Device) else None


def _place_of(value: Value) -> Place | None:
    if device := _device_of(value):
        return device.place
    if isinstance(value, Instance):
        return value.location
    return next((tensor.place for tensor in tensors_in(value) if tensor.place), None)
