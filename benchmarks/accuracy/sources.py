"""Unpacks a release on PyPI or a commit on GitHub into a cache folder, once."""

from __future__ import annotations

import io
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from .errors import BenchmarkError

RELEASE = re.compile(r"\w[\w.-]*==[\w.!+]+")
COMMIT = re.compile(r"\w[\w-]*/[\w.-]+@[0-9a-f]{7,40}")
# Packaging files are kept, because they tell a library from an application.
KEPT_ENDINGS = (".py", ".pyi", ".toml", "setup.cfg", ".dist-info/METADATA", ".dist-info/RECORD")


@dataclass(frozen=True)
class Sources:
    cache: Path
    mirrors: Path | None = None
    with_notebooks: bool = False

    def tree(self, source: str) -> Path:
        """The folder with the files of `NAME==VERSION` or `OWNER/NAME@COMMIT`."""
        if not (RELEASE.fullmatch(source) or COMMIT.fullmatch(source)):
            raise BenchmarkError(f"{source!r} is neither NAME==VERSION nor OWNER/NAME@COMMIT")
        trees = "trees-with-notebooks" if self.with_notebooks else "trees"
        tree = self.cache / trees / source.replace("/", "+")
        if not tree.is_dir():
            files = self._release_files(source) if "==" in source else self._commit_files(source)
            with _made_whole(tree) as staged:
                for name, content in files:
                    (staged / name).parent.mkdir(parents=True, exist_ok=True)
                    (staged / name).write_bytes(content)
        return tree

    def _is_kept(self, name: str) -> bool:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            return False
        return name.endswith(KEPT_ENDINGS) or (self.with_notebooks and path.suffix == ".ipynb")

    def _release_files(self, release: str) -> Iterator[tuple[str, bytes]]:
        with tempfile.TemporaryDirectory() as folder:
            # Wheels only: pip would run the setup.py of a source distribution.
            download = [sys.executable, "-m", "pip", "download", "--only-binary", ":all:"]
            download += ["--no-deps", "--ignore-requires-python", "--dest", folder, release]
            _output_of(download, f"could not download {release}")
            with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
                for name in filter(self._is_kept, wheel.namelist()):
                    yield name, wheel.read(name)

    def _commit_files(self, source: str) -> Iterator[tuple[str, bytes]]:
        repository, commit = source.split("@")
        git = ["git", "-C", str(self._clone(repository))]
        failure = f"could not read {source}"
        blobs = {}
        for entry in _output_of([*git, "ls-tree", "-rz", commit], failure).split(b"\0")[:-1]:
            fields, name = entry.decode(errors="surrogateescape").split("\t", 1)
            mode, _, blob = fields.split()
            if mode.startswith("100") and self._is_kept(name):  # Not a link or a submodule.
                blobs[name] = blob
        wanted = "".join(f"{blob}\n" for blob in blobs.values()).encode()
        contents = io.BytesIO(_output_of([*git, "cat-file", "--batch"], failure, wanted))
        for name in blobs:
            size = contents.readline().split()[-1]
            if size == b"missing":
                print(f"{source}: the mirror lacks {name}", file=sys.stderr)
            else:
                yield name, contents.read(int(size) + 1)[:-1]

    def _clone(self, repository: str) -> Path:
        name = repository.replace("/", "+")
        if self.mirrors and (self.mirrors / name / "repo").is_dir():
            return self.mirrors / name / "repo"
        clone = self.cache / "clones" / name
        if not clone.is_dir():
            with _made_whole(clone) as staged:
                command = ["git", "clone", "--bare", f"https://github.com/{repository}"]
                _output_of([*command, str(staged)], f"could not clone {repository}")
        return clone


@contextmanager
def _made_whole(folder: Path) -> Iterator[Path]:
    """Fill a folder under another name, so that an interrupted run leaves no half of it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch, "staged")
        staged.mkdir()
        yield staged
        try:
            staged.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise a run beside this one has just made it.
                raise


def _output_of(command: list[str], failure: str, stdin: bytes = b"") -> bytes:
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode != 0:
        raise BenchmarkError(f"{failure}:\n{done.stderr.decode(errors='replace')[-2000:]}")
    return done.stdout
