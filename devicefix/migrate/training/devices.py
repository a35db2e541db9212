"""Keeps each process on its own GPU, and leaves the script's options their meaning.

Once the processes have joined, `"cuda"` and `.cuda()` mean the process's own GPU. So only a
numbered GPU has to change, and a choice of the CPU needs no edit at all.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...syntax import argument, keyword, last_name
from ..execution.record import Trace, Visit
from ..execution.things import CPU, NUMBERED_GPU, Kind, Thing, Value, only
from .draft import Draft, code_of, helper

_GPU_NUMBER = re.compile(r"(gpu|cuda|device)(_?(id|index|idx|num|no))?", re.IGNORECASE)
_SELECT_A_GPU = ("torch.cuda.set_device", "torch.cuda.device", "torch.accelerator.set_device_index")
_TAKE_A_DEVICE = (*_SELECT_A_GPU, "torch.set_default_device", "torch.Generator")
_NEED_NO_GPU = ("is_available", "device_count", "manual_seed", "manual_seed_all")
TAKE_A_TYPE = ("autocast", "GradScaler")


def pin_devices(draft: Draft, rewritten: set[ast.AST]) -> None:
    """`rewritten` are the choices and moves that have become the accelerator's device."""
    trace = draft.trace
    numbered: dict[Thing, None] = {}
    for target, _, visit in device_arguments(trace):
        if visit.node in rewritten:
            continue
        value = trace.value(target, visit.frame)
        devices = list(only(value, Kind.DEVICE))
        numbered |= {d: None for d in devices if d.name == NUMBERED_GPU and d.node}
        is_declared = any(d.name == NUMBERED_GPU and not d.node for d in devices)
        if is_declared or (not devices and _may_number_a_gpu(trace, target, value, visit)):
            draft.wrap(visit, target, "own_gpu")
    for visit in sorted(map(trace.origin, numbered), key=lambda origin: origin.time):
        if visit.node not in rewritten and not _pin_option(draft, visit):
            assert isinstance(visit.node, ast.expr)
            draft.wrap(visit, visit.node, "own_gpu")
    _load_onto_own_gpu(draft)
    _keep_gpus_visible(draft)
    draft.must_follow += gpu_uses(trace)
    if trace.entry.path.endswith(".ipynb"):  # a fork cannot use CUDA once its parent has asked
        draft.must_follow += [v for name, _, v in trace.calls() if name.startswith("torch.cuda.")]


def device_arguments(trace: Trace) -> Iterator[tuple[ast.expr, Value, Visit]]:
    """Each argument that may be a device, with what it moves."""
    for call, receiver, visit in trace.method_calls("to", "cuda"):
        if target := argument(call, 0, "device"):
            yield target, trace.value(receiver, visit.frame), visit
    for name, call, visit in trace.calls():
        if any(only(trace.value(call.func, visit.frame), Kind.FUNCTION, Kind.CLASS)):
            continue
        target = keyword(call, "device", "map_location")
        if name == "torch.load" or name in _TAKE_A_DEVICE:
            target = argument(call, name == "torch.load", "device", "map_location")
        if target and last_name(call) not in ("to", "cuda", *TAKE_A_TYPE):
            yield target, frozenset(), visit


def gpu_uses(trace: Trace) -> list[Visit]:
    found = [visit for _, _, visit in trace.method_calls("cuda")]
    for target, _, visit in device_arguments(trace):
        value = trace.value(target, visit.frame)
        kinds = {device.name for device in only(value, Kind.DEVICE)}
        if kinds - {CPU} or (not kinds and _may_number_a_gpu(trace, target, value, visit)):
            found.append(visit)
    for call, visit in trace.each(ast.Call):
        given = (trace.value(node, visit.frame) for node in (call.func, *call.args[:1]))
        names = [thing.name for value in given for thing in only(value, Kind.EXTERNAL)]
        is_cuda = any(name.startswith("torch.cuda.") or "DataParallel" in name for name in names)
        if (is_cuda or "tensor_type" in last_name(call)) and last_name(call) not in _NEED_NO_GPU:
            found.append(visit)
    return found


def _may_number_a_gpu(trace: Trace, target: ast.expr, value: Value, visit: Visit) -> bool:
    """For an argument whose value is not known to be a device."""
    assert isinstance(visit.node, ast.Call)
    if last_name(visit.node) == "cuda" or trace.callee(visit.node, visit.frame) in _SELECT_A_GPU:
        return last_name(target) not in ("current_device", "get_device")
    if any(only(value, Kind.BATCH, Kind.PARAMETERS, Kind.OUTPUT, Kind.FUNCTION)):
        return False
    if isinstance(target, ast.Attribute) and target.attr == "device":
        return ast.unparse(target.value) == "self" and not visit.uncalled
    if any(thing.name.isdigit() for thing in only(value, Kind.CONSTANT)):
        return True
    parts = {thing.name for thing in only(value, Kind.PART)}
    if parts == {"device"} or visit.uncalled:
        return False
    names = [ast.unparse(target), *filter(_GPU_NUMBER.fullmatch, parts)]
    return any(re.search(r"dev|gpu|cuda", name, re.IGNORECASE) for name in names)


def _pin_option(draft: Draft, read: Visit) -> bool:
    """Turn a command-line option once, where it is parsed, and not at each of its reads."""
    trace, node = draft.trace, read.node
    if not isinstance(node, ast.Attribute):
        return False
    holders = list(only(trace.value(node.value, read.frame), Kind.OBJECT))
    if len(holders) != 1 or last_name(holders[0].node) != "parse_args":
        return False
    parsed = trace.origin(holders[0])
    flag = re.compile(rf"""["']--{node.attr.replace("_", "[-_]")}["']""")
    match parsed.statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if (
            value is parsed.node
            and flag.search(draft.program.text(parsed.frame.path))
            and node.attr not in trace.memory.slots(holders[0])
        ):
            code = f"{name}.{node.attr} = {helper('own_gpu')}({name}.{node.attr})"
            draft.add(parsed, draft.editor(parsed).insert_after(parsed.statement, code))
            return True
    return False


def _load_onto_own_gpu(draft: Draft) -> None:
    """A checkpoint comes back on the GPU that it was saved from, which is the main process's."""
    if not gpu_uses(draft.trace):
        return
    for name, call, visit in draft.trace.calls():
        is_open = any(given.arg is None for given in call.keywords) or visit.uncalled
        if name == "torch.load" and not argument(call, 1, "map_location") and not is_open:
            places = f'{{"cuda:0": {helper("own_gpu")}("cuda:0")}}'
            draft.add(visit, draft.editor(visit).add_keyword(call, "map_location", places))


def _keep_gpus_visible(draft: Draft) -> None:
    """A script that shows itself one GPU would leave all processes with that one."""
    for statement, visit in draft.trace.each(ast.stmt):
        match statement:
            case ast.Expr(value=ast.Call() as call):
                name = draft.trace.callee(call, visit.frame)
                sets = name in ("os.putenv", "os.environ.setdefault", "os.environ.update")
            case ast.Assign(targets=[ast.Subscript(value=mapping)]):
                sets = last_name(mapping) == "environ"
            case _:
                continue
        if sets and "CUDA_VISIBLE_DEVICES" in code_of(statement):
            condition = f'"LOCAL_RANK" not in {helper("os")}.environ'
            draft.add(visit, draft.editor(visit).guard(statement, condition))
            draft.note(visit, "Under a launcher, set `CUDA_VISIBLE_DEVICES` when you launch.")
