"""Delivers steps as patch files or as commits on a new branch, on top of HEAD."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..files.discovery import SUFFIXES
from ..files.project import Project
from ..files.root import repository_top
from ..git import GitError
from ..model.changes import Step
from ..model.findings import FileError, Problem, UsageError
from .diff import diff_base
from .groups import left_out, linked_groups
from .mail import patch_mail
from .repository import Entry, Repository

_PATCH_NAME = "[0-9][0-9][0-9][0-9]-*.patch"
_DIFF = ("diff-tree", "--patch-with-stat", "--text", "--no-renames")


class Series(NamedTuple):
    """The patch files or commits that were made, and the files that were left out of them."""

    written: list[str]
    problems: list[Problem]


class _Trees(NamedTuple):
    """The steps that could be taken, with the tree before the first and after each."""

    steps: list[Step]
    trees: list[str]
    problems: list[Problem]

    def add(self, step: Step, tree: str) -> None:
        if tree != self.trees[-1]:
            self.steps.append(step)
            self.trees.append(tree)


def as_committed(project: Project) -> Project:
    """The project without its uncommitted edits, which `overlay` then lists.

    A series must be planned on this: a fix that is right for edited text can be wrong for HEAD.
    """
    repository = _tracking(project.root)
    if repository is None:
        return project
    prefix = _prefix(project.root, repository.top)
    committed = {}
    for path in project.paths:
        if prefix + path in repository.files:
            with suppress(FileError):  # the scan reports a file that cannot be read
                if not _is_unedited(repository, prefix + path, project.read(path)):
                    committed[path] = repository.checked_out(prefix + path)
    for path in repository.deleted():
        if path.startswith(prefix) and path.endswith(SUFFIXES):
            committed[path.removeprefix(prefix)] = repository.checked_out(path)
    return project.with_overlay(committed)


def check_branch(root: Path, name: str) -> Repository:
    """Raise `UsageError` unless the branch can be made."""
    repository = _tracking(root)
    if repository is None:
        raise UsageError(
            f"--branch needs a git repository in which {root} is committed;"
            " commit it first, or use --patch-dir"
        )
    try:
        valid = repository.run("check-ref-format", "--branch", name) == os.fsencode(f"{name}\n")
    except GitError:
        valid = False
    if not valid:
        raise UsageError(f"{name!r} is not a valid name for a branch")
    branches = repository.ask("for-each-ref", "--format=%(refname:strip=2)", "refs/heads")
    for taken in branches.splitlines():
        if f"{name}/".startswith(f"{taken}/") or taken.startswith(f"{name}/"):
            raise UsageError(f"the branch {taken} already exists; delete it or choose another name")
    return repository


def commit_branch(root: Path, steps: Sequence[Step], name: str) -> Series:
    """Make one commit for each step. Without any, no branch is made."""
    repository = check_branch(root, name)
    built = _build_on_head(repository, root, steps)
    commits = [repository.head or ""]
    for step, tree in zip(built.steps, built.trees[1:], strict=True):
        commits.append(repository.commit(tree, commits[-1], step.message))
    if built.steps:
        must_be_new = ""
        repository.run(
            "update-ref", "-m", "devicefix", f"refs/heads/{name}", commits[-1], must_be_new
        )
    return Series(commits[1:], built.problems)


def check_patch_dir(directory: Path) -> None:
    """Raise `UsageError` unless `git am DIR/*.patch` would find only this run's patches."""
    if os.path.lexists(directory) and not os.path.isdir(directory):
        raise UsageError(f"{directory} is not a folder")
    earlier = min(directory.glob(_PATCH_NAME), default=None)
    if earlier:
        raise UsageError(
            f"{directory} already holds patches, such as {earlier.name};"
            " remove them or choose another folder"
        )


def write_patches(
    root: Path, steps: Sequence[Step], directory: Path, cwd: Path | None = None
) -> Series:
    """Write one patch for each step."""
    check_patch_dir(directory)
    mails = {}
    with tempfile.TemporaryDirectory() as scratch:
        repository = _tracking(root)
        if repository:
            built = _build_on_head(repository, root, steps)
        else:
            repository = Repository(Path(scratch))
            repository.run("init", "--template=")
            built = _build_from_nothing(repository, root, steps, cwd or Path.cwd())
        author = repository.author()
        for number, (step, trees) in enumerate(
            zip(built.steps, pairwise(built.trees), strict=True), start=1
        ):
            slug = re.sub(r"[^\w.]+", "-", step.name).strip("-.")[:60]
            mails[directory / f"{number:04}-{slug}.patch"] = patch_mail(
                step.message, author, repository.run(*_DIFF, *trees), f"{number}/{len(built.steps)}"
            )
    _write_all(directory, mails)
    return Series([str(path) for path in mails], built.problems)


def _write_all(directory: Path, mails: dict[Path, bytes]) -> None:
    """A patch that is cut short could still apply, so each appears whole, or none does."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".devicefix-", dir=directory) as scratch:
            for path, mail in mails.items():
                Path(scratch, path.name).write_bytes(mail)
            for path in mails:
                os.replace(Path(scratch, path.name), path)
    except OSError as error:
        raise UsageError(f"cannot write patches to {directory}: {error.strerror}") from None


def _tracking(root: Path) -> Repository | None:
    """The repository whose HEAD has files of the project, if there is one."""
    top = repository_top(Path(os.path.realpath(root)))
    if top is None:
        return None
    repository, prefix = Repository(top), _prefix(root, top)
    return repository if any(path.startswith(prefix) for path in repository.files) else None


def _build_on_head(repository: Repository, root: Path, steps: Sequence[Step]) -> _Trees:
    prefix = _prefix(root, repository.top)
    causes, converted = {}, set()
    for path, data in _originals(steps).items():
        if prefix + path not in repository.files:
            causes[path] = "is not committed, so its fixes were left out; commit it first"
        elif not _is_unedited(repository, prefix + path, data):
            causes[path] = "has uncommitted edits, so its fixes were left out; commit them first"
        elif not repository.holds(prefix + path, data):
            converted.add(path)
    groups = linked_groups(change for step in steps for change in step.changes)
    problems = [problem for group in groups for problem in left_out(group, causes)]
    refused = {problem.path for problem in problems}
    built = _Trees([], [repository.tree_with(repository.head, {})], problems)
    for step in steps:
        files = {
            prefix + path: repository.files[prefix + path]._replace(
                blob=repository.blob_for(prefix + path, after, convert=path in converted)
            )
            for path, _, after, _ in step.changes
            if path not in refused
        }
        built.add(step, repository.tree_with(built.trees[-1], files))
    return built


def _build_from_nothing(
    scratch: Repository, root: Path, steps: Sequence[Step], cwd: Path
) -> _Trees:
    """With no commit to build on, start from the files as they were read."""
    root = Path(os.path.realpath(root))
    base = diff_base([change for step in steps for change in step.changes], root, cwd)

    def tree_with(tree: str | None, contents: dict[str, bytes]) -> str:
        files = {
            (root / path).relative_to(base).as_posix(): Entry(
                "100755" if os.access(root / path, os.X_OK) and os.name == "posix" else "100644",
                scratch.blob_for(path, data, convert=False),
            )
            for path, data in contents.items()
        }
        return scratch.tree_with(tree, files)

    built = _Trees([], [tree_with(None, _originals(steps))], [])
    for step in steps:
        contents = {change.path: change.after for change in step.changes}
        built.add(step, tree_with(built.trees[-1], contents))
    return built


def _originals(steps: Sequence[Step]) -> dict[str, bytes]:
    return {change.path: change.before for step in reversed(steps) for change in step.changes}


def _prefix(root: Path, top: Path) -> str:
    return "".join(f"{part}/" for part in Path(os.path.realpath(root)).relative_to(top).parts)


def _is_unedited(repository: Repository, path: str, data: bytes) -> bool:
    return repository.holds(path, data) or repository.files[path].blob == repository.blob_for(
        path, data, convert=True, store=False
    )
