"""Gives parameters other names, in all the files of a project at once."""

import ast
import re

from devicefix.syntax import last_name

from .variations import Draft

# Endings that suggest nothing, a tensor, a number, a device, a module or a value for the host.
ENDINGS = ("", "", "", "logits", "mask", "size", "step", "device", "dtype", "model", "lengths")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def rename_parameters(texts, other_texts, rng):
    """The new texts, whose lines hold what they held, and the original of each new name."""
    drafts = {path: Draft(text, [], rng) for path, text in texts.items()}
    names = {node.arg for draft in drafts.values() for node in draft.nodes(ast.arg)}
    names -= _names_to_keep(list(drafts.values())) | set(re.findall(r"\w+", " ".join(other_texts)))
    fresh = {
        name: f"p{number}_{rng.choice(ENDINGS)}"
        for number, name in enumerate(sorted(names))
        if rng.random() < 0.8
    }
    renamed = {path: draft.spliced(_splices(draft, fresh)) for path, draft in drafts.items()}
    return renamed, {new: old for old, new in fresh.items()}


def _splices(draft, fresh):
    uses = {}
    for function in draft.nodes(*_FUNCTIONS, ast.Lambda):
        own = fresh.keys() & _parameters_of(function)
        body = function.body if isinstance(function.body, list) else [function.body]
        inside = (node for part in body for node in ast.walk(part))
        uses |= {node: node.id for node in inside if getattr(node, "id", None) in own}
    calls = (call for call in draft.nodes(ast.Call) if not _is_of_torch(call))
    named = [*draft.nodes(ast.arg), *(keyword for call in calls for keyword in call.keywords)]
    uses |= {node: node.arg for node in named if node.arg in fresh}
    return [(draft.start(n), draft.start(n) + len(name), fresh[name]) for n, name in uses.items()]


def _parameters_of(function):
    return {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}


def _is_of_torch(call):
    return bool(re.match(r"(torch|nn|F|np)\.[\w.]+$|.*\.(to|new_\w+)$", ast.unparse(call.func)))


def _names_to_keep(drafts):
    """Those that a string spells, or that are given by keyword to a callee out of sight."""
    kept, takes = {"self", "cls"}, {}
    for draft in drafts:
        for function in draft.nodes(*_FUNCTIONS):
            takes.setdefault(function.name, set()).update(_parameters_of(function))
        for cls in draft.nodes(ast.ClassDef):
            for method in (each for each in cls.body if getattr(each, "name", "") == "__init__"):
                takes.setdefault(cls.name, set()).update(_parameters_of(method))
    for draft in drafts:
        for node in draft.nodes(ast.JoinedStr, ast.Constant, ast.Global, ast.Nonlocal, ast.alias):
            kept.update(re.findall(r"\w+", ast.unparse(node)))
        for node in draft.nodes(*_FUNCTIONS, ast.ClassDef, ast.ExceptHandler, ast.MatchAs):
            kept.add(node.name)
        for call in (call for call in draft.nodes(ast.Call) if not _is_of_torch(call)):
            is_inherited = ast.unparse(call.func).startswith("super(")
            own = set() if is_inherited else takes.get(last_name(call.func), set())
            kept |= {keyword.arg for keyword in call.keywords} - own
    return kept
