"""Scales a transformers configuration down, and a device map along with it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from torch import nn

_DEPTH = re.compile(r"(n|num)_((hidden|decoder|encoder)_)?layers?|(encoder|decoder)_layers|depth")
_HEADS = re.compile(r"(n|num)_(attention_)?heads?|(encoder|decoder)_attention_heads")
_SHARED_HEADS = re.compile(r"(n|num)_(key_value|kv)_heads")
_WIDTH = re.compile(r"hidden_size|d_model|n_embd|dim|(word_)?embed\w*_(size|dim)|\w+_hidden_size")
_INNER_WIDTH = re.compile(
    r"\w*intermediate_size\w*|\w*ffn_(dim|hidden_size)|d_ff|n_inner|hidden_dim"
)
_EXPERTS = re.compile(r"(n|num)_((local|routed)_)?experts")
_FEWEST_HEADS = 2
_FREE_WIDTH = 128  # for a model whose heads do not add up to its width anyway


def shrink(config: Any, layers: int, widths: dict[int, int] | None = None) -> None:
    """Keep the vocabulary and the size of a head, on which tokenizers and rotary tables rely."""
    widths = {} if widths is None else widths
    for part in list(vars(config).values()):
        if hasattr(part, "model_type") and hasattr(part, "to_dict"):
            shrink(part, layers, widths)
    _make_shallow(config, layers)
    _make_narrow(config, widths)
    in_use = max(
        _numbers(config, re.compile(r"num_experts_per_tok|moe_top_?k")).values(), default=1
    )
    groups = getattr(config, "n_group", None) or 1
    for name, experts in _numbers(config, _EXPERTS).items():
        setattr(config, name, min(experts, 2 * in_use * groups))


def _numbers(config: Any, pattern: re.Pattern[str]) -> dict[str, int]:
    fields = vars(config).items()
    return {name: value for name, value in fields if type(value) is int and pattern.fullmatch(name)}


def _make_shallow(config: Any, layers: int) -> None:
    depths = {name: depth for name, depth in _numbers(config, _DEPTH).items() if depth > layers}
    for name, value in list(vars(config).items()):
        if name in depths:
            vars(config)[name] = layers
        elif isinstance(value, list) and len(value) in depths.values() and "token" not in name:
            vars(config)[name] = [value[index] for index in _spread(len(value), layers)]


def _make_narrow(config: Any, widths: dict[int, int]) -> None:
    heads, own = _numbers(config, _HEADS), _numbers(config, _WIDTH)
    width = own.get("hidden_size") or next(iter(own.values()), 0)
    most = max(heads.values(), default=0)
    if most > _FEWEST_HEADS and width and width % most == 0:
        head = vars(config).get("head_dim") or width // most
        widths[width] = head * _FEWEST_HEADS if head * most == width else _FREE_WIDTH
        vars(config).update(dict.fromkeys(heads, _FEWEST_HEADS))
        for name, shared in _numbers(config, _SHARED_HEADS).items():
            vars(config)[name] = _FEWEST_HEADS if shared == most else 1
    # Also in a parent without heads, whose projections must fit its parts.
    vars(config).update({name: widths[size] for name, size in own.items() if size in widths})
    if width in widths:
        for name, size in _numbers(config, _INNER_WIDTH).items():
            vars(config)[name] = min(size, 2 * widths[width])


def _spread(total: int, kept: int) -> list[int]:
    """Evenly spaced indices, the first and the last among them."""
    return [round(step * (total - 1) / max(kept - 1, 1)) for step in range(kept)]


def project_device_map(
    device_map: Mapping[str, Any], full: nn.Module, small: nn.Module
) -> dict[str, Any]:
    """Give each layer of the small model the device of the layer that it stands for."""
    lengths = {n: len(part) for n, part in small.named_modules() if isinstance(part, nn.ModuleList)}
    projected = {}
    for name, device in device_map.items():
        renamed = _rename(name, full, lengths)
        if renamed is not None:
            projected[renamed] = device
    return projected


def _rename(name: str, full: nn.Module, lengths: Mapping[str, int]) -> str | None:
    module: Any = full
    steps: list[str] = []
    for step in name.split("."):
        new_step = step
        if isinstance(module, nn.ModuleList) and step.isdigit():
            kept = _spread(len(module), lengths.get(".".join(steps), len(module)))
            if int(step) not in kept:
                return None
            new_step = str(kept.index(int(step)))
        steps.append(new_step)
        module = getattr(module, step, None)
    return ".".join(steps)
