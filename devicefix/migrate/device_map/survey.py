"""Rules that find the models which are kept on one GPU, and what stands against splitting them.

Findings about one model, from whichever file, provide the same key. The message of a finding with a
fix is an item for the checklist.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import partial

from ...facts.domain.events import LibraryCall, ModelMove, ModelWrap
from ...facts.domain.frames import Site
from ...facts.domain.places import CPU
from ...facts.domain.values import Instance
from ...facts.project.modules import Module
from ...facts.queries import FileFacts, excludes_dispatch
from ...model.edits import Edit, Editor, span_of
from ...model.findings import Finding, Fix
from ...model.rules import Rule
from ...syntax import keyword, last_name
from .blocks import blocks_of
from .choices import UnknownChoiceError, code_of, device_condition
from .limits import Limits
from .loaders import address_of, is_load, key_of
from .plain import dispatch_edits

SPLIT = "migrate-device-map"  # a model on one GPU, with the fix that splits it
LOADED = "migrate-loaded"  # a model with such a fix, which is wanted only if it goes to a GPU
MOVED = "migrate-moved"  # a dispatched model goes to a GPU; the message is the call's address
TO_CPU = "migrate-to-cpu"
OBSTACLE = "migrate-obstacle"
REMARK = "migrate-remark"
SUMMARY = "Split the model over the available GPUs"

_LIBRARIES = ("transformers", "peft", "trl", "modelscope")
_NO_MODEL = re.compile(r"tok|config|processor|extractor|pipe", re.IGNORECASE)
_HEAD_ON_AN_ENCODER = re.compile(r"For\w*(Classification|Answering|MaskedLM|MultipleChoice)\b")
_LOAD_FIRST = "Check that the model's weights are all loaded before `dispatch_model` runs."
_COPIES = (
    "runs under {}, which needs a whole copy of it on each GPU, while `device_map` spreads one "
    "copy over all. To lift this, remove the wrapper."
)
_TENSOR_PARALLEL = (
    "is loaded with `{0}`, which transformers forbids beside `device_map`. To lift this, remove "
    "`{0}`; under torchrun it splits the model already."
)


def candidates_rule(limits: Limits) -> Rule:
    return Rule(SPLIT, SUMMARY, partial(_candidates, limits=limits))


def _candidates(facts: FileFacts, limits: Limits) -> Iterator[Finding]:
    for move in facts.events(ModelMove):
        model = move.model
        if move.device.place == CPU or model.site is None or model.parent or model.generic:
            continue
        if model.dispatch is None and not _takes_a_map(model):
            yield from _split_plain(move, limits)
    for event in facts.events(LibraryCall):
        loaded = event.result
        if event.name == "pipeline":
            yield from _split_pipeline(event, limits)
        elif event.name == "from_pretrained" and isinstance(loaded, Instance):
            if _takes_a_map(loaded):
                yield from _split_loaded(loaded, limits)
            elif loaded.kind == "object" and not loaded.dispatch:
                text = 'A diffusers pipeline is not split; try `device_map="balanced"` by hand.'
                yield _finding(REMARK, event.site, event.site, text)
    yield from _loaded_through_variables(facts, limits)
    yield from _wrapped(facts)


def _takes_a_map(model: Instance) -> bool:
    """Whether the model comes from the `from_pretrained` of transformers, and not a namesake."""
    if model.kind != "pretrained" or not model.site or not is_load(model.site.call):
        return False
    library, dot, _ = model.name.partition(".")
    return not dot or library in _LIBRARIES


def _split_loaded(model: Instance, limits: Limits) -> Iterator[Finding]:
    assert model.site
    module, call = model.site.frame.module, model.site.call
    given = keyword(call, "device_map")
    single = model.dispatch and model.dispatch.single
    for conflict in (k.arg for k in call.keywords if k.arg in ("tp_plan", "device_mesh")):
        yield _finding(OBSTACLE, model.site, model.site, _TENSOR_PARALLEL.format(conflict))
    if given is None and model.dispatch is None:
        yield _candidate(module, call, limits)
    elif given and single and single.place != CPU:
        site = model.site
        if re.search("rank|process_index", ast.unparse(given), re.IGNORECASE):
            yield _finding(OBSTACLE, site, site, _COPIES.format("a distributed launcher"))
        edits = [_auto_unless_cpu(module, call, given), *_limit_edits(site.path, call, limits)]
        yield _finding(SPLIT, site, site, "", edits)


def _auto_unless_cpu(module: Module, call: ast.Call, given: ast.expr) -> Edit:
    edit = Editor(module.path)
    try:
        condition = device_condition(module.tree, given, call)
    except UnknownChoiceError:
        return edit.wrap(given, '"cpu" if "cpu" in str(', ') else "auto"')
    return edit.replace(
        given, f'"auto" if {code_of(condition)} else "cpu"' if condition else '"auto"'
    )


def _loaded_through_variables(facts: FileFacts, limits: Limits) -> Iterator[Finding]:
    """`model_class.from_pretrained(...)`, where the class is picked at run time."""
    module = facts.analysis.module
    known = {event.site.node for event in facts.events(LibraryCall)}
    for call in ast.walk(facts.tree) if "transformers" in module.text else ():
        if not isinstance(call, ast.Call) or not is_load(call) or call in known:
            continue
        loader = ast.unparse(call.func).removesuffix(".from_pretrained")
        is_variable = loader.partition(".")[0] not in module.bindings and loader != "super()"
        if is_variable and not _NO_MODEL.search(loader) and not keyword(call, "device_map"):
            yield _candidate(module, call, limits)


def _candidate(module: Module, call: ast.Call, limits: Limits) -> Finding:
    edits = [Editor(module.path).add_keyword(call, "device_map", '"auto"')]
    fix = Fix(SUMMARY, (*edits, *_limit_edits(module.path, call, limits)))
    checks = []
    if any(given.arg is None for given in call.keywords):
        checks.append("Check that the `**` arguments never hold a `device_map` too.")
    if _HEAD_ON_AN_ENCODER.search(ast.unparse(call.func)):
        checks.append(
            "transformers 4 rejects `device_map` for some such classes, BERT's among them. Use "
            "transformers 5, or try the port with --verify."
        )
    casts = (node for node in ast.walk(module.tree) if last_name(node) in ("half", "bfloat16"))
    if any(getattr(cast, "value", None) is call for cast in casts):
        checks.append(
            "The layers are placed before the cast shrinks them; pass `torch_dtype` instead."
        )
    message = " ".join(checks)
    return Finding(
        LOADED,
        module.path,
        span_of(call),
        message,
        (),
        fix,
        (key_of(module.path, module.tree, call),),
    )


def _limit_edits(path: str, call: ast.Call, limits: Limits) -> list[Edit]:
    edit = Editor(path)
    edits = [edit.ensure_import(call, "import torch")] if limits.needs_torch else []
    for name, code in limits.keywords.items():
        given = keyword(call, name)
        edits.append(edit.replace(given, code) if given else edit.add_keyword(call, name, code))
    return edits


def _split_pipeline(event: LibraryCall, limits: Limits) -> Iterator[Finding]:
    site, call, edit = event.site, event.site.call, Editor(event.site.path)
    device = _gpu_argument(call)
    if device is None:
        return
    is_given_a_model = isinstance(event.arguments.value(1, "model"), Instance)
    if is_given_a_model or last_name(call.func) != "pipeline" or keyword(call, "device_map"):
        return
    try:
        condition = device_condition(site.frame.module.tree, device.value, call)
    except UnknownChoiceError:
        text = 'This pipeline stays on one device; give it `device_map="auto"` for `device`.'
        yield _finding(REMARK, site, site, text)
        return
    test = code_of(condition).replace('!= "cpu"', 'not in ("cpu", "-1")') if condition else ""
    code = f'"auto" if {test} else "cpu"' if test else '"auto"'
    edits = [edit.remove_argument(call, device), edit.add_keyword(call, "device_map", code)]
    if limits.keywords and keyword(call, "model_kwargs"):
        yield _finding(REMARK, site, site, "Add the memory limits to `model_kwargs` by hand.")
    elif limits.keywords:
        entries = ", ".join(f'"{name}": {code}' for name, code in limits.keywords.items())
        edits.append(edit.add_keyword(call, "model_kwargs", f"{{{entries}}}"))
        edits += [edit.ensure_import(call, "import torch")] if limits.needs_torch else []
    yield _finding(SPLIT, site, site, "", edits)


def _split_plain(move: ModelMove, limits: Limits) -> Iterator[Finding]:
    model = move.model
    assert model.site
    is_layer = model.name.startswith("torch.nn.") and not model.name.endswith("Sequential")
    if is_layer or model.name.endswith("Loss") or move.device.source == "followed":
        return
    name = model.name.rpartition(".")[2] or "This model"
    blocks = blocks_of(model)
    site = move.site
    edits = blocks and dispatch_edits(site.path, site.frame.module.tree, site.call, blocks, limits)
    if edits:
        yield _finding(SPLIT, move.site, model.site, _LOAD_FIRST, edits)
        return
    cause = "its blocks cannot be told" if blocks is None else "it has no variable to itself"
    text = (
        f"`{name}` stays on one GPU, as {cause}. To split it, pass `dispatch_model` the map from "
        "`infer_auto_device_map(model, no_split_module_classes=[...])`."
    )
    yield _finding(REMARK, move.site, model.site, text)


def _gpu_argument(pipeline: ast.Call) -> ast.keyword | None:
    device = next((given for given in pipeline.keywords if given.arg == "device"), None)
    return None if device and ast.unparse(device.value) in ("-1", "'cpu'", "None") else device


def _wrapped(facts: FileFacts) -> Iterator[Finding]:
    for wrap in facts.events(ModelWrap):
        if wrap.model.site:
            wrapper = "`accelerator.prepare`" if wrap.wrapper == "prepare" else f"`{wrap.wrapper}`"
            yield _finding(OBSTACLE, wrap.site, wrap.model.site, _COPIES.format(wrapper))


def _uses(facts: FileFacts) -> Iterator[Finding]:
    """What happens to dispatched models. The analysis follows these further than any other."""
    places = [
        (move.site, move.model, TO_CPU if move.device.place == CPU else MOVED)
        for move in facts.events(ModelMove)
        if not move.model.parent
    ]
    for event in facts.events(LibraryCall):
        model = event.arguments.value(1, "model")
        if event.name == "pipeline" and isinstance(model, Instance):
            places += [(event.site, model, MOVED)] if _gpu_argument(event.site.call) else []
    for site, model, rule in places:
        if model.dispatch and (rule == TO_CPU or not excludes_dispatch(site, model.dispatch)):
            address = address_of(site.frame.module.tree, site.call)
            yield _finding(rule, site, model.site or model.dispatch.site, address)
    yield from _wrapped(facts)


USES_RULE = Rule(MOVED, "A dispatched model is moved or wrapped", _uses)


def _finding(
    rule: str, site: Site, model: Site, message: str, edits: list[Edit] | None = None
) -> Finding:
    fix = Fix(SUMMARY, tuple(edits)) if edits else None
    key = key_of(model.path, model.frame.module.tree, model.call)
    return Finding(rule, site.path, span_of(site.node), message, (), fix, (key,))
