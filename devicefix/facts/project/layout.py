"""Which file an import names, going by the list of the project's files."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

# A project's own `torch.py` or `numpy.py` in some subfolder is not the library.
_LIBRARIES = frozenset({"torch", "numpy", "math", "os", "typing"})


class Layout:
    """A stem is a module's path without `.py`.

    An answer may depend only on the files and folders that bear the first or the last name in the
    question, as that is how `names_changed_since` tells which answers still hold.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._files = {path for path in paths if path.endswith(".py")}
        self._folders: set[str] = set()
        self._roots: dict[str, set[str]] = defaultdict(set)
        for path in self._files:
            stem = path[:-3]
            while stem and stem not in self._folders:
                parent, _, name = stem.rpartition("/")
                if f"{parent}/__init__.py" not in self._files or _is_source_root(parent):
                    self._roots[name].add(parent)
                if stem != path[:-3]:
                    self._folders.add(stem)
                stem = parent

    def names_changed_since(self, old: Layout) -> set[str]:
        stems = {path[:-3].removesuffix("/__init__") for path in self._files ^ old._files}
        names = {posixpath.basename(stem) for stem in stems | (self._folders ^ old._folders)}
        tops = self._roots.keys() | old._roots.keys()
        moved = (name for name in tops if self._roots.get(name) != old._roots.get(name))
        return names.union(moved, [""] if "__init__" in names else [])

    def file_of(self, stem: str) -> str | None:
        """The file of a module given as a path without `.py`; None for a namespace package."""
        for path in (f"{stem}/__init__.py" if stem else "__init__.py", f"{stem}.py"):
            if path in self._files:
                return path
        return None

    def exists(self, stem: str) -> bool:
        return stem in self._folders or f"{stem}.py" in self._files

    def find(self, importer: str, module: str, level: int) -> str | None:
        """The stem of the project module that an import names, if it is one."""
        folder = importer.rpartition("/")[0]
        tail = module.replace(".", "/")
        if level:
            for _ in range(level - 1):
                folder = folder.rpartition("/")[0]
            stem = _joined(folder, tail)
            return stem if not stem or self.exists(stem) else None
        top = tail.partition("/")[0]
        if top in _LIBRARIES:
            return None
        roots = self._roots.get(top, set())
        if not roots and not self.exists(_joined(folder, tail)):
            return None  # most imports are of other packages

        def holds_it(root: str) -> bool:
            stem = _joined(root, tail)
            return self.exists(stem) and f"{stem}.py" != importer and not self._is_member(stem)

        found = next(filter(holds_it, self._search_path(folder, roots)), None)
        if found is None:  # Another member of the workspace may be installed beside this one.
            others = list(filter(holds_it, roots))
            others = list(filter(_is_source_root, others)) or others
            found = others[0] if len(others) == 1 else None
        return None if found is None else _joined(found, tail)

    def _is_member(self, stem: str) -> bool:
        """Whether this is a project's folder, which only shares its name with its package."""
        name = posixpath.basename(stem)
        inner = (f"{stem}/{each}{name}/__init__.py" for each in ("", "src/", "python/", "lib/"))
        return not self.file_of(stem) and not self._files.isdisjoint(inner)

    def _search_path(self, folder: str, roots: set[str]) -> Iterator[str]:
        """Where a script or package in `folder` is likely to find its imports, nearest first."""
        own = folder
        while True:
            if folder in roots:
                yield folder
            if (source := _joined(folder, "src")) in roots:
                yield source
            if not folder:
                break
            folder = folder.rpartition("/")[0]
        yield own


def _joined(folder: str, tail: str) -> str:
    """Either may be empty."""
    return f"{folder}/{tail}".strip("/")


def _is_source_root(folder: str) -> bool:
    return posixpath.basename(folder) == "src"
