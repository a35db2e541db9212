"""The one place that starts git, so that no call runs a repository's hooks or monitors."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .model.findings import UsageError

_HARDENING = (
    f"core.hooksPath={os.devnull}",  # even plumbing runs hooks, such as reference-transaction
    "core.fsmonitor=",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "i18n.commitEncoding=UTF-8",
)
_FLAGS = [word for setting in _HARDENING for word in ("-c", setting)]

Result = subprocess.CompletedProcess[bytes]


class GitError(UsageError):
    """Git is missing, or refused a command."""


class GitMissingError(GitError):
    pass


def start(
    arguments: Sequence[str], folder: Path, env: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """A git process with all three streams piped. `env` is its whole environment."""
    command, pipe = ["git", *_FLAGS, *arguments], subprocess.PIPE
    try:
        return subprocess.Popen(command, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe)
    except FileNotFoundError as error:
        if error.filename == folder:
            raise
        raise GitMissingError("this needs git, which is not on PATH") from None


def attempt(
    arguments: Sequence[str], folder: Path, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> Result:
    """Run git to its end, whatever its exit status."""
    with start(arguments, folder, env) as process:
        try:
            output, errors = process.communicate(stdin)
        except BaseException:
            process.kill()
            raise
    return Result(process.args, process.returncode, output, errors)


def plumbing(arguments: Sequence[str], top: Path, stdin: bytes, env: Mapping[str, str]) -> bytes:
    """The output of a command that reads or builds commits; `env` adds to the environment.

    These go through GitPython, which takes too long to import for the other callers.
    """
    try:
        from git import Git
    except ImportError:  # GitPython looks for git as it is imported
        raise GitMissingError("--patch-dir and --branch need git, which is not on PATH") from None
    with tempfile.TemporaryFile() as stream:
        stream.write(stdin)
        stream.seek(0)
        status, output, errors = Git(top).execute(
            [Git.GIT_PYTHON_GIT_EXECUTABLE, *_FLAGS, *arguments],
            istream=stream,
            env=dict(env),
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
    if status:
        raise GitError(f"git {arguments[0]} failed in {top}: {errors.strip()}")
    return bytes(output)


def complaint(done: Result) -> str:
    """What git wrote on stderr, in one line."""
    return " ".join(done.stderr.decode(errors="replace").split())
