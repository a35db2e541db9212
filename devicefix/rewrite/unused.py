"""Removes the assignments and imports whose last reader the edits have removed."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .imports import Import
from .lexing import bare, comments
from .purity import is_pure
from .region import FUNCTIONS, Region
from .scopes import Scope, bound_name

IsShared = Callable[[str], bool]  # whether another file may use this module-level name

_IMPORT = re.compile(r"\bfrom[ \t]+[\w.]+[ \t]+import\b(?:[ \t]*\([^)]*\)|.*)|\bimport\b.*")


class Orphan(NamedTuple):
    """A name that has lost a reader."""

    name: str
    function: int | None  # the offset of the function that read it
    only_if_imported: bool = False


def plausible(orphans: Iterable[Orphan], text: str) -> list[Orphan]:
    """Sift out, without parsing, the imports that are plainly still in use."""
    orphans = list(dict.fromkeys(orphans))
    if not any(orphan.only_if_imported for orphan in orphans):
        return orphans
    code = bare(text)
    imported = set(re.findall(r"\w+", " ".join(_IMPORT.findall(code))))
    rest = _IMPORT.sub("", code)
    unread = {
        name
        for name in imported.intersection(orphan.name for orphan in orphans)
        if not re.search(rf"{name}(?<![\w.]{name})\b(?!=[^=])", rest)
    }
    return [orphan for orphan in orphans if not orphan.only_if_imported or orphan.name in unread]


class Sweep:
    """What can go from one region."""

    def __init__(self, region: Region, is_shared: IsShared) -> None:
        self._region, self._is_shared = region, is_shared
        self._scopes: dict[ast.AST, Scope] = {}
        self._module = Scope(region.tree, self._scopes)
        self.assignments: list[ast.stmt] = []
        self.imports: dict[Import, set[str]] = defaultdict(set)

    def consider(self, orphan: Orphan) -> bool:
        """False if the answer lies outside the region."""
        region, name = self._region, orphan.name
        scope = self._scope_of(orphan)
        if name in scope.reads or scope.reads_any:
            return True
        if scope is self._module and region.extent != (0, len(region.text)):
            return False
        binders = scope.binders.get(name, [])
        if not all(self._can_go(binder, orphan) for binder in binders):
            return True
        if binders and scope is self._module and self._is_shared(name):
            return True
        for binder in binders:
            if isinstance(binder, Import):
                self.imports[binder].add(name)
            elif isinstance(binder, ast.stmt):
                self.assignments.append(binder)
        return True

    def _scope_of(self, orphan: Orphan) -> Scope:
        if orphan.function is not None:
            start = self._region.statement_around(orphan.function, orphan.function)
            for node in (start, *self._region.ancestors(start)) if start else ():
                if isinstance(node, FUNCTIONS) and orphan.name in self._scopes[node].binders:
                    return self._scopes[node]
        return self._module

    def _can_go(self, binder: ast.AST, orphan: Orphan) -> bool:
        region = self._region
        # In a `try`, the statement may be there to see whether it fails.
        if any(hasattr(holder, "handlers") for holder in region.ancestors(binder)):
            return False
        if isinstance(binder, Import):
            line = region.text[region.start(binder) : region.end_of_line(binder)]
            aliases = (alias for alias in binder.names if bound_name(alias) == orphan.name)
            return not any("noqa" in comment for comment in comments(line)) and not any(
                alias.asname == alias.name or (not alias.asname and "." in alias.name)
                for alias in aliases
            )
        if orphan.only_if_imported or orphan.name.startswith("__"):
            return False
        if isinstance(binder, ast.Assign):
            plain = len(binder.targets) == 1 and isinstance(binder.targets[0], ast.Name)
            return plain and is_pure(binder.value)
        return isinstance(binder, ast.AnnAssign) and (not binder.value or is_pure(binder.value))
