"""Signs that a script is parallel already, or would train wrongly once it is."""

from __future__ import annotations

import ast

from ...syntax import keyword, last_name
from ..execution.record import Trace, Visit
from ..execution.things import Kind, only, subjects
from .draft import RefusalError
from .training import Training, layers_of

_DISTRIBUTED = "the script sets up distributed training by itself; Accelerate would do it twice."
_FRAMEWORK = "this library places and wraps the model by itself; use its own multi-GPU launcher."
_FUNCTIONS = {
    "init_process_group": _DISTRIBUTED,
    "init_device_mesh": _DISTRIBUTED,
    "init_rpc": _DISTRIBUTED,
    "DistributedDataParallel": _DISTRIBUTED,
    "FullyShardedDataParallel": _DISTRIBUTED,
    "fully_shard": _DISTRIBUTED,
    "DistributedSampler": _DISTRIBUTED,
    "LBFGS": "L-BFGS steers by the value of the loss, which would differ between the processes.",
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
    "torch.autograd.backward": "`accelerator.backward` takes one loss; call `loss.backward()`.",
}


def uses_accelerate(trace: Trace) -> bool:
    makes_one = any(name.startswith("accelerate.") for name, _, _ in trace.calls())
    return makes_one and any(trace.method_calls("prepare", "prepare_model"))


def check_libraries(trace: Trace) -> None:
    for name, call, visit in trace.calls():
        prefixed = (reason for prefix, reason in _PREFIXES.items() if name.startswith(prefix))
        if reason := _FUNCTIONS.get(name.rpartition(".")[2]) or next(prefixed, None):
            raise RefusalError(visit, reason)
        if last_name(call.func) == "from_pretrained" and keyword(call, "device_map"):
            raise RefusalError(
                visit,
                "`device_map` places this model, while data-parallel training needs a whole copy "
                "on each process's GPU. Remove `device_map` if the model fits on one.",
            )


def check_fixed_parameters(trace: Trace, training: Training, prepared_at: int) -> None:
    """The wrapper shares the gradients of the parameters that it saw when it was made."""
    layers = {layer for model in training.models for layer in layers_of(trace, model)}
    last = training.backwards[-1].visit
    for attribute, visit in trace.each(ast.Attribute):
        before_a_step = visit.time < last.time or any(loop in last.within for loop in visit.loops)
        if visit.time < prepared_at or visit.uncalled or not before_a_step:
            continue
        owner = trace.value(attribute.value, visit.frame)
        models = {t.plain for t in only(owner, Kind.OBJECT)} | subjects(owner, Kind.PART)
        stored = isinstance(attribute.ctx, ast.Store)
        toggles = attribute.attr == ("requires_grad" if stored else "requires_grad_")
        is_batch = any(only(owner, Kind.BATCH))
        if toggles and not is_batch and (models | subjects(owner, Kind.PARAMETERS)) & layers:
            raise RefusalError(
                visit,
                "parameters are frozen or unfrozen after training has begun. Processes share the "
                "gradients only of those that were trainable at the start.",
            )
        if stored and models & training.models and _stores_layer(trace, visit):
            raise RefusalError(
                visit, "a layer is replaced after training has begun; it would not be kept in step."
            )


def _stores_layer(trace: Trace, visit: Visit) -> bool:
    stored = trace.value(getattr(visit.statement, "value", None), visit.frame)
    types = (name for thing in only(stored, Kind.OBJECT) for name in trace.library_types(thing))
    return any(name.startswith("torch.nn.") and "functional" not in name for name in types)
