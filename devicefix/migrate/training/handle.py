"""Creates the one `Accelerator`, and brings it to the places that use it."""

from __future__ import annotations

import ast
import re

from ...model.edits import Editor
from ...syntax import decorator_names, first_statement, names_in
from ..execution.record import Visit
from ..execution.things import Definition, Frame, Kind, only
from .draft import Draft, code_of
from .helpers import bound_names
from .sharing import is_shared
from .start import outermost

_TRANSPARENT_DECORATORS = {"no_grad", "inference_mode", "enable_grad", "autocast"}
_LONGEST_LINE = 88


class Handles:
    def __init__(self, draft: Draft, place: Visit) -> None:
        self._draft, self._program, self._trace = draft, draft.program, draft.trace
        self._place, self._home = place, place.frame
        self._names: dict[ast.AST, str | None] = {}

    def creation(self) -> str:
        draft, place = self._draft, self._place
        options = dict(draft.options)
        usable = (test for test, visit in draft.cpu_conditions if self._can_evaluate(test, visit))
        if condition := next(usable, None):
            options["cpu"] = code_of(condition)
        for test, visit in draft.cpu_conditions[:1] if condition is None else ():
            if "is_available" not in ast.unparse(test):
                text = "If this chooses the CPU for several processes, pass the launcher `--cpu`."
                draft.note(visit, text)
        if "torch." in options.get("cpu", ""):
            draft.add(place, draft.editor(place).ensure_import(place.node, "import torch"))
        for name in draft.option_imports:
            self._imported(name)
        arguments = [f"{key}={value}" for key, value in options.items()]
        opening = f"{self._free_name(self._home)} = {self._imported('Accelerator')}("
        line = f"{opening}{', '.join(arguments)})"
        if place.statement.col_offset + len(line) <= _LONGEST_LINE:
            return line
        return "".join([f"{opening}\n", *(f"    {argument},\n" for argument in arguments), ")"])

    def _imported(self, name: str) -> str:
        """Import a name from accelerate, under an alias if the script has its own."""
        place, path = self._place, self._home.path
        ours = re.search(rf"from accelerate import .*\b{name}\b(?! as)", self._program.text(path))
        is_taken = not ours and name in bound_names(self._program.tree(path))
        code = f"from accelerate import {name}" + (f" as Hf{name}" if is_taken else "")
        self._draft.add(place, self._draft.editor(place).ensure_import(place.node, code))
        return f"Hf{name}" if is_taken else name

    def _can_evaluate(self, condition: ast.expr, visit: Visit) -> bool:
        """Whether the condition has, where the accelerator is made, the value it has later."""
        if any(
            isinstance(node.ctx, ast.Store)
            and self._place.time <= other.time < visit.time
            and node.attr in ast.unparse(condition)
            for node, other in self._trace.each(ast.Attribute)
        ):
            return False
        names = [name for name in names_in(condition) if name.id != "torch"]
        if visit.frame is not self._home:
            return all(self._is_same_at_home(name, visit) for name in names)
        between = [
            other.node
            for other in self._trace.visits.values()
            if other.frame is self._home and self._place.time <= other.time < visit.time
        ]
        bound = {name.id for node in between for name in names_in(node, ast.Store)}
        own = {name.id for name in names_in(visit.statement, ast.Store)}
        return (bound - own).isdisjoint(name.id for name in names)

    def _is_same_at_home(self, name: ast.Name, visit: Visit) -> bool:
        reads = (read for read in names_in(visit.statement) if read.id == name.id)
        value = self._trace.value(next(reads, name), visit.frame)
        point = next(point for point in self._trace.points if point.visit == self._place)
        is_one_thing = any(only(value, Kind.OBJECT, Kind.EXTERNAL, Kind.DEVICE))
        return is_one_thing and point.names.get(name.id) == value

    def _free_name(self, frame: Frame) -> str:
        is_taken = "accelerator" in bound_names(self._program.tree(frame.path))
        return "hf_accelerator" if is_taken else "accelerator"

    def name_at(self, visit: Visit) -> str | None:
        """None where the accelerator cannot be had without changing what others call."""
        visit = outermost(self._trace, visit)
        scope = visit.frame.scope
        if scope is self._home.scope:
            return self._free_name(self._home)
        if not isinstance(scope, Definition):
            return None
        if scope not in self._names:
            self._names[scope] = None
            self._names[scope] = self._provide(visit, scope)
        return self._names[scope]

    def _provide(self, visit: Visit, function: Definition) -> str | None:
        frame = visit.frame
        name = self._free_name(frame)
        is_global = self._home is self._trace.entry and frame.path == self._home.path
        if any(each.time < self._place.time for each in self._trace.by_node[visit.node]):
            return None
        if is_global and len(self._place.within) == 1:  # made on import, not under a main guard
            return name
        if is_shared(self._program, self._trace, frame):
            return None
        cls = self._program.parent(function)
        if isinstance(cls, ast.ClassDef):
            if self._store_on_self(cls, frame, name):
                return f"{function.args.args[0].arg}.{name}"
        elif self._pass_in(function, function, name):
            return name
        return None

    def _store_on_self(self, cls: ast.ClassDef, frame: Frame, name: str) -> bool:
        """Keep the accelerator as an attribute of a plain class. Models get pickled and copied."""
        methods = {s.name: s for s in cls.body if isinstance(s, Definition)}
        initialiser = methods.get("__init__")
        is_plain = [ast.unparse(base) for base in cls.bases] in ([], ["object"])
        if not (initialiser and is_plain and frame in self._trace.instances):
            return False
        if cls not in self._names:
            made_at_home = all(self._home in f.chain()[:-1] for f in self._frames_of(initialiser))
            if not made_at_home or not self._pass_in(initialiser, cls, name):
                return False
            self._names[cls] = name
            start = self._trace.by_node[first_statement(initialiser)][0]
            code = f"{initialiser.args.args[0].arg}.{name} = {name}"
            self._draft.insert_before(start, start.statement, code)
        return True

    def _pass_in(self, function: Definition, named: Definition | ast.ClassDef, name: str) -> bool:
        """Add a parameter, if every call is known, can be edited and comes late enough."""
        frames = self._frames_of(function)
        entries = [self._trace.frames[frame] for frame in frames]
        calls = {
            visit: visit.node for visit in entries if visit and isinstance(visit.node, ast.Call)
        }
        callees = {call.func for call in calls.values()}
        if not frames or len(calls) < len(frames) or any(frame.indirect for frame in frames):
            return False
        if decorator_names(function) - _TRANSPARENT_DECORATORS:
            return False
        if any(visit.time < self._place.time for visit in calls):
            return False
        for mention in self._program.mentions(frames[0].path, named):
            for visit in self._trace.by_node[mention]:
                targets = self._trace.value(mention, visit.frame)
                is_ours = any(t.node is named for t in only(targets, Kind.FUNCTION, Kind.CLASS))
                if is_ours and (mention not in callees or len(targets) > 1):
                    return False
        handles = {visit: self.name_at(visit) for visit in calls}
        if not all(handles.values()):
            return False
        self._draft.add(next(iter(calls)), Editor(frames[0].path).add_parameter(function, name))
        for visit, call in calls.items():
            edit = self._draft.editor(visit).add_keyword(call, name, handles[visit] or "")
            self._draft.add(visit, edit)
        return True

    def _frames_of(self, function: Definition) -> list[Frame]:
        return [frame for frame in self._trace.frames if frame.scope is function]
