"""What only the script's author can decide."""

from __future__ import annotations

import ast

from ...syntax import keyword, last_name
from ..execution.record import Trace
from ..execution.things import Kind, Thing, only
from .batches import Sources
from .devices import gpu_uses
from .draft import Draft
from .gathering import evaluated_whole
from .updates import Backward, Update
from .wrapping import in_source_order, in_step

_TRACKERS = ("SummaryWriter", "wandb.init", "mlflow.start_run", "FileHandler", "neptune.init_run")


def note_training(
    draft: Draft,
    backwards: list[Backward],
    updates: list[Update],
    sources: Sources,
    models: set[Thing],
) -> None:
    trace, start = draft.trace, backwards[0].visit
    for loader in in_source_order(set(sources.loaders))[:1]:
        draft.note(
            trace.origin(loader),
            "The batch size is now per process, so N processes take steps N times as large. Divide "
            "it by N to train as before. The last step is filled up with repeated samples.",
        )
    optimizers = in_source_order(set(updates[0].optimizers))
    draft.note(
        trace.origin(optimizers[0]) if optimizers else updates[0].visit,
        "If you keep the larger global batch, tune the learning rate for it.",
    )
    if not gpu_uses(trace):
        draft.note(start, "The script moves nothing to a GPU, so its processes stay on the CPU.")
    for visit in evaluated_whole(trace, models):
        is_of_batch = any(only(trace.value(visit.node, visit.frame), Kind.BATCH))
        if visit.time > start.time and is_of_batch and not in_step(backwards, visit):
            draft.note(
                visit,
                "Every process evaluates all of this data, so the metrics are right but come no "
                "sooner.",
            )
            break
    for backward in backwards:
        if _also_validates(trace, backward):
            draft.note(
                backward.visit,
                "Validation runs through this loop too, so its loader is sharded as well, and its "
                "metrics count the samples that fill up the last step twice.",
            )
    _note_step(draft, backwards)


def _also_validates(trace: Trace, backward: Backward) -> bool:
    """Whether a phase that cannot be told from here decides if the loop trains."""
    statements = [entry.statement for entry in backward.visit.within]
    tests = (ast.unparse(each.test) for each in statements if isinstance(each, ast.If))
    told_apart = any(visit.dead for visit in trace.by_node[backward.call])
    return (
        not told_apart
        and any("== 'train'" in test for test in tests)
        and any(
            isinstance(loop, ast.For) and "'train'" in ast.unparse(loop.iter) for loop in statements
        )
    )


def _note_step(draft: Draft, backwards: list[Backward]) -> None:
    trace = draft.trace
    batch_norm = next((v for n, _, v in trace.calls() if "nn.BatchNorm" in n), None)
    if batch_norm:
        draft.note(
            batch_norm,
            "Batch normalisation sees only its own process's batch. For small batches, "
            "use `SyncBatchNorm.convert_sync_batchnorm`.",
        )
    for call, visit in trace.each(ast.Call):
        reduction = keyword(call, "reduction")
        is_summed = isinstance(reduction, ast.Constant) and reduction.value == "sum"
        if is_summed and (in_step(backwards, visit) or last_name(call.func).endswith("Loss")):
            draft.note(
                visit,
                "Gradients are averaged over the processes, so this summed loss counts for 1/N of "
                "the sum over the global batch.",
            )
            break


def note_side_effects(draft: Draft, begins: int, partial: list[ast.For]) -> None:
    calls = [(name, call, visit) for name, call, visit in draft.trace.calls() if not visit.uncalled]
    logs = (v for n, c, v in calls if n == "print" or last_name(c.func) in ("info", "tqdm"))
    if first := next((visit for visit in logs if visit.time > begins), None):
        draft.note(
            first,
            "Every process logs, and inside the loop it reports on its own batches. To hear from "
            "one only, test for the main process.",
        )
    for name, _, visit in calls:
        if name.endswith(_TRACKERS):
            draft.note(visit, "Every process opens this log; keep it to the main process.")
    for loop in partial:
        draft.note(
            draft.trace.by_node[loop][0],
            "What this loop collects covers only its own process's share of the data.",
        )
