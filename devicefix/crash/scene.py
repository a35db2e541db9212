"""One frame of a crash, with all that is needed to ask about it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..model.edits import Edit, span_of
from ..model.findings import Finding, Fix
from .errors import DeviceError, Kind
from .matching import Spot
from .operations import calls_at, parts_of
from .rule import NAME
from .sources import Ref
from .walk import Walk

ADVICE: dict[Kind, str] = {
    "numpy": "A GPU tensor is converted to numpy here. Copy it with `.detach().cpu()` first.",
    "lengths": "The lengths of a packed sequence must be on the CPU.",
    "pin": "The DataLoader pins batches that are on a GPU already. Leave them on the CPU in the "
    "dataset and the collator, or switch pinning off.",
    "fork": "A forked worker uses CUDA. Leave the data on the CPU in the dataset and the collator, "
    "or use no workers.",
    "generator": "A generator draws only on its own device.",
    "meta": "A tensor is on `meta` and has no data: its layer is offloaded or was never loaded.",
    "refused-move": "The model was placed as it was loaded, and cannot be moved or cast again.",
    "no-gpu": "This names a GPU that the machine does not have.",
    "load": "The checkpoint names a GPU that the machine does not have.",
    "collective": "NCCL takes only GPU tensors.",
    "shared-gpu": "Several ranks use one GPU. Call `torch.cuda.set_device(local_rank)` in each, "
    "and start no more ranks than there are GPUs.",
    "float64": "MPS has no float64.",
}


class Scene(NamedTuple):
    walk: Walk
    spot: Spot
    where: Ref
    error: DeviceError

    def finding(self, ref: Ref, summary: str, *edits: Edit) -> Finding:
        fix = Fix(summary, edits) if edits else None
        return Finding(NAME, ref.file.path, span_of(ref.node), ADVICE[self.error.kind], fix=fix)

    def calls(self) -> list[tuple[Ref, ast.Call]]:
        return [(self.where.at(call), call) for call in calls_at(self.spot)]

    def involved(self) -> Iterator[Ref]:
        """The code on the ways back from every name in the statement."""
        for node in parts_of(self.spot.statement):
            if isinstance(node, ast.Name | ast.Attribute | ast.Call):
                for source in self.walk.sources(self.where.at(node)):
                    yield from (source.ref, *(step.ref for step in source.route))
