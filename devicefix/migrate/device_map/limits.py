"""`--max-memory` and `--offload-folder`, as code for the ported program."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...model.findings import UsageError

_ENTRY = re.compile(
    r"(?:(?:cuda:)?(?P<device>\d+|cpu|disk)[=:])?(?P<size>\d+|\d+(\.\d+)?[KMG]i?B)", re.IGNORECASE
)


class Limits(NamedTuple):
    """Each field is a Python expression, or None if it was not asked for."""

    max_memory: str | None = None
    offload_folder: str | None = None

    @property
    def keywords(self) -> dict[str, str]:
        return {name: code for name, code in self._asdict().items() if code}

    @property
    def needs_torch(self) -> bool:
        return "torch." in (self.max_memory or "")


def read_limits(max_memory: Sequence[str], offload_folder: str | None) -> Limits:
    if offload_folder == "":
        raise UsageError("--offload-folder needs the name of a folder.")
    folder = None if offload_folder is None else json.dumps(offload_folder, ensure_ascii=False)
    return Limits(_memory_code(",".join(max_memory)) if max_memory else None, folder)


def _memory_code(text: str) -> str:
    sizes: dict[str | None, str] = {}
    # Braces and quotes are let through, so that the dict itself can be pasted.
    for entry in re.sub(r"[\s{}'\"]", "", text).split(","):
        match = _ENTRY.fullmatch(entry)
        if match is None:
            raise UsageError(
                f"--max-memory: '{entry}' is not a limit such as 0=10GiB, cpu=64GiB, or 10GiB for "
                "every GPU. Sizes are bytes, or end in KB, MB, GB, KiB, MiB or GiB."
            )
        device, size = match["device"], match["size"]
        key = device and (str(int(device)) if device.isdigit() else f'"{device.lower()}"')
        unit = size.upper().replace("IB", "iB")
        sizes[key] = str(int(size)) if size.isdigit() else f'"{unit}"'
    each = sizes.pop(None, None)
    entries = [f"{key}: {size}" for key, size in sizes.items()]
    if each is None:
        return "{" + ", ".join(entries) + "}"
    every_gpu = f"dict.fromkeys(range(torch.cuda.device_count()), {each})"
    return "{" + ", ".join([f"**{every_gpu}", *entries]) + "}" if entries else every_gpu
