"""Has the processes name a run's folder alike, and lets each of them make it."""

from __future__ import annotations

import ast

from ...syntax import keyword, last_name
from ..execution.record import Visit
from ..execution.things import Kind, only
from .draft import ACCELERATOR, Draft, helper

LOADERS = frozenset({"load", "load_file", "load_model", "from_pretrained"})
_TESTS = frozenset({"listdir", "glob", "iterdir", "exists", "isfile", "is_file", "isdir", "is_dir"})
READERS = LOADERS | _TESTS | {"open", "stat", "getsize", "read_text", "read_bytes", "read_csv"}
WAIT = f"{ACCELERATOR}.wait_for_everyone()"
_IS_PARALLEL = f"{ACCELERATOR}.num_processes > 1"


def reads_files(test: ast.expr | None) -> bool:
    return test is not None and any(last_name(node) in READERS for node in ast.walk(test))


def make_folder_once(draft: Draft, name: str, call: ast.Call, visit: Visit, begins: int) -> None:
    """Another process may make the folder between the test for it and this call."""
    is_path_method = not name and last_name(call) == "mkdir"
    if not (is_path_method or name in ("os.mkdir", "os.makedirs")):
        return
    if any(only(draft.trace.value(call.func, visit.frame), Kind.FUNCTION)):
        return
    # One edit must serve every way in which the line is reached.
    visits = draft.trace.by_node[call]
    is_tested = any(
        reads_files(getattr(e.statement, "test", None)) for v in visits for e in v.within
    )
    on_import = any(other.frame.chain()[0] is not draft.trace.entry for other in visits)
    if not on_import and all(other.time < begins for other in draft.trace.by_node[call]):
        _name_alike(draft, call, visit, begins)
    edit = draft.editor(visit)
    if given := keyword(call, "exist_ok"):
        if ast.unparse(given) != "True":
            draft.add(visit, edit.wrap(given, "(", f") or {_IS_PARALLEL}"))
    elif len(call.args) <= 2:
        if name == "os.mkdir":
            draft.add(visit, edit.replace(call.func, f"{helper('os')}.makedirs"))
        # Where nothing tests for the folder, the error is what protects an earlier run.
        code = "True" if is_tested or on_import else _IS_PARALLEL
        draft.add(visit, edit.add_keyword(call, "exist_ok", code))


def _name_alike(draft: Draft, call: ast.Call, visit: Visit, begins: int) -> None:
    """The name may come from the clock, or from the folders that are there already."""
    trace = draft.trace
    marks = trace.memory.marks(*(trace.value(n, visit.frame) for n in (call.func, *call.args)))
    clocks = (mark for mark in only(marks, Kind.VARIES) if isinstance(mark.node, ast.Call))
    for clock in sorted(map(trace.origin, clocks), key=lambda each: each.time):
        if all(other.time < begins for other in trace.by_node[clock.node]):
            assert isinstance(clock.node, ast.Call)
            draft.wrap(clock, clock.node, "from_main")
            draft.collectives.append(clock)
    own = [entry.statement for entry in visit.within if entry.frame is visit.frame]
    statement = next((s for s in own if reads_files(getattr(s, "test", None))), own[-1])
    start = trace.visits[statement, visit.frame]
    for test, other in trace.each(ast.Call):
        if last_name(test) in _TESTS and other.time < start.time and _decides_a_name(other):
            draft.insert_before(start, statement, WAIT)
            draft.collectives.append(start)
            return


def _decides_a_name(test: Visit) -> bool:
    """Whether a look at the folders picks a free name, or stops the run if the name is taken."""
    statement = test.statement
    stops = any(isinstance(n, ast.Raise | ast.Assert | ast.Break) for n in ast.walk(statement))
    lists = last_name(test.node) in ("listdir", "glob", "iterdir")
    return not test.uncalled and (lists or stops or isinstance(statement, ast.While))
