"""What libraries do with devices: one TOML file for each, read when the library is first met."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeVar

from ....model.libraries import Call, Library, LibraryClass, read_library

_FOLDER = os.path.dirname(__file__)
_OTHER_NAMES = {"pytorch_lightning": "lightning"}
_Entry = TypeVar("_Entry", Call, LibraryClass)


class Catalogue:
    """Looks names up in the project's own files first, and then in the built-in ones."""

    def __init__(self, added: tuple[Library, ...] = ()) -> None:
        self._added = added
        self._functions: dict[str, Call | None] = {}
        self._classes: dict[str, LibraryClass | None] = {}

    def function(self, name: str) -> Call | None:
        if name not in self._functions:
            found = (_find(library.functions, rest) for library, rest in self._libraries(name))
            self._functions[name] = next(filter(None, found), None)
        return self._functions[name]

    def class_named(self, name: str) -> LibraryClass | None:
        if name not in self._classes:
            found = (_find(library.classes, rest) for library, rest in self._libraries(name))
            self._classes[name] = next(filter(None, found), None)
        return self._classes[name]

    def _libraries(self, name: str) -> Iterator[tuple[Library, str]]:
        """The libraries that a dotted name may be in, each with the name inside it."""
        for library in (*self._added, *filter(None, [built_in(_file_for(name))])):
            for package in library.packages:
                if name.startswith(f"{package}."):
                    yield library, name[len(package) + 1 :]


@cache
def catalogue(added: tuple[Library, ...] = ()) -> Catalogue:
    return Catalogue(added)


def method_of(cls: LibraryClass, name: str) -> Call | None:
    return _find(cls.methods, name)


def matches(patterns: tuple[str, ...], name: str) -> bool:
    """`nn.*Conv` matches `nn.GCNConv`, and `nn.conv.GCNConv`, from which that is imported."""
    return bool(patterns) and _compiled(patterns).fullmatch(name) is not None


@cache
def built_in_names() -> frozenset[str]:
    return frozenset(name[:-5] for name in os.listdir(_FOLDER) if name.endswith(".toml"))


@cache
def built_in(file: str) -> Library | None:
    if file not in built_in_names():
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    with open(os.path.join(_FOLDER, f"{file}.toml"), "rb") as stream:
        return read_library(tomllib.load(stream))


def _file_for(name: str) -> str:
    package, _, rest = name.partition(".")
    if package == "torch":  # most of torch is in the table of operators
        return f"torch.{rest.partition('.')[0]}"
    return _OTHER_NAMES.get(package, package)


def _find(entries: Sequence[_Entry], name: str) -> _Entry | None:
    return next((entry for entry in entries if matches(entry.names, name)), None)


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    modules = r"(?:[a-z_]\w*\.)*"
    options = (p.replace("*", r"\w*").replace(".", rf"\.{modules}") for p in patterns)
    return re.compile(rf"{modules}(?:{'|'.join(options)})")
