"""Averages the gradients just before they are used, with no wrapper around any model.

This holds however the loss is computed, whichever parameters take part, and in whatever turns the
optimizers step. Unlike a wrapper, it cannot overlap the exchange with the backward pass.
"""

from __future__ import annotations

import ast

from ...syntax import last_name
from ..execution.record import Visit
from .draft import Draft, RefusalError, code_of, helper
from .updates import Backward, Update, can_list_again


def average_gradients(draft: Draft, backwards: list[Backward], updates: list[Update]) -> None:
    readers = [
        visit
        for call, visit in draft.trace.each(ast.Call)
        if call.args and last_name(call).startswith(("clip_grad", "unscale_"))
    ]
    for update in updates:
        step = update.visit
        since = max(
            (b.visit.time for b in backwards if b.visit.time < step.time), default=step.time
        )
        earlier = [reader for reader in readers if since < reader.time < step.time]
        place = _beside(draft, earlier[0], step, since) if earlier else None
        if earlier and not (place and update.trained):
            _before_reader(draft, earlier[0])
        if update.trained and (place or _is_whole_statement(step)):
            _insert(draft, place or step, update.trained)
        elif update.optimizer:
            draft.wrap(step, update.optimizer, "average_gradients")
            draft.collectives.append(step)
        else:
            raise RefusalError(
                step,
                "the weights that this loop changes can be listed only once.",
                "loop over `model.parameters()`, or over a list of the parameters.",
            )
    draft.note(
        updates[0].visit,
        "Gradients are averaged just before each step, with no wrapper around the model. Buffers, "
        "such as running statistics, stay each process's own, and the main process's are saved.",
    )


def _is_whole_statement(step: Visit) -> bool:
    return step.node in (step.statement, getattr(step.statement, "value", None))


def _beside(draft: Draft, reader: Visit, step: Visit, since: int) -> Visit | None:
    """The statement that leads to a reader of the gradients, if it is in the step's own block."""
    for entry in reader.within:
        if entry.frame is step.frame and entry.statement in draft.program.block(step.statement):
            visit = draft.trace.visits[entry]
            return visit if visit.time > since and _is_whole_statement(step) else None
    return None


def _before_reader(draft: Draft, reader: Visit) -> None:
    """Clipping must see the averaged gradients, and a `GradScaler` every process's overflows."""
    assert isinstance(reader.node, ast.Call)
    given = reader.node.args[0]
    if last_name(reader.node) == "unscale_" or can_list_again(draft.trace, given, reader):
        _insert(draft, reader, code_of(given))


def _insert(draft: Draft, visit: Visit, trained: str) -> None:
    draft.insert_before(visit, visit.statement, f"{helper('average_gradients')}({trained})")
    draft.collectives.append(visit)
