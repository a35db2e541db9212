"""The bot's branch: whose it is, whether it still says what the fixes say, and its commits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..model.changes import Change, Step
from ..output.repository import Entry, Repository
from .clone import Clone, Commit
from .forge import PullRequest
from .marker import read_marker
from .remote import Git
from .snapshot import Snapshot

# This is how the bot knows its commits. Other workflows commit as github-actions[bot].
_NAME, _ADDRESS = "devicefix[bot]", "bot@devicefix.invalid"
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", _NAME), ("EMAIL", _ADDRESS))
}
_DEPTH = 64  # more than one commit for each rule


class Branch(NamedTuple):
    tip: str | None = None  # None if the server has no such branch
    foreign: bool = False  # it has someone else's work
    fork_point: str | None = None  # None if it is of no further use


def inspect_branch(
    clone: Clone, name: str, base_branch: str, base: str, pulls: Sequence[PullRequest]
) -> Branch:
    tip = clone.fetch(f"refs/heads/{name}", _DEPTH, clone.branch_url)
    markers = [(pull, marker) for pull in pulls if (marker := read_marker(pull.body))]
    if any(pull.merged and pull.head == tip for pull, _ in markers):
        return Branch(tip)
    own = list(takewhile(_is_own, clone.history(tip)))
    if own and clone.is_in_history(own[-1].parents[0], base_branch, base):
        return Branch(tip, fork_point=clone.merge_base(base, tip))
    # The commits under the bot's may be those of a base that was since rewritten.
    return Branch(tip, foreign=not any(marker.head == tip for _, marker in markers))


def is_current(clone: Clone, branch: Branch, base: Snapshot, changes: Sequence[Change]) -> bool:
    """Whether merging the branch into the base would be clean, and give exactly these changes."""
    if branch.tip is None or branch.fork_point is None:
        return False
    before, after = clone.files(branch.fork_point), clone.files(branch.tip)
    touched = [path for path in after if after[path] != before.get(path)]
    wanted = {change.path: change.after for change in changes}
    if not wanted.keys() <= set(touched) <= base.files.keys() & before.keys():
        return False
    for path in touched:
        ours, common, theirs = clone.read([base.files[path], before[path], after[path]])
        if clone.merge(ours, common, theirs) != wanted.get(path, ours):
            return False
    return True


def commit_steps(clone: Clone, base: Snapshot, steps: Sequence[Step]) -> str:
    """Make one commit for each step, and return the last."""
    repository, commit = _Plumbing(clone.git), base.commit
    for step in steps:
        files = {
            change.path: Entry(
                base.files[change.path].mode,
                repository.blob_for(change.path, change.after, convert=False),
            )
            for change in step.changes
        }
        commit = repository.commit(repository.tree_with(commit, files), commit, step.message)
    return commit


def _is_own(commit: Commit) -> bool:
    # An amend or a rebase keeps the author, and changes the committer.
    identity = f"{_NAME} <{_ADDRESS}>"
    return commit.author == commit.committer == identity and len(commit.parents) == 1


class _Plumbing(Repository):
    """What builds the commits of `apply --branch`, in the bot's clone and under its name."""

    def __init__(self, git: Git) -> None:
        self.top, self._isolated = git.folder, git

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> bytes:
        return self._isolated.run(*arguments, stdin=stdin, env={**env, **_IDENTITY})
