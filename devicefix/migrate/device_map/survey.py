"""Rules that find the models which are kept on one GPU, and what stands against splitting them.

Findings about one model, from whichever file, provide the same key.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from ...facts.dispatch import STRATEGIES
from ...facts.events import LibraryCall, ModelMove, ModelWrap
from ...facts.file_facts import FileFacts
from ...facts.frames import Site
from ...facts.places import CPU
from ...facts.values import Instance
from ...model.edits import Edit, Editor, span_of
from ...model.findings import Evidence, Finding, Fix
from ...model.rules import Rule
from ..syntax import keyword, last_name
from .blocks import blocks_of
from .limits import Limits
from .plain import dispatch_edits

SPLIT, OBSTACLE, REMARK = "migrate-device-map", "migrate-obstacle", "migrate-remark"
STILL_MOVED = "migrate-still-moved"
SUMMARY = "Split the model over the available GPUs"

_COPIES = (
    "runs under {}, which needs a whole copy of it on each GPU, while `device_map` spreads one "
    "copy over all. Remove the wrapper first if the model does not fit."
)


def survey_rules(limits: Limits) -> list[Rule]:
    return [Rule(SPLIT, SUMMARY, partial(_survey, limits=limits))]


def _survey(facts: FileFacts, limits: Limits) -> Iterator[Finding]:
    for move in facts.events(ModelMove):
        model = move.model
        if move.device.place == CPU or model.site is None or model.parent or model.generic:
            continue
        if _is_loaded(model):
            yield from _split_loaded(model, limits)
        elif model.dispatch is None:
            yield from _split_plain(move, limits)
    for event in facts.events(LibraryCall):
        if event.name == "pipeline":
            yield from _split_pipeline(event, limits)
        elif event.name == "from_pretrained" and isinstance(event.result, Instance):
            single = event.result.dispatch and event.result.dispatch.single
            if single and single.place != CPU:
                yield from _split_loaded(event.result, limits)
            elif event.result.kind == "object" and not event.result.dispatch:
                text = 'A diffusers pipeline is not split; try `device_map="balanced"` by hand.'
                yield _finding(REMARK, event.site, event.site, text)
    for wrap in facts.events(ModelWrap):
        if wrap.model.site and wrap.dispatch is None:
            wrapper = "`accelerator.prepare`" if wrap.wrapper == "prepare" else f"`{wrap.wrapper}`"
            yield _finding(OBSTACLE, wrap.site, wrap.model.site, _COPIES.format(wrapper))


def _is_loaded(model: Instance) -> bool:
    assert model.site
    return model.kind == "pretrained" and last_name(model.site.call.func) == "from_pretrained"


def _split_loaded(model: Instance, limits: Limits) -> Iterator[Finding]:
    assert model.site
    site, call, edit = model.site, model.site.call, Editor(model.site.path)
    given = keyword(call, "device_map")
    if given is None and model.dispatch is None:
        edits = [edit.add_keyword(call, "device_map", '"auto"')]
    elif given and model.dispatch and model.dispatch.single:
        if "rank" in ast.unparse(given).lower() or "process_index" in ast.unparse(given):
            yield _finding(OBSTACLE, site, site, _COPIES.format("a distributed launcher"))
        edits = [edit.replace(given, '"auto"')]
    else:
        return
    yield _finding(SPLIT, site, site, "pretrained", edits + _limit_edits(site, limits))
    if any(given.arg is None for given in call.keywords):
        text = "Check that the `**` arguments never hold a `device_map` of their own."
        yield _finding(REMARK, site, site, text)


def _limit_edits(site: Site, limits: Limits) -> list[Edit]:
    edit, call = Editor(site.path), site.call
    edits = [edit.ensure_import(call, "import torch")] if limits.needs_torch else []
    for name, code in limits.keywords.items():
        given = keyword(call, name)
        edits.append(edit.replace(given, code) if given else edit.add_keyword(call, name, code))
    return edits


def _split_pipeline(event: LibraryCall, limits: Limits) -> Iterator[Finding]:
    site, call, edit = event.site, event.site.call, Editor(event.site.path)
    device = next((given for given in call.keywords if given.arg == "device"), None)
    if device is None or ast.unparse(device.value) in ("-1", "'cpu'", "None"):
        return
    model = event.arguments.value(1, "model")
    if isinstance(model, Instance):
        if model.site and _is_loaded(model):
            yield from _split_loaded(model, limits)
        return
    if last_name(call.func) != "pipeline" or keyword(call, "device_map"):
        return
    edits = [edit.remove_argument(call, device), edit.add_keyword(call, "device_map", '"auto"')]
    if limits.keywords and keyword(call, "model_kwargs"):
        yield _finding(REMARK, site, site, "Add the memory limits to `model_kwargs` by hand.")
    elif limits.keywords:
        entries = ", ".join(f'"{name}": {code}' for name, code in limits.keywords.items())
        edits.append(edit.add_keyword(call, "model_kwargs", f"{{{entries}}}"))
        edits += [edit.ensure_import(call, "import torch")] if limits.needs_torch else []
    yield _finding(SPLIT, site, site, "pretrained", edits)


def _split_plain(move: ModelMove, limits: Limits) -> Iterator[Finding]:
    model = move.model
    assert model.site
    is_layer = model.name.startswith("torch.nn.") and not model.name.endswith("Sequential")
    if is_layer or model.name.endswith("Loss") or move.device.source == "followed":
        return
    name = model.name.rpartition(".")[2] or "This model"
    blocks = blocks_of(model)
    edits = None if blocks is None else dispatch_edits(move, blocks, limits)
    if edits:
        yield _finding(SPLIT, move.site, model.site, "plain", edits)
        return
    cause = "its blocks cannot be told" if blocks is None else "it has no variable to itself"
    text = (
        f"`{name}` stays on one GPU, as {cause}. To split it, pass `dispatch_model` the map from "
        "`infer_auto_device_map(model, no_split_module_classes=[...])`."
    )
    yield _finding(REMARK, move.site, model.site, text)


def _finding(
    rule: str, site: Site, model: Site, message: str, edits: list[Edit] | None = None
) -> Finding:
    key = f"{model.path}:{model.node.lineno}:{model.node.col_offset}"
    origin = Evidence(model.path, model.node.lineno, "the model is made here")
    fix = Fix(SUMMARY, tuple(edits)) if edits else None
    return Finding(rule, site.path, span_of(site.node), message, (origin,), fix, provides=(key,))


def _still_moved(facts: FileFacts) -> Iterator[Finding]:
    """What would undo the split, or fail on it, after the built-in rules have had their turn."""
    places = [
        (move.site, move.model)
        for move in facts.events(ModelMove)
        if move.device.place != CPU and not move.model.parent
    ]
    for event in facts.events(LibraryCall):
        model = event.arguments.value(1, "model")
        if event.name == "pipeline" and "device" in event.arguments.keywords:
            places += [(event.site, model)] if isinstance(model, Instance) else []
    for site, model in places:
        if model.site and model.dispatch and model.dispatch.certain:
            strategy = keyword(model.dispatch.site.call, "device_map")
            if getattr(strategy, "value", "auto") in STRATEGIES or isinstance(strategy, ast.Call):
                yield _finding(STILL_MOVED, site, model.site, "")


STILL_MOVED_RULE = Rule(STILL_MOVED, "A split model is still moved", _still_moved)
