"""Brings a tensor to the CPU for a use that works only there."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from devicefix.facts.queries import (
    HostUse,
    Parameter,
    Place,
    Site,
    Tensor,
    chooses_by_device,
    item_of,
    leaves_cpu,
    root_on_same_device,
    runs_at_construction,
    traits,
)
from devicefix.model.findings import ConditionSet, Finding, Repair
from devicefix.syntax import (
    dotted_name,
    is_repeatable,
    keyword,
    last_name,
    nodes_in,
    receiver_of,
    targets_of,
    words_in,
)

from .need import is_given_gpu_tensor, runs_on_gpu
from .obligations import can_move, guess, is_no_array, known, propose, shown, suggest
from .reporting import also, editor, owing, quote, report

_ARRAY_TEST = re.compile(r"ndarray|(\w*_)?(is|was)_?(np|numpy|ndarray|array)")


def report_host_use(rule: str, use: HostUse, reason: str) -> Iterator[Finding]:
    site, tensor = use.site, use.operand.tensor
    node, place = use.operand.node or use.operand.container, tensor.place
    if node is None or place is None or (tensor.maybe_not_tensor and use.need != "index"):
        return
    if chooses_by_device(site) or (place.portable and runs_at_construction(site.frame)):
        return
    if _is_under_array_test(site) or _is_fallback_for_torch(site):
        return  # it goes back to the type that it came as
    if not tensor.seems_tensor:
        return  # lengths are often a list
    if isinstance(node, ast.Call) and getattr(keyword(node, "device"), "value", None) == "cpu":
        return
    edit = editor(site).append(node, ".cpu()")
    if use.operand.container:
        edit = editor(site).wrap(node, "[t.cpu() for t in ", "]")
    value = known(site, node)
    owed = [can_move(item_of(value) if use.operand.container else value, site.source(node))]
    if use.need == "index" and isinstance(site.node, ast.Subscript):
        if value.follows & known(site, site.node.value).follows:
            return  # it was computed from the table, and so is on the CPU too
        # numpy reads a tensor of one element as a number, from any device.
        is_array = not known(site, site.node.value).level
        owed.append(shown("it has several elements", not is_array or node is site.node.slice))
    owed += [is_no_array(site, value, site.source(node)), runs_on_gpu(site, place)]
    if use.need == "numpy":
        owed.append(is_given_gpu_tensor(site, place))
        if place.portable and _makes_own_input(site):
            return
    repairs = (
        [] if tensor.maybe_not_tensor else [propose("Copy it to the CPU first", (edit,), owed)]
    )
    if use.operand.container and (kept := _copied_when_kept(site, node)):
        repairs = owing([kept], *owed[1:])
    if receiver_of(site.node) is node and last_name(site.node).endswith("_"):
        repairs = []  # it would change the copy
    if use.need == "arithmetic":
        repairs = [*_array_converted(use)]
    message = f"{reason}, but {quote(site, node)} may be on a GPU"
    when, site = _when_on_gpu(use, place), site._replace(node=node)
    if place.portable:
        when = also(when, *leaves_cpu(site))
    if parameter := _of_open_type(site):
        when = also(when, (traits.lacks(parameter.subject, traits.NOT_A_TENSOR),))
    yield from report(rule, site, message, repairs, when=when)
    if repairs and use.need == "numpy" and (given := _of_unknown_callers(use, place)):
        unknown = (traits.lacks(given.subject, traits.ON_CPU, *traits.ON_GPU),)
        guessed = owing(repairs, guess("some caller passes a tensor on a GPU"))
        yield from report(rule, site, message, guessed, when=[unknown])


def _makes_own_input(site: Site) -> bool:
    """A method that calls its module on data that it makes on the CPU runs only there."""
    frame = site.frame
    if frame.receiver is None or not words_in(frame.scope).isdisjoint(("to", "cuda")):
        return False
    if any(getattr(value, "seems_tensor", False) for value in frame.bound.values()):
        return False
    calls = (node for node in nodes_in(frame.scope) if isinstance(node, ast.Call))
    return any(dotted_name(call.func) == frame.receiver_name for call in calls)


def _copied_when_kept(site: Site, listed: ast.expr) -> Repair | None:
    """At the `append`, for a local list that nothing but numpy and its kin reads."""
    name, nodes = getattr(listed, "id", None), nodes_in(site.frame.scope)
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    appends = [c for c in calls if dotted_name(c.func) == f"{name}.append" and len(c.args) == 1]
    uses_on_host = site.frame.analysis.events.get(HostUse, ())
    on_host = [use.operand.container for use in uses_on_host if isinstance(use, HostUse)]
    harmless = {*map(receiver_of, appends), *on_host}
    harmless.update(c.args[0] for c in calls if last_name(c) == "len" and c.args)
    harmless.update(
        target
        for each in nodes
        if isinstance(each, ast.Assign) and site.source(each.value) in ("[]", "([], [])", "[], []")
        for target in targets_of(each)
    )
    uses = (node for node in nodes if isinstance(node, ast.Name) and node.id == name)
    if not appends or name in site.frame.bound or not harmless.issuperset(uses):
        return None
    items = [call.args[0] for call in appends]
    owed = [can_move(known(site, item), site.source(item)) for item in items]
    return propose(
        "Keep CPU copies in the list", [editor(site).append(item, ".cpu()") for item in items], owed
    )


def _array_converted(use: HostUse) -> Iterator[Repair]:
    """The result is to stay on the tensor's device, so the array comes to it."""
    site, tensor = use.site, use.operand.node
    assert isinstance(site.node, ast.BinOp) and tensor
    array = site.node.right if tensor is site.node.left else site.node.left
    root = root_on_same_device(tensor)
    if root and is_repeatable(root) and (torch := site.frame.module.name_for("torch")):
        device = f"{site.source(root)}.device"
        edit = editor(site).wrap(array, f"{torch}.as_tensor(", f", device={device})")
        yield suggest(
            f"Make the array a tensor on `{device}`", (edit,), "its dtype suits the device"
        )


def _is_under_array_test(site: Site) -> bool:
    """Under `isinstance(x, np.ndarray)`, or a flag that keeps its result."""
    tests = [branch.test for branch in site.branches[-1:]]
    if isinstance(chosen := getattr(site.statement, "value", None), ast.IfExp):
        tests.append(chosen.test)
    function = site.frame.function
    assigned = site.frame.module.assigned_in(function.node) if function else {}
    flags = (test.id for test in tests if isinstance(test, ast.Name))
    tests += [value for flag in flags for value in assigned.get(flag, ())]
    return any(_ARRAY_TEST.fullmatch(word) for test in tests for word in words_in(test))


def _is_fallback_for_torch(site: Site) -> bool:
    """In `except`, after torch has refused the value, which thus is no tensor."""
    scope, torch = site.frame.scope, site.frame.module.name_for("torch") or "torch"
    return any(
        any(site.statement in nodes_in(handler) for handler in node.handlers)
        and any(torch in words_in(statement) for statement in node.body)
        for node in nodes_in(scope)
        if isinstance(node, ast.Try)
    )


def _of_unknown_callers(use: HostUse, place: Place) -> Parameter | None:
    """A public helper's argument that has a gradient to drop, and so comes from a model."""
    parameter, node = place.parameter, use.operand.node
    if not place.assumed or parameter is None or parameter.cpu_by_default or use.site.frame.caller:
        return None
    is_public = not use.site.frame.name.startswith("_") and not use.site.frame.analysis.is_test
    return parameter if is_public and last_name(node) == "detach" else None


def _when_on_gpu(use: HostUse, place: Place) -> list[ConditionSet]:
    if place.parameter is None:
        return [()]
    if place.kind != "input":
        return traits.device_reaches_gpu(place.parameter)
    if place.assumed and (use.need == "numpy" or use.site.frame.name.startswith("_")):
        # A helper that works on the CPU expects its argument there, unless a caller says no.
        return [(traits.has(place.parameter.subject, *traits.ON_GPU),)]
    return traits.reaches_gpu(place.parameter)


def _of_open_type(site: Site) -> Parameter | None:
    """The parameter at this site, if other callers could pass a list, which has no `.cpu()`."""
    function = site.frame.function
    summary = site.frame.analysis.summary(function) if function else None
    if summary is None or not isinstance(site.node, ast.Name):
        return None
    assumed = summary.bound.get(site.node.id)
    is_open = isinstance(assumed, Tensor) and not assumed.seems_tensor
    return summary.parameters.get(site.node.id) if is_open else None
