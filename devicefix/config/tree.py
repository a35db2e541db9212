"""Gathers the settings of every folder in and around a project.

A file follows the nearest settings above it, and no others. Only `exclude` and baselines add up.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..files.patterns import Base
from ..files.project import Project
from ..files.root import enclosing_projects
from ..model.findings import Problem, UsageError
from .file import configuration_path, read_configuration
from .settings import BaselineFile, Settings, configured, overridden


def configure(
    project: Project, home: str, overrides: Mapping[str, Any], validate: Callable[[Settings], None]
) -> tuple[Settings, list[Problem]]:
    """The settings, and the inner settings files that are at fault. Excludes paths of `project`.

    Raises `UsageError` for a fault in the settings of the root, or of a folder above it.
    """
    for folder in {"", home}:
        project.exclude(Base(folder), tuple(overrides.get("exclude") or ()))
    top = overridden(Settings(), overrides)
    inner: list[Settings] = []
    baselines: list[BaselineFile] = []
    problems = []
    for base in _bases(project):
        if base.below and project.is_excluded(f"{base.below}\0"):
            continue  # A vendored project has no say, not even through a mistake.
        folder_path = (project.root / base.prefix).resolve()
        try:
            values = read_configuration(folder_path)
            own = configured(folder_path, values)
            settings = overridden(own, overrides)._replace(base=base)
            if base.below:
                validate(settings)
        except UsageError as error:
            if not base.below:
                raise
            file = configuration_path(folder_path)
            problems.append(Problem(base.below + file.name, str(error).removeprefix(f"{file}: ")))
            continue
        project.exclude(base, own.exclude)
        if own.baseline:
            baselines.append(BaselineFile(os.path.join(base.prefix, own.baseline), base))
        if values is not None and base.below:
            inner.insert(0, settings)
        elif values is not None:
            top = settings
    validate(top)
    top = top._replace(inner=tuple(inner), home=home)
    if overrides.get("baseline") is None:
        at_root = next((each.name for each in baselines if each.base == Base()), None)
        others = tuple(each for each in baselines if each.base != Base())
        top = top._replace(baseline=at_root, other_baselines=others)
    return top, problems


def _bases(project: Project) -> Iterator[Base]:
    """The folders that may have settings, each after those that hold it."""
    for folder in reversed(list(enclosing_projects(project.root))):
        yield Base(above=f"{project.root.relative_to(folder).as_posix()}/")
    yield from map(Base, sorted({"", *project.landmarks}))
