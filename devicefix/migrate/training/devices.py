"""Replaces the script's own choice of a device by each process's device."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...syntax import argument, keyword, last_name, negated
from ..execution.record import Trace, Visit
from ..execution.things import Kind, Thing, Value, only
from .draft import ACCELERATOR, Draft
from .gathering import evaluated_whole

_DEVICE = f"{ACCELERATOR}.device"
_GPU_NUMBER = re.compile(r"(gpu|cuda|device)(_?(id|index|idx|num|no))?", re.IGNORECASE)
_TAKE_A_TYPE = ("autocast", "GradScaler")


def rewrite_devices(draft: Draft, models: set[Thing]) -> bool:
    """Returns whether the script ever moved anything to a GPU."""
    trace = draft.trace
    moves = list(_device_arguments(trace))
    of_model = [
        (target, visit) for target, moved, visit in moves if any(t.plain in models for t in moved)
    ]
    named = {ast.unparse(target) for target, _ in of_model if _names_a_device(target)}
    # A script whose device is the CPU by name must follow its model, which `prepare` moves.
    chosen = {
        device
        for target, visit in of_model
        if not isinstance(target, ast.Constant)
        for device in only(trace.value(target, visit.frame), Kind.DEVICE)
    }
    edits_before = len(draft.edits)
    for target, _, visit in moves:
        value = trace.value(target, visit.frame)
        devices = set(only(value, Kind.DEVICE))
        if any(device.name == "gpu" for device in devices):
            chosen |= devices
        in_settings = any(device.node is None and device in chosen for device in devices)
        by_name = not devices and not visit.uncalled and ast.unparse(target) in named
        if in_settings or _is_gpu_number(value) or (by_name and not _follows_a_tensor(value)):
            draft.add(visit, draft.editor(visit).replace(target, _DEVICE))
    sites = {device: trace.origin(device) for device in chosen if device.node}
    for device in sorted(sites, key=lambda device: sites[device].time):
        _rewrite_choice(draft, device, sites[device], set(sites))
    _adapt_text_uses(draft, {device for device in sites if device.text})
    _rewrite_cuda_calls(draft, models)
    moved_anything = len(draft.edits) > edits_before
    _remove_gpu_selection(draft)
    return moved_anything


def stay_on_cpu(draft: Draft, models: set[Thing]) -> None:
    """A script that never used a GPU can use one only if loaders move all of the model's inputs."""
    for visit in evaluated_whole(draft.trace, models):
        if not visit.uncalled:
            draft.options["cpu"] = "True"
            draft.note(
                visit,
                "The script never used a GPU, so it stays on the CPU. To change that, move this "
                "input and its targets with `.to(accelerator.device)` and remove `cpu=True`.",
            )


def _device_arguments(trace: Trace) -> Iterator[tuple[ast.expr, Value, Visit]]:
    """Each argument that may be a device, with what it moves."""
    for call, receiver, visit in trace.method_calls("to"):
        if target := argument(call, 0, "device"):
            yield target, trace.value(receiver, visit.frame), visit
    for name, call, visit in trace.calls():
        if any(only(trace.value(call.func, visit.frame), Kind.FUNCTION, Kind.CLASS)):
            continue
        target = keyword(call, "device", "map_location")
        if name in ("torch.load", "torch.set_default_device", "torch.Generator"):
            target = argument(call, name == "torch.load", "device", "map_location")
        if target and last_name(call.func) not in ("to", "cuda", *_TAKE_A_TYPE):
            yield target, frozenset(), visit


def _names_a_device(target: ast.expr) -> bool:
    return re.search(r"dev|gpu|cuda", ast.unparse(target), re.IGNORECASE) is not None


def _follows_a_tensor(value: Value) -> bool:
    return any(only(value, Kind.BATCH, Kind.PARAMETERS, Kind.OUTPUT))


def _is_gpu_number(value: Value) -> bool:
    return any(thing.name.isdigit() for thing in only(value, Kind.CONSTANT)) or any(
        thing.name != "device" and _GPU_NUMBER.fullmatch(thing.name)
        for thing in only(value, Kind.PART)
    )


def _rewrite_choice(draft: Draft, device: Thing, visit: Visit, chosen: set[Thing]) -> None:
    node, edit = visit.node, draft.editor(visit)
    assert isinstance(node, ast.expr)
    branching = _branching_choice(draft, visit, {other.node for other in chosen})
    if branching:
        statement, arms = branching
        assert isinstance(visit.statement, ast.Assign)
        code = f"{ast.unparse(visit.statement.targets[0])} = {_DEVICE}"
        draft.add(visit, edit.replace_statement(statement, code))
    else:
        arms = _arms(node.args[0] if isinstance(node, ast.Call) and node.args else node)
        draft.add(visit, edit.replace(node, _DEVICE))
    if condition := _cpu_condition(arms):
        draft.cpu_condition = draft.cpu_condition or (condition, visit)
    elif (
        not arms[1:]
        and (setting := _setting_in(node))
        and not any("chooses the device" in item.text for item in draft.checklist)
    ):
        draft.note(visit, f"`{setting}` no longer chooses the device; the launcher does.")


Arms = list[tuple[ast.expr | None, ast.expr]]


def _arms(node: ast.expr) -> Arms:
    if isinstance(node, ast.IfExp):
        return [(node.test, node.body), *_arms(node.orelse)]
    return [(None, node)]


def _branching_choice(
    draft: Draft, visit: Visit, sites: set[ast.AST | None]
) -> tuple[ast.If, Arms] | None:
    """The `if` statement around a choice, when each of its arms only assigns that variable."""
    assignment, top = visit.statement, draft.program.parent(visit.statement)
    if not isinstance(assignment, ast.Assign) or not isinstance(top, ast.If):
        return None
    while draft.program.is_elif(top):
        top = draft.program.parent(top)
        assert isinstance(top, ast.If)
    blocks: list[tuple[ast.expr | None, list[ast.stmt]]] = []
    rest: list[ast.stmt] = [top]
    while len(rest) == 1 and isinstance(rest[0], ast.If):
        blocks.append((rest[0].test, rest[0].body))
        rest = rest[0].orelse
    arms: Arms = []
    for test, block in [*blocks, (None, rest)]:
        values = [s.value for s in block if isinstance(s, ast.Assign) and s.value in sites]
        if len(values) != 1:
            return None
        arms.append((test, values[0]))
    targets = {ast.unparse(s).partition(" = ")[0] for _, block in blocks for s in block + rest}
    if len(targets) > 1:
        if condition := _cpu_condition(arms):
            draft.cpu_condition = draft.cpu_condition or (condition, visit)
        return None
    return top, arms


def _cpu_condition(arms: Arms) -> ast.expr | None:
    on_cpu = [ast.unparse(value) in ("'cpu'", "torch.device('cpu')") for _, value in arms]
    tests = [test for test, _ in arms if test]
    if not tests or sum(on_cpu) != 1:
        return None
    if on_cpu[0]:
        return tests[0]
    if not on_cpu[-1]:
        return None
    if len(tests) == 1:
        return negated(tests[0])
    only_asks_hardware = all(last_name(getattr(t, "func", t)) == "is_available" for t in tests)
    return None if only_asks_hardware else negated(ast.BoolOp(ast.Or(), tests))


def _setting_in(node: ast.expr) -> str | None:
    for part in ast.walk(node):
        if isinstance(part, ast.Attribute | ast.Subscript | ast.Name):
            text = ast.unparse(part)
            if _names_a_device(part) and not text.startswith("torch"):
                return text
    return None


def _adapt_text_uses(draft: Draft, were_text: set[Thing]) -> None:
    """Keep `device == "cuda"` and the like working, now that the string is a `torch.device`."""
    for node, visit in draft.trace.each(ast.expr):
        if were_text.isdisjoint(draft.trace.value(node, visit.frame)):
            continue
        if any(device.node is node for device in were_text):
            continue
        parent, edit = draft.program.parent(node), draft.editor(visit)
        call = draft.program.parent(parent) if isinstance(parent, ast.keyword) else parent
        takes_type = isinstance(call, ast.Call) and last_name(call.func) in _TAKE_A_TYPE
        if takes_type or (isinstance(parent, ast.Compare) and "cuda:" not in ast.unparse(parent)):
            draft.add(visit, edit.append(node, ".type"))
        elif isinstance(parent, ast.Compare | ast.Subscript) or _needs_text(parent):
            draft.add(visit, edit.wrap(node, "str(", ")"))


def _needs_text(parent: ast.AST | None) -> bool:
    if isinstance(parent, ast.Attribute):
        return hasattr(str, parent.attr) and parent.attr != "index"
    if isinstance(parent, ast.FormattedValue):
        return parent.format_spec is not None
    return isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add)


def _rewrite_cuda_calls(draft: Draft, models: set[Thing]) -> None:
    for call, receiver, visit in draft.trace.method_calls("cuda"):
        kept = [ast.unparse(given) for given in call.keywords if given.arg != "device"]
        trailer = f".to({', '.join([_DEVICE, *kept])})"
        draft.add(visit, draft.editor(visit).rewrap(call, receiver, "", trailer))
        if any(thing.plain in models for thing in draft.trace.value(receiver, visit.frame)):
            _keep_condition(draft, call, visit)


def _keep_condition(draft: Draft, move: ast.Call, visit: Visit) -> None:
    """A model that goes to the GPU only under a flag must stay on the CPU without it."""
    parents = draft.program.parent(move), draft.program.parent(visit.statement)
    for guard, moved in zip(parents, (move, visit.statement), strict=True):
        if isinstance(guard, ast.If | ast.IfExp) and re.search("cuda|gpu", ast.unparse(guard.test)):
            body = guard.body if isinstance(guard.body, list) else [guard.body]
            if moved in body and "device_count" not in ast.unparse(guard.test):
                place = draft.trace.visits[guard.test, visit.frame]
                draft.cpu_condition = draft.cpu_condition or (negated(guard.test), place)


def _remove_gpu_selection(draft: Draft) -> None:
    """Left in, these would put every process on the same GPU."""
    for name, context, visit in draft.trace.calls():
        if name == "torch.cuda.device" and context.args and not visit.uncalled:
            draft.add(visit, draft.editor(visit).replace(context.args[0], f"{_DEVICE}.index"))
    for statement, visit in draft.trace.each(ast.stmt):
        match statement:
            case ast.Expr(value=ast.Call() as call):
                name = draft.trace.callee(call, visit.frame)
                selects = name in ("torch.cuda.set_device", "torch.accelerator.set_device_index")
                hides = name in ("os.putenv", "os.environ.setdefault")
            case ast.Assign(targets=[ast.Subscript(value=mapping)]):
                selects, hides = False, last_name(mapping) == "environ"
            case _:
                continue
        hides = hides and "CUDA_VISIBLE_DEVICES" in ast.unparse(statement)
        if selects or hides:
            draft.remove(visit, statement)
        if hides:
            draft.note(
                visit, "`CUDA_VISIBLE_DEVICES` is no longer set here; set it when you launch."
            )
