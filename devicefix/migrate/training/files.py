"""Lets one process write each file, and has the others wait before they read it."""

from __future__ import annotations

import ast

from ...syntax import argument, keyword, last_name, names_in
from ..execution.record import Visit
from ..execution.things import Kind, Thing, only
from .draft import ACCELERATOR, Draft, RefusalError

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
_LOADERS = frozenset({"load", "load_file", "load_model", "from_pretrained"})
_READERS = _LOADERS | {"open", "stat", "listdir", "glob", "exists", "isfile", "is_file", "getsize"}
_READERS |= {"read_text", "read_bytes", "read_csv"}
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Yield)


def guard_files(draft: Draft, prepared_at: int, models: set[Thing]) -> None:
    calls = [(name, call, visit) for name, call, visit in draft.trace.calls() if not visit.uncalled]
    writes = []
    for name, call, visit in calls:
        _make_folder_once(draft, name, call, visit)
        if _is_main_only(draft, visit) or not _writes(draft, name, call, visit):
            continue
        if "private" in _varying_parts(draft, call, visit):
            continue
        if visit.time > prepared_at and _guard(draft, call, visit):
            writes.append(visit)
        else:
            draft.note(visit, "Every process writes this file; keep that to the main process.")
    waiting: set[ast.stmt] = set()
    for name, call, visit in calls:
        if last_name(call.func) not in _READERS or _opens_to_write(name, call):
            continue
        if _is_main_only(draft, visit) or not _runs_in_step(draft, visit):
            continue
        earlier = [w for w in writes if w.time < visit.time or set(w.loops) & set(visit.loops)]
        if any(_may_read(draft, visit, write) for write in earlier):
            _wait(draft, call, visit, waiting)
            if name == "torch.load" and not argument(call, 1, "map_location"):
                _load_onto_own_gpu(draft, call, visit, models)


def _varying_parts(draft: Draft, call: ast.Call, visit: Visit) -> set[str]:
    """What makes the call's arguments differ between processes: "private", or "" for the clock."""
    values = (draft.trace.value(node, visit.frame) for node in (call.func, *call.args))
    marks = only(draft.trace.memory.marks(*values), Kind.VARIES)
    return {mark.name for mark in marks if mark.of is None}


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
    if last_name(read.node.func) in _LOADERS and last_name(write.node.func).startswith("save"):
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
    by_method = last_name(call.func) in _WRITING_METHODS and is_statement
    return name in _WRITERS or by_method or _opens_to_write(name, call)


def _opens_to_write(name: str, call: ast.Call) -> bool:
    is_method = not name and last_name(call.func) == "open"
    mode = argument(call, 0 if is_method else 1, "mode") if name == "open" or is_method else None
    return isinstance(mode, ast.Constant) and str(mode.value)[:1] in ("w", "a", "x")


def _guard(draft: Draft, call: ast.Call, visit: Visit) -> bool:
    statement = visit.statement
    if isinstance(statement, ast.With):
        if not _stands_alone(statement, visit):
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
            "is written. Compute it in a statement of its own.",
        )
    draft.main_only.add(statement)
    draft.add(visit, draft.editor(visit).guard(statement, f"{ACCELERATOR}.is_main_process"))
    return True


def _stands_alone(block: ast.With, visit: Visit) -> bool:
    """Whether the other processes can skip a block and miss nothing."""
    bound = {name.id for name in names_in(block, ast.Store)}
    later = [n for n in ast.walk(visit.frame.scope) if isinstance(n, ast.Name) and n.id in bound]
    later = [name for name in later if name.lineno > (block.end_lineno or 0)]
    for name in sorted(later, key=lambda name: (name.lineno, isinstance(name.ctx, ast.Load))):
        if name.id in bound and isinstance(name.ctx, ast.Load):
            return False
        bound.discard(name.id)
    return not any(isinstance(node, _JUMPS) for node in ast.walk(block))


def _wait(draft: Draft, call: ast.Call, visit: Visit, waiting: set[ast.stmt]) -> None:
    own = [entry.statement for entry in visit.within if entry.frame is visit.frame]
    # The test of whether the file is there must wait too.
    statement = next((s for s in own if isinstance(s, ast.If) and _reads(s.test)), own[-1])
    if isinstance(statement, ast.If):
        words = set(map(last_name, ast.walk(statement)))
        makes_folder = words & {"mkdir", "makedirs"} and words.isdisjoint(_LOADERS)
        if makes_folder or draft.main_only.issuperset(statement.body + statement.orelse):
            return
    if call.args and _varying_parts(draft, call, visit):
        # A name made from the clock differs between the processes.
        broadcast = draft.imported(visit, "accelerate.utils", "broadcast_object_list")
        draft.add(visit, draft.editor(visit).wrap(call.args[0], f"{broadcast}([", "])[0]"))
    if not any(entry.statement in waiting for entry in visit.within):
        waiting.add(statement)
        draft.insert_before(visit, statement, f"{ACCELERATOR}.wait_for_everyone()")
        draft.collectives.append(draft.trace.visits[statement, visit.frame])


def _reads(test: ast.expr) -> bool:
    return any(last_name(node) in _READERS for node in ast.walk(test))


def _load_onto_own_gpu(draft: Draft, call: ast.Call, visit: Visit, models: set[Thing]) -> None:
    """A model that was saved whole would come back on the main process's GPU."""
    for name, save, other in draft.trace.calls():
        if (
            name == "torch.save"
            and save.args
            and any(thing.plain in models for thing in draft.trace.value(save.args[0], other.frame))
        ):
            edit = draft.editor(visit).add_keyword(call, "map_location", f"{ACCELERATOR}.device")
            draft.add(visit, edit)


def _make_folder_once(draft: Draft, name: str, call: ast.Call, visit: Visit) -> None:
    """Another process may make the folder between the test for it and this call."""
    is_path_method = not name and last_name(call.func) == "mkdir"
    if not (is_path_method or name in ("os.mkdir", "os.makedirs")) or keyword(call, "exist_ok"):
        return
    if len(call.args) > 2 or any(only(draft.trace.value(call.func, visit.frame), Kind.FUNCTION)):
        return
    edit = draft.editor(visit)
    if name == "os.mkdir":
        draft.add(visit, edit.ensure_import(call, "import os"))
        draft.add(visit, edit.replace(call.func, "os.makedirs"))
    draft.add(visit, edit.add_keyword(call, "exist_ok", "True"))
