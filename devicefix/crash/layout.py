"""Says in a few lines where the layers of a split model landed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from types import FrameType

_MOST_NAMES = 6


def layout_in(frames: Iterable[FrameType]) -> tuple[str, ...]:
    """Of the first model with a device map that these frames hold. No code of theirs runs."""
    for frame in frames:
        for value in list(frame.f_locals.values()):
            for holder in (value, *_attributes(value).values()):
                placement = _attributes(holder).get("hf_device_map")
                if isinstance(placement, dict) and len(set(map(str, placement.values()))) > 1:
                    return describe_layout(placement)
    return ()


def describe_layout(placement: Mapping[str, object]) -> tuple[str, ...]:
    layers: dict[str, list[str]] = {}
    for name, device in placement.items():
        label = f"cuda:{device}" if isinstance(device, int) else str(device)
        layers.setdefault(label, []).append(name)
    return tuple(
        f"{device}{' (offloaded)' * (device in ('cpu', 'disk'))}: {_folded(names)}"
        for device, names in layers.items()
    )


def _folded(names: list[str]) -> str:
    """`layers.0, layers.1, layers.2` as `layers.0-2`."""
    runs: list[tuple[str, int | None, int | None]] = []
    for name in names:
        found = re.fullmatch(r"(.*\.|)(\d+)", name)
        stem, number = (found[1], int(found[2])) if found else (name, None)
        if runs and number is not None and (runs[-1][0], runs[-1][2]) == (stem, number - 1):
            runs[-1] = (stem, runs[-1][1], number)
        else:
            runs.append((stem, number, number))
    shown = [s + ("" if a is None else str(a) if a == b else f"{a}-{b}") for s, a, b in runs]
    more = f" and {len(shown) - _MOST_NAMES} more" if shown[_MOST_NAMES:] else ""
    return ", ".join(shown[:_MOST_NAMES]) + more


def _attributes(value: object) -> dict[str, object]:
    if not hasattr(type(value), "__dict__") or issubclass(type(value), type):
        return {}
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return {}
    return dict(attributes) if type(attributes) is dict else {}
