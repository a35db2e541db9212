"""Obligations of need: a fix for a placement that no caller reaches would be a needless diff."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from devicefix.facts.queries import (
    DeviceConflict,
    Frame,
    Place,
    Site,
    attribute_summary,
    callers_of,
    has,
    lacks,
    traits,
)
from devicefix.model.findings import ConditionSet, Obligation
from devicefix.syntax import last_name, words_in

from .obligations import known, shown

_CLAIM = "the project runs this on a GPU"
_GPUS = ("cuda", "mps", "xpu", "npu", "device_map", "Accelerator")
_PLACED = (*traits.ON_GPU, traits.SPREAD, traits.OPEN)


def is_reached(conflicts: Sequence[DeviceConflict]) -> Obligation:
    if all(map(_meets_plain_data, conflicts)) or _works_on_host(conflicts[0]):
        return shown(_CLAIM, False)
    places = [conflict.second.tensor.place for conflict in conflicts]
    placed = [place for place in places if not (place and place.portable)]
    return runs_on_gpu(conflicts[0].site, (placed or places)[0])


def _works_on_host(conflict: DeviceConflict) -> bool:
    """A function that reads tensors with a bare `.numpy()` was written for the CPU."""
    frames, place = callers_of(conflict.site.frame), conflict.second.tensor.place
    if place is None or place.kind in ("fixed", "model") or conflict.first.tensor.pins:
        return False
    on_host = {"cpu", *(words_in(conflict.first.node) if conflict.first.node else ())}
    return any(
        isinstance(node, ast.Call)
        and last_name(node) == "numpy"
        and on_host.isdisjoint(words_in(node))
        for frame in frames
        if frame.function and "numpy" in words_in(frame.function.node)
        for node in ast.walk(frame.function.node)
    )


def _meets_plain_data(conflict: DeviceConflict) -> bool:
    """`torch.tensor(data)` is on a GPU only if the data is a tensor there."""
    other = conflict.second.node
    if not isinstance(other, ast.Call) or last_name(other) not in ("tensor", "as_tensor"):
        return False
    has_no_device = all(keyword.arg != "device" for keyword in other.keywords)
    return has_no_device and not any(known(conflict.site, data).is_tensor for data in other.args)


def runs_on_gpu(site: Site, place: Place | None = None) -> Obligation:
    """For code whose tensors are at `place`; by default, beside an argument or its module."""
    frame = site.frame
    while frame.caller:
        frame = frame.caller.frame
    owner, function = frame.owner, frame.function
    if frame.analysis.options.counts_every_placement:
        return shown(_CLAIM, True)
    if place and place.kind in ("fixed", "model"):
        return shown(_CLAIM, True)
    if function is None or frame.analysis.is_test:
        # A script or a test that names no GPU has its tensors on the CPU, whatever a callee allows.
        words = (*_GPUS, *([] if frame.analysis.is_test else ["device"]))
        return shown(_CLAIM, any(map(frame.module.mentions, words)) or _names_gpu(frame))
    if place and not place.portable:
        setting = place.parameter
        return Obligation(_CLAIM, tuple(traits.device_reaches_gpu(setting)) if setting else ((),))
    if owner and owner.kind != "object":
        subject = owner.subject
        return Obligation(_CLAIM, ((has(subject, *_PLACED),), (lacks(subject, traits.RUN_ON_CPU),)))
    if owner or (function.closure and function.closure.function):
        if not (place and place.assumed and place.parameter):
            return shown(_CLAIM, True)
        given = place.parameter.subject
        # The calls of a method are often out of sight; an object that keeps a device works there.
        keeps_device = owner and attribute_summary(owner, "device")
        unseen = [(lacks(given, traits.RUN_ON_CPU),)] if keeps_device else []
        return Obligation(_CLAIM, ((has(given, *_PLACED),), *unseen, *_for_any_caller(site)))
    subject, calls = traits.reach_of(function.subject), traits.calls_of(function.subject)
    states = (
        (has(subject, *_PLACED),),
        (has(calls, traits.ESCAPES),),
        (has(calls, traits.CALLED), lacks(subject, traits.RUN_ON_CPU)),
        (lacks(calls, traits.CALLED), lacks(traits.PROJECT, traits.HAS_SCRIPTS)),
    )
    return Obligation(_CLAIM, states)


def _names_gpu(frame: Frame) -> bool:
    return any(word.startswith(("cuda:", "xpu:", "npu:")) for word in words_in(frame.module.tree))


def is_placed_otherwise(site: Site, setting: str) -> Obligation:
    """The device that a caller hands to a constructor most likely places the module as well."""
    owner = site.frame.owner
    elsewhere = [(has(owner.subject, traits.SPREAD, traits.ON_OTHER_GPU),)] if owner else []
    states = ((lacks(setting, traits.PASSED),), (has(setting, traits.OMITTED),), *elsewhere)
    return Obligation("another setting places the module", states)


def reaches_second_gpu(site: Site) -> Obligation:
    """For what is right on the CPU and on the current GPU, such as `"cuda" if x.is_cuda`."""
    claim, owner = "the project uses another GPU than the current one", site.frame.owner
    if site.frame.analysis.options.counts_every_placement:
        return shown(claim, True)
    spread = [(has(owner.subject, traits.SPREAD, traits.ON_OTHER_GPU),)] if owner else []
    return Obligation(claim, (*spread, *_for_any_caller(site))) if owner else shown(claim, True)


def is_moved_later(site: Site) -> Obligation:
    """For what goes wrong only if a module moves after its first use, or against its own option."""
    claim, owner = "the module is moved after that", site.frame.owner
    if owner is None or site.frame.analysis.options.counts_every_placement:
        return shown(claim, True)
    return Obligation(claim, ((has(owner.subject, traits.MOVED_AGAIN),), *_for_any_caller(site)))


def _for_any_caller(site: Site) -> Iterator[ConditionSet]:
    """The code is a library's, and no application's."""
    yield (has(site.path, traits.PUBLIC),)
    yield (lacks(traits.PROJECT, traits.HAS_SCRIPTS),)
