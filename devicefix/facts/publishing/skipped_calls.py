"""The calls of the project's functions that the run did not go into.

It passes over what bears on no placement: a default, an error's text, a call whose result is
dropped. A fix that rests on what all callers pass must answer to these calls too.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Set

from ...syntax import contains, dotted_name, names_in, nodes_in
from ..domain.events import SkippedCall
from ..domain.frames import Argument, Arguments
from ..domain.values import ARRAY, NONE, NUMBER, UNKNOWN, Function, Value
from ..file_analysis import FileAnalysis
from ..project.modules import Import, Module

_RECEIVERS = ("self", "cls")


def possible_callees(analysis: FileAnalysis) -> set[str]:
    """All that such a call may be of, by subject or by plain name. It takes no walk of the tree."""
    module, names = analysis.module, set()
    own = {function.node.name for function in analysis.functions if not function.owner}
    for written in module.search.names_called():
        first, _, rest = written.partition(".")
        if rest:
            if first in _RECEIVERS or _is_of_the_project(analysis, first):
                names.add(rest.rpartition(".")[2])
        elif first in own or module.star_imports or _is_of_the_project(analysis, first):
            names.add(module.original_name(first))
    names = {name for name in names if not name[:1].isupper() or name in own}  # not classes
    return names | {call.function.subject for call in _recorded(analysis)}


def skipped_calls(analysis: FileAnalysis, names: Set[str]) -> Iterator[SkippedCall]:
    """`names` are the possible callees."""
    yield from _recorded(analysis)
    module = analysis.module
    for node in nodes_in(module.tree):
        if type(node) is ast.Call and node not in analysis.calls_seen:
            for function in _callees(analysis, node, names):
                if isinstance(function, Function) and function.node.name in names:
                    yield SkippedCall(function, _as_written(module, node))


def _recorded(analysis: FileAnalysis) -> list[SkippedCall]:
    return [call for call in analysis.events.get(SkippedCall, ()) if isinstance(call, SkippedCall)]


def _is_of_the_project(analysis: FileAnalysis, name: str) -> bool:
    bound = analysis.module.bindings.get(name)
    if isinstance(bound, Import):
        return analysis.index.find(analysis.module.path, bound) is not None
    return bound is not None


def _callees(analysis: FileAnalysis, call: ast.Call, names: Set[str]) -> Iterator[Value]:
    module, parts = analysis.module, (dotted_name(call.func) or "").split(".")
    if names.isdisjoint((parts[-1], module.original_name(parts[-1]))):
        return
    if len(parts) == 2 and parts[0] in _RECEIVERS:
        for cls in [*analysis.resolver.classes.values()]:
            is_around = cls.module is module and contains(cls.node, call)
            if is_around and (method := cls.method(parts[1])):
                is_static = "staticmethod" in map(dotted_name, method.node.decorator_list)
                yield method if is_static else method.bound_to(cls)
        return
    if len(parts) == 1:
        yield from (f for f in analysis.functions if f.node.name == parts[0] and not f.owner)
    if len(parts) == 1 or _is_of_the_project(analysis, parts[0]):
        yield analysis.resolver.scope(module).evaluate(call.func)


def _as_written(module: Module, call: ast.Call) -> Arguments:
    arguments = Arguments()
    for node in call.args:
        is_spread = arguments.spread or isinstance(node, ast.Starred)
        argument = Argument(node, _plain_value(module, node))
        (arguments.spread if is_spread else arguments.positional).append(argument)
    for keyword in call.keywords:
        argument = Argument(keyword.value, _plain_value(module, keyword.value))
        if keyword.arg:
            arguments.keywords[keyword.arg] = argument
        else:
            arguments.spread.append(argument)
    return arguments


def _plain_value(module: Module, node: ast.expr) -> Value:
    """As far as that shows without the variables."""
    if isinstance(node, ast.Constant) and node.value is None:
        return NONE
    names = {module.original_name(name.id) for name in names_in(node)}
    return NUMBER if not names else ARRAY if names == {"numpy"} else UNKNOWN
