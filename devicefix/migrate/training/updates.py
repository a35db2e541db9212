"""Finds where a script computes gradients, and where it changes weights by them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...syntax import is_repeatable, keyword, last_name, names_in, receiver_of
from ..execution.record import Trace, Visit
from ..execution.things import Kind, Thing, Value, only, subjects
from .draft import RefusalError, code_of

_NAMES_AN_OPTIMIZER = re.compile(r"optim|solver|(^|_)opt(_|$|[A-Z0-9])", re.IGNORECASE)
_NAMES_A_SCHEDULE = re.compile(r"sched|warmup|LR$", re.IGNORECASE)


class Backward(NamedTuple):
    call: ast.Call
    loss: ast.expr
    visit: Visit

    def marks(self, trace: Trace) -> Value:
        return trace.marks(self.loss, self.visit.frame)


class Update(NamedTuple):
    """The step of an optimizer, or a statement that changes weights by hand."""

    visit: Visit
    trained: str  # code for the optimizer or the parameters; empty if it cannot be repeated
    optimizer: ast.expr | None
    optimizers: frozenset[Thing] = frozenset()


def find_backwards(trace: Trace) -> list[Backward]:
    found = []
    for call, receiver, visit in trace.method_calls("backward"):
        takes_loss = last_name(receiver).endswith(("accelerator", "autograd", "fabric"))
        if not visit.uncalled:
            found.append(
                Backward(call, call.args[0] if takes_loss and call.args else receiver, visit)
            )
    return found


def live(backwards: list[Backward]) -> list[Backward]:
    """Without the passes of a function that is called to evaluate, if it also trains."""
    alive = {backward.call for backward in backwards if not backward.visit.dead}
    return [b for b in backwards if not b.visit.dead or b.call not in alive]


def find_updates(trace: Trace, backwards: list[Backward]) -> list[Update]:
    found = sorted([*_steps(trace), *_by_hand(trace)], key=lambda update: update.visit.time)
    alive = {update.visit.node for update in found if not update.visit.dead}
    # An optimizer of the project's own is given averaged gradients like any other.
    outer = {update.visit.within[-1] for update in found}
    found = [
        update
        for update in found
        if outer.isdisjoint(update.visit.within[:-1])
        and (not update.visit.dead or update.visit.node not in alive)
    ]
    if not found:
        raise RefusalError(
            backwards[0].visit,
            "no step that changes a model's weights by these gradients was found.",
            "make a `torch.optim` optimizer before the loop, and call its `step()` in the loop.",
        )
    return found


def objects(value: Value) -> set[Thing]:
    return {thing.plain for thing in only(value, Kind.OBJECT)}


def step_calls(trace: Trace) -> Iterator[tuple[ast.Call, ast.expr, Visit]]:
    """Each `.step()`, with what it steps. A `GradScaler` steps its argument."""
    for call, visit in trace.each(ast.Call):
        receiver = receiver_of(call)
        if receiver and last_name(call) == "step" and not visit.uncalled:
            names = [last_name(receiver), *(t.name for t in trace.value(receiver, visit.frame))]
            scales = call.args and any("scaler" in name.lower() for name in names)
            yield call, call.args[0] if scales else receiver, visit


def _steps(trace: Trace) -> Iterator[Update]:
    for call, stepped, visit in step_calls(trace):
        things, name = objects(trace.value(stepped, visit.frame)), ast.unparse(stepped)
        optimizers = {thing for thing in things if is_optimizer(trace, thing, name)}
        if not (optimizers if things else _is_named_optimizer(name)):
            continue
        if optimizers and all(_is_for_one_batch(trace, thing) for thing in optimizers):
            continue
        is_lbfgs = any(thing.last_name == "LBFGS" for thing in things) and len(things) == 1
        if (
            is_lbfgs
            or keyword(call, "closure")
            or any(any(only(trace.value(given, visit.frame), Kind.FUNCTION)) for given in call.args)
        ):
            raise RefusalError(
                visit,
                "this optimizer calls a closure, as L-BFGS does, and may steer by a loss that "
                "would differ between the processes.",
                "use an optimizer such as Adam, and call `backward()` before its `step()`.",
            )
        trained = code_of(stepped) if is_repeatable(stepped) else ""
        yield Update(visit, trained, stepped, frozenset(optimizers))


def _is_named_optimizer(name: str) -> bool:
    words = re.findall(r"\w+", name)
    return any(map(_NAMES_AN_OPTIMIZER.search, words)) and not _NAMES_A_SCHEDULE.search(name)


def is_optimizer(trace: Trace, thing: Thing, name: str = "") -> bool:
    types = trace.library_types(thing)
    if any(map(_NAMES_A_SCHEDULE.search, types)):
        return False
    if any(each.startswith("torch.optim.") or each.endswith("Optimizer") for each in types):
        return True
    if thing.of:  # a class of the project, whose `step` is followed
        return False
    given = trace.arguments(thing)
    wraps_one = any(is_optimizer(trace, other) for other in objects(given) if other != thing)
    return _is_named_optimizer(name) or (any(only(given, Kind.PARAMETERS)) and not wraps_one)


def _is_for_one_batch(trace: Trace, optimizer: Thing) -> bool:
    """An optimizer that is made for a batch, as in an attack, stays each process's own affair."""
    return any(
        trace.memory.sources(trace.value(getattr(loop.statement, "iter", None), loop.frame))
        for loop in trace.origin(optimizer).loops
    )


def _by_hand(trace: Trace) -> Iterator[Update]:
    for statement, visit in trace.each(ast.stmt):
        weight = _changed_in_place(statement)
        if weight is None or visit.uncalled:
            continue
        value = trace.value(weight, visit.frame)
        loops = [entry for entry in visit.loops if entry.frame is visit.frame]
        loop = loops[-1].statement if loops else None
        names = {name.id for name in names_in(weight)}
        if isinstance(loop, ast.For) and names & {n.id for n in names_in(loop.target, ast.Store)}:
            if not _reads_gradient(loop, weight) or any(only(value, Kind.BATCH)):
                continue
            place = trace.visits[loop, visit.frame]
            yield Update(place, _parameters_code(trace, loop, weight, place), None)
        elif _reads_gradient(statement, weight) and (
            subjects(value, Kind.PART) or _is_made_before_the_loop(trace, value, visit)
        ):
            yield Update(visit, f"[{code_of(weight)}]", None)


def _is_made_before_the_loop(trace: Trace, value: Value, visit: Visit) -> bool:
    return any(not trace.origin(thing).loops for thing in objects(value)) and bool(visit.loops)


def _changed_in_place(statement: ast.stmt) -> ast.expr | None:
    """The `w` of `w -= lr * w.grad`, `w.data.add_(w.grad, ...)` and the like."""
    match statement:
        case ast.AugAssign(target=changed) | ast.Assign(targets=[ast.Attribute() as changed]):
            pass
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=changed, attr=method))) if (
            method.endswith("_")
        ):
            pass
        case _:
            return None
    return (
        changed.value if isinstance(changed, ast.Attribute) and changed.attr == "data" else changed
    )


def _reads_gradient(code: ast.stmt, weight: ast.expr) -> bool:
    wanted = f"{ast.unparse(weight)}.grad"
    return any(isinstance(n, ast.Attribute) and ast.unparse(n) == wanted for n in ast.walk(code))


def _parameters_code(trace: Trace, loop: ast.For, weight: ast.expr, visit: Visit) -> str:
    if not can_list_again(trace, loop.iter, visit):
        return ""
    if isinstance(loop.target, ast.Name):
        return code_of(loop.iter)
    return f"[{code_of(weight)} for {code_of(loop.target)} in {code_of(loop.iter)}]"


def can_list_again(trace: Trace, parameters: ast.expr, visit: Visit) -> bool:
    """Whether reading the parameters once more leaves them for their first reader."""
    if isinstance(parameters, ast.Call):
        if last_name(parameters) in ("zip", "enumerate", "list", "chain"):
            return all(can_list_again(trace, part, visit) for part in parameters.args)
        return last_name(parameters).endswith("parameters")
    is_list = any(only(trace.value(parameters, visit.frame), Kind.CONTAINER))
    return is_list or isinstance(parameters, ast.Attribute | ast.Subscript)
