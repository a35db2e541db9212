"""Which files import which, read from their text, so that it covers files that do not parse."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Set
from functools import cache
from typing import TYPE_CHECKING

from ...model.findings import FileError
from .modules import Import, ModuleIndex

if TYPE_CHECKING:
    from ...files.project import Project

_STATEMENT = re.compile(
    r"""(?:^|[;:])[ \t]*(?:from[ \t]+(?P<dots>\.*)(?P<module>[\w.]*)[ \t]+)?
        import\b[ \t]*(?P<names>\([^()]*\)|(?:\\\r?\n|[^\r\n;\#])*)
    | \b(?:import_module|__import__)\(\s*["'](?P<loaded>[\w.]+)["']""",
    re.MULTILINE | re.VERBOSE,
)
_NAME = re.compile(r"([\w.*]+)(?:\s+as\s+\w+)?")
_DEFINED = re.compile(r"^[ \t]*(?:(?:def|class) +(\w+)|(\w+) *[=:,])", re.MULTILINE)
_LINE_IN_JSON = re.compile(r'\\n|^\s*"|",?\s*$|": ?\[?"', re.MULTILINE)


class ImportGraph:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._index = ModuleIndex(project)
        self._reached = cache(self._reach)
        self._words = cache(self._words_in)
        self._imported = cache(self._imported_files)

    def may_share(self, path: str, other: str) -> bool:
        """Whether an object of `path` may get into `other`, whose imports may be unknown."""
        if path == other or self._text(other) is None:
            return True
        if path in self._reached(other) or other in self._imported(path):
            return True
        # A third file may take it from the one, and hand it to the other.
        return any(
            other in self._imported(user) and path in self._imported(user)
            for user in self._mentioning(other, self._project.paths)
        )

    def uses(self, user: str, path: str, names: Set[str]) -> bool:
        """Whether `user` imports `path`, also through others, and mentions any of the names."""
        return user != path and path in self._reached(user) and bool(names & self._words(user))

    def _words_in(self, path: str) -> set[str]:
        return set(re.findall(r"\w+", self._text(path) or ""))

    def unresolved_use_of(self, path: str, users: Iterable[str]) -> tuple[str, str] | None:
        """A file and a module in it that may stand for `path`, which the analysis cannot tell."""
        stem = f"/{_stem(path)}"
        defined = None
        for user in self._mentioning(path, users):
            if defined is None:
                defined = {"".join(each) for each in _DEFINED.findall(self._text(path) or "")}
            text = self._text(user) or ""
            for imported, is_static in _imports(text):
                if imported.level or (is_static and self._index.find(user, imported) is not None):
                    continue
                module, name = imported.module, imported.name
                if name and stem.endswith(_as_path(f"{module}.{name}")):
                    module, name = f"{module}.{name}", None
                used = {name} if name else set(re.findall(r"\.(\w+)", text))
                if stem.endswith(_as_path(module)) and (name == "*" or used & defined):
                    return user, module
        return None

    def _mentioning(self, path: str, among: Iterable[str]) -> Iterator[str]:
        word = posixpath.basename(_stem(path)).encode(errors="replace")
        for other in among:
            try:
                if other != path and word in self._project.read(other):
                    yield other
            except FileError:
                continue

    def _reach(self, start: str) -> set[str]:
        reached, pending = {start}, [start]
        while pending:
            new = self._imported(pending.pop()) - reached
            reached |= new
            pending += new
        return reached

    def _imported_files(self, path: str) -> set[str]:
        stems = []
        for imported, _ in _imports(self._text(path) or ""):
            if (stem := self._index.find(path, imported)) is not None:
                stems += [stem, posixpath.join(stem, imported.name or "__init__")]
        return {file for file in map(self._index.file_of, stems) if file}

    def _text(self, path: str) -> str | None:
        try:
            text = self._project.read_whole(path).replace(b"\0", b"").decode(errors="replace")
        except FileError:
            return None
        text = text.lstrip("\ufeff\ufffd")
        return _LINE_IN_JSON.sub("\n", text) if path.lower().endswith(".ipynb") else text


def _imports(text: str) -> Iterator[tuple[Import, bool]]:
    """Each import, and whether it is a statement, which the analysis follows."""
    for found in _STATEMENT.finditer(text):
        if found["loaded"]:
            yield Import(found["loaded"], 0, None), False
        for name in _NAME.findall(found["names"] or ""):
            if found["dots"] is None:
                yield Import(name, 0, None), True
            else:
                yield Import(found["module"], len(found["dots"]), name), True


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0].removesuffix("/__init__")


def _as_path(module: str) -> str:
    return "/" + module.replace(".", "/")
