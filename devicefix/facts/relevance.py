"""Decides how far a file's analysis has to go.

Every finding takes a tensor that may be on a GPU. Much of a large project has none: it names no
device, defines no module, and uses nothing that picks a GPU.
"""

from __future__ import annotations

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum

from ..model.findings import FileError
from . import seeds
from .modules import Import, Module, ModuleIndex, imports_of
from .syntax import changed_names, statements_in

_ANY_NAME = "*"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# What the analysis models or passes over, and so never reads.
_NOT_READ = re.compile(
    r"^Pre[Tt]rained|^(ModelMixin|GenerationMixin|PushToHubMixin|logger|logging)$"
    r"|^(_?is_|has_|requires_)|^Auto\w*(Model|Config|Tokenizer|Processor|Extractor)"
)
_IMPORT = re.compile(r"from \.[\w.]* import (?:\([^()]*\)|[\w, ]+)")
_INNER_IMPORT = re.compile(r"\n[ \t]+(?:from [\w.]+ )?import ")

Key = tuple[str, str]  # a file and one of its top-level names
Uses = frozenset[Key] | None  # None for a definition that picks a GPU itself


class Depth(IntEnum):
    CLASSES = 0  # no function is run; only the bases of the classes are noted
    OWN_CODE = 1  # calls into other files are read only where they may learn something
    EVERYTHING = 2


class Relevance:
    def __init__(self, index: ModuleIndex, loaders: frozenset[str]) -> None:
        self._index, self._loaders = index, loaders
        self._outlines: dict[str, dict[str, Uses]] = {}
        # The files which show that a name leads to no GPU, or None if it does.
        self._grounds: dict[Key, frozenset[str] | None] = {}

    def judge(self, module: Module) -> tuple[Depth, frozenset[str]]:
        """The depth to start with, and the other files that allow it to be less than full."""
        if "def forward(" in module.text:
            return Depth.EVERYTHING, frozenset()
        code = _IMPORT.sub("", seeds.code_of(module.text))
        words = seeds.words_of(code)
        if seeds.mentions_devices(code, words) or not words.isdisjoint(self._loaders):
            return Depth.EVERYTHING, frozenset()
        files: set[str] = set()
        for key in sorted(self._imported(module, _imports_in(module), code, words)):
            if (grounds := self._settle(key)) is None:
                return Depth.EVERYTHING, frozenset(files | {key[0]})
            files |= grounds
        depth = Depth.OWN_CODE if seeds.mentions_tensors(code, words) else Depth.CLASSES
        return depth, frozenset(files)

    def _settle(self, start: Key) -> frozenset[str] | None:
        """Judge a name with all that it uses, so that no verdict depends on what came before."""
        grounds, users = self._grounds, defaultdict[Key, list[Key]](list)
        pending = [start]
        while pending:
            key = pending.pop()
            if key not in grounds:
                uses = self._uses(key)
                grounds[key] = None if uses is None else frozenset(key[:1])
                for used in uses or ():
                    users[used].append(key)
                    pending.append(used)
        pending = list(users)
        while pending:
            key = pending.pop()
            theirs = grounds[key]
            for user in users.get(key, ()):
                own = grounds[user]
                if own is not None and (theirs is None or not theirs <= own):
                    grounds[user] = None if theirs is None else own | theirs
                    pending.append(user)
        return grounds[start]

    def _uses(self, key: Key) -> Uses:
        path, name = key
        if path not in self._outlines:
            try:
                self._outlines[path] = self._outline(self._index.load(path))
            except FileError:  # reported when that file has its turn
                self._outlines[path] = {}
        outline = self._outlines[path]
        if name == _ANY_NAME:
            return frozenset((path, other) for other in outline)
        return outline.get(name, outline.get("", frozenset()))

    def _outline(self, module: Module) -> dict[str, Uses]:
        """What each top-level name uses. Under "" is what the star imports may bring."""
        imports, lines = _imports_in(module), module.text.split("\n")
        pieces: dict[str, list[str]] = defaultdict(list)
        for statement in statements_in(module.tree.body):
            if names := _names_changed(module, statement):
                code = seeds.code_of("\n".join(lines[statement.lineno - 1 : statement.end_lineno]))
                for name in (*names, *_globals_in(code)):
                    pieces[name].append(code)
        outline: dict[str, Uses] = {"": frozenset(self._imported(module, imports, "", set()))}
        for name in {*pieces, *module.bindings}:
            code = "\n".join([name, *pieces.get(name, ())])
            words = seeds.words_of(code)
            if seeds.chooses_gpu(code) or not words.isdisjoint(self._loaders):
                outline[name] = None
            else:
                own = {(module.path, n) for n in words & pieces.keys() if not _NOT_READ.search(n)}
                outline[name] = frozenset((*own, *self._imported(module, imports, code, words)))
        return outline

    def _imported(
        self, module: Module, imports: dict[str, list[Import]], code: str, words: set[str]
    ) -> Iterator[Key]:
        """The names in other files of the project that some code uses."""
        for name in (words | {_ANY_NAME}) & imports.keys():
            for imported in () if _NOT_READ.search(name) else imports[name]:
                stem = self._index.find(module.path, imported)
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


def _imports_in(module: Module) -> dict[str, list[Import]]:
    """By the name that they bind, also those inside functions."""
    found = {name: [bound] for name, bound in module.bindings.items() if isinstance(bound, Import)}
    found[_ANY_NAME] = list(module.star_imports)
    scopes = [node for node in statements_in(module.tree.body) if isinstance(node, _DEFINITIONS)]
    if not scopes or not _INNER_IMPORT.search(module.text, module.text.find("def ")):
        return found
    while scopes:
        for statement in statements_in(scopes.pop().body):
            if isinstance(statement, _DEFINITIONS):
                scopes.append(statement)
            elif isinstance(statement, (ast.Import, ast.ImportFrom)):
                for name, imported in imports_of(statement):
                    found.setdefault(name, []).append(imported)
    return found


def _names_changed(module: Module, statement: ast.stmt) -> set[str]:
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Expr):  # a call may change any variable that it is given
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        return names & module.variables
    return set(changed_names(statement))


def _globals_in(code: str) -> list[str]:
    return " ".join(re.findall(r"global (\w+(?:, *\w+)*)", code)).replace(",", " ").split()
