"""TorchScript, `torch.compile` and `torch.export`. Compiled code does not see the labels."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable
from typing import Any

import torch

from ..imports import after_import
from .computing import compute_checked
from .labels import unobserved
from .patching import assign
from .refusals import called_by_user, note

_originals: dict[str, Callable[..., Any]] = {}  # of scripted functions, by their qualified name


def _call_graph(what: str, call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    note(f"tensors made inside {what} are taken to be on the right device")
    with unobserved():
        return compute_checked(call, args, kwargs)


def _patch_compile() -> None:
    os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")
    os.environ.setdefault("USE_HUB_KERNELS", "NO")
    original = torch.compile

    @functools.wraps(original)
    def compile_eagerly(*args: Any, **kwargs: Any) -> Any:
        if called_by_user():
            note("torch.compile is switched off: the model runs eagerly")
        return original(*args, **kwargs)

    assign(torch, compile=compile_eagerly)


def _patch_script() -> None:
    """A scripted function is compiled as ever, but a call from Python runs its original."""
    original = torch.jit.script

    @functools.wraps(original)
    def script(obj: Any, optimize: Any = None, _frames_up: int = 0, *args: Any, **kw: Any) -> Any:
        if not inspect.isfunction(obj):
            return original(obj, optimize, _frames_up + 1, *args, **kw)
        try:
            compiled = original(obj, optimize, _frames_up + 1, *args, **kw)
        except Exception:  # it may name a part of torch that the simulator has replaced
            if args or kw.get("_rcb"):  # other scripted code needs it
                raise
            return obj
        if isinstance(compiled, torch._C.ScriptFunction):
            _originals[compiled.qualified_name] = obj
        return compiled

    def call_script(callee: Any, call: Any, /, *args: Any, **kwargs: Any) -> Any:
        python = _originals.get(getattr(callee, "qualified_name", ""))
        if python is not None and not torch._C._get_tracing_state():
            return python(*args, **kwargs)
        return _call_graph("TorchScript", functools.partial(call, callee), *args, **kwargs)

    for kind in (torch._C.ScriptMethod, torch._C.ScriptFunction):
        assign(kind, __call__=functools.partialmethod(call_script, kind.__call__))
    assign(torch.jit, script=script)


def _patch_fake_tensors() -> None:
    """Tracers get fake CPU tensors: autograd aborts a CPU build that meets a fake CUDA one."""
    from torch._subclasses.meta_utils import MetaConverter

    original = MetaConverter.__call__

    @functools.wraps(original)
    def convert(*args: Any, **kwargs: Any) -> Any:
        with unobserved():
            return original(*args, **kwargs)

    assign(MetaConverter, __call__=convert)


def _patch_export(module: Any) -> None:
    """Strict export runs the compiler, which would trace the simulator too."""
    original = module.export

    @functools.wraps(original)
    def export(*args: Any, strict: bool = False, **kwargs: Any) -> Any:
        if strict:
            note("torch.export runs with strict=False")
        return original(*args, strict=False, **kwargs)

    assign(module, export=export)


def _patch_graphs() -> None:
    """A graph that was traced down to ATen operators names the CPU wherever it meant a GPU."""
    original = torch.fx.GraphModule.recompile

    def run(graph: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = functools.partial(torch.nn.Module._call_impl, graph)
        return _call_graph("an exported graph", call, *args, **kwargs)

    @functools.wraps(original)
    def recompile(graph: Any) -> Any:
        operators = (n for n in graph.graph.nodes if isinstance(n.target, torch._ops.OpOverload))
        if any(str(node.kwargs.get("device")) == "cpu" for node in operators):
            assign(type(graph), _call_impl=run)  # each graph module has a class of its own
        return original(graph)

    assign(torch.fx.GraphModule, recompile=recompile)


def patch() -> None:
    _patch_compile()
    _patch_script()
    _patch_fake_tensors()
    after_import("torch.export", _patch_export)
    after_import("torch.fx", lambda module: _patch_graphs())
