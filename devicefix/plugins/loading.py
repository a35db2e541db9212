"""Imports plug-ins and collects their rules, transformers and queries."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from functools import partial, reduce
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from ..model.findings import UsageError
from ..model.rules import Rule
from . import bowler_queries, libcst_transformers
from .entry_points import EntryPoint
from .kinds import Plugins, Transform

_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


def load(entry_points: Iterable[EntryPoint], files: Iterable[str], taken: Iterable[str]) -> Plugins:
    loaders: dict[str, Callable[[], tuple[ModuleType, list[Rule | Transform]]]] = {}
    for point in entry_points:
        loaders[f"{point.name} ({point.module})"] = partial(_load_entry_point, point)
    for file in files:
        loaders[file] = partial(_load_file, file)

    owners = dict.fromkeys(taken, "devicefix itself")
    offered: list[Rule | Transform] = []
    sources = []
    for label, loader in loaders.items():
        try:
            with redirect_stdout(sys.stderr):  # Stdout is for the report or the diff alone.
                module, items = loader()
        except (Exception, SystemExit) as error:
            raise UsageError(f"Plug-in {label} cannot be loaded: {_cause(error)}") from error
        _claim_names(label, items, owners)
        offered += items
        sources.append(module.__file__)
    return Plugins(
        tuple(item for item in offered if isinstance(item, Rule)),
        tuple(item for item in offered if isinstance(item, Transform)),
        tuple(filter(None, sources)),
    )


def _claim_names(label: str, items: Sequence[Rule | Transform], owners: dict[str, str]) -> None:
    if not items:
        raise UsageError(
            f"Plug-in {label} defines no devicefix.Rule, LibCST transformer or Bowler query."
        )
    for item in items:
        if not _NAME.fullmatch(item.name):
            raise UsageError(f"Plug-in {label}: write the name '{item.name}' like 'my-rule'.")
        if item.name in owners:
            owner = owners[item.name]
            raise UsageError(f"Plug-in {label}: the name '{item.name}' is taken by {owner}.")
        owners[item.name] = label


def _load_entry_point(point: EntryPoint) -> tuple[ModuleType, list[Rule | Transform]]:
    spec = find_spec(point.module)
    source = Path(spec.origin).read_bytes() if spec and spec.has_location and spec.origin else b""
    with bowler_queries.held_back(source) as queries:
        module = import_module(point.module)
        if not point.attribute:
            return module, _collect(module, point.name, queries)
    target = reduce(getattr, point.attribute.split("."), module)
    return module, list(_adapt(point.name, target))


def _load_file(file: str) -> tuple[ModuleType, list[Rule | Transform]]:
    path = Path(file).absolute()
    source = path.read_bytes()
    module = ModuleType(f"devicefix_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Its neighbours can be imported, as a script's can, but never hide an installed package.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    with bowler_queries.held_back(source) as queries:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        return module, _collect(module, path.stem, queries)


def _collect(module: ModuleType, name: str, executed: list[object]) -> list[Rule | Transform]:
    """A module offers what `__all__` lists, or else its public names and the queries it runs."""
    if hasattr(module, "__all__"):
        members = {key: getattr(module, key) for key in module.__all__}
    else:
        members = {
            key: value
            for key, value in vars(module).items()
            if not key.startswith("_") and not _is_borrowed_class(value, module)
        }
    items = [item for key, value in members.items() for item in _adapt(key, value)]
    if not items and not executed:
        bowler_queries.call_main(module)
    unnamed = [query for query in executed if all(query is not m for m in members.values())]
    for number, query in enumerate(unnamed, 1):
        items += _adapt(name if number == 1 else f"{name}-{number}", query)
    return list(dict.fromkeys(items))


def _is_borrowed_class(value: object, module: ModuleType) -> bool:
    """Whether it is an imported class or the base of another, and so no step of its own."""
    if not isinstance(value, type):
        return False
    heirs: list[type] = type.__subclasses__(value)
    return value.__module__ != module.__name__ or any(
        heir.__module__ == module.__name__ for heir in heirs
    )


def _adapt(name: str, value: object) -> Iterator[Rule | Transform]:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "-", name).strip("-").lower()
    if isinstance(value, Rule):
        yield value
    elif isinstance(value, list | tuple):
        yield from (item for item in value if isinstance(item, Rule))
    elif bowler_queries.is_query(value):
        yield bowler_queries.as_transform(name, value)
    elif libcst_transformers.is_transformer(value):
        yield libcst_transformers.as_transform(name, value)


def _cause(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name in ("bowler", "fissix"):
        return "Bowler is not installed. Install devicefix with its `bowler` extra."
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {os.fsdecode(error.filename)}"
    return f"{type(error).__name__}: {error}"
