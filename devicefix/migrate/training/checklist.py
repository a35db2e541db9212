"""What only the script's author can decide."""

from __future__ import annotations

import ast

from ...syntax import keyword, last_name
from ..execution.record import Trace
from ..execution.things import Kind, only
from .draft import Draft
from .gathering import evaluated_whole
from .training import Backward, Training, in_source_order

_TRACKERS = ("SummaryWriter", "wandb.init", "mlflow.start_run", "FileHandler", "neptune.init_run")


def note_training(draft: Draft, training: Training) -> None:
    trace = draft.trace
    optimizers = [trace.origin(thing) for thing in in_source_order(training.optimizers)]
    draft.note(
        trace.origin(in_source_order(training.loaders)[0]),
        "The batch size is now per process, so N processes take steps N times as large. Divide it "
        "by N to train as before. A short last batch is filled up with samples from the start.",
    )
    draft.note(optimizers[0], "If you keep the larger global batch, tune the learning rate for it.")
    if len({ast.unparse(visit.statement).partition(" = ")[0] for visit in optimizers}) > 1:
        draft.note(optimizers[-1], "There are several optimizers; check that each steps as before.")
    for visit in evaluated_whole(trace, training.models):
        if visit.time > training.start.time and any(
            only(trace.value(visit.node, visit.frame), Kind.BATCH)
        ):
            draft.note(
                visit,
                "Every process evaluates all of this data, so the metrics are right but come no "
                "sooner. To share the work, prepare the loader and use `gather_for_metrics`.",
            )
            break
    for backward in training.backwards:
        if _also_validates(trace, backward):
            draft.note(
                backward.visit,
                "Validation runs through this loop too, so its loader is sharded as well, and its "
                "metrics count the samples that fill up the last batch twice.",
            )
    _note_step(draft, training)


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


def _note_step(draft: Draft, training: Training) -> None:
    trace = draft.trace
    batch_norm = next((v for n, _, v in trace.calls() if "nn.BatchNorm" in n), None)
    if batch_norm:
        draft.note(
            batch_norm,
            "Batch normalisation sees only its own process's batch. For small batches, or several "
            "forward passes in a step, use `SyncBatchNorm.convert_sync_batchnorm`.",
        )
    for call, visit in trace.each(ast.Call):
        reduction = keyword(call, "reduction")
        is_summed = isinstance(reduction, ast.Constant) and reduction.value == "sum"
        if is_summed and (training.has_in_step(visit) or last_name(call.func).endswith("Loss")):
            draft.note(
                visit,
                "Gradients are averaged over the processes, so this summed loss counts for 1/N of "
                "the sum over the global batch.",
            )
            break


def note_side_effects(draft: Draft, prepared_at: int) -> None:
    calls = [(name, call, visit) for name, call, visit in draft.trace.calls() if not visit.uncalled]
    logs = (v for n, c, v in calls if n == "print" or last_name(c.func) in ("info", "tqdm"))
    if first := next((visit for visit in logs if visit.time > prepared_at), None):
        draft.note(
            first,
            "Every process logs, and inside the loop it reports on its own batches. Use "
            "`accelerator.print` to hear from the main process only.",
        )
    for name, _, visit in calls:
        if name.endswith(_TRACKERS):
            draft.note(visit, "Every process opens this log; keep it to the main process.")
    for _, call, visit in calls:
        download = keyword(call, "download")
        if download and ast.unparse(download) != "False":
            draft.note(
                visit,
                "The processes would download into one folder at once. Run once on one device "
                "first, or put this under `with accelerator.main_process_first():`.",
            )
            break
