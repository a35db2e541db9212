"""Keeps the processes from downloading or unpacking into one folder at once."""

from __future__ import annotations

import ast

from ...syntax import keyword, last_name, names_in
from ..execution.record import Visit
from ..execution.things import Kind, only
from .draft import ACCELERATOR, Draft
from .folders import WAIT, reads_files

_FETCHES = ("urlopen", "urlretrieve", "extractall", "extract", "unpack_archive", "download_url")
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Yield)


def download_once(draft: Draft, call: ast.Call, visit: Visit) -> None:
    """For a library's data set with `download=True`."""
    download = keyword(call, "download")
    if download and ast.unparse(download) != "False" and "super()" not in ast.unparse(call):
        if not any(only(draft.trace.value(call.func, visit.frame), Kind.FUNCTION, Kind.CLASS)):
            draft.wrap(visit, call, "main_first", prefix="lambda: ")
            draft.collectives.append(visit)


def fetch_once(draft: Draft, set_up: list[Visit]) -> list[Visit]:
    """For the project's own code that fetches files. Returns the calls that were seen to."""
    found = []
    for visit in set_up:
        is_settled = any(entry.statement in draft.main_only for entry in visit.within)
        if last_name(visit.node) in _FETCHES and visit.frame.chain()[0] is draft.trace.entry:
            if is_settled or _leave_to_main(draft, visit) or _let_main_go_first(draft, visit):
                found.append(visit)
    return found


def _leave_to_main(draft: Draft, fetch: Visit) -> bool:
    """A whole `if not exists(...):` block."""
    entry = next((e for e in fetch.within if reads_files(getattr(e.statement, "test", None))), None)
    if entry is None or entry.frame is not fetch.frame:
        return False
    branch = entry.statement
    if not isinstance(branch, ast.If) or branch.orelse or draft.program.is_elif(branch):
        return False
    calls = (node for node in ast.walk(branch) if isinstance(node, ast.Call))
    is_opaque = any(any(only(draft.trace.value(c.func, entry.frame), Kind.FUNCTION)) for c in calls)
    stores = (node for node in ast.walk(branch) if isinstance(node, ast.Attribute | ast.Subscript))
    if is_opaque or any(isinstance(node.ctx, ast.Store) for node in stores):
        return False
    if not stands_alone(branch, fetch):
        return False
    place = draft.trace.visits[entry]
    draft.main_only.add(branch)
    draft.add(place, draft.editor(place).guard(branch, f"{ACCELERATOR}.is_main_process"))
    draft.add(place, draft.editor(place).insert_after(branch, WAIT))
    draft.collectives.append(place)
    return True


def _let_main_go_first(draft: Draft, fetch: Visit) -> bool:
    """A function that tests for its files: the others run it later, and find them there."""
    for frame in reversed(fetch.frame.chain()[1:]):
        call = draft.trace.frames[frame]
        tests = (node.test for node in ast.walk(frame.scope) if isinstance(node, ast.If))
        if not any(reads_files(test) or "exist" in ast.unparse(test) for test in tests):
            continue
        if call is None or frame.indirect or "super()" in ast.unparse(call.node):
            return False
        if any(frame in collective.frame.chain() for collective in draft.collectives):
            return False
        assert isinstance(call.node, ast.Call)
        draft.wrap(call, call.node, "main_first", prefix="lambda: ")
        draft.main_only.add(call.statement)  # in that it must not wait for the others
        draft.collectives.append(call)
        return True
    return False


def stands_alone(block: ast.With | ast.If, visit: Visit) -> bool:
    """Whether the other processes can skip a block and miss no variable and no jump."""
    bound = {name.id for name in names_in(block, ast.Store)}
    later = [n for n in ast.walk(visit.frame.scope) if isinstance(n, ast.Name) and n.id in bound]
    later = [name for name in later if name.lineno > (block.end_lineno or 0)]
    for name in sorted(later, key=lambda name: (name.lineno, isinstance(name.ctx, ast.Load))):
        if name.id in bound and isinstance(name.ctx, ast.Load):
            return False
        bound.discard(name.id)
    return not any(isinstance(node, _JUMPS) for node in ast.walk(block))
