"""Calls of the project's own functions.

Each function runs once for all its callers, and that run is its summary. A call that passes
something which the summary could not assume (a CPU tensor, a placed model) is followed as well.
"""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from ...syntax import last_name, statements_in, words_in
from ..domain import traits
from ..domain.classes import Class
from ..domain.dispatch import Dispatch
from ..domain.events import OmittedDevice, ProjectCall, SkippedCall
from ..domain.frames import Argument, Arguments, Frame, Site
from ..domain.places import CPU, OWN, Parameter, Place, may_be_gpu, place_named
from ..domain.values import (
    NONE,
    UNKNOWN,
    Conditional,
    Device,
    Entries,
    Function,
    Instance,
    Items,
    Tensor,
    Usage,
    Value,
    tensors_in,
)
from .results import as_seen_by_caller
from .signatures import generic_value, handles_data, parameters_of
from .specialise import arguments_differ, differs_from_summary, modules_among, needs_specialising

if TYPE_CHECKING:
    from ..domain.context import Context


_UNREAD_CLASS = re.compile(
    r"^(Pre[tT]rained|Auto).*(Config|Tokenizer\w*|Processor|Extractor)$|Config$"
)


def generic_instance(cls: Class) -> Instance:
    """The `self` of a method that is run for all its callers."""
    instance = Instance(cls.kind, cls.name, None, cls)
    instance.generic = True
    instance.place = OWN if instance.is_module else None
    return instance


def start_generic(analysis: Context, function: Function, receiver: Instance | None = None) -> Frame:
    frame = Frame(analysis, function.module, function)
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
        _bind(frame, signature.vararg.arg, Items([generic_value(frame, signature.vararg, None)]))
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
    analysis = frame.analysis
    if frame.reporting:
        analysis.calls_seen.add(node)
    is_skipped = (
        _is_wrapped_in_moves(frame, function)
        or _can_be_passed_over(frame, function)
        or _is_idle(frame, node, function, arguments)
    )
    summary = None if is_skipped else analysis.summary(function, frame)
    if summary is None:
        frame.record(SkippedCall(function, arguments))
        return UNKNOWN
    site, given = frame.site(node), by_parameter(function, arguments)
    _tell_callee(frame, function, summary, given, bool(arguments.spread))
    if frame.reporting and any(p.depends_on_callers for p in summary.parameters.values()):
        matter = summary.has_fault or any(p.reaches_fault for p in summary.parameters.values())
        frame.record(ProjectCall(site, function, given, bool(arguments.spread), matter))
    if isinstance(summary.bound.get("device"), Device) and "device" not in given:
        if not arguments.spread and frame.caller is None:
            frame.record(OmittedDevice(site, function))
    receiver = function.receiver
    if receiver is frame.receiver and receiver is not None:
        for name in summary.stores:
            frame.variables.set(f"{frame.receiver_name}.{name}", None)
    if function.closure is frame and frame.function:
        for statement in statements_in(function.node.body):
            for name in statement.names if isinstance(statement, ast.Nonlocal) else ():
                frame.variables.set(name, UNKNOWN)
    if summary.finished and needs_specialising(function, summary, given, arguments):
        followed = _start_followed(site, function, summary, given, arguments)
        if analysis.follow(followed):
            for module in modules_among(arguments) if not followed.stores else ():
                module.handed_out[:] = [call for call in module.handed_out if call is not node]
            _keep_moves_in_place(frame, followed)
            return as_seen_by_caller(site, followed, given, receiver)
    return as_seen_by_caller(site, summary, given, receiver)


def _keep_moves_in_place(frame: Frame, callee: Frame) -> None:
    """`batch[key] = batch[key].to(device)` changes the caller's batch too."""
    for name, (node, given) in callee.arguments.items():
        if isinstance(node, ast.Name) and isinstance(given, Tensor) and given.strays:
            left = callee.variables.current.get(name)
            if isinstance(left, Tensor) and left.moved and not left.strays and callee.function:
                if name not in callee.module.assigned_in(callee.function.node):
                    frame.variables.set(node.id, left)


def _can_be_passed_over(frame: Frame, function: Function) -> bool:
    """Configurations and the libraries' tokenizers are known by name, and not read."""
    owner, receiver = function.owner, function.receiver
    if owner is None or not _UNREAD_CLASS.search(owner.name):
        return False
    if (function.closure and function.closure.function) or receiver is frame.receiver is not None:
        return False
    return not (
        isinstance(receiver, Instance)
        and (receiver.is_split_inside or differs_from_summary(receiver))
    )


def _is_idle(frame: Frame, node: ast.expr, function: Function, arguments: Arguments) -> bool:
    """A call into another file that hands over nothing with a place, and drops the result."""
    statement, module, receiver = frame.statement, function.module, function.receiver
    if type(statement) is not ast.Expr or statement.value is not node or frame.default_device:
        return False
    if module is frame.analysis.module or module.sets_globals or takes_device(function):
        return False
    if isinstance(receiver, Instance):
        if (
            receiver.is_split_inside
            or differs_from_summary(receiver)
            or (receiver is frame.receiver and frame.stores)
        ):
            return False
    return not arguments_differ(arguments) and not any(
        tensor.is_suggested for _, value in arguments.all() for tensor in tensors_in(value)
    )


def _is_wrapped_in_moves(frame: Frame, function: Function) -> bool:
    """A decorator of the project's own may move the arguments and the result."""
    for node in function.node.decorator_list:
        if isinstance(node, ast.Name) and node.id in function.module.bindings:
            decorator = frame.analysis.global_value(function.module, node.id)
            if isinstance(decorator, Function) and words_in(decorator.node) & {"to", "cuda", "cpu"}:
                return True
    return False


def by_parameter(function: Function, arguments: Arguments) -> dict[str, Argument]:
    signature = function.node.args
    names = [parameter.arg for parameter in signature.posonlyargs + signature.args]
    skipped = function.receiver is not None
    positional = list(arguments.positional)
    if len(arguments.spread) == 1:
        node, items = arguments.spread[0]
        if isinstance(items, Items) and items.exact:
            positional += [Argument(ast.Starred(node, ast.Load()), item) for item in items.values]
    return {**dict(zip(names[skipped:], positional, strict=False)), **arguments.keywords}


def _tell_callee(
    frame: Frame, function: Function, summary: Frame, given: dict[str, Argument], spread: bool
) -> None:
    """Record where this call puts the parameters that the callee's findings depend on."""
    analysis, receiver = frame.analysis, function.receiver
    if frame.default_device:
        analysis.add_trait(frame, function.subject, traits.DEFAULT_DEVICE)
    for name, parameter in summary.parameters.items():
        if not (parameter.depends_on_callers or summary.name == "__init__"):
            continue
        if isinstance(summary.bound[name], Device):
            trait = traits.PASSED if name in given or spread else traits.OMITTED
            analysis.add_trait(frame, parameter.subject, trait)
            if name in given or spread:
                _tell_device(frame, parameter, given[name].value if name in given else UNKNOWN)
        elif parameter.depends_on_callers and name in given:
            # A module that is tried on the CPU as a whole may still go to a GPU.
            tried = isinstance(receiver, Instance) and receiver.is_module and not receiver.location
            _tell_parameter(frame, parameter, given[name].value, counts_cpu=not tried)


def _tell_device(frame: Frame, parameter: Parameter, value: Value) -> None:
    place = value.place if isinstance(value, Device) else place_named(getattr(value, "value", None))
    if place and place.kind == "variable" and (source := place.parameter):
        source.depends_on_callers = True
        frame.analysis.add_link(frame, source.subject, parameter.subject)
    else:
        frame.analysis.add_trait(frame, parameter.subject, traits.placement(place))


def _tell_parameter(frame: Frame, parameter: Parameter, value: Value, counts_cpu: bool) -> None:
    tensors = tensors_in(value)
    for tensor in tensors:
        place = tensor.place
        if place and place.kind == "input" and (source := place.parameter):
            source.depends_on_callers = True
            source.whole.reaches_fault |= parameter.reaches_fault
            frame.analysis.add_link(frame, source.subject, parameter.subject)
            if not source.assumed and frame.name == "forward" and parameter.assumed:
                frame.analysis.add_trait(frame, parameter.subject, traits.ANYWHERE)
        elif may_be_gpu(place):
            detected = any(pin.device and pin.device.source == "detected" for pin in tensor.pins)
            trait = traits.ON_DETECTED if detected else traits.placement(place)
            frame.analysis.add_trait(frame, parameter.subject, trait)
        elif counts_cpu and (place == CPU or tensor.strays or frame.handles_data):
            frame.analysis.add_trait(frame, parameter.subject, traits.ON_CPU)
    if not tensors and value is not UNKNOWN and value is not NONE:
        frame.analysis.add_trait(frame, parameter.subject, traits.NOT_A_TENSOR)
    if not tensors and frame.handles_data:
        frame.analysis.add_trait(frame, parameter.subject, traits.ON_CPU)


def takes_device(function: Function) -> bool:
    return any(parameter.arg == "device" for parameter, _ in parameters_of(function.node))


def _start_followed(
    site: Site, function: Function, summary: Frame, given: dict[str, Argument], arguments: Arguments
) -> Frame:
    frame = Frame(site.frame.analysis, function.module, function)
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
    if (
        isinstance(assumed, Device)
        and not isinstance(value, (Device, Conditional))
        and value is UNKNOWN
    ):
        return Device(Place("variable", assumed), "given")
    if not isinstance(assumed, Tensor):
        return value
    if value is UNKNOWN:
        return Tensor(usage=Usage())
    if isinstance(value, Tensor):
        value = value.copy()
        value.role = "bundle" if value.role == "bundle" else None
        doubtful = assumed.usage and (assumed.usage.nullable or assumed.usage.maybe_not_tensor)
        value.optional = value.optional or assumed.optional or bool(doubtful)
    return value
