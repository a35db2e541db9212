"""The three ways to put a test's module on the GPUs."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module, ModuleList, Sequential

from ..runtime.labels import CPU, label_of, place_of
from ..runtime.refusals import note
from ..startup import process
from .sites import Request
from .values import KEPT, during, home, home_device, on_host, parts_of

_placed: weakref.WeakValueDictionary[int, Module] = weakref.WeakValueDictionary()
_called: weakref.WeakValueDictionary[int, Module] = weakref.WeakValueDictionary()


def state_of(module: Module) -> list[Tensor]:
    if "_modules" not in vars(module):  # its `__init__` has only begun
        return []
    parts = Module.modules(module)  # a subclass may have its own idea of `parameters`
    owned = (chain(part._parameters.values(), part._buffers.values()) for part in parts)
    return [tensor for tensor in chain.from_iterable(owned) if tensor is not None]


def tensors_of(module: Module) -> Iterator[Tensor]:
    """Its parameters and buffers, and the tensors that it holds in plain attributes."""
    for part in Module.modules(module) if "_modules" in vars(module) else ():
        for value in chain(part._parameters.values(), part._buffers.values(), vars(part).values()):
            if value is not None and issubclass(type(value), Tensor):
                yield value


def is_placed(module: Module) -> bool:
    return id(module) in _placed


def place(module: Module) -> None:
    """`module.to(gpu)`, once. What the project adds to it later is the project's to place."""
    if is_placed(module) or "_modules" not in vars(module):
        return
    _placed.update({id(part): part for part in Module.modules(module)})
    state = state_of(module)
    labels = list(filter(None, map(label_of, state)))
    if _has_hooks(module) or any(label.origin is KEPT for label in labels):
        return
    if any(tensor.is_meta for tensor in state):
        return
    if state and all(place_of(tensor) == home() for tensor in state):
        if type(module).to is Module.to and type(module)._apply is Module._apply:
            return
    with during(Request(on_gpu=True)):
        try:
            module.to(home_device(), **_same_dtype(module, state))
        except Exception:  # it has a `to` with another meaning, or refuses to move
            with suppress(Exception):
                Module.to(module, home_device())


def _same_dtype(module: Module, state: list[Tensor]) -> dict[str, Any]:
    """A module that remembers the arguments of its own `to` must not forget its dtype."""
    dtype = vars(module).get("dtype")
    if type(module).to is Module.to or not isinstance(dtype, torch.dtype):
        return {}
    is_kept = all(each.dtype == dtype for each in state if each.is_floating_point())
    return {"dtype": dtype} if is_kept and dtype.is_floating_point else {}


def _has_hooks(module: Module) -> bool:
    return any("_hf_hook" in vars(part) for part in Module.modules(module))


def call_for_the_first_time(
    module: Module, call: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    """Make a call of a module, or of one of its methods, as the placement asks."""
    placement = process.session.machine.placement
    if placement == "whole" or id(module) in _called or _has_hooks(module):
        return call(*args, **kwargs)
    _called.update({id(part): part for part in Module.modules(module)})
    if placement == "device-map":
        _split(module)
    else:
        _try_after_a_move(module, call, args, kwargs)
    return call(*args, **kwargs)


def _try_after_a_move(
    module: Module, call: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> None:
    """Call a copy on the CPU, move it, and call it again. The test's own module sees neither."""
    # A tensor in the midst of a graph cannot be copied as it is.
    inputs = [each for each in parts_of((args, kwargs)) if isinstance(each, Tensor)]
    try:
        with during(Request(on_host=True)):
            first, second = (
                copy.deepcopy((args, kwargs), {id(each): each.detach().clone() for each in inputs})
                for _ in range(2)
            )
            twin = copy.deepcopy(module)
            twin.to("cpu")
        method = twin if call is module else getattr(twin, call.__name__)
    except Exception:
        note(f"a {type(module).__name__} was not moved after a call: it cannot be copied")
        return
    for part in Module.modules(twin):  # the test may be counting the calls of its hooks
        part._forward_hooks = _without_closures(part._forward_hooks)
        part._forward_pre_hooks = _without_closures(part._forward_pre_hooks)
    with suppress(Exception), torch.random.fork_rng(devices=[]):  # the real call will raise it
        with on_host(first, Request(on_host=True, warms_up=True)):
            method(*first[0], **first[1])
        with during(Request(on_gpu=True)):
            twin.to(home_device())
            method(*second[0], **second[1])


def _without_closures(hooks: Any) -> Any:
    kept = {key: hook for key, hook in hooks.items() if not getattr(hook, "__closure__", None)}
    return type(hooks)(kept)


def _split(module: Module) -> None:
    """Have accelerate put the second half of the module's blocks, and all after them, on GPU 0."""
    dispatch_model = import_module("accelerate").dispatch_model
    blocks = _blocks(module)
    if len(blocks) < 2 or any(place_of(tensor) == CPU for tensor in state_of(module)):
        return
    device_map: dict[str, Any] = {}
    owners: dict[int, int] = {}  # tied weights stay together
    gpu = home()
    for name, state in _units(module, "", blocks):
        gpu = 0 if name == blocks[len(blocks) // 2] else gpu
        device_map[name] = next((owners[id(each)] for each in state if id(each) in owners), gpu)
        owners.update(dict.fromkeys(map(id, state), device_map[name]))
    skip_keys = getattr(module, "_skip_keys_device_placement", None)
    with during(Request(on_host=True)):
        try:
            dispatch_model(module, device_map, main_device=home_device(), skip_keys=skip_keys)
        except Exception as error:
            note(f"accelerate could not split a {type(module).__name__}: {error}")


def _blocks(module: Module) -> list[str]:
    """The names of the parts that are not split further: the model's word, or its longest list."""
    parts = dict(module.named_modules())
    whole = getattr(module, "_no_split_modules", None) or ()
    names = [name for name, part in parts.items() if name and type(part).__name__ in whole]
    if names:
        return [name for name in names if not name.startswith(tuple(f"{n}." for n in names))]
    lists = [
        [f"{name}.{key}".lstrip(".") for key, item in part.named_children() if state_of(item)]
        for name, part in parts.items()
        if isinstance(part, ModuleList | Sequential)
    ]
    return max(lists, key=lambda names: (len(names) > 1, _size(parts, names)), default=[])


def _size(parts: dict[str, Module], names: list[str]) -> int:
    return sum(each.numel() for name in names if name in parts for each in state_of(parts[name]))


def _units(module: Module, prefix: str, blocks: list[str]) -> list[tuple[str, list[Tensor]]]:
    """The entries of a device map, in the module's order."""
    own = chain(module.named_parameters(recurse=False), module.named_buffers(recurse=False))
    units = [(prefix + name, [tensor]) for name, tensor in own]
    for name, child in module.named_children():
        if any(block.startswith(f"{prefix}{name}.") for block in blocks):
            units += _units(child, f"{prefix}{name}.", blocks)
        else:
            units.append((prefix + name, state_of(child)))
    return units
