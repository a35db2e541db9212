"""Lets one process write each file, and has the others wait before they read it."""

from __future__ import annotations

import ast

from ...syntax import argument, is_repeatable, keyword, last_name, receiver_of
from ..execution.record import Visit
from ..execution.things import Kind, only
from .downloads import download_once, fetch_once, stands_alone
from .draft import ACCELERATOR, Draft, RefusalError, code_of, helper
from .folders import LOADERS, READERS, WAIT, make_folder_once, reads_files
from .wrapping import is_module

_WRITERS = frozenset(
    {"torch.save", "torch.jit.save", "torch.onnx.export", "torchvision.utils.save_image"}
    | {"safetensors.torch.save_file", "safetensors.torch.save_model", "joblib.dump", "cv2.imwrite"}
    | {f"numpy.{name}" for name in ("save", "savez", "savez_compressed", "savetxt")}
    | {f"os.{name}" for name in ("remove", "unlink", "rename", "replace", "symlink")}
    | {f"shutil.{name}" for name in ("copy", "copy2", "copyfile", "copytree", "move", "rmtree")}
)
_WRITING_METHODS = frozenset(
    {"save_pretrained", "push_to_hub", "save", "savefig", "to_csv", "to_json", "write_text"}
    | {"write_bytes", "unlink", "rename"}
)


def guard_files(draft: Draft, begins: int) -> None:
    """`begins` is the time at which the training loop starts."""
    calls = [(name, call, visit) for name, call, visit in draft.trace.calls() if not visit.uncalled]
    writes = fetch_once(draft, [visit for _, _, visit in calls if visit.time < begins])
    for name, call, visit in calls:
        if _is_main_only(draft, visit):
            continue
        make_folder_once(draft, name, call, visit, begins)
        download_once(draft, call, visit)
        if not _writes(draft, name, call, visit):
            continue
        if "private" in _varying_parts(draft, call, visit):
            continue
        on_import = visit.frame.chain()[0] is not draft.trace.entry
        if on_import or not (_guard(draft, call, visit) or _discard(draft, name, call, visit)):
            draft.note(visit, "Every process writes this file; keep that to the main process.")
            continue
        writes.append(visit)
        is_set_up = all(other.time < begins for other in draft.trace.by_node[call])
        if is_set_up and visit.statement in draft.main_only:
            # What the set-up writes may be read by a library, where that cannot be seen.
            draft.add(visit, draft.editor(visit).insert_after(visit.statement, WAIT))
            draft.collectives.append(visit)
    waiting: set[ast.stmt] = set()
    for name, call, visit in calls:
        if last_name(call.func) not in READERS or _opens_to_write(name, call):
            continue
        if _is_main_only(draft, visit) or not _runs_in_step(draft, visit):
            continue
        earlier = [w for w in writes if w.time < visit.time or set(w.loops) & set(visit.loops)]
        if any(_may_read(draft, visit, write) for write in earlier):
            _wait(draft, call, visit, waiting)
            later = [w for w in writes if w.time > visit.time or set(w.loops) & set(visit.loops)]
            changes = any(_may_read(draft, visit, write) for write in later)
            if changes and isinstance(visit.statement, ast.Assign | ast.Expr | ast.With):
                # The main process must not change the file while another still reads it.
                draft.add(visit, draft.editor(visit).insert_after(visit.statement, WAIT))
                draft.collectives.append(visit)


def check_main_only(draft: Draft) -> None:
    """Code that all processes must reach together may not also run in the main one alone."""
    for collective in draft.collectives:
        for other in draft.trace.by_node[collective.node]:
            if any(entry.statement in draft.main_only for entry in other.within[:-1]):
                raise RefusalError(
                    other,
                    "all processes must run this line together, but it is also reached while the "
                    "main one writes a file.",
                    "compute what is written in a statement of its own.",
                )


def _varying_parts(draft: Draft, call: ast.Call, visit: Visit) -> set[str]:
    """What makes the call's arguments differ between processes: "private", or "" for the clock."""
    values = (draft.trace.value(node, visit.frame) for node in (call.func, *call.args))
    marks = only(draft.trace.memory.marks(*values), Kind.VARIES)
    return {mark.name for mark in marks if mark.of is None} & {"private", ""}


def _runs_in_step(draft: Draft, visit: Visit) -> bool:
    """Whether only the script's own flow reaches this code, and no loader's worker or pool."""
    return not any(
        other.uncalled or (other.frame.indirect and other.frame is not visit.frame)
        for other in draft.trace.by_node[visit.node]
    ) and not any(
        "Dataset" in name
        for frame in visit.frame.chain()
        if (instance := draft.trace.instances.get(frame))
        for name in draft.trace.library_types(instance)
    )


def _may_read(draft: Draft, read: Visit, write: Visit) -> bool:
    assert isinstance(read.node, ast.Call) and isinstance(write.node, ast.Call)
    if "private" in _varying_parts(draft, read.node, read):
        return False
    if last_name(read.node.func) in LOADERS and last_name(write.node.func).startswith("save"):
        return True
    return not _path_words(read.node).isdisjoint(_path_words(write.node))


def _path_words(call: ast.Call) -> set[str]:
    nodes = (node for part in (*call.args, call.func) for node in ast.walk(part))
    words = {last_name(node) or str(getattr(node, "value", "")) for node in nodes}
    return (
        words
        - {"", "os", "join", "torch", "args", "self", "Path", "str", "format", "open"}
        - (set() if any(ast.unparse(given) == "path" for given in call.args) else {"path"})
    )


def _is_main_only(draft: Draft, visit: Visit) -> bool:
    return any(entry.statement in draft.main_only for entry in visit.within)


def _writes(draft: Draft, name: str, call: ast.Call, visit: Visit) -> bool:
    if any(only(draft.trace.value(call.func, visit.frame), Kind.FUNCTION)):
        return False
    is_statement = isinstance(draft.program.parent(call), ast.Expr)
    by_method = last_name(call) in _WRITING_METHODS and is_statement
    by_method = by_method and not keyword(call, "inplace")  # a data frame's `rename`
    return name in _WRITERS or by_method or _opens_to_write(name, call)


def _opens_to_write(name: str, call: ast.Call) -> bool:
    is_method = not name and last_name(call.func) == "open"
    mode = argument(call, 0 if is_method else 1, "mode") if name == "open" or is_method else None
    return isinstance(mode, ast.Constant) and str(mode.value)[:1] in ("w", "a", "x")


def _guard(draft: Draft, call: ast.Call, visit: Visit) -> bool:
    statement = visit.statement
    if isinstance(statement, ast.With):
        if not (stands_alone(statement, visit) and _only_writes(draft, statement, visit)):
            return False
    elif not isinstance(statement, ast.Expr):
        return False
    inside = [other for other in draft.collectives if visit.within[-1] in other.within]
    if inside and isinstance(statement, ast.With):
        return False
    if inside:
        raise RefusalError(
            visit,
            "only the main process may write this file, but all must take part in computing what "
            "is written.",
            "compute it in a statement of its own.",
        )
    _repeat_moves(draft, statement, visit)
    draft.main_only.add(statement)
    draft.add(visit, draft.editor(visit).guard(statement, f"{ACCELERATOR}.is_main_process"))
    return True


def _repeat_moves(draft: Draft, statement: ast.stmt, visit: Visit) -> None:
    """`torch.save(model.cpu(), ...)` also moves the model, which all processes must do."""
    for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
        model = receiver_of(call)
        if model and last_name(call) in ("cpu", "to", "eval", "half") and is_repeatable(model):
            things = only(draft.trace.value(model, visit.frame), Kind.OBJECT)
            if any(is_module(draft.trace, thing) for thing in things):
                draft.insert_before(visit, statement, code_of(call))


def _only_writes(draft: Draft, block: ast.With, visit: Visit) -> bool:
    """Whether a block changes nothing but its file."""
    for node in ast.walk(block):
        is_store = isinstance(getattr(node, "ctx", None), ast.Store) and not isinstance(
            node, ast.Name
        )
        is_own = any(
            only(draft.trace.value(getattr(node, "func", None), visit.frame), Kind.FUNCTION)
        )
        if is_store or is_own or last_name(node) in ("append", "extend", "add", "update", "pop"):
            return False
    return True


def _discard(draft: Draft, name: str, call: ast.Call, visit: Visit) -> bool:
    """Where a file stays open while other work is done, the other processes write to nowhere."""
    mode = ast.unparse(argument(call, 1, "mode") or call)
    if name != "open" or not call.args or "+" in mode or "x" in mode:
        return False
    suffix = f") if {ACCELERATOR}.is_main_process else {helper('os')}.devnull"
    is_simple = isinstance(call.args[0], ast.Name | ast.Attribute | ast.Call | ast.Constant)
    edit = draft.editor(visit).wrap(call.args[0], "(" * (not is_simple), suffix[is_simple:])
    draft.add(visit, edit)
    return True


def _wait(draft: Draft, call: ast.Call, visit: Visit, waiting: set[ast.stmt]) -> None:
    own = [entry.statement for entry in visit.within if entry.frame is visit.frame]
    # The test of whether the file is there must wait too.
    statement = next((s for s in own if isinstance(s, ast.If) and reads_files(s.test)), own[-1])
    if isinstance(statement, ast.If):
        words = set(map(last_name, ast.walk(statement)))
        makes_folder = words & {"mkdir", "makedirs"} and words.isdisjoint(LOADERS)
        if makes_folder or draft.main_only.issuperset(statement.body + statement.orelse):
            return
    if call.args and _varying_parts(draft, call, visit):
        # A name made from the clock differs between the processes.
        draft.wrap(visit, call.args[0], "from_main")
    if not any(entry.statement in waiting for entry in visit.within):
        waiting.add(statement)
        draft.insert_before(visit, statement, WAIT)
        draft.collectives.append(draft.trace.visits[statement, visit.frame])
