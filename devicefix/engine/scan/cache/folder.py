"""The cache on disk: a folder for each project, holding files that only this user can have made."""

from __future__ import annotations

import os
import re
import stat
from contextlib import suppress
from hashlib import blake2b, sha256
from pathlib import Path

MOST_PROJECTS = 64
MOST_FILES_PER_PROJECT = 4
MOST_BYTES = 256 * 2**20

_PROJECT_NAME = re.compile(r"project-[0-9a-f]{32}")
_CONTENT_NAME = re.compile(r"[0-9a-f]{32}\.(cache|\w+\.partial)")
_SECRET = "secret"
_IGNORE = ".gitignore"


def cache_home() -> str | None:
    if chosen := os.environ.get("DEVICEFIX_CACHE_DIR"):
        return os.path.abspath(os.path.expanduser(chosen))
    for base in os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache"):
        if os.path.isabs(base):
            return os.path.join(base, "devicefix")
    return None


class CacheFolder:
    """Contents are sealed with a keyed hash, so a damaged, planted or copied file is passed over.

    The key includes the secret file's inode and change time. No checkout or archive can set those,
    so it is no use to plant a secret along with the contents.
    """

    def __init__(self, home: str, root: Path) -> None:
        self._home = home
        self._path = os.path.join(home, f"project-{sha256(os.fsencode(root)).hexdigest()[:32]}")

    def read(self, key: str) -> bytes | None:
        path = self._file(f"{key}.cache")
        try:
            seal, _, content = _read_own(path)[0].partition(b"\n")
            if seal != self._seal(key, content):
                return None
        except OSError:
            return None
        with suppress(OSError):  # What was used last is pruned last.
            os.utime(path)
            os.utime(self._path)
        return content

    def write(self, key: str, content: bytes) -> None:
        path = self._file(f"{key}.cache")
        partial = self._file(f"{key}.{os.urandom(8).hex()}.partial")
        is_new = not os.path.exists(path)
        try:
            self._prepare()
            _create(partial, self._seal(key, content) + b"\n" + content)
            os.replace(partial, path)
            if is_new:
                self._prune()
        except OSError:
            with suppress(OSError):
                os.remove(partial)

    def _file(self, name: str) -> str:
        return os.path.join(self._path, name)

    def _seal(self, key: str, content: bytes) -> bytes:
        secret, status = _read_own(self._file(_SECRET))
        identity = sha256(secret + f"{status.st_ino}:{status.st_ctime_ns}".encode()).digest()
        return blake2b(key.encode() + sha256(content).digest(), key=identity).hexdigest().encode()

    def _prepare(self) -> None:
        os.makedirs(self._path, mode=0o700, exist_ok=True)
        if os.path.islink(self._path):
            raise NotADirectoryError(self._path)
        for name, content in (_IGNORE, b"*\n"), (_SECRET, os.urandom(32)):
            with suppress(FileExistsError):
                _create(self._file(name), content)

    def _prune(self) -> None:
        for file in _newest_first(self._path, _CONTENT_NAME)[MOST_FILES_PER_PROJECT:]:
            os.remove(file)
        total = 0
        for count, project in enumerate(_newest_first(self._home, _PROJECT_NAME), 1):
            with suppress(OSError):
                files = _newest_first(project.path, _CONTENT_NAME)
                total += sum(file.stat().st_size for file in files)
                if project.path != self._path and (count > MOST_PROJECTS or total > MOST_BYTES):
                    _remove_project(project.path, files)


def _read_own(path: str) -> tuple[bytes, os.stat_result]:
    status = os.lstat(path)
    is_foreign = hasattr(os, "geteuid") and status.st_uid != os.geteuid()
    if is_foreign or not stat.S_ISREG(status.st_mode):
        raise PermissionError(path)
    with open(path, "rb") as file:
        return file.read(), status


def _create(path: str, content: bytes) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)


def _newest_first(folder: str, name: re.Pattern[str]) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        ours = [entry for entry in entries if name.fullmatch(entry.name) and not entry.is_symlink()]
    return sorted(ours, key=lambda entry: entry.stat().st_mtime_ns, reverse=True)


def _remove_project(folder: str, files: list[os.DirEntry[str]]) -> None:
    """Remove only what the cache itself writes, as its home may be any folder of the user's."""
    for name in *(file.name for file in files), _SECRET, _IGNORE:
        with suppress(FileNotFoundError):
            os.remove(os.path.join(folder, name))
    os.rmdir(folder)
