"""The summaries that the files of one process share.

Each is made in an analysis of its own, which has no file to report on and sees other summaries
only as copies. So a summary depends on the project's code alone, and not on which file asked first.
"""

from __future__ import annotations

from collections.abc import Callable, Set
from typing import TYPE_CHECKING, Any, NamedTuple

from ...syntax import FunctionNode
from ..domain.values import Function
from ..project.reads import Reads

if TYPE_CHECKING:
    from .analysis import Analysis

_DEEPEST_NESTING = 20  # functions running at once, past which the stack is unwound


Question = Callable[["Analysis", Function], Any]  # such as: what is its summary?
_Key = tuple[Question, FunctionNode]


class Entry(NamedTuple):
    """`analysis` is None if each one that asks has to work the answer out itself."""

    analysis: Analysis | None
    answer: Any
    reads: Reads  # what went into it, or into the finding that it cannot be shared


class _Task(NamedTuple):
    key: _Key
    function: Function
    analysis: Analysis


class _Unwind(BaseException):
    """Gives up the tasks from `position` on, and starts that one again."""

    def __init__(self, position: int) -> None:
        self.position = position


class _TooDeep(BaseException):
    """Leaves the waiting tasks as they are, so that the last one can run on an empty stack."""


class SummaryTable:
    def __init__(self, new_analysis: Callable[[SummaryTable], Analysis]) -> None:
        self._new_analysis = new_analysis
        self.originals: dict[int, Any] = {}  # see `Copier`
        self._entries: dict[_Key, Entry] = {}
        self._tasks: list[_Task] = []  # each waits for the next
        self._first_on_stack = 0

    def get(self, question: Question, function: Function) -> Entry:
        key = (question, function.node)
        if key not in self._entries:
            waiting = [task.key for task in self._tasks]
            if key in waiting:
                self._break_cycle(waiting.index(key))
            self._tasks.append(_Task(key, function, self._new_analysis(self)))
            if not waiting:
                self._work_off()
            elif self._nesting() > _DEEPEST_NESTING:
                raise _TooDeep
            else:
                self._run_nested()
        return self._entries[key]

    def forget(self, trees: Set[str], texts: Set[str] = frozenset()) -> None:
        """Drop what holds nodes of the files `trees`, or has read anything of the files `texts`."""
        for key, (analysis, _, reads) in list(self._entries.items()):
            if not reads.trees.isdisjoint(trees) or (
                texts and any(path in texts for path, _ in reads.parts)
            ):
                del self._entries[key]
                if analysis:
                    analysis.close()

    def _nesting(self) -> int:
        return sum(task.analysis.call_depth for task in self._tasks[self._first_on_stack :])

    def _work_off(self) -> None:
        try:
            while self._tasks:
                self._first_on_stack = len(self._tasks) - 1
                try:
                    self._run_last()
                except _TooDeep:
                    continue
                except _Unwind as unwind:
                    self._give_up(unwind.position + 1)
                if self._tasks:
                    self._restart_last()
        finally:
            self._give_up(0)

    def _run_nested(self) -> None:
        position = len(self._tasks) - 1
        while True:
            try:
                return self._run_last()
            except _Unwind as unwind:
                if unwind.position != position:
                    raise
                self._give_up(position + 1)
                self._restart_last()

    def _restart_last(self) -> None:
        key, function, analysis = self._tasks.pop()
        analysis.close()
        self._tasks.append(_Task(key, function, self._new_analysis(self)))

    def _run_last(self) -> None:
        key, function, analysis = self._tasks[-1]
        if key not in self._entries:
            answer = analysis.answer_alone(key[0], function)
            self._entries[key] = Entry(analysis if answer else None, answer, analysis.reads)
            if answer:
                self._tasks.pop()
                return
        self._give_up(len(self._tasks) - 1)

    def _give_up(self, position: int) -> None:
        while len(self._tasks) > position:
            self._tasks.pop().analysis.close()

    def _break_cycle(self, start: int) -> None:
        """Share one of the functions that wait for each other. It runs the others itself.

        The choice depends on the members alone, wherever the cycle was entered.
        """
        members = self._tasks[start:]
        reads = Reads()
        for task in members:
            reads.update(task.analysis.reads)
        shared, *others = sorted(members, key=_precedence)
        for task in others:
            self._entries[task.key] = Entry(None, None, reads)
        # If the first is the one, it goes on from where it is, as it would come there again.
        raise _Unwind(start + 1 if others and shared is members[0] else start)


def _precedence(task: _Task) -> tuple[bool, str, int]:
    """A constructor comes first, as every read of an attribute needs it."""
    function = task.function
    return function.node.name != "__init__", function.module.path, function.node.lineno
