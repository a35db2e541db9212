"""`python -m libcst.tool codemod -x devicefix.libcst.fix.FixDevicesCommand PATH...`"""

from __future__ import annotations

import argparse
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import libcst
from libcst.codemod import CodemodCommand, CodemodContext, SkipFile

from ..config.settings import Settings
from ..engine.plan.planner import plan_fixes
from ..engine.plan.result import Plan
from ..engine.scan import Scan, scan
from ..engine.workspace import Workspace, open_workspace
from ..files.project import Project
from ..model.findings import FileError, UsageError
from ..plugins.registry import require_known_rules

_NAMELESS = "source.py"
_MOST_ATTEMPTS = 5

# LibCST makes a command anew for each file, and the rest of the project need not be read again.
_last_scan: dict[tuple[Path, Settings], Scan] = {}


class FixDevicesCommand(CodemodCommand):
    """Does to the tree what `devicefix apply FILE` would do to the file.

    The tree may differ from the file on disk, as it does after an earlier transform. Findings
    that are left become warnings.
    """

    DESCRIPTION = 'Fixes the causes of PyTorch\'s "Expected all tensors to be on the same device".'

    @staticmethod
    def add_args(arg_parser: argparse.ArgumentParser) -> None:
        for flag, description in (
            ("--select", "Run only these rules."),
            ("--ignore", "Do not run these rules."),
        ):
            arg_parser.add_argument(
                flag, metavar="RULE,...", type=_known_rules, action="extend", help=description
            )
        arg_parser.add_argument(
            "--unsafe-fixes",
            action=argparse.BooleanOptionalAction,
            help="Also use fixes that could change what a working program computes.",
        )

    def __init__(
        self,
        context: CodemodContext,
        select: str | Iterable[str] | None = None,
        ignore: str | Iterable[str] | None = None,
        unsafe_fixes: bool | None = None,
    ) -> None:
        super().__init__(context)
        given = {"select": _names(select), "ignore": _names(ignore), "unsafe_fixes": unsafe_fixes}
        self._overrides: dict[str, Any] = {
            "jobs": 1,  # LibCST has its own workers.
            **{name: value for name, value in given.items() if value not in (None, ())},
        }

    def transform_module_impl(self, tree: libcst.Module) -> libcst.Module:
        with self._workspace(tree.bytes) as (project, settings, targets, problems):
            if problems:
                raise FileError(" ".join(problems[0]))
            if not targets:
                raise SkipFile("devicefix's configuration excludes it.")
            found = _steady_scan(project, settings, targets)
            plan = Plan(problems=tuple(found.problems))
            if found.findings:
                plan = plan_fixes(project, settings, targets, transforms=(), earlier=found)
        if plan.problems:
            raise FileError(" ".join(plan.problems[0]))
        self._warn_of_remaining(plan)
        return libcst.parse_module(plan.changes[0].after) if plan.changes else tree

    @contextmanager
    def _workspace(self, contents: bytes) -> Iterator[Workspace]:
        if self.context.filename:
            yield open_workspace([self.context.filename], contents=contents, **self._overrides)
            return
        with tempfile.TemporaryDirectory() as empty:
            file = Path(empty, _NAMELESS)
            yield open_workspace([file], contents=contents, use_cache=False, **self._overrides)

    def _warn_of_remaining(self, plan: Plan) -> None:
        reasons = dict(plan.held)
        for finding, placed in zip(plan.remaining, plan.remaining_after, strict=True):
            warning = f"line {placed.span.line}: {finding.rule}: {finding.message}"
            if finding in reasons:
                warning += f" Its fix is held back, because {reasons[finding]}."
            self.warn(warning)


def _steady_scan(project: Project, settings: Settings, targets: list[str]) -> Scan:
    """LibCST's other workers write files in place, and a half-written one could hide a need."""
    key = (project.root, settings)
    found = _last_scan.pop(key, None)
    _last_scan.clear()
    for _ in range(_MOST_ATTEMPTS):
        found = scan(project.with_overlay({}), settings, targets, earlier=found)
        if not found.saw_file_change:
            _last_scan[key] = found
            return found
    raise FileError(f"{targets[0]} depends on files that keep changing; run again with --jobs 1")


def _names(rules: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(re.findall(r"[^,\s]+", rules) if isinstance(rules, str) else rules or ())


def _known_rules(text: str) -> tuple[str, ...]:
    names = _names(text)
    if not names:
        raise argparse.ArgumentTypeError("name at least one rule; `devicefix rules` lists them.")
    try:
        require_known_rules(Settings(select=names))
    except UsageError as error:
        raise argparse.ArgumentTypeError(str(error).replace(" in select", "")) from None
    return names
