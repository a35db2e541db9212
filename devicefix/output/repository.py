"""Reads and builds commits with git's plumbing, which leaves the work tree and index alone."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .. import git
from ..git import GitError

_IDENTITY = {"NAME": "devicefix", "EMAIL": "devicefix@localhost"}


class Entry(NamedTuple):
    mode: str
    blob: str


class Repository:
    """Paths are relative to `top`."""

    def __init__(self, top: Path) -> None:
        self.top = top

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> bytes:
        return git.plumbing(arguments, self.top, stdin, env)

    def ask(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> str:
        return self.run(*arguments, stdin=stdin, env=env).decode(errors="replace").strip()

    def resolve(self, name: str) -> str | None:
        """The object that a name stands for, if any."""
        answer = self.ask("cat-file", "--batch-check=%(objectname)", stdin=os.fsencode(name))
        return None if " " in answer else answer

    @cached_property
    def head(self) -> str | None:
        return self.resolve("HEAD")

    @cached_property
    def files(self) -> dict[str, Entry]:
        """The regular files of HEAD."""
        listing = self.run("ls-tree", "-r", "-z", self.head) if self.head else b""
        files = {}
        for record in os.fsdecode(listing).split("\0")[:-1]:
            details, _, path = record.partition("\t")
            mode, _, blob = details.split()
            if mode.startswith("100"):
                files[path] = Entry(mode, blob)
        return files

    def deleted(self) -> list[str]:
        """The files of HEAD that the user has removed from the work tree or the index."""
        listing = self.run("diff-index", "-z", "--name-only", "--diff-filter=D", "HEAD", "--")
        return [path for path in os.fsdecode(listing).split("\0") if path in self.files]

    def holds(self, path: str, data: bytes) -> bool:
        """Whether HEAD has exactly these bytes for the file, with no conversion between."""
        blob = self.files[path].blob
        algorithm = "sha1" if len(blob) == 40 else "sha256"
        digest = hashlib.new(algorithm, b"blob %d\0" % len(data), usedforsecurity=False)
        digest.update(data)
        return digest.hexdigest() == blob

    def checked_out(self, path: str) -> bytes:
        """The file of HEAD as a checkout would write it."""
        return self.run("cat-file", "--filters", f"--path={path}", self.files[path].blob)

    def blob_for(self, path: str, data: bytes, *, convert: bool, store: bool = True) -> str:
        """With `convert`, line ends and filters are applied as `git add` would apply them."""
        options = [f"--path={path}" if convert else "--no-filters", *(["-w"] if store else [])]
        return self.ask("hash-object", "--stdin", *options, stdin=data)

    def tree_with(self, base: str | None, files: Mapping[str, Entry]) -> str:
        """A tree like that of `base`, but for the given files."""
        records = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in files.items())
        with tempfile.TemporaryDirectory() as scratch:
            own_index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
            self.run("read-tree", base or "--empty", env=own_index)
            self.run(
                "update-index", "-z", "--index-info", stdin=os.fsencode(records), env=own_index
            )
            return self.ask("write-tree", env=own_index)

    def commit(self, tree: str, parent: str, message: str) -> str:
        stdin = f"{message.strip()}\n".encode(errors="replace")
        return self.ask("commit-tree", tree, "-p", parent, stdin=stdin, env=self._identity)

    def author(self) -> tuple[str, str]:
        """The name and address that commits get."""
        name, _, rest = self.ask("var", "GIT_AUTHOR_IDENT", env=self._identity).partition(" <")
        return name, rest.partition(">")[0]

    @cached_property
    def _identity(self) -> dict[str, str]:
        """Settings for the roles in which git does not know the user."""
        stand_ins: dict[str, str] = {}
        for role in ("AUTHOR", "COMMITTER"):
            try:
                self.run("var", f"GIT_{role}_IDENT")
            except GitError:
                stand_ins |= {f"GIT_{role}_{field}": value for field, value in _IDENTITY.items()}
        return stand_ins
