"""Decides how far a file's analysis has to go.

Every finding takes a tensor that may be on a GPU. Much of a large project has none: it names no
device, defines no module, and uses nothing that picks a GPU.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator

from ....model.findings import FileError
from ..modules import Import, Module, ModuleIndex
from . import keywords
from .depths import Depth
from .outlines import ANY_NAME, Outline, outline_of

# What the analysis models or passes over, and so never reads.
_NOT_READ = re.compile(
    r"^Pre[Tt]rained|^(ModelMixin|GenerationMixin|PushToHubMixin|logger|logging)$"
    r"|^(_?is_|has_|requires_)|^Auto\w*(Model|Config|Tokenizer|Processor|Extractor)"
)
_RELATIVE_IMPORT = re.compile(r"from \.[\w.]* import (?:\([^()]*\)|[\w, ]+)")

Key = tuple[str, str]  # a file and one of its top-level names


class Relevance:
    def __init__(self, index: ModuleIndex, loaders: frozenset[str]) -> None:
        self._index, self._loaders = index, loaders
        self._uses: dict[Key, set[Key] | None] = {}
        self._outlines: dict[str, Outline] = {}
        # The files which show that a name leads to no GPU, or None if it does.
        self._dependencies: dict[Key, frozenset[str] | None] = {}

    def judge(self, module: Module) -> tuple[Depth, frozenset[str]]:
        """The depth to start with, and the files that it was chosen from."""
        if "def forward(" in module.text:
            return Depth.EVERYTHING, frozenset()
        code = _RELATIVE_IMPORT.sub("", keywords.code_of(module.text))
        words = keywords.names_in(code)
        if keywords.mentions_devices(code, words) or not words.isdisjoint(self._loaders):
            return Depth.EVERYTHING, frozenset()
        files: set[str] = set()
        imports = self._outline(module.path).imports
        for key in sorted(self._imported(module.path, imports, code, words)):
            if (dependencies := self._settle(key)) is None:
                return Depth.EVERYTHING, frozenset(files | {key[0]})
            files |= dependencies
        depth = Depth.OWN_CODE if keywords.mentions_tensors(code, words) else Depth.CLASSES
        return depth, frozenset(files)

    def _settle(self, start: Key) -> frozenset[str] | None:
        """Judge a name by all that it uses. No verdict depends on what was asked before."""
        users: dict[Key, list[Key]] = {start: []}
        queue = [start]
        for key in queue:  # nearest first, to read few files
            if key in self._dependencies and self._dependencies[key] is not None:
                continue
            if key not in self._uses:
                self._uses[key] = self._find_uses(key)
            uses = None if key in self._dependencies else self._uses[key]
            if uses is None:
                self._mark_users(key, users)
                return None
            for used in uses:
                if used not in users:
                    queue.append(used)
                users.setdefault(used, []).append(key)
        self._gather_files(users)
        return self._dependencies[start]

    def _mark_users(self, source: Key, users: dict[Key, list[Key]]) -> None:
        pending = [source]
        while pending:
            key = pending.pop()
            self._dependencies[key] = None
            pending += users.pop(key, ())

    def _gather_files(self, users: dict[Key, list[Key]]) -> None:
        """Give each name the files of all that it uses, also round cycles."""
        files = {key: self._dependencies.get(key) or frozenset(key[:1]) for key in users}
        pending = list(users)
        while pending:
            key = pending.pop()
            for user in users[key]:
                if not files[key] <= files[user]:
                    files[user] |= files[key]
                    pending.append(user)
        self._dependencies.update(files)

    def _find_uses(self, key: Key) -> set[Key] | None:
        """None for a definition that picks a GPU itself."""
        path, name = key
        outline = self._outline(path)
        if name == ANY_NAME:
            return {(path, other) for other in (*outline.spans, *outline.imports)}
        spans = outline.spans.get(name, ())
        text = self._index.sources.text(path) if spans else ""
        code = keywords.code_of("\n".join([name, *(text[start:end] for start, end in spans)]))
        words = keywords.names_in(code)
        if keywords.chooses_gpu(code) or not words.isdisjoint(self._loaders):
            return None
        own = {(path, word) for word in words & outline.spans.keys() if not _NOT_READ.search(word)}
        return own.union(self._imported(path, outline.imports, code, words))

    def _outline(self, path: str) -> Outline:
        if path not in self._outlines:
            try:
                self._outlines[path] = outline_of(self._index.load(path))
            except FileError:  # reported when that file has its turn
                self._outlines[path] = Outline({}, {})
        return self._outlines[path]

    def _imported(
        self, path: str, imports: dict[str, list[Import]], code: str, words: set[str]
    ) -> Iterator[Key]:
        """The names in other files of the project that some code uses."""
        for name in (words | {ANY_NAME}) & imports.keys():
            for imported in () if _NOT_READ.search(name) else imports[name]:
                stem = self._index.find(path, imported)
                if stem is None:
                    continue
                head = (imported.name,) if imported.name else ()
                yield from self._along(stem, head)
                if self._index.exists(posixpath.join(stem, *head)):
                    for chain in set(re.findall(rf"{name}\.([\w.]+)", code)):
                        yield from self._along(stem, (*head, *chain.split(".")))

    def _along(self, stem: str, parts: Iterable[str]) -> Iterator[Key]:
        for part in parts:
            if (file := self._index.file_of(stem)) and not _NOT_READ.search(part):
                yield file, part
            stem = posixpath.join(stem, part)
            if not self._index.exists(stem):
                return
