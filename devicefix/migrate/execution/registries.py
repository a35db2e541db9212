"""Looks things up by a name that is known only at run time: every candidate is taken."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from .memory import ANY
from .things import NOTHING, UNKNOWN, Kind, Thing, Value, just, only, union

if TYPE_CHECKING:
    from .library import Arguments
    from .tracer import Tracer

_MOST_CANDIDATES = 40


def look_up(tracer: Tracer, node: ast.Call, name: str, arguments: Arguments) -> Value | None:
    """The result of `getattr`, `globals`, `eval` or `import_module`; None for other calls."""
    if name == "getattr" and len(arguments.positional) > 1:
        holder, key, *default = arguments.positional
        return _attribute(tracer, node, holder, key) | union(default)
    if name == "globals":
        names = tracer.variables[tracer.frame.module]
        return tracer.expressions.container(node, "dict", [(ANY, _callables(tracer, names))])
    if name == "eval":
        return _callables(tracer, tracer.variables[tracer.frame.module]) | UNKNOWN
    if name in ("importlib.import_module", "__import__") and node.args:
        return _modules(tracer, node.args[0]) or UNKNOWN
    return None


def _attribute(tracer: Tracer, node: ast.Call, holder: Value, key: Value) -> Value:
    names = [thing.name.strip("'") for thing in only(key, Kind.CONSTANT)]
    if len(names) == len(key):
        return union(tracer.expressions.attribute(holder, name, node) for name in names)
    found = UNKNOWN | tracer.memory.marks(holder)
    for thing in holder:
        if thing.kind is Kind.EXTERNAL:
            found |= just(Thing(Kind.EXTERNAL, f"{thing.name}.*"))
        elif thing.kind is Kind.MODULE:
            found |= members(tracer, thing)
    return found


def members(tracer: Tracer, module: Thing) -> Value:
    """What a module of the project offers to be called."""
    if not module.name.endswith(".py"):
        return NOTHING
    starred = tracer.star_imports.get(tracer.module(module.name), ())
    owners = [owner for owner in (module, *starred) if owner.name.endswith(".py")]
    found = {
        name: tracer.member(owner, name)
        for owner in owners
        for name in list(tracer.variables[tracer.module(owner.name)])
    }
    return _callables(tracer, found)


def _callables(tracer: Tracer, names: dict[str, Value]) -> Value:
    """The classes and functions among the names, apart from those that are running."""
    running = {frame.scope for frame in tracer.frame.chain()}
    things = dict.fromkeys(
        thing
        for name, value in names.items()
        if not name.startswith("_")
        for thing in only(value, Kind.CLASS, Kind.FUNCTION)
        if thing.node not in running and (thing.kind is Kind.CLASS or _returns(thing))
    )
    return frozenset(things) if len(things) <= _MOST_CANDIDATES else NOTHING


def _returns(function: Thing) -> bool:
    assert function.node
    words = {getattr(node, "attr", "") for node in ast.walk(function.node)}
    has_result = any(isinstance(n, ast.Return) and n.value for n in ast.walk(function.node))
    return has_result and "backward" not in words


def _modules(tracer: Tracer, name: ast.expr) -> Value:
    """The project's modules whose dotted name fits what is written out of this one."""
    parts = _parts(name)
    if not any(parts):
        return NOTHING
    pattern = "".join(re.escape(part) if part else r"\w+" for part in parts)
    dotted = {p: p.removesuffix(".py").replace("/", ".") for p in tracer.program.sources.paths}
    paths = [path for path, text in dotted.items() if re.fullmatch(rf"(.*\.)?{pattern}", text)]
    fits = len(paths) <= _MOST_CANDIDATES
    return frozenset(Thing(Kind.MODULE, path) for path in paths if fits)


def _parts(name: ast.expr) -> list[str]:
    """The pieces of a string, with an empty one for each that is computed."""
    match name:
        case ast.Constant(value=str(text)):
            return [text.lstrip(".") if text.strip(".") else text]
        case ast.JoinedStr(values=values):
            return [part for value in values for part in _parts(value)]
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _parts(left) + _parts(right)
    return [""]
