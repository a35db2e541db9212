"""Makes the processes take the same way wherever a loss, a metric or the clock decides.

A process that skips a step or stops early by itself leaves the others waiting for ever, and one
that lowers its learning rate by itself drifts away from them in silence.
"""

from __future__ import annotations

import ast

from ..execution.record import Open, Visit
from ..execution.things import Kind, Thing, only
from .draft import ACCELERATOR, Draft, RefusalError
from .training import Training

_EXITS = ("sys.exit", "exit", "quit")


def agree(draft: Draft, trainings: list[Training], gathered: set[Thing]) -> None:
    _Agreement(draft, trainings, gathered).write()


class _Agreement:
    def __init__(self, draft: Draft, trainings: list[Training], gathered: set[Thing]) -> None:
        self._draft, self._trace, self._gathered = draft, draft.trace, gathered
        self._schedulers = {thing for training in trainings for thing in training.schedulers}
        self._stepped = self._schedulers.union(*(training.optimizers for training in trainings))
        self._agreed: set[ast.stmt] = set()

    def write(self) -> None:
        updates = [*self._steps(), *self._learning_rates()]
        for visit in [*self._draft.collectives, *updates]:
            for entry in visit.within[:-1]:
                self._agree_on(entry, "all")
        for call, visit in self._trace.each(ast.Call):
            # A wrapper's forward pass shares buffers, even in evaluation.
            if any(thing.prepared for thing in self._trace.value(call.func, visit.frame)):
                for entry in visit.within[:-1]:
                    if self._varies_in_training(entry):
                        self._agree_on(entry, "all")
        for jump, left in self._jumps():
            if any(left in other.within for other in self._draft.collectives):
                for entry in jump.within[jump.within.index(left) + 1 : -1]:
                    self._agree_on(entry, "any")

    def _varies(self, node: ast.expr, visit: Visit | Open) -> bool:
        marks = self._trace.memory.marks(self._trace.value(node, visit.frame))
        return any(
            mark.of is None or mark.of.plain not in self._gathered
            for mark in only(marks, Kind.BATCH, Kind.VARIES)
        )

    def _varies_in_training(self, entry: Open) -> bool:
        test = self._trace.value(getattr(entry.statement, "test", None), entry.frame)
        marks = only(self._trace.memory.marks(test), Kind.BATCH, Kind.VARIES)
        return any(mark.of is None or mark.of.prepared for mark in marks)

    def _steps(self) -> list[Visit]:
        draft, found = self._draft, []
        for call, visit in self._trace.each(ast.Call):
            if not isinstance(call.func, ast.Attribute) or call.func.attr != "step":
                continue
            stepped = {thing.plain for thing in self._trace.value(call.func.value, visit.frame)}
            if stepped & self._stepped:
                found.append(visit)
            given = [*call.args, *(keyword.value for keyword in call.keywords)]
            if stepped & self._schedulers and given and self._varies(given[0], visit):
                gather = draft.imported(visit, "accelerate.utils", "gather_object")
                suffix = f")])) / {ACCELERATOR}.num_processes"
                draft.add(
                    visit, draft.editor(visit).wrap(given[0], f"sum({gather}([float(", suffix)
                )
        return found

    def _learning_rates(self) -> list[Visit]:
        """Stores into `group["lr"]`, and weights that are put back in the course of training."""
        found = [v for _, _, v in self._trace.method_calls("load_state_dict") if v.loops]
        for node, visit in self._trace.each(ast.Subscript):
            if isinstance(node.ctx, ast.Store) and ast.unparse(node.slice) == "'lr'":
                value = getattr(visit.statement, "value", None)
                if value and self._varies(value, visit):
                    raise RefusalError(
                        visit,
                        "this learning rate depends on a loss or metric that differs between the "
                        "processes, so their models would drift apart. Use `ReduceLROnPlateau`.",
                    )
                found.append(visit)
        return found

    def _jumps(self) -> list[tuple[Visit, Open]]:
        """Each jump, with the statement that it leaves."""
        found = []
        for statement, visit in self._trace.each(ast.stmt):
            if isinstance(statement, ast.Break | ast.Continue):
                found += [(visit, loop) for loop in visit.loops[-1:]]
            elif isinstance(statement, ast.Return):
                callers = [entry for entry in visit.within if entry.frame is not visit.frame]
                found += [(visit, entry) for entry in callers[-1:] if self._holds_collective(visit)]
        for name, call, visit in self._trace.calls():
            # A failing status makes the launcher end the other processes too.
            if name in _EXITS and [ast.unparse(status) for status in call.args] in ([], ["0"]):
                found += [(visit, loop) for loop in visit.loops[:1]]
        return found

    def _holds_collective(self, visit: Visit) -> bool:
        return any(visit.frame in other.frame.chain() for other in self._draft.collectives)

    def _agree_on(self, entry: Open, quantifier: str) -> None:
        statement, draft = entry.statement, self._draft
        if not isinstance(statement, ast.If | ast.While) or statement in self._agreed:
            return
        if not self._varies(statement.test, entry):
            return
        self._agreed.add(statement)
        visit = self._trace.visits[statement.test, entry.frame]
        gather = draft.imported(visit, "accelerate.utils", "gather_object")
        edit = draft.editor(visit).wrap(statement.test, f"{quantifier}({gather}([bool(", ")]))")
        draft.add(visit, edit)
        draft.must_follow.append(visit)
        who = "any of them" if quantifier == "any" else "all of them"
        draft.note(visit, f"The processes now decide this together: it holds if it holds in {who}.")
