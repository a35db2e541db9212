"""Makes the processes take the same way wherever a loss, a metric, a draw or the clock decides.

A process that skips a step or stops early by itself leaves the others waiting for ever, and one
that lowers its learning rate by itself drifts away from them in silence.
"""

from __future__ import annotations

import ast

from ...syntax import last_name, names_in
from ..execution.record import Open, Visit
from ..execution.things import MAY_DIFFER, Kind, Thing, only
from .draft import ACCELERATOR, Draft, helper
from .folders import reads_files
from .updates import Update, objects, step_calls

_EXITS = ("sys.exit", "exit", "quit")
_GATHER = helper("gather_object")


def agree(draft: Draft, updates: list[Update], schedulers: set[Thing], alike: set[Thing]) -> None:
    """`alike` are the loaders and callables whose results are the same in every process."""
    _Agreement(draft, alike).write(updates, schedulers)


class _Agreement:
    def __init__(self, draft: Draft, alike: set[Thing]) -> None:
        self._draft, self._trace, self._alike = draft, draft.trace, alike
        self._agreed: set[ast.stmt] = set()

    def write(self, updates: list[Update], schedulers: set[Thing]) -> None:
        draft = self._draft
        changes = [*self._schedule_steps(schedulers), *self._settings()]
        for update in updates:
            changes.append(update.visit)
            if update.optimizer is None:
                self._agree_on_rates(update.visit)
        for statement in sorted(draft.main_only, key=lambda each: each.lineno):
            # The step that is due to save may be another process's.
            for entry in (e for visit in self._trace.by_node[statement] for e in visit.within[:-1]):
                if self._is_position(getattr(entry.statement, "test", None), entry):
                    self._agree_on(entry, "any", "any")
        for visit in changes:
            self._reach(visit)
        for call, visit in self._trace.each(ast.Call):
            # A wrapper's forward pass shares buffers, even in evaluation.
            if any(thing.prepared for thing in self._trace.value(call.func, visit.frame)):
                if not any(entry.statement in draft.main_only for entry in visit.within):
                    self._reach(visit, loops=False)
        jumps = self._jumps()
        # Each agreement is one more place where all must arrive, so the list grows as it is read.
        for collective in draft.collectives:
            self._reach(collective)
            for jump, left, frame in jumps:
                if left in collective.within and (not frame or frame in collective.frame.chain()):
                    skips = isinstance(jump.node, ast.Continue)
                    for entry in jump.within[jump.within.index(left) + 1 : -1]:
                        self._agree_on(entry, "any", "all" if skips else "any")

    def _reach(self, visit: Visit, loops: bool = True) -> None:
        """See to it that every process gets here, or none."""
        for entry in visit.within[:-1]:
            if not isinstance(entry.statement, ast.For):
                self._agree_on(entry, "all", "any")
            elif loops:
                self._keep_in_lockstep(entry)

    def _differing(self, node: ast.AST, visit: Visit | Open) -> list[Thing]:
        marks = only(self._trace.marks(node, visit.frame), *MAY_DIFFER)
        return [mark for mark in marks if mark.of is None or mark.of.plain not in self._alike]

    def _schedule_steps(self, schedulers: set[Thing]) -> list[Visit]:
        draft, found = self._draft, []
        for call, stepped, visit in step_calls(self._trace):
            things = objects(self._trace.value(stepped, visit.frame))
            if not (things & schedulers or "sched" in ast.unparse(stepped).lower()):
                continue
            found.append(visit)
            given = [*call.args, *(keyword.value for keyword in call.keywords)]
            if given and self._differing(given[0], visit):
                prefix = f"{helper('sum')}({_GATHER}([{helper('float')}("
                suffix = f")])) / {ACCELERATOR}.num_processes"
                draft.add(visit, draft.editor(visit).wrap(given[0], prefix, suffix))
                draft.collectives.append(visit)
        return found

    def _settings(self) -> list[Visit]:
        """Stores into `group["lr"]`, and weights that are put back in the course of training."""
        found = []
        for call, _, visit in self._trace.method_calls("load_state_dict"):
            found += [visit] if visit.loops else []
            for given in call.args[:1]:
                self._agree_on_branches_behind(given, visit)
        for node, visit in self._trace.each(ast.Subscript):
            if isinstance(node.ctx, ast.Store) and ast.unparse(node.slice) == "'lr'":
                value = getattr(visit.statement, "value", None)
                if visit.uncalled or value is None:
                    continue
                if self._agree_on_branches_behind(value, visit):
                    self._draft.wrap(visit, value, "from_main")
                    self._draft.collectives.append(visit)
                found.append(visit)
        return found

    def _agree_on_rates(self, update: Visit) -> None:
        """For weights that are changed by hand: all but the gradients must be alike already."""
        own = {name.id for name in names_in(update.statement, ast.Store)}
        for name in names_in(update.statement):
            if name.id not in own and self._agree_on_branches_behind(name, update):
                if not any(
                    only(self._trace.value(name, update.frame), Kind.OBJECT, Kind.CONTAINER)
                ):
                    self._draft.wrap(update, name, "from_main")

    def _is_position(self, test: ast.expr | None, entry: Open) -> bool:
        """Whether only the place in a sharded loop decides a test, and no data or result."""
        marks = self._differing(test, entry) if test else []
        if not (test and marks and all(mark.of and mark.of.name == "share" for mark in marks)):
            return False
        items = only(self._trace.marks(test, entry.frame), Kind.ITEM)
        return "%" in ast.unparse(test) or all(item.name == "counter" for item in items)

    def _agree_on_branches_behind(self, node: ast.AST, visit: Visit) -> bool:
        """Agree on the branches that set a value. Returns whether it may still differ."""
        marks = self._differing(node, visit)
        branches = [m for m in marks if m.kind is Kind.VARIES and isinstance(m.node, ast.If)]
        for branch in sorted(map(self._trace.origin, branches), key=lambda each: each.time):
            self._agree_on(branch.within[-1], "main", "main")
        return len(branches) < len(marks)

    def _jumps(self) -> list[tuple[Visit, Open, object]]:
        """Each jump, with the statement that it leaves, and the frame if it leaves only that."""
        found: list[tuple[Visit, Open, object]] = []
        for statement, visit in self._trace.each(ast.stmt):
            if isinstance(statement, ast.Break | ast.Continue):
                found += [(visit, loop, None) for loop in visit.loops[-1:]]
            elif isinstance(statement, ast.Return):
                callers = [entry for entry in visit.within if entry.frame is not visit.frame]
                found += [(visit, entry, visit.frame) for entry in callers[-1:]]
        for name, call, visit in self._trace.calls():
            # A failing status makes the launcher end the other processes too.
            if name in _EXITS and [ast.unparse(status) for status in call.args] in ([], ["0"]):
                found += [(visit, loop, None) for loop in visit.loops[:1]]
        return found

    def _keep_in_lockstep(self, entry: Open) -> None:
        """A loop whose length depends on the batch or on a draw would end sooner in some."""
        loop, trace = entry.statement, self._trace
        assert isinstance(loop, ast.For)
        marks = [m for m in self._differing(loop.iter, entry) if not isinstance(m.node, ast.If)]
        if trace.memory.sources(trace.value(loop.iter, entry.frame)):
            return
        if last_name(loop.iter) != "range":  # other items may differ, and still be as many
            marks = [mark for mark in marks if mark.kind is Kind.BATCH]
        if marks and loop not in self._agreed:
            self._agreed.add(loop)
            self._draft.wrap(trace.visits[entry], loop.iter, "in_lockstep")
            self._draft.collectives.append(trace.visits[entry])

    def _agree_on(self, entry: Open, on_results: str, on_position: str) -> None:
        """The quantifier depends on whether a result decides, or only the place in the data."""
        statement, draft = entry.statement, self._draft
        if not isinstance(statement, ast.If | ast.While) or statement in self._agreed:
            return
        visit = self._trace.visits[statement.test, entry.frame]
        marks = self._differing(statement.test, entry)
        if visit.uncalled or not (marks or self._reads_what_it_writes(statement)):
            return
        self._agreed.add(statement)
        quantifier = on_results
        if marks and all(mark.kind is Kind.DRAW for mark in marks):
            quantifier = "main"  # the odds stay what they were
        elif self._is_position(statement.test, entry):
            quantifier = on_position
        start = f"{_GATHER}([{helper('bool')}("
        if quantifier == "main":
            prefix, suffix, who = start, ")])[0]", "the main one"
        else:
            prefix, suffix, who = f"{helper(quantifier)}({start}", ")]))", f"{quantifier} of them"
        draft.add(visit, draft.editor(visit).wrap(statement.test, prefix, suffix))
        draft.collectives.append(visit)
        draft.note(visit, f"The processes now decide this together: it holds if it holds in {who}.")

    def _reads_what_it_writes(self, branch: ast.If | ast.While) -> bool:
        """Whether the main process may change a file before the others have tested for it."""
        return reads_files(branch.test) and any(
            entry.statement is branch
            for written in self._draft.main_only
            for visit in self._trace.by_node[written]
            for entry in visit.within
        )
