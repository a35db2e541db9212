"""Decides which definitions are worth running: those with a seed, and those that use one.

Most of a large project has neither, and so costs no more than its parse.
"""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..model.findings import FileError
from .modules import Import, Module, ModuleIndex, imports_of
from .seeds import code_of, dotted_names_in, has_seed
from .syntax import statements_in

TOP_LEVEL = ""
Key = tuple[str, str]  # a file and one of its top-level names

# What the analysis models or passes over, and so never reads.
_NOT_READ = re.compile(
    r"(Config|Tokenizer\w*|Output\w*|Mixin|^PreTrainedModel)$|^(is_|requires_|logg|Auto[A-Z])"
)


class Definition(NamedTuple):
    seeded: bool
    uses: tuple[tuple[str | Import, str], ...]  # a name of this file or an import; its attributes


class Verdict(NamedTuple):
    matters: bool
    files: frozenset[str]  # those that it rests on


class Relevance:
    def __init__(self, index: ModuleIndex, more_seeds: frozenset[str]) -> None:
        self._index, self._more_seeds = index, more_seeds
        self._outlines: dict[str, dict[str, Definition]] = {}
        self._verdicts: dict[Key, Verdict] = {}

    def judge(self, path: str, name: str) -> Verdict:
        start = (path, name)
        if start in self._verdicts:
            return self._verdicts[start]
        seen, pending, files, matters = {start}, [start], set(), False
        while pending and not matters:
            key = pending.pop()
            if known := self._verdicts.get(key):
                files |= known.files
                matters = known.matters
            elif definition := self._outline(key[0]).get(key[1]):
                matters = definition.seeded
                fresh = (
                    [] if matters else [k for k in self._used(key[0], definition) if k not in seen]
                )
                seen.update(fresh)
                pending += fresh
            files.add(key[0])
        verdict = Verdict(matters, frozenset(files))
        self._verdicts.update(
            dict.fromkeys([start] if matters else seen - self._verdicts.keys(), verdict)
        )
        return verdict

    def _used(self, path: str, definition: Definition) -> Iterator[Key]:
        for used, attributes in definition.uses:
            if isinstance(used, str):
                yield path, used
            elif (stem := self._index.find(path, used)) is not None:
                parts = [part for part in (used.name, *attributes.split(".")) if part]
                for part in parts or [TOP_LEVEL]:
                    if file := self._index.file_of(stem):
                        yield file, part
                        if part not in self._outline(file):
                            yield file, "*"
                    stem = posixpath.join(stem, part)
                    if not self._index.exists(stem):
                        break

    def _outline(self, path: str) -> dict[str, Definition]:
        if path not in self._outlines:
            try:
                self._outlines[path] = self._read(self._index.load(path))
            except FileError:
                self._outlines[path] = {}
        return self._outlines[path]

    def _read(self, module: Module) -> dict[str, Definition]:
        outline: dict[str, Definition] = {}
        for name, binding in module.bindings.items():
            if isinstance(binding, Import):
                outline[name] = Definition(False, ((binding, ""),))
        # What a star import brings is not worked out: one from the project counts as a seed.
        starred = any(
            self._index.find(module.path, star) is not None or star.module.startswith("torch")
            for star in module.star_imports
        )
        if starred:
            outline["*"] = Definition(True, ())
        lines, rest = module.text.split("\n"), []
        for statement in module.tree.body:
            if not isinstance(statement, (ast.Import, ast.ImportFrom)):
                code = "\n".join(lines[statement.lineno - 1 : statement.end_lineno])
                if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                    known = outline.get(statement.name)
                    found = self._define(module, code, [statement], starred)
                    outline[statement.name] = Definition(True, ()) if known else found
                elif not _only_imports(statement):
                    rest.append(code)
        outline[TOP_LEVEL] = self._define(module, "\n" + "\n".join(rest), [], starred)
        for name in (*module.variables, *module.bindings):
            outline.setdefault(name, Definition(False, ((TOP_LEVEL, ""),)))
        for name in (
            re.findall(r"\bglobal (\w[\w, ]*)", module.text) if "global " in module.text else ()
        ):
            outline.update(dict.fromkeys(name.replace(",", " ").split(), Definition(True, ())))
        return outline

    def _define(
        self, module: Module, text: str, statements: list[ast.stmt], starred: bool
    ) -> Definition:
        code = code_of(text)
        names = dotted_names_in(code)
        if starred or has_seed(code, names, self._more_seeds):
            return Definition(True, ())
        inner: dict[str, Import] = {}
        for node in ast.walk(ast.Module(statements, [])) if "import" in names else ():
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                inner.update(imports_of(node))
        uses: list[tuple[str | Import, str]] = []
        for name in names:
            head, _, attributes = name.partition(".")
            binding = inner.get(head) or module.bindings.get(head)
            if (binding or head in module.variables) and not _NOT_READ.search(head):
                imported = isinstance(binding, Import) and head not in module.variables
                if isinstance(binding, Import) and _is_renamed_factory(binding, head):
                    return Definition(True, ())
                uses.append(
                    (binding, attributes)
                    if imported and isinstance(binding, Import)
                    else (head, "")
                )
        return Definition(False, tuple(sorted(set(uses), key=repr)))


def _is_renamed_factory(imported: Import, name: str) -> bool:
    """The search for seeds goes by the libraries' own names."""
    libraries = ("torch", "accelerate")
    return imported.module.startswith(libraries) and imported.name not in (None, name, "functional")


def _only_imports(statement: ast.stmt) -> bool:
    harmless = (ast.If, ast.Try, ast.Import, ast.ImportFrom, ast.Pass, ast.Raise)
    return all(isinstance(inner, harmless) for inner in statements_in([statement]))
