"""Hands a plan over: in place, as a diff, as patches or on a branch."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from ..engine.plan.fix_status import describe_remaining
from ..model.findings import Problem, UsageError
from ..report import text
from ..report.items import describe_cuts, shown_path
from .console import exit_status, say, show, wants_colour
from .omissions import tell_omissions

if TYPE_CHECKING:
    from ..engine.plan.planner import Plan
    from ..files.project import Project
    from ..model.changes import Change

_NAMES_SHOWN = 3


class Destination(NamedTuple):
    """The flags of `options.output_options`. With none, the files are rewritten in place."""

    dry_run: bool = False
    patch_dir: Path | None = None
    branch: str | None = None
    buffer: bytes | None = None  # text from stdin, which goes to stdout and not to a file

    @property
    def is_series(self) -> bool:
        """What to pass to `plan_fixes` as `series`."""
        return self.patch_dir is not None or self.branch is not None

    def prepare(self, project: Project) -> Project:
        """Fail before any work is done, and give the project to plan on."""
        if self.dry_run + (self.patch_dir is not None) + (self.branch is not None) > 1:
            raise UsageError("Choose only one of --dry-run, --patch-dir and --branch.")
        if not self.is_series:
            if project.scratch and not self.dry_run and not project.overlay:
                from ..output.journal import recover

                say("\n".join(map(text.plain, recover(project.root, project.scratch))))
            return project
        from ..output import series

        if self.patch_dir is not None:
            series.check_patch_dir(self.patch_dir)
        if self.branch is not None:
            series.check_branch(project.root, self.branch)
        committed = series.as_committed(project)
        if edited := [shown_path(project, path) for path in sorted(committed.overlay)]:
            names = text.plain(", ".join(edited[:_NAMES_SHOWN]))
            more = f" and {len(edited) - _NAMES_SHOWN} more" if edited[_NAMES_SHOWN:] else ""
            say(f"Working from the last commit, without your edits to {names}{more}.")
        return committed


def deliver(
    plan: Plan, project: Project, destination: Destination, problems: Iterable[Problem] = ()
) -> int:
    """Deliver the changes, tell on stderr what happened, and return the exit status.

    `project` is the one that the plan was made on. `problems` are reported with the plan's own.
    """
    # Described now, while the files still hold the text that the findings refer to.
    in_place = not (destination.dry_run or destination.is_series)
    remaining = describe_remaining(project, plan, once_changed=in_place)
    skipped = describe_cuts(project, plan.cuts)
    failures, hint = _hand_over(plan, project, destination)
    failed = {problem.path for problem in failures}
    changed = [change for change in plan.changes if change.path not in failed]
    fixed = sum(finding.path not in failed for finding in plan.fixed)

    say(text.full_report(remaining))
    all_problems = [*problems, *plan.problems, *failures]
    tell_omissions(project, all_problems, skipped)
    sentences = [_outcome(fixed, len(changed), destination), hint if changed else ""]
    if remaining:
        unsafe = sum(item.fix == "unsafe" and not item.held_back for item in remaining)
        offer = f" ({unsafe} with an unsafe fix; see --unsafe-fixes)" if unsafe else ""
        sentences.append(f"{text.counted(len(remaining), 'finding')} left{offer}.")
    say(" ".join(filter(None, [*sentences, text.skipped_summary(skipped)])))
    pending = [*remaining, *changed] if destination.dry_run else remaining
    return exit_status(pending, all_problems)


def _hand_over(plan: Plan, project: Project, destination: Destination) -> tuple[list[Problem], str]:
    """The files that were left out, and what the user can do next."""
    if destination.buffer is not None and not destination.dry_run:
        # An editor replaces its buffer by the output, so unchanged text must come back too.
        click.echo(plan.changes[0].after if plan.changes else destination.buffer, nl=False)
        return [], ""
    if not plan.changes:
        return [], ""
    if destination.dry_run:
        return [], _print_diff(plan.changes, project)
    if destination.branch is not None:
        from ..output.series import commit_branch

        commits, failures = commit_branch(project.root, plan.steps, destination.branch)
        return failures, f"Branch {destination.branch} has {text.counted(len(commits), 'commit')}."
    if destination.patch_dir is not None:
        from ..output.series import write_patches

        files, failures = write_patches(project.root, plan.steps, destination.patch_dir)
        patches = text.counted(len(files), "patch", "patches")
        folder = shlex.quote(str(destination.patch_dir))
        return failures, f"Apply the {patches} with `git am {folder}/*.patch`."
    from ..output.worktree import write_changes

    return write_changes(project.root, plan.changes), ""


def _print_diff(changes: Sequence[Change], project: Project) -> str:
    from ..output.diff import apply_folder, unified_diff

    cwd = Path.cwd()
    diff = unified_diff(changes, project.root, cwd)
    # A diff that is piped on must stay one that git takes, whatever FORCE_COLOR says.
    if sys.stdout.isatty() and wants_colour(sys.stdout):
        show(text.coloured_diff(diff.decode(errors="replace")))
    else:
        click.echo(diff, nl=False)
    folder = apply_folder(changes, project.root, cwd)
    return "" if folder == cwd else f"The diff is for `git apply` in {folder}."


def _outcome(findings: int, files: int, destination: Destination) -> str:
    if not files:
        return "Nothing to change." if destination.dry_run else "Nothing was changed."
    in_files = text.counted(files, "file")
    if not findings:
        return f"{'Would change' if destination.dry_run else 'Changed'} {in_files}."
    verb = "Would fix" if destination.dry_run else "Fixed"
    return f"{verb} {text.counted(findings, 'finding')} in {in_files}."
