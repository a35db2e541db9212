"""A lambda runs once where it is written, and again for a call that tells more."""

from __future__ import annotations

import ast

from ..domain.frames import Arguments, Frame, Site
from ..domain.values import UNKNOWN, Lambda, Value, tensors_in


def define(frame: Frame, node: ast.Lambda) -> Value:
    site = frame.site(node)
    return Lambda(site, _run(site, node, Arguments()))


def call(function: Lambda, arguments: Arguments) -> Value:
    site = function.site
    assert isinstance(site.node, ast.Lambda)
    if function.is_running or site.frame.finished:
        return UNKNOWN
    if not any(tensors_in(value) for _, value in arguments.all()):
        return function.result
    function.is_running = True
    result = _run(site, site.node, arguments)
    function.is_running = False
    return result


def _run(site: Site, node: ast.Lambda, arguments: Arguments) -> Value:
    frame, signature = site.frame, node.args
    clock, statement = len(frame.variables.log), frame.statement
    for position, parameter in enumerate(signature.args):
        frame.variables.set(parameter.arg, arguments.value(position, parameter.arg) or UNKNOWN)
    for other in (*signature.kwonlyargs, signature.vararg, signature.kwarg):
        if other:
            frame.variables.set(other.arg, UNKNOWN)
    frame.statement = site.statement
    result = frame.evaluate(node.body)
    frame.statement = statement
    frame.variables.rewind(clock)
    return result
