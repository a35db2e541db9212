"""Tells whether other files of the project may use a name at the top of a module."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from ..files.project import Project
from ..model.findings import FileError


class Sharing:
    """Goes by the text alone, and says yes in doubt."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._mentions: dict[str, list[str]] | None = None

    def is_shared(self, path: str, name: str) -> bool:
        module = PurePosixPath(path).stem
        if module == "__init__":
            return True
        users = (other for other in self._files_mentioning(module) if other != path)
        return any(_uses(self._code(other), module, name) for other in users)

    def _files_mentioning(self, module: str) -> list[str]:
        if self._mentions is None:
            paths = self._project.paths
            self._mentions = {PurePosixPath(path).stem: [] for path in paths}
            for path in paths:
                for word in self._mentions.keys() & _module_words(self._code(path)):
                    self._mentions[word].append(path)
        return self._mentions.get(module, [])

    def _code(self, path: str) -> str:
        """Notebooks are searched as JSON, so that `%run` is seen."""
        try:
            code = self._project.read(path).decode(errors="replace")
        except FileError:
            return ""
        if path.endswith(".ipynb"):
            code = re.sub(r'(?:\\n)?",?\s*\n\s*"|\\n', "\n", code).replace('\\"', '"')
        return code.replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", " ")


_NAMES = r"(?:[ \t]*\((?:[^)#]|#.*\n)*\)|.*)"
_LOADS = re.compile(rf"import{_NAMES}")
_RUNS = re.compile(r"run(?:_path\(|_module\(|(?<=%run) ).*")


def _module_words(code: str) -> set[str]:
    """The words in statements that can load a module."""
    found = [*_LOADS.finditer(code), *_RUNS.finditer(code)]
    lines = (code[code.rfind("\n", 0, match.start()) + 1 : match.end()] for match in found)
    return set(re.findall(r"[\w-]+", " ".join(lines)))


def _uses(code: str, module: str, name: str) -> bool:
    module, name = re.escape(module), re.escape(name)
    taken = re.findall(rf"\bfrom[ \t]+[\w.]*\b{module}[ \t]+import\b({_NAMES})", code)
    if any(re.search(rf"\*|\b{name}\b", names) for names in taken):
        return True
    # A file that has the module itself can read any name, or hand the module on.
    loads = (*_LOADS.finditer(code), *_RUNS.finditer(code))
    return any(re.search(rf"\b{module}\b", load[0]) for load in loads)
