"""Gives the processes one seed when the script draws its data without one.

Otherwise each would make another split, and train on what the others hold out.
"""

from __future__ import annotations

import ast

from ...syntax import is_main_guard, keyword, last_name
from ..execution.record import Visit
from ..execution.things import Kind, only
from .draft import Draft, RefusalError

_TORCH_DRAWS = ("rand", "randn", "randint", "randperm", "normal", "multinomial", "random_split")
_SPLITTERS = ("train_test_split", "shuffle", "KFold", "StratifiedKFold", "ShuffleSplit")
_SEEDERS = {"torch.manual_seed": "torch", "numpy.random.seed": "numpy", "random.seed": "random"}
_SEEDERS["torch.random.manual_seed"] = "torch"


def share_seed(draft: Draft, prepared_at: int, before: int) -> None:
    seeded: set[str] = set()
    seedings = []
    for name, call, visit in draft.trace.calls():
        if visit.uncalled or visit.time > before:
            continue
        seeds_all = name.endswith((".set_seed", ".seed_everything"))
        if name in _SEEDERS or seeds_all:
            seedings.append(visit)
            if _always_seeds(draft, call, visit):
                seeded.update(_SEEDERS.values() if seeds_all else [_SEEDERS[name]])
        elif name.endswith(("default_rng", "RandomState")) and not (call.args or call.keywords):
            raise _unseeded(visit)
        elif name.startswith("torch.nn.init.") or last_name(call.func) == "reset_parameters":
            # `prepare` copies the main process's weights to the others, but only once.
            if visit.time > prepared_at and "torch" not in seeded:
                draft.reseed = True
        elif (library := _draws_from(name, call)) and library not in seeded:
            if _builds_a_model(draft, visit):
                continue
            if visit.frame.chain()[0] is not draft.trace.entry:
                raise _unseeded(visit)
            draft.reseed = True
            draft.must_follow.append(visit)
    if draft.reseed:
        # The script's own seeds come after the shared one, and so still hold.
        draft.must_follow += seedings


def _unseeded(visit: Visit) -> RefusalError:
    return RefusalError(
        visit, "this draws data without a seed, so each process would get other data. Seed it."
    )


def _always_seeds(draft: Draft, call: ast.Call, visit: Visit) -> bool:
    branches = (entry.statement for entry in visit.within if isinstance(entry.statement, ast.If))
    given = [draft.trace.value(argument, visit.frame) for argument in call.args]
    if any(any(only(value, Kind.VARIES)) for value in given):  # a seed from the clock is none
        raise _unseeded(visit)
    return all(map(is_main_guard, branches)) and bool(call.args or call.keywords)


def _draws_from(name: str, call: ast.Call) -> str | None:
    function = last_name(call.func)
    is_generator_class = function[:1].isupper() and function not in _SPLITTERS
    if is_generator_class or keyword(call, "generator", "random_state", "seed"):
        return None
    if name.startswith("torch.") and function.removesuffix("_like") in _TORCH_DRAWS:
        return "torch"
    if name.startswith("numpy.random.") and function != "default_rng":
        return "numpy"
    if name.startswith("sklearn.") and (function in _SPLITTERS or function.startswith("make_")):
        return "numpy"
    if not name and (function == "train_test_split" or keyword(call, "frac")):
        return "numpy"
    return "random" if name.startswith("random.") else None


def _builds_a_model(draft: Draft, visit: Visit) -> bool:
    instance = draft.trace.instances.get(visit.frame)
    is_module = instance and any(n.endswith(".Module") for n in draft.trace.library_types(instance))
    return bool(is_module) and "Parameter" in ast.unparse(visit.statement)
