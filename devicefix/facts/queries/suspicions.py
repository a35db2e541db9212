"""CPU tensors in code that works on any device, where no conflict is in sight to prove a fault."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ...model.findings import ConditionSet
from ...syntax import assigned_names, contains, keyword_of, last_name, words_in
from ..dataflow.attribute_summaries import attribute_summary
from ..dataflow.guards import chooses_by_device, runs_at_construction
from ..domain import traits
from ..domain.events import CpuUse, DeviceConflict, Operand, Return
from ..domain.frames import Frame, Site
from ..domain.places import CPU, Place, may_be_gpu
from ..domain.values import SCALAR, Origin, Tensor, tensors_in
from ..knowledge import name_hints, operations
from .device_expressions import anchors_beside, device_at
from .faults import Fault, condition_sets, stray_faults
from .surroundings import (
    device_beside_dtype,
    device_parameter,
    device_variable,
    ignored_device,
    input_place,
    minds_devices,
    working_place,
    written_device,
)

if TYPE_CHECKING:
    from .file_facts import FileFacts

_MADE_HERE = ("factory", "constructor", "result")


class Suspicion(NamedTuple):
    origin: Origin
    site: Site  # of the use
    operand: Operand
    place: Place  # where it should be

    @property
    def fault(self) -> Fault:
        other = Operand(None, Tensor(self.place))
        return Fault(DeviceConflict(self.site, "use", self.operand, other), self.operand, other)

    @property
    def when(self) -> list[ConditionSet]:
        """The states of the project in which the code may run on a GPU."""
        attribute = self.origin.attribute
        made = attribute.stores[0].site if attribute else self.origin.site
        when = condition_sets(made, [self.fault])
        if attribute:
            unmoved = traits.lacks(traits.attribute_named(attribute.name), traits.MOVED)
            return [(*conditions, unmoved) for conditions in when]
        return when

    @property
    def device(self) -> str | None:
        """An expression for the place, at the line that makes or reads the tensor."""
        site, place = self.origin.site, self.place
        conflict = self.fault.conflict
        return (
            (device_beside_dtype(site) if place.kind != "variable" or not place.parameter else None)
            or device_at(site, place)
            or written_device(site, place)
            or device_variable(site)
            or next((each.code for each in anchors_beside(site, conflict, conflict.second)), None)
        )


def is_unexplained(facts: FileFacts, origin: Origin, tensor: Tensor) -> bool:
    """Nothing moves the tensor, needs it on the CPU, or has already been reported for it."""
    site, frame = origin.site, origin.site.frame
    if frame.caller or frame.handles_data or facts.analysis.is_test:
        return False
    if origin.is_moved or origin.needed_in_place or not tensor.seems_tensor:
        return False
    if not frame.reporting or origin in facts.ask(stray_faults) or chooses_by_device(site):
        return False
    if any(map(name_hints.HOST_VALUE.search, _names_of(site))):
        return False
    if attribute := origin.attribute:
        held = attribute_summary(attribute.owner, attribute.name)
        return attribute.owner.kind != "object" and bool(held and not (held.managed or held.lazy))
    return origin.kind in _MADE_HERE


def _names_of(site: Site) -> list[str]:
    """The variables that the expression's statement assigns, and its key in a dict."""
    value = getattr(site.statement, "value", None)
    entries = zip(value.keys, value.values, strict=True) if isinstance(value, ast.Dict) else ()
    keys = [str(getattr(key, "value", "")) for key, part in entries if contains(part, site.node)]
    return assigned_names(site.statement) + keys


def _works_on_host(frame: Frame) -> bool:
    function = frame.function
    return function is not None and not words_in(function.node).isdisjoint(("np", "numpy", "cpu"))


def lost_trails(facts: FileFacts) -> dict[Origin, Suspicion]:
    """CPU tensors that are combined with something out of sight, in code that follows devices."""
    found: dict[Origin, Suspicion] = {}
    for use in facts.events(CpuUse):
        tensor = use.operand.tensor
        if use.kind in ("filled", "collective") or chooses_by_device(use.site):
            continue
        if tensor.rank < 1 or (use.kind == "argument" and _is_only_kept(use)):
            continue
        for origin in tensor.strays:
            if origin in found or not is_unexplained(facts, origin, tensor):
                continue
            if not runs_at_construction(origin.site.frame) and (place := _beside(origin, use)):
                found[origin] = Suspicion(origin, use.site, use.operand, place)
    return found


def _is_only_kept(use: CpuUse) -> bool:
    """The callee's or the argument's name says that it is not computed with."""
    call, node = use.site.call, use.operand.node
    if keyword_of(call, "device") or name_hints.BOOKKEEPING_CALL.search(last_name(call)):
        return True
    keywords = [keyword.arg or "" for keyword in call.keywords if keyword.value is node]
    return any(map(name_hints.HOST_VALUE.search, (last_name(node), *keywords)))


def _beside(origin: Origin, use: CpuUse) -> Place | None:
    """Where the tensors beside this use most likely are."""
    others, site = [other.tensor for other in use.others], origin.site
    if any(other.place == CPU for other in others):
        return None
    if device_beside_dtype(site) and not isinstance(use.site.statement, ast.Return):
        return working_place(site)  # it takes after another tensor in all but its device
    if use.kind not in ("operand", "argument"):
        return None
    placed = [other.place for other in others if may_be_gpu(other.place) and other.seems_tensor]
    if placed and use.site.frame is site.frame and not _is_index(use):
        return placed[0]
    # The others may be numbers, unless they are seen to be tensors or come from an input.
    if use.kind == "operand" and use.site.frame is site.frame:
        for other in use.others:
            if may_be_gpu(other.tensor.place) and _is_named_as_tensor(other):
                return other.tensor.place
    is_tensor = any(other.seems_tensor for other in others) and not _works_on_host(site.frame)
    if is_tensor or device_beside_dtype(site) or (origin.attribute and use.kind == "argument"):
        return working_place(site) if minds_devices(site) and not _is_index(use) else None
    return None


def _is_named_as_tensor(operand: Operand) -> bool:
    node = operand.node
    while isinstance(node, ast.Subscript):
        node = node.value
    hints = (name_hints.TENSOR, name_hints.TENSOR_IN_A_MODULE, name_hints.LOSS)
    return any(hint.search(last_name(node)) for hint in hints)


def _is_index(use: CpuUse) -> bool:
    """A callee most likely indexes with it, which works from the CPU."""
    return use.kind == "argument" and bool(name_hints.INDEX.search(last_name(use.operand.node)))


def cpu_results(facts: FileFacts) -> dict[Origin, Suspicion]:
    """CPU tensors that a function returns, although its inputs or other results are elsewhere."""
    found: dict[Origin, Suspicion] = {}
    results = facts.ask(_results)
    for frame, returned in results.items():
        for site, operand in returned:
            tensor = operand.tensor
            for origin in tensor.strays:
                if origin in found or origin.attribute or origin.site.frame is not frame:
                    continue
                if tensor.rank == SCALAR or _is_first_value(origin, tensor):
                    continue
                if not is_unexplained(facts, origin, tensor) or chooses_by_device(site):
                    continue
                if origin in facts.ask(lost_trails):
                    continue
                if place := _expected_place(facts, origin, [other for _, other in returned]):
                    found[origin] = Suspicion(origin, site, operand, place)
    return found


def _results(facts: FileFacts) -> dict[Frame, list[tuple[Site, Operand]]]:
    """What each function returns, also as the fields of a new object."""
    results: dict[Frame, list[tuple[Site, Operand]]] = {}
    for site, value in facts.events(Return):
        operands = [Operand(None, tensor) for tensor in tensors_in(value)]
        results.setdefault(site.frame, []).extend((site, operand) for operand in operands)
    for use in facts.events(CpuUse):
        statement = use.site.statement
        if use.kind == "field" and isinstance(statement, ast.Return) and not use.site.frame.caller:
            fields = (use.operand, *use.others)
            results.setdefault(use.site.frame, []).extend((use.site, field) for field in fields)
    return results


def _expected_place(facts: FileFacts, origin: Origin, results: list[Operand]) -> Place | None:
    site, frame = origin.site, origin.site.frame
    assert frame.function
    if any(inner.device is None and ignored_device(inner.site) for inner in origin.inner):
        return None  # the helper is at fault
    if (parameter := ignored_device(site)) is not None:
        return parameter
    filling = [other.tensor for use in facts.ask(_fillings).get(origin, ()) for other in use.others]
    beside = [t for t in (*(other.tensor for other in results), *filling) if t.seems_tensor]
    if runs_at_construction(frame) or any(tensor.place == CPU for tensor in beside):
        return None
    if device_beside_dtype(site):
        return working_place(site)
    if origin.kind != "factory" or _works_on_host(frame):
        return None
    # Numbers that are listed may be for the host, and a range is an index, which works from there.
    is_data = last_name(site.node) in (*operations.DATA_FACTORIES, "randperm") or _is_bare_range(
        site
    )
    placed = [tensor.place for tensor in beside if may_be_gpu(tensor.place)]
    is_stand_in = isinstance(site.statement, ast.Return) or _is_shaped_like_input(site)
    if placed and (minds_devices(site) or (is_stand_in and not is_data)):
        return placed[0]
    if is_data:
        return None
    if _is_shaped_like_input(site):
        return input_place(frame)
    is_output = frame.name == "forward" or any(tensor.seems_tensor for tensor in filling)
    return working_place(site) if is_output and minds_devices(site) else None


def _is_bare_range(site: Site) -> bool:
    return last_name(site.node) == "arange" and getattr(site.statement, "value", None) is site.node


def _is_shaped_like_input(site: Site) -> bool:
    """Its size is read from a tensor argument, in the call or through a variable."""
    function = site.frame.function
    assert function
    assigned = site.frame.module.assigned_in(function.node)
    sizes = [site.node, *(v for word in words_in(site.node) for v in assigned.get(word, ()))]
    return any(
        words & {"shape", "size", "numel"} and words & site.frame.parameters.keys()
        for words in map(words_in, sizes)
    )


def _is_first_value(origin: Origin, tensor: Tensor) -> bool:
    """`best = torch.zeros(1)`, which some later line replaces."""
    sizes = [getattr(size, "value", None) for size in getattr(origin.site.node, "args", ())]
    return tensor.place is not None and sizes in ([0], [1]) and not origin.site.branches


def _fillings(facts: FileFacts) -> dict[Origin, list[CpuUse]]:
    found: dict[Origin, list[CpuUse]] = {}
    for use in facts.events(CpuUse):
        for origin in use.operand.tensor.strays if use.kind == "filled" else ():
            found.setdefault(origin, []).append(use)
    return found


def unplaced_state(facts: FileFacts) -> Iterator[Suspicion]:
    """Parameters and buffers that miss the device which their maker was given."""
    for use in facts.events(CpuUse):
        frame, tensor = use.site.frame, use.operand.tensor
        parameter = device_parameter(frame)
        if use.kind != "state" or parameter is None or frame.function is None:
            continue
        if tensor.rank == SCALAR or _keeps_or_moves(frame, parameter[0]):
            continue
        for origin in tensor.strays:
            if origin.site.frame is frame and is_unexplained(facts, origin, tensor):
                yield Suspicion(origin, use.site, use.operand, parameter[1])


def _keeps_or_moves(frame: Frame, device: str) -> bool:
    """The device is stored for later, or the module goes there as a whole."""
    assert frame.function
    stored = (store.value for stores in frame.stores.values() for store in stores)
    is_stored = any(value is frame.bound[device] for value in stored)
    return is_stored or "to" in words_in(frame.function.node)


def collective_uses(facts: FileFacts) -> Iterator[tuple[Origin, Site, Operand]]:
    """CPU tensors that go to a collective, or that a library will give to one."""
    uses = [(use.site, use.operand) for use in facts.events(CpuUse) if use.kind == "collective"]
    for frame, returned in facts.ask(_results).items():
        described = frame.owner.described if frame.owner else None
        if described and frame.name in described.gathered:
            uses += returned
    for site, operand in uses:
        if isinstance(site.node, ast.Call) and _names_cpu_group(site.node):
            continue
        for origin in operand.tensor.strays if operand.tensor.seems_tensor else ():
            if not (origin.is_moved or origin.attribute or facts.analysis.is_test):
                if not (chooses_by_device(site) or chooses_by_device(origin.site)):
                    yield origin, site, operand


def _names_cpu_group(call: ast.Call) -> bool:
    group = keyword_of(call, "group")
    words = words_in(group.value) if group else ()
    return any("cpu" in word.lower() or "gloo" in word.lower() for word in words)
