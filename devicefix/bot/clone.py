"""A shallow, bare and temporary clone. Nothing is checked out, so no filter or link acts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..git import start
from ..model.findings import UsageError
from .errors import BotError
from .log import Log
from .remote import Git
from .transport import Credentials

_REGULAR_MODES = ("100644", "100755")
_DEEPENINGS = (64, 1024, 2**31 - 1)  # git reads the last as "all"


class Blob(NamedTuple):
    mode: str
    id: str


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str  # Name <address>
    committer: str


class Clone:
    def __init__(self, git: Git, scratch: Path) -> None:
        self.git, self._scratch = git, scratch
        self.export_folder = scratch / "files"
        self.branch_url = git.url  # of the repository that holds the bot's branch

    def borrow(self, checkout: Path) -> None:
        """Copy a checkout's commit, so that later fetches download only what differs."""
        source = checkout.resolve().as_uri()
        if self.git.attempt("fetch", "-q", "--depth=1", source, "HEAD:refs/seed").returncode:
            raise BotError(f"{checkout} is not the top of a git checkout. Leave out --checkout.")

    def remote_tips(self, *branches: str, url: str | None = None) -> dict[str, str]:
        """The commits of those branches that exist on the server."""
        refs = {f"refs/heads/{branch}": branch for branch in branches}
        listing = self.git.remote("ls-remote", "--", url or self.git.url, *refs)
        rows = (line.split("\t") for line in listing.splitlines())
        return {refs[ref]: commit for commit, ref in rows if ref in refs}

    def fetch(self, ref: str, depth: int = 1, url: str | None = None) -> str:
        local = f"refs/fetched/{ref}"
        options = ("-q", "--no-tags", "--no-recurse-submodules", f"--depth={depth}")
        self.git.remote("fetch", *options, "--", url or self.git.url, f"+{ref}:{local}")
        return self.git.text("rev-parse", local)

    def is_in_history(self, commit: str, branch: str, tip: str) -> bool:
        """Whether `tip`, fetched from `branch`, descends from `commit`. Deepens as needed."""
        for depth in _DEEPENINGS:
            if self._is_ancestor(commit, tip):
                return True
            self.fetch(f"refs/heads/{branch}", depth)
        return self._is_ancestor(commit, tip)

    def merge_base(self, one: str, other: str) -> str:
        return self.git.text("merge-base", one, other)

    def history(self, tip: str) -> list[Commit]:
        """The fetched first-parent history, newest first."""
        layout = "--format=%H%x00%P%x00%an <%ae>%x00%cn <%ce>"
        lines = self.git.text("rev-list", "--first-parent", layout, tip).split("\n")
        rows = (line.split("\0") for line in lines if "\0" in line)
        return [Commit(row[0], tuple(row[1].split()), row[2], row[3]) for row in rows]

    def files(self, commit: str) -> dict[str, Blob]:
        """The regular files of a commit, without links and submodules."""
        files = {}
        for row in os.fsdecode(self.git.run("ls-tree", "-r", "-z", commit)).split("\0")[:-1]:
            details, _, path = row.partition("\t")
            mode, _, blob_id = details.split()
            if mode in _REGULAR_MODES:
                files[path] = Blob(mode, blob_id)
        return files

    def read(self, blobs: Iterable[Blob]) -> Iterator[bytes]:
        """The contents of each blob, one in memory at a time."""
        with start(["cat-file", "--batch"], self.git.folder, self.git.environment()) as reader:
            assert reader.stdin and reader.stdout
            for blob in blobs:
                reader.stdin.write(f"{blob.id}\n".encode())
                reader.stdin.flush()
                size = int(reader.stdout.readline().split()[2])
                yield reader.stdout.read(size + 1)[:-1]

    def merge(self, ours: bytes, common: bytes, theirs: bytes) -> bytes | None:
        """The three-way merge of one file, or None if it conflicts."""
        if ours in (common, theirs):
            return theirs
        files = [self._scratch / name for name in ("ours", "common", "theirs")]
        for file, data in zip(files, (ours, common, theirs), strict=True):
            file.write_bytes(data)
        done = self.git.attempt("merge-file", "--stdout", *map(str, files))
        return None if done.returncode else done.stdout

    def push(self, branch: str, old: str | None, new: str | None) -> None:
        """Move the server's branch from `old` to `new`, where None is no branch at all."""
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{old or ''}"
        try:
            self.git.remote("push", "-q", lease, "--", self.branch_url, f"{new or ''}:{ref}")
        except BotError as error:
            # A try whose reply was lost has spoilt the lease for the next.
            if "stale info" not in str(error) or self.tip_of_own(branch) != new:
                raise

    def push_on(self, base_branch: str, branch: str, old: str | None, new: str) -> None:
        """`push`, with as much of the base's history as a fork that lags behind it lacks."""
        for depth in _DEEPENINGS:
            try:
                return self.push(branch, old, new)
            except BotError as error:
                if "shallow update not allowed" not in str(error):
                    raise
            self.fetch(f"refs/heads/{base_branch}", depth)
        return self.push(branch, old, new)

    def tip_of_own(self, branch: str) -> str | None:
        return self.remote_tips(branch, url=self.branch_url).get(branch)

    def _is_ancestor(self, commit: str, tip: str) -> bool:
        return self.git.attempt("merge-base", "--is-ancestor", commit, tip).returncode == 0


@contextmanager
def temporary_clone(url: str, credentials: Credentials, log: Log) -> Iterator[Clone]:
    with TemporaryDirectory(prefix="devicefix-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        git = Git(scratch / "clone.git", url, credentials, log)
        git.folder.mkdir()
        git.run("init", "-q", "--bare", "--template=")
        clone = Clone(git, scratch)
        try:
            yield clone
        except UsageError as error:  # such as bad settings; the temporary path helps nobody
            raise BotError(str(error).replace(f"{clone.export_folder}{os.sep}", "")) from None
