"""Creates the `Accelerator` once, and brings it to every place that uses it."""

from __future__ import annotations

import ast

from ...model.edits import Edit, Editor
from ...syntax import decorator_names, first_statement, is_main_guard, names_in
from ..execution.record import Visit
from ..execution.things import Definition, Frame, Kind, only
from .draft import ACCELERATOR, Draft, identifiers
from .sharing import is_shared

_TRANSPARENT_DECORATORS = {"no_grad", "inference_mode", "enable_grad", "autocast"}
_LONGEST_LINE = 88


def finish(draft: Draft) -> list[Edit]:
    """The draft's edits with the accelerator named, and the edits that provide it."""
    return _Handles(draft).edits()


class _Handles:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._program, self._trace = draft, draft.program, draft.trace
        self._drafted = _without_overwritten(draft.edits)
        draft.edits = []
        needs = [visit for visit, edit in self._drafted if ACCELERATOR in edit.text + edit.suffix]
        outermost = map(self._outermost, [*needs, *draft.must_follow])
        entry = self._trace.entry
        self._needs = [n for n in outermost if n.frame.chain()[0] is entry and not n.uncalled]
        if not any(need.within[0].frame is entry for need in self._needs):
            # Each command of a command-line library is a program of its own.
            command = draft.collectives[0].within[0].frame
            self._needs = [need for need in self._needs if need.within[0].frame is command]
        chains = zip(*(need.frame.chain() for need in self._needs), strict=False)
        self._home = [entry, *(frames[0] for frames in chains if len(set(frames)) == 1)][-1]
        self._place = self._first_need()
        self._names: dict[ast.AST, str] = {}

    def edits(self) -> list[Edit]:
        named = []
        for visit, edit in self._drafted:
            name = self._name_at(visit) if ACCELERATOR in edit.text + edit.suffix else ""
            text, suffix = (part.replace(ACCELERATOR, name) for part in (edit.text, edit.suffix))
            named.append(edit._replace(text=text, suffix=suffix))
        provided, self._draft.edits = self._draft.edits, []
        self._create()
        return list(dict.fromkeys([*(e for _, e in self._draft.edits + provided), *named]))

    def _outermost(self, visit: Visit) -> Visit:
        """A nested function sees the accelerator of the function that defines it."""
        frame = visit.frame
        outer = frame.outer
        if outer and (isinstance(frame.scope, ast.Lambda) or outer.outer):
            return self._outermost(self._trace.visits[frame.scope, outer])
        return visit

    def _first_need(self) -> Visit:
        """The statement of the home scope before which the accelerator must exist."""
        ways = [
            [entry.statement for entry in need.within if entry.frame is self._home]
            for need in sorted(self._needs, key=lambda need: need.time)
        ]
        first = ways[0]
        descend = is_main_guard(first[0]) and all(way[:1] == first[:1] for way in ways)
        return self._trace.visits[first[descend], self._home]

    def _create(self) -> None:
        draft, place = self._draft, self._place
        options = dict(draft.options)
        if draft.cpu_condition:
            condition, visit = draft.cpu_condition
            if self._can_evaluate(condition, visit):
                options = {"cpu": ast.unparse(condition).replace("'", '"'), **options}
            elif "is_available" not in ast.unparse(condition):
                draft.note(visit, "This no longer selects the CPU; use `accelerate launch --cpu`.")
        code = f"{self._free_name(self._home)} = {self._constructor(place, options)}"
        if draft.reseed:
            set_seed = draft.imported(place, "accelerate.utils", "set_seed")
            broadcast = draft.imported(place, "accelerate.utils", "broadcast_object_list")
            draft.add(place, draft.editor(place).ensure_import(place.node, "import torch"))
            code += "\n# Every process must draw the same data."
            code += f"\n{set_seed}({broadcast}([torch.seed() % 2**32])[0])"
        block = self._program.block(place.statement)
        for previous in block[: block.index(place.statement)][-1:]:
            edit = draft.editor(place).insert_after(previous, code)
            if any(other[:3] == edit[:3] for _, other in self._drafted):
                return draft.add(place, edit)
        draft.insert_before(place, place.statement, code)

    def _constructor(self, visit: Visit, options: dict[str, str]) -> str:
        name = self._draft.imported(visit, "accelerate", "Accelerator")
        for helper in self._draft.option_imports if options else ():
            self._draft.imported(visit, "accelerate", helper)
        arguments = [f"{key}={value}" for key, value in options.items()]
        line = f"{name}({', '.join(arguments)})"
        if visit.statement.col_offset + len(f"accelerator = {line}") <= _LONGEST_LINE:
            return line
        return "".join([f"{name}(\n", *(f"    {argument},\n" for argument in arguments), ")"])

    def _can_evaluate(self, condition: ast.expr, visit: Visit) -> bool:
        """Whether the condition has, where the accelerator is made, the value it has later."""
        if visit.frame is not self._home:
            return all(
                self._is_same_at_home(name, visit) for name in names_in(condition)
            ) and not any(
                isinstance(node.ctx, ast.Store)
                and other.time >= self._place.time
                and node.attr in ast.unparse(condition)
                for node, other in self._trace.each(ast.Attribute)
            )
        between = [
            other.node
            for other in self._trace.visits.values()
            if other.frame is self._home and self._place.time <= other.time < visit.time
        ]
        read = {ast.unparse(node) for node in ast.walk(condition) if isinstance(node, ast.expr)}
        bound = {name.id for node in between for name in names_in(node, ast.Store)}
        bound |= {
            ast.unparse(node)
            for node in between
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        }
        own = {name.id for name in names_in(visit.statement, ast.Store)}
        return read.isdisjoint(bound - own)

    def _is_same_at_home(self, name: ast.Name, visit: Visit) -> bool:
        value = self._trace.value(name, visit.frame)
        point = next(point for point in self._trace.points if point.visit == self._place)
        return any(only(value, Kind.OBJECT, Kind.EXTERNAL)) and point.names.get(name.id) == value

    def _free_name(self, frame: Frame) -> str:
        tree = self._program.tree(frame.path)
        taken = any(
            "accelerator" in identifiers(statement) and "Accelerator" not in identifiers(statement)
            for statement in ast.iter_child_nodes(tree)
        )
        return "hf_accelerator" if taken else "accelerator"

    def _name_at(self, visit: Visit) -> str:
        visit = self._outermost(visit)
        scope = visit.frame.scope
        if scope is self._home.scope:
            return self._free_name(self._home)
        if not isinstance(scope, Definition):
            return self._constructor(visit, {})
        if scope not in self._names:
            self._names[scope] = self._free_name(visit.frame)
            self._names[scope] = self._provide(visit, scope)
        return self._names[scope]

    def _provide(self, visit: Visit, function: Definition) -> str:
        draft, frame = self._draft, visit.frame
        name = self._free_name(frame)
        shared = is_shared(self._program, self._trace, frame)
        is_global = self._home is self._trace.entry and frame.path == self._home.path
        if is_global and len(self._place.within) == 1:  # made on import, not under a main guard
            return name
        cls = self._program.parent(function)
        if isinstance(cls, ast.ClassDef):
            if not shared and self._store_on_self(cls, frame, name):
                return f"{function.args.args[0].arg}.{name}"
        elif not shared and self._pass_in(function, function, name):
            return name
        if is_global and not shared:
            return name
        # All accelerators of a process share their state, so another one serves as well.
        first = first_statement(function)
        if "accelerator = Accelerator(" not in ast.unparse(first):
            prepares = any(
                v.frame.scope is function and ".prepare(" in e.text for v, e in self._drafted
            )
            code = f"{name} = {self._constructor(visit, draft.options if prepares else {})}"
            draft.insert_before(visit, first, code)
        return name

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
        self._draft.add(next(iter(calls)), Editor(frames[0].path).add_parameter(function, name))
        for visit, call in calls.items():
            edit = self._draft.editor(visit).add_keyword(call, name, self._name_at(visit))
            self._draft.add(visit, edit)
        return True

    def _frames_of(self, function: Definition) -> list[Frame]:
        return [frame for frame in self._trace.frames if frame.scope is function]


def _without_overwritten(edits: list[tuple[Visit, Edit]]) -> list[tuple[Visit, Edit]]:
    """Leave out the edits inside code that another edit replaces or removes."""
    gone = [e for _, e in edits if e.kind in ("replace", "replace_statement", "remove_statement")]

    def is_overwritten(edit: Edit) -> bool:
        return edit.kind != "ensure_import" and any(
            other.path == edit.path
            and other.span != edit.span
            and other.span[:2] <= edit.span[:2]
            and edit.span[2:] <= other.span[2:]
            for other in gone
        )

    return [(visit, edit) for visit, edit in edits if not is_overwritten(edit)]
