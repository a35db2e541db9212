"""Tells Accelerate when the script has chosen the CPU, and names a fixed GPU as Accelerate does."""

from __future__ import annotations

import ast
import re

from ...syntax import is_main_guard, is_repeatable, last_name, negated
from ..execution.record import Visit
from ..execution.things import Kind, Thing, only
from .devices import TAKE_A_TYPE, device_arguments, gpu_uses
from .draft import ACCELERATOR, Draft, code_of
from .sharing import is_shared

_DEVICE = f"{ACCELERATOR}.device"
_FIRST_GPU = re.compile(r"(torch\.device\()?'cuda(:0)?'\)?|0")
_BY_HARDWARE = re.compile(
    r"(torch\.device\()?(torch\.device\()?'cuda(:0)?'\)? if torch\.cuda\.is_available\(\) "
    r"else (torch\.device\()?'cpu'\)?"
)
_NO_GPU = "not torch.cuda.is_available()"


def use_accelerator_device(draft: Draft, models: set[Thing], own_files: set[str]) -> set[ast.AST]:
    """Returns the nodes that were rewritten. `own_files` are those that hold the training."""
    trace = draft.trace
    if not gpu_uses(trace):
        draft.options = {"cpu": "True", **draft.options}
        return set()
    draft.options["device_placement"] = "False"  # the script places its tensors itself

    def is_own(visit: Visit) -> bool:
        return visit.frame.path in own_files and not any(
            other.uncalled
            or other.frame.chain()[0] is not trace.entry
            or is_shared(draft.program, trace, other.frame)
            for other in trace.by_node[visit.node]
        )

    rewritten: set[ast.AST] = set()
    chosen = {d for t, _, v in device_arguments(trace) for d in trace.value(t, v.frame)}
    choices = {d: trace.origin(d) for d in only(frozenset(chosen), Kind.DEVICE) if d.node}
    for device, visit in sorted(choices.items(), key=lambda choice: choice[1].time):
        if is_own(visit) and _is_plain_choice(draft, visit):
            assert isinstance(visit.node, ast.expr)
            draft.add(visit, draft.editor(visit).replace(visit.node, _DEVICE))
            rewritten.add(visit.node)
            if device.text:
                _adapt_text_uses(draft, device)
    for call, receiver, visit in trace.method_calls("cuda"):
        given = [*call.args, *(k.value for k in call.keywords if k.arg != "non_blocking")]
        if is_own(visit) and all(ast.unparse(node) == "0" for node in given):
            kept = [code_of(each) for each in call.keywords if each.arg != "device"]
            trailer = f".to({', '.join([_DEVICE, *kept])})"
            draft.add(visit, draft.editor(visit).rewrap(call, receiver, "", trailer))
            rewritten.add(call)
    _find_cpu_conditions(draft, models, rewritten)
    return rewritten


def _is_plain_choice(draft: Draft, visit: Visit) -> bool:
    """Whether no option has a say, and every use of the result can be seen."""
    text, parent = ast.unparse(visit.node), draft.program.parent(visit.node)
    if not (_FIRST_GPU.fullmatch(text) or _BY_HARDWARE.fullmatch(text)):
        return False
    if isinstance(parent, ast.Assign):
        is_conditional = any(
            isinstance(entry.statement, ast.If) and not is_main_guard(entry.statement)
            for entry in visit.within
        )
        return isinstance(parent.targets[0], ast.Name) and not is_conditional
    return isinstance(parent, ast.Call) and last_name(parent) == "to"


def _find_cpu_conditions(draft: Draft, models: set[Thing], rewritten: set[ast.AST]) -> None:
    trace = draft.trace
    for call, receiver, visit in trace.method_calls("to", "cuda"):
        if not any(thing.plain in models for thing in trace.value(receiver, visit.frame)):
            continue
        for guard in (draft.program.parent(call), draft.program.parent(visit.statement)):
            if isinstance(guard, ast.If | ast.IfExp) and _chooses_a_gpu(guard, call):
                condition = trace.visits[guard.test, visit.frame]
                draft.cpu_conditions.append((negated(guard.test), condition))
        target = call.args[0] if call.args else None
        devices = list(only(trace.value(target, visit.frame), Kind.DEVICE))
        is_open = any(device.node not in rewritten for device in devices)
        is_sure = not isinstance(draft.program.parent(visit.statement), ast.If) or is_main_guard(
            visit.within[-2].statement
        )
        if target and is_open and is_sure and is_repeatable(target):
            test = ast.parse(f"torch.device({ast.unparse(target)}).type == 'cpu'", mode="eval").body
            draft.cpu_conditions.append((test, trace.visits[target, visit.frame]))
    draft.options = {"cpu": _NO_GPU, **draft.options}


def _chooses_a_gpu(guard: ast.If | ast.IfExp, move: ast.Call) -> bool:
    test = ast.unparse(guard.test)
    body = guard.body if isinstance(guard.body, list) else [guard.body]
    holds_move = any(move in ast.walk(part) for part in body)
    return holds_move and bool(re.search("cuda|gpu", test)) and "device_count" not in test


def _adapt_text_uses(draft: Draft, was_text: Thing) -> None:
    """Keep `device == "cuda"` and the like working, now that the string is a `torch.device`."""
    for node, visit in draft.trace.each(ast.expr):
        if was_text not in draft.trace.value(node, visit.frame) or node is was_text.node:
            continue
        parent, edit = draft.program.parent(node), draft.editor(visit)
        call = draft.program.parent(parent) if isinstance(parent, ast.keyword) else parent
        takes_type = isinstance(call, ast.Call) and last_name(call) in TAKE_A_TYPE
        if takes_type or _needs_text(parent):
            draft.add(visit, edit.wrap(node, "str(", ').partition(":")[0]' if takes_type else ")"))
        elif isinstance(parent, ast.Compare):
            suffix = ")" if "cuda:" in ast.unparse(parent) else ").type"
            draft.add(visit, edit.wrap(node, "str(" if suffix == ")" else "torch.device(", suffix))


def _needs_text(parent: ast.AST | None) -> bool:
    if isinstance(parent, ast.Attribute):
        return hasattr(str, parent.attr) and parent.attr != "index"
    if isinstance(parent, ast.FormattedValue):
        return parent.format_spec is not None
    return isinstance(parent, ast.Subscript | ast.Dict) or (
        isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add)
    )
