"""The Python API and the interface for rules. Import these names from `devicefix` itself."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from .config.settings import Settings
from .engine.plan.fix_status import describe_remaining, describe_scan
from .engine.scan import scan
from .engine.workspace import open_workspace
from .facts.queries.file_facts import FileFacts
from .files.encoding import declared_encoding
from .files.project import Project
from .model.edits import span_of
from .model.findings import Evidence, FileError, Finding, Fix, Problem, UsageError
from .model.rules import Rule
from .plugins.registry import require_known_rules
from .report.items import Item, Skipped, describe, describe_cuts, shown_path, shown_problems

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "Evidence",
    "FileError",
    "FileFacts",
    "Finding",
    "Fix",
    "Result",
    "Rule",
    "UsageError",
    "check_paths",
    "fix_paths",
    "fix_source",
    "span_of",
]

_LISTS = ("select", "ignore", "loaders", "plugins")


class Options(TypedDict, total=False):
    select: Iterable[str]
    ignore: Iterable[str]
    unsafe_fixes: bool
    loaders: Iterable[str]
    pin_device: str
    plugins: Iterable[str | os.PathLike[str]]
    jobs: int
    use_cache: bool


class Result(NamedTuple):
    """Paths are relative to the current folder."""

    findings: list[Item]  # those that are left
    problems: list[Problem]  # the files that could not be handled
    fixed: list[Item]
    changes: dict[str, bytes]  # the new contents of each changed file
    skipped: Sequence[Skipped] = ()  # what was not looked at


def check_paths(*paths: str | os.PathLike[str], **options: Unpack[Options]) -> Result:
    """Find the faults under the paths, as `devicefix check` does."""
    project, settings, targets, problems = open_workspace(paths, **_overrides(options))
    found = scan(project, settings, targets)
    items = describe_scan(project, settings, found)
    problems = shown_problems(project, [*problems, *found.problems])
    return Result(items, problems, [], {}, describe_cuts(project, found.cuts))


def fix_paths(
    *paths: str | os.PathLike[str], dry_run: bool = False, **options: Unpack[Options]
) -> Result:
    """Fix the files under the paths in place, as `devicefix apply` does."""
    from .engine.plan.planner import plan_fixes
    from .output.journal import recover
    from .output.worktree import write_changes

    project, settings, targets, problems = open_workspace(paths, **_overrides(options))
    if not dry_run:
        recover(project.root, project.scratch)
    plan = plan_fixes(project, settings, targets)
    skipped = describe_cuts(project, plan.cuts)
    # Described now, while the files still hold the text that the findings refer to.
    remaining = describe_remaining(project, plan, once_changed=not dry_run)
    fixed = [describe(project, finding) for finding in plan.fixed]
    failures = [] if dry_run else write_changes(project.root, plan.changes)
    unwritten = {shown_path(project, problem.path) for problem in failures}
    changes = {shown_path(project, change.path): change.after for change in plan.changes}
    return Result(
        remaining + [item for item in fixed if item.path in unwritten],
        shown_problems(project, [*problems, *plan.problems, *failures]),
        [item for item in fixed if item.path not in unwritten],
        {path: data for path, data in changes.items() if path not in unwritten},
        skipped,
    )


def fix_source(source: str, **options: Unpack[Options]) -> str:
    """Fix one module's text, with no project around it. Raises `FileError` if that fails."""
    from .engine.plan.planner import plan_fixes

    settings = Settings(**_overrides(options))._replace(use_cache=False)
    require_known_rules(settings)
    name = "source.py"
    try:
        encoding = declared_encoding(source.encode())
        data = source.encode(encoding)
    except UnicodeEncodeError as error:
        raise FileError(f"{name} cannot be encoded: {error}") from None
    with tempfile.TemporaryDirectory() as empty:
        plan = plan_fixes(Project(Path(empty), overlay={name: data}), settings, [name])
    if plan.problems:
        raise FileError(f"{name} {plan.problems[0].cause}")
    return plan.changes[0].after.decode(encoding) if plan.changes else source


def _overrides(options: Options) -> dict[str, Any]:
    # One process by default: where workers are spawned, they would import the caller's script.
    overrides: dict[str, Any] = {"jobs": 1}
    for name, value in dict[str, Any](options).items():
        if name not in Options.__annotations__:
            raise TypeError(f"unknown option '{name}'")
        if value is not None:
            overrides[name] = _strings(value) if name in _LISTS else value
    if overrides.get("select") == ():
        raise UsageError("select must name at least one rule; leave it out to select all.")
    overrides["plugins"] = tuple(map(os.path.realpath, overrides.get("plugins", ())))
    return overrides


def _strings(value: Any) -> tuple[str, ...]:
    values = [value] if isinstance(value, str | os.PathLike) else value
    return tuple(os.fspath(each) for each in values)
