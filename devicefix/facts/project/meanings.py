"""Digests of the parts of a file, which outlast a change to its comments or its other parts."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from ...model.findings import Dependency, FileError
from .modules import Import, ModuleIndex
from .reads import CODE, HEADER, MENTION, TEXT, Reads

_STRING = r"QQQ[^Q\\]*(?:(?:\\.|Q(?!QQ))[^Q\\]*)*QQQ|Q[^Q\\\n]*(?:\\.[^Q\\\n]*)*Q"
_STRINGS = "|".join(_STRING.replace("Q", quote) for quote in "\"'")
# What the group matches is kept. A comment with a quote after code might be part of an f-string.
_LAYOUT = re.compile(
    r"""\n[ \t]*(?:#[^\n]*)?(?=\n)|#[^\n"']*(?=\n)|""" + rf"({_STRINGS}|#[^\n]*)", re.DOTALL
)


class Meanings:
    """Remembers the digests of a file after its tree is gone."""

    def __init__(self, index: ModuleIndex) -> None:
        self._index = index
        self._digests: dict[str, dict[str, bytes]] = defaultdict(dict)

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._digests.pop(path, None)

    def dependencies(self, reads: Reads, own: str) -> Iterator[Dependency]:
        parts = defaultdict(list, {path: [HEADER] for path in reads.trees})
        for path, part in reads.parts:
            parts[path].append(part)
        for path in sorted(parts.keys() - {own}):
            listed = TEXT if TEXT in parts[path] else " ".join(sorted(parts[path]))
            yield Dependency(path, listed, self.digest(path, listed))

    def digest(self, path: str, parts: str) -> str:
        known = self._digests[path]
        for part in (each := parts.split(" ")):
            if part not in known:
                meaning = self._meaning(path, part).encode(errors="surrogatepass")
                known[part] = blake2b(meaning, digest_size=12).digest()
        return blake2b(b"".join([known[part] for part in each]), digest_size=12).hexdigest()

    def _meaning(self, path: str, part: str) -> str:
        try:
            if part == TEXT:
                return self._index.sources.text(path)
            if part not in (CODE, HEADER) and not part.startswith(MENTION):
                return self._of_name(path, part)
            module = self._index.load(path)
        except FileError:
            return "cannot be read"
        if part == CODE:
            return _without_comments(self._index.sources.text(path))
        return repr(module.header() if part == HEADER else module.mentions(part[len(MENTION) :]))

    def _of_name(self, path: str, name: str) -> str:
        bound, star_imports = self._index.names(path)
        if name not in bound:
            return repr(star_imports)
        if bound[name] is not None:
            return repr(bound[name])
        module = self._index.load(path)
        statements: list[ast.stmt] = []
        if name in module.variables:
            statements += module.statements_about(name)
        if (binding := module.bindings.get(name)) and not isinstance(binding, Import):
            statements.append(binding)
        return _without_comments("\n".join(map(module.text_of, statements)))


def _without_comments(code: str) -> str:
    pieces = _LAYOUT.split(f"\n{code}\n")
    pairs = zip(pieces[::2], [*pieces[1::2], ""], strict=True)
    return "".join([plain.rstrip(" ") if kept is None else plain + kept for plain, kept in pairs])
