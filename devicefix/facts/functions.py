"""Calls of the project's own functions.

Each function runs once for all its callers, and that run is its summary. A call that passes
something which the summary could not assume (a CPU tensor, a placed model) is followed as well.
"""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from . import traits
from .classes import Class
from .dispatch import Dispatch
from .frames import Argument, Arguments, Frame, Site
from .places import CPU, OWN, Parameter, Place, may_be_gpu
from .results import as_seen_by_caller
from .signatures import generic_value, handles_data, parameters_of
from .syntax import last_name
from .values import (
    UNKNOWN,
    Choice,
    Device,
    Entries,
    Function,
    Instance,
    Items,
    Proof,
    Tensor,
    Value,
    tensors_in,
)

if TYPE_CHECKING:
    from .unit import Unit


_UNREAD_CLASS = re.compile(
    r"^(Pre[tT]rained|Auto).*(Config|Tokenizer\w*|Processor|Extractor)$|Config$"
)


def generic_instance(cls: Class) -> Instance:
    """The `self` of a method that is run for all its callers."""
    instance = Instance(cls.kind, cls.name, None, cls)
    instance.generic = True
    instance.place = OWN if instance.is_module else None
    return instance


def start_generic(unit: Unit, function: Function, receiver: Instance | None = None) -> Frame:
    frame = Frame(unit, function.module, function)
    frame.handles_data = handles_data(frame)
    parameters = list(parameters_of(function.node))
    owner = function.owner
    decorators = [last_name(decorator) for decorator in function.node.decorator_list]
    if owner and parameters and "staticmethod" not in decorators:
        if "classmethod" in decorators:
            _bind_receiver(frame, parameters.pop(0)[0].arg, owner)
        else:
            if receiver is None:
                receiver = generic_instance(owner)
                if owner.can_be_split:
                    receiver.split = Dispatch(frame.site(ast.Constant(None)))
            _bind_receiver(frame, parameters.pop(0)[0].arg, receiver)
    for parameter, default in parameters:
        _bind(frame, parameter.arg, generic_value(frame, parameter, default))
    signature = function.node.args
    if signature.vararg:
        _bind(frame, signature.vararg.arg, Items([]))
    if signature.kwarg:
        _bind(frame, signature.kwarg.arg, Entries({}, UNKNOWN))
    return frame


def _bind_receiver(frame: Frame, name: str, receiver: Value) -> None:
    frame.variables.set(name, receiver)
    if isinstance(receiver, Instance):
        frame.receiver, frame.receiver_name = receiver, name


def _bind(frame: Frame, name: str, value: Value) -> None:
    frame.variables.set(name, value)
    frame.bound[name] = value


def call(frame: Frame, node: ast.expr, function: Function, arguments: Arguments) -> Value:
    unit = frame.unit
    if _can_be_passed_over(frame, function, arguments):
        return UNKNOWN
    summary = unit.summary(function, frame)
    if summary is None:
        return UNKNOWN
    site, given = frame.site(node), _match(function, arguments)
    _tell_callee(frame, function, summary, given, bool(arguments.spread))
    receiver = function.receiver
    if receiver is frame.receiver and receiver is not None:
        for name in summary.stores:
            frame.variables.set(f"{frame.receiver_name}.{name}", None)
    if summary.finished and _worth_following(function, summary, given, arguments):
        followed = _start_followed(site, function, summary, given, arguments)
        if unit.follow(followed):
            return as_seen_by_caller(site, followed, given, receiver)
    return as_seen_by_caller(site, summary, given, receiver)


def _can_be_passed_over(frame: Frame, function: Function, arguments: Arguments) -> bool:
    """Neither the callee nor its arguments hold anything that a finding could start from."""
    owner, receiver = function.owner, function.receiver
    if (function.closure and function.closure.function) or receiver is frame.receiver is not None:
        return False
    if isinstance(receiver, Instance) and (receiver.opened or _is_news(receiver)):
        return False
    if owner and _UNREAD_CLASS.search(owner.name):
        return True
    values = [argument.value for argument in arguments.all()]
    if any(map(_is_news, values)) or "device_map" in arguments.keywords:
        return False
    if owner is None and takes_device(function):
        return False
    if function.node.name != "forward" and any(isinstance(v, (Tensor, Device)) for v in values):
        return False  # its result may be computed from them
    return not frame.unit.matters(function.module, owner.name if owner else function.node.name)


def _match(function: Function, arguments: Arguments) -> dict[str, Argument]:
    signature = function.node.args
    names = [parameter.arg for parameter in signature.posonlyargs + signature.args]
    skipped = function.receiver is not None
    return {**dict(zip(names[skipped:], arguments.positional, strict=False)), **arguments.keywords}


def _tell_callee(
    frame: Frame, function: Function, summary: Frame, given: dict[str, Argument], spread: bool
) -> None:
    """Record where this call puts the parameters that the callee's findings depend on."""
    unit, receiver = frame.unit, function.receiver
    if frame.default_device:
        unit.add_trait(frame, function.subject, traits.DEFAULT_DEVICE)
    for name, parameter in summary.parameters.items():
        if isinstance(summary.bound[name], Device):
            if not (parameter.sensitive or summary.name == "__init__"):
                continue
            trait = traits.PASSED if name in given or spread else traits.OMITTED
            unit.add_trait(frame, parameter.subject, trait)
        elif parameter.sensitive and name in given:
            # A module that is tried on the CPU as a whole may still go to a GPU.
            tried = isinstance(receiver, Instance) and receiver.is_module and not receiver.location
            _tell_parameter(frame, parameter, given[name].value, counts_cpu=not tried)


def _tell_parameter(frame: Frame, parameter: Parameter, value: Value, counts_cpu: bool) -> None:
    tensors = tensors_in(value)
    for tensor in tensors:
        place = tensor.place
        if place and place.kind == "input" and (source := place.parameter):
            source.sensitive = True
            frame.unit.add_link(frame, source.subject, parameter.subject)
            if not source.assumed and frame.name == "forward" and parameter.assumed:
                frame.unit.add_trait(frame, parameter.subject, traits.ANYWHERE)
        elif may_be_gpu(place):
            frame.unit.add_trait(frame, parameter.subject, traits.placement(place))
        elif counts_cpu and (place == CPU or tensor.strays or frame.handles_data):
            frame.unit.add_trait(frame, parameter.subject, traits.ON_CPU)
    if not tensors and frame.handles_data:
        frame.unit.add_trait(frame, parameter.subject, traits.ON_CPU)


def _worth_following(
    function: Function, summary: Frame, given: dict[str, Argument], arguments: Arguments
) -> bool:
    if "device_map" in given or "device_map" in summary.bound or _holds_dispatch(summary.returned):
        return True
    receiver = function.receiver
    if isinstance(receiver, Instance) and not receiver.generic:
        if receiver.dispatch or receiver.opened or any(map(_is_news, receiver.attributes.values())):
            return True
    shards = set()
    for name, argument in given.items():
        value = argument.value
        if _is_news(value):
            return True
        if isinstance(value, Tensor) and value.place:
            shards.add(value.place.shards)
            parameter, assumed = summary.parameters.get(name), summary.bound.get(name)
            if parameter and parameter.sensitive and isinstance(assumed, Tensor):
                if value.proven and not assumed.proven:
                    return True
    return len(shards) > 1 or any(_is_news(argument.value) for argument in arguments.spread)


def takes_device(function: Function) -> bool:
    return any(parameter.arg == "device" for parameter, _ in parameters_of(function.node))


def brings_news(arguments: Arguments) -> bool:
    """Whether a constructor's arguments make this instance differ from its class's summary."""
    return "device_map" in arguments.keywords or any(_is_news(a.value) for a in arguments.all())


def _is_news(value: Value | None, depth: int = 2) -> bool:
    if isinstance(value, Tensor):
        return bool(value.strays) or bool(value.pins and value.place and not value.place.parameter)
    if isinstance(value, Instance):
        if value.generic or value.lineage()[-1].generic and not value.dispatch:
            return False
        parts = value.attributes.values() if depth else ()
        return bool(value.dispatch or value.place) or any(_is_news(p, depth - 1) for p in parts)
    if isinstance(value, Items) and depth:
        return any(_is_news(item, depth - 1) for item in value.values)
    if isinstance(value, Entries) and depth:
        entries = (*value.known.values(), value.others)
        return "device_map" in value.known or any(_is_news(e, depth - 1) for e in entries)
    return isinstance(value, Device) and value.lookup is not None


def _holds_dispatch(value: Value | None) -> bool:
    if isinstance(value, Items):
        return any(isinstance(item, Instance) and item.dispatch for item in value.values)
    return isinstance(value, Instance) and value.dispatch is not None


def _start_followed(
    site: Site, function: Function, summary: Frame, given: dict[str, Argument], arguments: Arguments
) -> Frame:
    frame = Frame(site.frame.unit, function.module, function)
    frame.caller, frame.arguments, frame.reporting = site, given, site.frame.reporting
    frame.handles_data, frame.default_device = summary.handles_data, site.frame.default_device
    parameters = list(parameters_of(function.node))
    if function.receiver is not None and parameters:
        _bind_receiver(frame, parameters.pop(0)[0].arg, function.receiver)
    scope = function.closure or frame
    for parameter, default in parameters:
        name, assumed = parameter.arg, summary.bound.get(parameter.arg)
        if name in given:
            value = given[name].value
        elif arguments.spread:
            value = _from_spread(arguments, default)
        else:
            value = scope.evaluate(default) if default else UNKNOWN
        _bind(frame, name, _within_contract(value, assumed))
    signature = function.node.args
    if signature.vararg:
        extra = arguments.positional[len(parameters) - len(signature.kwonlyargs) :]
        _bind(frame, signature.vararg.arg, Items([a.value for a in extra], not arguments.spread))
    if signature.kwarg:
        rest = {key: a.value for key, a in arguments.keywords.items() if key not in frame.bound}
        others = arguments.spread[0].value if arguments.spread else None
        _bind(frame, signature.kwarg.arg, Entries(dict(rest.items()), others))
    return frame


def _from_spread(arguments: Arguments, default: ast.expr | None) -> Value:
    tensors = tensors_in(arguments.spread[0].value)
    return tensors[0].derive(tensors[0].rank) if tensors and default is None else UNKNOWN


def _within_contract(value: Value, assumed: Value | None) -> Value:
    """An argument, with the doubts that a fix must respect for the function's other callers."""
    if isinstance(assumed, Device) and not isinstance(value, (Device, Choice)) and value is UNKNOWN:
        return Device(Place("variable", assumed), "given")
    if not isinstance(assumed, Tensor):
        return value
    if value is UNKNOWN:
        return Tensor(proof=Proof())
    if isinstance(value, Tensor):
        value = value.copy()
        value.role = "bundle" if value.role == "bundle" else None
        doubtful = assumed.proof and (assumed.proof.nullable or assumed.proof.mixed)
        value.optional = value.optional or assumed.optional or bool(doubtful)
    return value
