"""Tells which calls draw something: a random value, or the next item of a stream."""

from __future__ import annotations

import ast
import re
from typing import Literal

from ...syntax import keyword, last_name, receiver_of
from .record import Trace
from .things import Definition, Frame, Kind, only

# "global" comes from a generator that a seed call reaches, "private" from one that the script
# made itself, and "next" from an object that remembers its position.
Draw = Literal["global", "private", "next"]

_TORCH_DRAWS = frozenset(
    {"rand", "randn", "randint", "randperm", "normal", "multinomial", "random_split", "bernoulli"}
)
_TENSOR_DRAWS = frozenset(
    {"normal_", "uniform_", "random_", "bernoulli_", "bernoulli", "multinomial", "rsample"}
)
_SPLITTERS = ("train_test_split", "shuffle", "KFold", "StratifiedKFold", "ShuffleSplit")
_NO_DRAWS = ("seed", "default_rng", "get_state", "set_state", "getstate", "setstate")
GENERATORS = ("default_rng", "RandomState", "Random")
_NAMES_A_STREAM = re.compile(r"next|batch|sample|draw|fetch", re.IGNORECASE)


def random_library(name: str, call: ast.Call) -> str | None:
    """The library whose global generator a call draws from. `name` is the callee's dotted name."""
    function = last_name(call.func)
    is_class = function[:1].isupper() and function not in _SPLITTERS
    if is_class or function in _NO_DRAWS or keyword(call, "generator", "random_state", "seed"):
        return None
    if name.startswith("torch.") and function.removesuffix("_like") in _TORCH_DRAWS:
        return "torch"
    if name.startswith("numpy.random."):
        return "numpy"
    if name.startswith("sklearn.") and (function in _SPLITTERS or function.startswith("make_")):
        return "numpy"
    if not name and (function in ("train_test_split", "shuffle") or keyword(call, "frac")):
        return "numpy"
    if not name and function in _TENSOR_DRAWS:
        return "torch"
    return "random" if name.startswith("random.") else None


def draw_of(trace: Trace, call: ast.Call, frame: Frame) -> Draw | None:
    name, function = trace.callee(call, frame), last_name(call.func)
    own = [thing.node for thing in only(trace.value(call.func, frame), Kind.FUNCTION)]
    if own:
        return "next" if any(isinstance(f, Definition) and _advances(f) for f in own) else None
    receivers = list(only(trace.value(receiver_of(call), frame), Kind.OBJECT))
    if keyword(call, "generator") or any(thing.last_name in GENERATORS for thing in receivers):
        return "private"
    if random_library(name, call) or any(".distributions." in thing.name for thing in receivers):
        return "global"
    is_method = not name and receiver_of(call) is not None
    return "next" if name == "next" or (is_method and _NAMES_A_STREAM.search(function)) else None


def _advances(function: Definition) -> bool:
    """Whether a function hands out items and notes how far it has come."""
    nodes = list(ast.walk(function))
    remembers = any(
        isinstance(node, ast.Global | ast.Nonlocal)
        or (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
        or (isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Subscript))
        or (isinstance(node, ast.Call) and last_name(node) in ("pop", "popleft", "readline"))
        for node in nodes
    )
    slices = any(isinstance(node, ast.Slice) for node in nodes)
    return remembers and (slices or bool(_NAMES_A_STREAM.search(function.name)))
