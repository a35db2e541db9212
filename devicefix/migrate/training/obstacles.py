"""Signs that a script is parallel already, or would train wrongly once it is."""

from __future__ import annotations

import ast

from ...syntax import keyword, last_name
from ..execution.record import Trace
from .draft import RefusalError, Target
from .helpers import is_helper

_DISTRIBUTED = (
    "it sets up several processes by itself, and a port would do that twice.",
    "remove that set-up, or start the script as its authors meant.",
)
_FRAMEWORK = (
    "this library places and wraps the model by itself.",
    "remove it, or use its own multi-GPU launcher in place of a port.",
)
_EPISODES = (
    "it learns from an environment, whose episodes would end at other steps in each process.",
    "collect the experience first, and train on batches of it in a script of its own.",
)
_FUNCTIONS = {
    "init_process_group": _DISTRIBUTED,
    "init_device_mesh": _DISTRIBUTED,
    "init_rpc": _DISTRIBUTED,
    "DistributedDataParallel": _DISTRIBUTED,
    "FullyShardedDataParallel": _DISTRIBUTED,
    "fully_shard": _DISTRIBUTED,
    "DistributedSampler": _DISTRIBUTED,
    "Accelerator": _FRAMEWORK,
}
_PREFIXES = {
    "torch.multiprocessing.spawn": _DISTRIBUTED,
    "torch.multiprocessing.Process": _DISTRIBUTED,
    "horovod.": _DISTRIBUTED,
    "deepspeed.initialize": _FRAMEWORK,
    "apex.amp.initialize": _FRAMEWORK,
    "lightning.Fabric": _FRAMEWORK,
    "lightning.fabric.": _FRAMEWORK,
    "opacus.": _FRAMEWORK,
    "torch_xla.": _FRAMEWORK,
    "gym.make": _EPISODES,
    "gymnasium.make": _EPISODES,
}


def is_ported(trace: Trace, target: Target) -> bool:
    """Whether the script already trains in parallel in the target's way."""
    names = {name.rpartition(".")[2] for name, _, _ in trace.calls()}
    if target == "ddp":
        return "init_process_group" in names and (
            "DistributedDataParallel" in names or _has_helpers(trace)
        )
    return "Accelerator" in names and (any(trace.method_calls("prepare")) or _has_helpers(trace))


def _has_helpers(trace: Trace) -> bool:
    return any(is_helper(frame.scope) for frame in trace.frames)


def check_libraries(trace: Trace) -> None:
    for name, call, visit in trace.calls():
        prefixed = (reason for prefix, reason in _PREFIXES.items() if name.startswith(prefix))
        if reason := _FUNCTIONS.get(name.rpartition(".")[2]) or next(prefixed, None):
            raise RefusalError(visit, *reason)
        if last_name(call) == "from_pretrained" and keyword(call, "device_map"):
            raise RefusalError(
                visit,
                "`device_map` places this model, while data-parallel training needs a whole copy "
                "on each process's GPU.",
                'put `.to("cuda")` in place of `device_map`, if the model fits on one GPU.',
            )
        sparse = keyword(call, "sparse")
        if "Embedding" in name and sparse and ast.unparse(sparse) != "False":
            raise RefusalError(
                visit, "NCCL cannot average sparse gradients.", "remove `sparse=True`."
            )
    for frame, call_site in trace.frames.items():
        if call_site and is_helper(frame.scope):
            raise RefusalError(
                call_site,
                "it runs code that was ported for another script.",
                "undo that port, and port both scripts with one command.",
            )
